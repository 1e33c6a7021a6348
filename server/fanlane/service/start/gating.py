"""A run with a browser has a gate, and so no way out that the broker does not read."""

from dataclasses import replace

from fanlane.model.errors import UsageError, again
from fanlane.model.run import Settings
from fanlane.service.start.request import Request


def without_ports(settings: Settings, request: Request) -> tuple[Settings, list[str]]:
    """Also returns a note of the ports that the user's settings would have opened."""
    ports = settings.keyless.ports
    if not (settings.browser and ports):
        return settings, []
    why = "the gate cannot read what is sent to a port"
    fix = f'For a web server, put "app.test" = "127.0.0.1:{ports[-1]}" under [network.routes], and allow app.test.'
    if request.allow_ports:
        raise UsageError(
            f"A lane with a browser gets no port of your machine, as {why}. {fix}",
            again("Run without the port", allow_ports=None),
        )
    note = f"With a browser, lanes do not get port {', '.join(map(str, ports))} of your machine, as {why}. {fix}"
    return replace(settings, keyless=replace(settings.keyless, ports=())), [note]
