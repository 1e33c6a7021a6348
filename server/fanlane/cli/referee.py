"""`referee`."""

from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AsJson, Budget, Detach, RunName, the_run
from fanlane.cli.output import note, say

if TYPE_CHECKING:
    from fanlane.protocol.wire import Referee


def referee(
    run: RunName,
    agent: Annotated[
        str | None, typer.Option(metavar="NAME[:MODEL]", help="By default the configured one, or the run's first.")
    ] = None,
    command: Annotated[str | None, typer.Option(metavar="SHELL", help="Any program, in place of an agent.")] = None,
    budget: Budget = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Start a lane that reads the others' work, runs it, and writes tests that tell them apart.

    Example: fanlane referee last --agent codex
    """
    from fanlane.cli.watching import attend
    from fanlane.service.lanes.refereeing import start_referee
    from fanlane.views.referee import started

    context, found = the_run(run)
    found, new = start_referee(context, found, agent, command, budget)
    note(started(new))
    attend(context, found, detach=detach, as_json=as_json, lanes=[new.id])


def say_referee(referee: "Referee") -> None:
    from fanlane.views.referee import OPINION

    say(f"{referee.title}: {referee.finding}")
    if referee.opinion:
        say(f"{OPINION}:", "dim")
        for line in referee.opinion.split("\n"):
            say(f"  | {line}", "dim")
    if tests := next((each.arguments for each in referee.actions if each.id == "accept"), None):
        lane = f"{tests['run']} {referee.lane}"
        say(f"To read its tests: fanlane diff {lane}. To take them: fanlane accept {lane}", "dim")
