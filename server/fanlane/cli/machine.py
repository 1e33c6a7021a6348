"""Setting up: `doctor`, `agents`, `image`, `trust` and `lsp`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AsJson, Providers, here
from fanlane.cli.first_run import install
from fanlane.cli.next_steps import advice
from fanlane.cli.output import grid, say, say_json, say_reply, say_table, say_wire_table
from fanlane.model.errors import FanlaneError, UsageError

if TYPE_CHECKING:
    from fanlane_providers.conformance.results import Result

_STYLES = {"passed": "green", "failed": "bold red", "unsupported": "dim"}


def doctor(
    provider: Providers = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Also run the conformance checks on each that is usable.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Start a sandbox on each provider, and say how to fix what does not work.

    Example: fanlane doctor --provider podman --verify
    """
    from fanlane.service.admin import machine
    from fanlane.service.admin.browser import browser_state
    from fanlane.views import machine as views
    from fanlane_providers.registry import AUTO

    def report(name: str, result: "Result") -> None:
        if not as_json:
            say(f"{name}: {result.outcome:11} {result.name}: {result.detail}", _STYLES[result.outcome])

    context = here()
    examined = machine.examine_providers(context, provider or (), report if verify else None)
    browser = browser_state(context)
    if as_json:
        state = {"usable": browser.usable, "detail": browser.detail, "fixes": advice(browser.ways)}
        say_json({"providers": list(map(views.provider_view, examined)), "browser": state})
    else:
        say_wire_table(views.providers_table(examined))
        say("\n" + "\n".join(machine.advice(examined, suggest=not provider)))
        if not provider:
            say()
            agents()
            say("\n".join(["", views.browser_line(browser), *advice(browser.ways)]))
        say(f"\nConfiguration: {context.config_file}\nState: {context.home.state}", "dim")
    if failed := [each.name for each in examined if each.probe.usable and not each.is_sound]:
        raise FanlaneError(
            f"{', '.join(failed)} failed its checks. Use another provider for work that you do not trust."
        )
    if not any(each.probe.usable for each in examined):
        raise FanlaneError(
            "No sandbox works, so no lane can run. "
            + " ".join(f"{each.name}: {each.probe.reason}" for each in examined[: len(AUTO)])
        )


def image(
    names: Annotated[list[str] | None, typer.Argument(metavar="AGENT...", help="By default, claude and codex.")] = None,
    base: Annotated[
        str | None, typer.Option("--from", metavar="IMAGE", help="One with Node 22 and your toolchain.")
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="IMAGE", help="By default, localhost/fanlane-lane.")
    ] = None,
) -> None:
    """Build a lane image with the agents, for VMs and other machines.

    Example: fanlane image claude gemini
    """
    from fanlane.service.admin.machine import build_lane_image

    say(f"Built {build_lane_image(here(), names or (), base, name)}.")


def agents(
    verb: Annotated[
        str | None, typer.Argument(metavar="install", help="Install an agent and its adapter with npm.")
    ] = None,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME...", help="claude, codex, opencode or gemini. Or node, sandbox or browser."),
    ] = None,
    package: Annotated[
        list[Path] | None,
        typer.Option("--package", metavar="PATH", help="Install from a .tgz of `npm pack`, or a folder of them."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the agents and whose key would pay, or install pinned versions.

    Example: fanlane agents install claude
    """
    from fanlane.service.admin import machine

    context = here()
    if verb is not None and (verb != "install" or not names):
        raise UsageError("To list the agents: fanlane agents. To install one: fanlane agents install NAME")
    for name in names or ():
        install(context, name, package or ())
    if names == ["browser"] and not as_json:
        return
    found = machine.agents(context)
    if as_json:
        say_json({"agents": [asdict(each) for each in found]})
    else:
        details = {each.name: " ".join([each.detail, *advice(each.ways) * (not each.is_installed)]) for each in found}
        say_table(
            grid(
                ("Agent", "Usable", ""),
                ((each.name, ("yes", "good") if each.usable else ("no", "bad"), details[each.name]) for each in found),
            )
        )


def trust(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take your consent back.")] = False,
) -> None:
    """Grant what this project asks for: in fanlane.toml, in .worktreeinclude, and paths outside it.

    Example: fanlane trust
    """
    from fanlane.cli.confirming import confirmed
    from fanlane.service.admin import trusting
    from fanlane.views import replies

    if revoke:
        trusting.distrust(here())
        say("This project can now only narrow what lanes may do.")
    else:
        say_reply(replies.trusted(confirmed(lambda go: trusting.trust(here(), go), yes=yes)))


def mcp() -> None:
    """Speak MCP on stdin and stdout, so that your own agent can start runs and read them. It cannot accept.

    For Claude Code, add it with `claude mcp add fanlane -- fanlane mcp`.

    Example: fanlane mcp
    """
    from fanlane.mcp_server.server import serve

    serve()


def lsp(stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True) -> None:
    """Speak LSP on stdin and stdout. Editors start this themselves.

    Example: fanlane lsp
    """
    from fanlane.lsp.server import serve

    serve()
