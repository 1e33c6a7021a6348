"""Setting up: `doctor`, `agents`, `trust` and `lsp`."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from fanlane.cli.arguments import AsJson, Providers, here
from fanlane.cli.output import complain, grid, note, say, say_json, say_table
from fanlane.model.errors import UsageError


def doctor(provider: Providers = None, as_json: AsJson = False) -> None:
    """Start a sandbox on each provider, and say how to fix what does not work.

    Example: fanlane doctor --provider podman
    """
    from fanlane.protocol import wire
    from fanlane.service import machine

    context = here()
    probes = machine.probe_providers(context, provider or ())
    if as_json:
        say_json(
            {"providers": [wire.Provider(name=name, usable=it.usable, reason=it.reason) for name, it in probes.items()]}
        )
    else:
        rows = ((name, "yes" if probe.usable else "no", probe.reason) for name, probe in probes.items())
        say_table(grid(("Provider", "Usable", ""), rows))
        if not provider:
            say()
            agents()
        say(f"\nConfiguration: {context.config_file}\nState: {context.home.state}", "dim")
    if not any(probe.usable for probe in probes.values()):
        complain(
            "No sandbox works, so no lane can run. " + " ".join(f"{name}: {it.reason}" for name, it in probes.items())
        )
        raise typer.Exit(1)


def agents(
    verb: Annotated[
        str | None, typer.Argument(metavar="install", help="Install an agent and its adapter with npm.")
    ] = None,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME...", help="claude, codex, opencode or gemini.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the agents and whose key would pay, or install pinned versions.

    Example: fanlane agents install claude
    """
    from fanlane.service import machine

    context = here()
    if verb is not None and (verb != "install" or not names):
        raise UsageError("To list the agents: fanlane agents. To install one: fanlane agents install NAME")
    for name in names or ():
        machine.install_agent(context, name, note)
    found = machine.agents(context)
    if as_json:
        say_json({"agents": [asdict(each) for each in found]})
    else:
        say_table(
            grid(("Agent", "Usable", ""), ((each.name, "yes" if each.usable else "no", each.detail) for each in found))
        )


def trust(
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take your consent back.")] = False,
) -> None:
    """Let this project's fanlane.toml widen what lanes may do, until the file changes.

    Example: fanlane trust
    """
    from fanlane.service import configuration
    from fanlane.workspace.project import find_project

    context = here()
    root = find_project(context.cwd).root
    if revoke:
        configuration.distrust(context, root)
        say("fanlane.toml can now only narrow what lanes may do.")
        return
    files = configuration.configuration(context, root).files
    for line in files.ignored:
        note(line)
    if not files.widening:
        say("There is nothing to trust: no fanlane.toml here asks for more than you have granted.")
        return
    say("\n".join(["fanlane.toml asks for:", *(f"  {line}" for line in files.widening)]))
    if sys.stdin.isatty() and not yes:
        typer.confirm("Grant that?", abort=True, err=True)
    configuration.trust(context, root, files.project.digest)
    say("Granted, until the file changes.")


def lsp(stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = True) -> None:
    """Speak LSP on stdin and stdout. Editors start this themselves.

    Example: fanlane lsp
    """
    from fanlane.lsp.server import serve

    serve()
