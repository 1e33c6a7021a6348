"""Changing what a lane goes on from: `refresh`, `rewind` and `combine`."""

from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AnyLane, AsJson, Budget, Detach, LaneName, RunName, the_run
from fanlane.cli.next_steps import advice
from fanlane.cli.output import note, say_reply
from fanlane.model.errors import NextStep, UsageError
from fanlane.model.quantities import dollars

if TYPE_CHECKING:
    from fanlane.model.run import Run
    from fanlane.protocol.wire import Reply
    from fanlane.service.context import Context

NoWait = Annotated[bool, typer.Option("--detach", "-d", help="Do not wait for the checks.")]


def refresh(run: RunName, lane: AnyLane = None, detach: NoWait = False, as_json: AsJson = False) -> None:
    """Move lanes, with their work and conversation, onto the project as it is now.

    Example: fanlane refresh last A
    """
    from fanlane.service.lanes import refreshing
    from fanlane.views import keeping_up

    context, found = the_run(run)
    done = refreshing.refresh(context, found, lane)
    _finish(context, done.run, *keeping_up.refreshed(done, lane), detach=detach, as_json=as_json)


def rewind(
    run: RunName,
    lane: LaneName,
    turn: Annotated[int, typer.Argument(metavar="TURN", help="The task is turn 1.", show_default=False)],
    detach: NoWait = False,
    as_json: AsJson = False,
) -> None:
    """Take a lane's files and conversation back to the end of a turn. What it has now is saved.

    Example: fanlane rewind last A 1
    """
    from fanlane.service.lanes import rewinding
    from fanlane.views import keeping_up

    context, found = the_run(run)
    done = rewinding.rewind(context, found, lane, turn)
    _finish(context, done.run, *keeping_up.rewound(done), detach=detach, as_json=as_json)


def _finish(
    context: "Context", run: "Run", reply: "Reply", ways: list[NextStep], *, detach: bool, as_json: bool
) -> None:
    """Waits for the checks, but not for lanes that are at work."""
    from fanlane.cli.watching import show, watch

    if as_json:
        for line in (reply.message, *reply.lines):
            note(line)
    else:
        say_reply(reply)
    if not detach and all(each.has_ended for each in run.lanes):
        run = watch(context, run, quietly=as_json)
    if as_json or run.facts.settings.check:
        show(context, run, as_json=as_json)
    for line in advice(ways):
        note(line)


def combine(
    run: RunName,
    words: Annotated[
        list[str],
        typer.Argument(metavar="LANE LANE... TEXT", help="The lane to fork, the others, and what to do with them."),
    ],
    budget: Budget = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Start a fork of one lane that can read the others' patches, summaries and verdicts.

    Example: fanlane combine last A B "Keep A's fix, and take B's tests"
    """
    from fanlane.cli.watching import attend
    from fanlane.service.lanes import combining

    (context, found), (*lanes, text) = the_run(run), words
    if any(text.upper() == each.id for each in found.lanes):
        raise UsageError('After the lanes, say what to do with them, like "Take the best of both".')
    found, new = combining.combine(context, found, lanes, text, None if budget is None else dollars(budget))
    attend(context, found, detach=detach, as_json=as_json, lanes=[new.id])
