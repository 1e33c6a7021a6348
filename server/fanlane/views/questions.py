"""The question that parts the best lanes, and what comes of an answer."""

from typing import TYPE_CHECKING

from fanlane.compare.wording import listed
from fanlane.model.check import Answer, Ruling
from fanlane.model.errors import NextStep, instead
from fanlane.model.run import Run
from fanlane.model.text import one_line, printable, shown_path
from fanlane.protocol import wire
from fanlane.views import markdown, words
from fanlane.views.actions import action

if TYPE_CHECKING:
    from fanlane.service.review.comparing import Ranking
    from fanlane.service.review.questions import Answered

_MOST_LINES = 60


def question(run: Run, ranking: "Ranking") -> wire.OpenQuestion | None:
    if not (asked := ranking.question):
        return None
    passing, failing = words.lanes_named(asked.passing), words.lanes_named(asked.failing)
    by_message: dict[str, list[str]] = {}
    for lane, message in asked.failing.items():
        by_message.setdefault(message, []).append(lane)
    sides = [wire.Row(label=_capital(passing), value="passed")]
    sides += [
        wire.Row(label=_capital(words.lanes_named(lanes)), value=f"failed: {message}".removesuffix(": "))
        for message, lanes in by_message.items()
    ]
    titles: dict[Answer, str] = {
        "yes": f"Yes: side with {passing}",
        "no": f"No: side with {failing}",
        "neither": "Neither side is right",
        "skip": "Skip this question",
    }
    source, about = ranking.source, ranking.question_id
    lines = printable(source.text).splitlines() if source else []
    return wire.OpenQuestion(
        id=about,
        text=f"Does lane {asked.author}'s test {listed([asked.test])} expect the right thing?",
        place=f"{shown_path(source.path)}:{source.lines.start + 1}" if source else "",
        source="\n".join(lines[:_MOST_LINES] + ["…"] * (len(lines) > _MOST_LINES)),
        sides=sides,
        answers=[
            action(f"question-{answer}", title, "question", run=run.id, answer=answer, about=about)
            for answer, title in titles.items()
        ],
    )


def lines(asked: wire.OpenQuestion) -> list[str]:
    """What goes below the question's text."""
    source = [asked.place, *(f"  {line}" for line in asked.source.splitlines())] if asked.source else []
    return [*source, *(f"{side.label} {side.value}" for side in asked.sides)]


def in_markdown(asked: wire.OpenQuestion) -> list[list[str]]:
    source = [markdown.escaped(asked.place), "", markdown.fenced(asked.source, "")] if asked.source else []
    return [[f"**{markdown.escaped(asked.text)}**"], source, markdown.bullets(asked.sides)]


def answers(run: str, asked: wire.OpenQuestion) -> list[str]:
    return [
        f"{each.title}: fanlane question {run} --answer {each.arguments['answer']} --about {asked.id}"
        for each in asked.answers
    ]


def recalled(ruling: Ruling) -> str:
    said = "You skipped the question" if ruling.answer == "skip" else f'You answered "{ruling.answer}"'
    return one_line(f"{said} on lane {ruling.author}'s test {listed([ruling.test])}.", 400)


def answered(done: "Answered", headline: str) -> tuple[wire.Reply, list[NextStep]]:
    run, upheld, ways = done.run, done.upheld, []
    if upheld and upheld.hunks:
        title = f"Accept lane {upheld.lane}'s test {listed([upheld.test])}"
        ways.append(instead(title, "accept", run=run.id, lane=upheld.lane, hunks=list(upheld.hunks)))
    elif not upheld and done.answer != "skip" and (lane := run.lane(done.ranking.order[0].id)).spec.installed:
        ways.append(
            instead(f"Have lane {lane.id} test what you expect", "followUp", run=run.id, lane=lane.id, text=...)
        )
    if done.ranking.question:
        ways.append(instead("See the next question", "question", run=run.id))
    ways.append(instead("Take the answer back", "question", run=run.id, undo=True))
    return wire.Reply(message=f"{recalled(run.facts.rulings[-1])} {headline}"), ways


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
