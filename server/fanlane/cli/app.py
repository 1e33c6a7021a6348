"""The commands, in the order of `--help`, and what becomes of a failure."""

import os
import sys
import traceback
from typing import Annotated

import typer

from fanlane.cli import (
    adjusting,
    browser_lanes,
    committing,
    comparing,
    deciding,
    demo,
    first_run,
    keeping,
    keeping_up,
    lanes,
    login,
    machine,
    plans,
    previews,
    questions,
    referee,
    running,
    showing,
    spending,
    talking,
    unneeded,
)
from fanlane.cli.arguments import Command, Group
from fanlane.cli.next_steps import advice
from fanlane.cli.output import complain
from fanlane.model.errors import FanlaneError
from fanlane.runner.installation import REPLACED, is_replaced
from fanlane.runner.spawn import SpawnedRunner

_PANELS = {
    "Run": (
        running.run,
        running.again,
        plans.plans,
        plans.implement,
        running.status,
        lanes.answer,
        lanes.allow,
        talking.comment,
        talking.comments,
        talking.follow_up,
        keeping_up.refresh,
        keeping_up.rewind,
        lanes.fork,
        keeping_up.combine,
        spending.start,
        spending.budget,
        lanes.cancel,
    ),
    "Look": (showing.hunks, showing.diff, talking.conversation, showing.log, showing.authority, lanes.shell),
    "Browser lanes": (browser_lanes.watch, browser_lanes.pause, browser_lanes.take_over, browser_lanes.hand_back),
    "Compare": (
        comparing.compare,
        questions.question,
        previews.preview,
        referee.referee,
        unneeded.unneeded,
        comparing.check,
        comparing.import_,
        comparing.rank,
        comparing.stats,
    ),
    "Keep": (
        deciding.accept,
        adjusting.adjust,
        deciding.reject,
        deciding.restore,
        deciding.undo,
        committing.commit,
        committing.pull_request,
        keeping.branch,
        keeping.export,
        keeping.discard,
        keeping.gc,
    ),
    "Set up": (
        first_run.setup,
        login.login,
        demo.demo,
        machine.doctor,
        machine.agents,
        machine.image,
        machine.trust,
        machine.lsp,
        machine.mcp,
    ),
}


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("fanlane", version("fanlane"))
        raise typer.Exit


def _fanlane(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Give one task to several coding agents, each in its own sandbox, and accept their work hunk by hunk.

    Example: fanlane run "Fix the failing test" --agent claude --agent codex
    """


def create_app(asked: str = "") -> typer.Typer:
    """If `asked` is a command, the others are left out: each takes time to build."""
    app = typer.Typer(
        cls=Group,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode="markdown",
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_fanlane)
    named = {
        command.__name__.rstrip("_").replace("_", "-"): (panel, command)
        for panel, commands in _PANELS.items()
        for command in commands
    }
    for name in [asked] if asked in named else named:
        panel, command = named[name]
        app.command(name, rich_help_panel=panel, cls=running.RunCommand if name == "run" else Command)(command)
    return app


def run(spawned: SpawnedRunner | None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            create_app(*sys.argv[1:2])(prog_name="fanlane", obj=spawned)
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os._exit(1)  # Whoever was reading has had enough.
    except FanlaneError as error:
        complain("\n".join([str(error), *advice(error.ways)]))
        sys.exit(error.exit_code)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        complain(f"{where}{error.strerror or error}. Put that right, then try again.")
        sys.exit(1)
    except Exception as error:
        if os.environ.get("FANLANE_DEBUG"):
            traceback.print_exc()
        if is_replaced():
            complain(f"{REPLACED}. Run the command again.")
            sys.exit(1)
        complain(f"This is a bug in fanlane: {error!r}. For details to report, run it again with FANLANE_DEBUG=1.")
        sys.exit(1)
