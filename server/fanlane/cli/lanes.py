"""Orders to lanes: `answer`, `allow`, `fork`, `cancel` and `shell`."""

from typing import Annotated

import typer

from fanlane.cli.arguments import AnyLane, AsJson, Budget, Detach, LaneName, RunName, the_run
from fanlane.cli.output import say, say_json
from fanlane.model.quantities import dollars

Text = Annotated[str, typer.Argument(metavar="TEXT", show_default=False)]


def answer(
    run: RunName,
    lane: LaneName,
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", show_default=False)] = None,
    question: Annotated[str | None, typer.Option(metavar="ID", help="Refuse if it now asks another.")] = None,
) -> None:
    """Answer a blocked lane: with an option, its number, or your own words.

    Without TEXT, show all of a request that waits for your approval.

    Example: fanlane answer last A 1
    """
    from fanlane.service.lanes import steering

    context, found = the_run(run)
    if text is not None:
        say(f"Answered: {steering.answer(context, found, lane, text, question)}")
        return
    from fanlane.views import gate

    chosen = found.lane(lane)
    asked, whole = steering.held_request(found, chosen, question)
    say("\n".join((gate.document(found, chosen, whole), *gate.commands(found, chosen, asked))))


def allow(run: RunName, lane: LaneName, host: Annotated[str, typer.Argument(metavar="HOST")]) -> None:
    """Let one lane reach a host, at once and in its later turns.

    Example: fanlane allow last A docs.example.test
    """
    from fanlane.service.lanes import steering

    say(f"Lane {steering.allow(*the_run(run), lane, host).id} may now reach {host}.")


def fork(
    run: RunName, lane: LaneName, text: Text, budget: Budget = None, detach: Detach = False, as_json: AsJson = False
) -> None:
    """Start a new lane from another's files and conversation.

    Example: fanlane fork last A "Try it with a queue instead"
    """
    from fanlane.cli.watching import attend
    from fanlane.service.lanes import follow_ups

    context, found = the_run(run)
    found, new = follow_ups.fork(context, found, lane, text, None if budget is None else dollars(budget))
    attend(context, found, detach=detach, as_json=as_json, lanes=[new.id])


def cancel(run: RunName, lane: AnyLane = None, as_json: AsJson = False) -> None:
    """Stop lanes, and keep their work so far.

    Example: fanlane cancel last B
    """
    from fanlane.service.lanes import steering
    from fanlane.service.runs import find_run
    from fanlane.views import words
    from fanlane.views.runs import run_view

    context, found = the_run(run)
    stopped = steering.cancel(context, found, lane)
    if as_json:
        say_json(run_view(find_run(context, found.id), context.home))
    else:
        say(words.cancelled(found, stopped, lane))


def shell(run: RunName, lane: LaneName) -> None:
    """Open a terminal inside a lane. It has no key, and what you change there becomes the lane's work.

    Example: fanlane shell last A
    """
    from fanlane.service.lanes import follow_ups

    raise typer.Exit(follow_ups.shell(*the_run(run), lane))
