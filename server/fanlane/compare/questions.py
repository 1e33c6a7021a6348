"""The one question: where the best lanes contradict each other, the test that parts them best."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from fanlane.compare.blocks import any_of, blocks
from fanlane.compare.lines import text_of
from fanlane.compare.roles import role
from fanlane.compare.score import LaneScore
from fanlane.compare.votes import Test, message_of
from fanlane.model.check import Evidence
from fanlane.model.files import Blobs, Change, Damaged

_MOST_READ = 300


@dataclass(frozen=True, slots=True)
class Question:
    """Does this test expect the right thing? Lanes are best first."""

    author: str
    test: str
    passing: tuple[str, ...]
    failing: dict[str, str]
    """Each with what the runner said."""
    opposite: Test | None = None
    """A test of one of `failing` that parts the lanes just the other way."""


@dataclass(frozen=True, slots=True)
class Source:
    path: str
    lines: range
    text: str


def question(scores: Sequence[LaneScore], evidence: Evidence, answered: Collection[Test]) -> Question | None:
    """`scores` are best first. If the first passes every test that a rival passes, the tests have spoken."""
    first = scores[0]
    top = [each for each in scores if each.lane.changes and each.by_facts == first.by_facts]

    def parting(one: LaneScore, other: LaneScore) -> set[Test]:
        return {test for test in one.votes.passes & other.votes.fails if test[1] and test not in answered}

    rivals = [each for each in top if parting(each, first)]
    tests = {test for each in rivals for test in parting(each, first) | parting(first, each)}

    def sides(test: Test) -> tuple[list[str], list[str]]:
        passing = [each.lane.id for each in top if test in each.votes.passes]
        return passing, [each.lane.id for each in top if test in each.votes.fails]

    def merit(test: Test) -> tuple[object, ...]:
        passing, failing = sides(test)
        parted = [test not in parting(each, first) | parting(first, each) for each in rivals]
        return parted[0], -min(len(passing), len(failing)), parted, test[0] not in passing, test

    if not tests:
        return None
    best = min(tests, key=merit)
    passing, failing = sides(best)
    opposites = (test for test in sorted(tests) if test[0] in failing and sides(test) == (failing, passing))
    said = {cell.target: message_of(cell, best[1]) for cell in evidence.grid if cell.author == best[0]}
    return Question(*best, tuple(passing), {lane: said.get(lane, "") for lane in failing}, next(opposites, None))


def source_of(test: str, changes: Iterable[Change], blobs: Blobs) -> Source | None:
    """Where a lane's files define the test that a runner calls so. `None` if its name is made as the tests run."""
    found: list[tuple[tuple[bool, bool, int], Source]] = []
    for change in sorted(changes, key=lambda change: (role(change.path) != "test", change.path))[:_MOST_READ]:
        try:
            lines = text_of(change.new, blobs).splitlines()
        except Damaged:
            continue
        is_in_file, group = _is_named(change.path.rpartition("/")[2].partition(".")[0], test), ""
        for block in blocks(lines):
            group = block.name if block.kind == "frame" else group
            for name in (name for name in block.tests if _is_named(name, test)):
                fit = is_in_file, _is_named(group, test), len(name)
                found.append((fit, Source(change.path, block.lines, block.text)))
    return max(found, key=lambda each: each[0])[1] if found else None


def _is_named(name: str, test: str) -> bool:
    return bool(name) and name in test and bool(any_of([name]).search(test))
