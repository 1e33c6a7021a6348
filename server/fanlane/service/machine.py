"""What this machine can run: sandboxes and agents."""

import asyncio
from collections.abc import Callable, Sequence
from pathlib import Path

from fanlane.agents.install import install
from fanlane.model.errors import UsageError
from fanlane.service.configuration import Configuration, configuration
from fanlane.service.context import Context
from fanlane.service.planning import check_providers
from fanlane.service.roster import Availability, Roster
from fanlane.workspace.project import find_project
from fanlane_providers import registry
from fanlane_providers.api import Probe


def probe_providers(context: Context, names: Sequence[str] = ()) -> dict[str, Probe]:
    """Really starts a sandbox on each. `auto` takes the first that is usable."""
    check_providers(names)
    wanted = registry.names() if not names or "auto" in names else tuple(dict.fromkeys(names))
    context.home.make()

    async def probe_all() -> list[Probe]:
        return await asyncio.gather(*(registry.probe_afresh(name, context.home.providers) for name in wanted))

    return dict(zip(wanted, asyncio.run(probe_all()), strict=True))


def configuration_here(context: Context) -> Configuration:
    """Outside any project, it is the user's alone."""
    root: Path | None
    try:
        root = find_project(context.cwd).root
    except UsageError:
        root = None
    return configuration(context, root)


def agents(context: Context) -> list[Availability]:
    return list(Roster(context, configuration_here(context)).availability())


def install_agent(context: Context, name: str, say: Callable[[str], None]) -> None:
    install(name, context.home.adapters, context.environ, say)
