"""Takes the user's answer to the question that parts a run's best lanes, and takes it back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fanlane.compare.questions import Question, source_of
from fanlane.compare.votes import count
from fanlane.model.check import Answer, Ruling
from fanlane.model.errors import FanlaneError, UsageError, instead
from fanlane.model.run import Run
from fanlane.service.context import Context
from fanlane.service.review.comparing import Ranking, ranking
from fanlane.service.runs import find_run


@dataclass(frozen=True)
class Upheld:
    """A test that the answer agrees with."""

    lane: str
    test: str
    hunks: Sequence[str]
    """The open ones that hold it."""


@dataclass(frozen=True)
class Answered:
    run: Run
    question: Question
    answer: Answer
    ranking: Ranking
    upheld: Upheld | None


def settle(context: Context, run: Run, answer: Answer, about: str | None = None) -> Answered:
    """`about` is the id of the question that the user saw."""
    with context.store.database.transaction():
        run = find_run(context, run.id)
        before = ranking(context, run)
        if not (asked := before.question):
            raise FanlaneError(no_question(run, before))
        if about not in (None, before.question_id):
            raise FanlaneError(
                "The question has changed since you saw it, so the answer was not taken.",
                instead("See the question", "question", run=run.id),
            )
        said = tuple(sorted(set(asked.failing.values()))) if answer == "neither" else ()
        ruling = Ruling(asked.author, asked.test, answer, before.source.text if before.source else "", said)
        ruling = replace(ruling, against=_against(run, ruling))
        context.store.runs.update(run.id, rulings=(*run.facts.rulings, ruling))
    run = find_run(context, run.id)
    test = {"yes": (asked.author, asked.test), "no": asked.opposite}.get(answer)
    return Answered(run, asked, answer, ranking(context, run), _upheld(context, run, *test) if test else None)


def _against(run: Run, ruling: Ruling) -> dict[str, int]:
    assert run.facts.evidence
    votes = count(run.facts.evidence, {}, rulings=[ruling])
    return {lane.id: lane.at_turn for lane in run.attempts if votes[lane.id].overruled}


def take_back(context: Context, run: Run) -> tuple[Run, Ruling]:
    with context.store.database.transaction():
        if not (rulings := find_run(context, run.id).facts.rulings):
            raise UsageError(f"You have answered no question of run {run.id}.")
        context.store.runs.update(run.id, rulings=rulings[:-1])
    return find_run(context, run.id), rulings[-1]


def no_question(run: Run, ranked: Ranking) -> str:
    why = "no test shows that its best lanes contradict each other" if ranked.is_complete else "it is not compared yet"
    return f"Run {run.id} has no question: {why}."


def _upheld(context: Context, run: Run, lane: str, test: str) -> Upheld:
    upheld, hunks = Upheld(lane, test, ()), context.store.hunks
    if not (source := source_of(test, hunks.result(run.id, lane), context.home.objects(run.id))):
        return upheld
    offers = [each for each in hunks.offers(run.id) if lane in each.lanes and each.hunk.path == source.path]
    ids, shift = set(), 0
    for hunk in sorted((each.hunk for each in offers if each.hunk.kind == "lines"), key=lambda hunk: hunk.start):
        start, length = hunk.start + shift, len(hunk.text.splitlines())
        if start < source.lines.stop and source.lines.start < start + max(length, 1):
            ids.add(hunk.id)
        shift += length - (hunk.end - hunk.start)
    holding = (each for each in offers if each.hunk.id in ids or each.hunk.kind == "file")
    return replace(
        upheld, hunks=[each.hunk.id for each in holding if each.accepted is None and not each.is_rejected(lane)]
    )
