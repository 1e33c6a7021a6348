"""`question`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fanlane.cli.arguments import AsJson, RunName, the_run
from fanlane.cli.next_steps import advice
from fanlane.cli.output import note, say, say_json, say_reply
from fanlane.model.errors import UsageError

if TYPE_CHECKING:
    from fanlane.protocol.wire import OpenQuestion


def question(
    run: RunName,
    answer: Annotated[
        Literal["yes", "no", "neither", "skip"] | None,
        typer.Option(help="Whether the test expects the right thing.", case_sensitive=False, show_default=False),
    ] = None,
    about: Annotated[
        str | None, typer.Option(metavar="ID", help="Refuse the answer if the question is another by now.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take your last answer back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the test on which the best lanes contradict each other, or say which side is right.

    Example: fanlane question last --answer yes
    """
    from fanlane.cli.comparing import comparison_of
    from fanlane.service.review import questions
    from fanlane.service.review.comparing import ranking
    from fanlane.views import questions as view
    from fanlane.views.comparison import headline

    if undo and answer:
        raise UsageError("Either give an answer or take one back.")
    context, found = the_run(run)
    if answer:
        done = questions.settle(context, found, answer, about)
        found, (reply, ways) = done.run, view.answered(done, headline(done.run, done.ranking))
        if not as_json:
            say_reply(reply)
        for line in advice(ways):
            note(line)
    elif undo:
        found, _ = questions.take_back(context, found)
    if as_json:
        say_json(comparison_of(context, found).model_dump())
    elif not answer:
        ranked = ranking(context, found)
        if undo:
            say(f"The answer is taken back. {headline(found, ranked)}")
        if asked := view.question(found, ranked):
            say_question(found.id, asked)
        elif not undo:
            say(questions.no_question(found, ranked))


def say_question(run: str, asked: "OpenQuestion") -> None:
    from fanlane.views import questions as view

    say(asked.text, "bold")
    for line in view.lines(asked):
        say(f"  {line}")
    for line in view.answers(run, asked):
        say(line, "dim")
