"""Orders a run's lanes, and says in a line why each stands where it does."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from fanlane.compare.agreement import groups, lane_footprint, support
from fanlane.compare.wording import listed
from fanlane.model.check import Cell, Check, Evidence, LaneEvidence
from fanlane.model.files import Blobs, Change
from fanlane.model.text import counted

_UNFINISHED = {
    "failed": "failed",
    "cancelled": "was cancelled",
    "timed_out": "ran out of time",
    "interrupted": "was interrupted",
}


@dataclass(frozen=True, slots=True)
class Contender:
    id: str
    state: str
    """The lane's state. Any but `done` counts as unfinished."""
    changes: Sequence[Change]
    added: int
    removed: int
    check: Check | None = None
    """Used while there is no evidence about this lane."""


@dataclass(frozen=True, slots=True)
class Ranked:
    id: str
    reason: str
    is_pick: bool = False
    """Whether the evidence favours it. At most the first is."""
    doubt: str = ""
    """For a first lane that is not the pick, a sentence that says why there is none."""


@dataclass(frozen=True, slots=True)
class _Standing:
    lane: Contender
    evidence: LaneEvidence | None
    cells: Sequence[Cell]
    """This lane's results on the tests that count."""
    twins: Sequence[str]
    support: Fraction


def rank(lanes: Sequence[Contender], evidence: Evidence | None, blobs: Blobs) -> list[Ranked]:
    """Best first. Lanes that nothing tells apart keep their order."""
    results = {lane.id: lane.changes for lane in lanes if lane.changes}
    twins = {lane: [each for each in group if each != lane] for group in groups(results) for lane in group}
    supports = dict(zip(results, support([lane_footprint(each, blobs) for each in results.values()]), strict=True))
    cells = _telling(evidence.grid if evidence else (), twins)
    standings = [
        _Standing(
            lane,
            (evidence.lanes.get(lane.id) if evidence else None) or (LaneEvidence(lane.check) if lane.check else None),
            [cell for cell in cells if cell.target == lane.id],
            twins.get(lane.id, ()),
            supports.get(lane.id, Fraction(0)),
        )
        for lane in lanes
    ]
    return [Ranked(each.lane.id, _reason(each)) for each in sorted(standings, key=_key)]


def _telling(grid: Sequence[Cell], twins: dict[str, list[str]]) -> list[Cell]:
    """The rows that count: one for identical authors, and none whose tests load only with their author's code."""
    rows = defaultdict(list)
    for cell in grid:
        rows[cell.author].append(cell)
    kept: dict[str, list[Cell]] = {}
    for author, row in rows.items():
        same = {author, *twins.get(author, ())}
        if same.isdisjoint(kept) and any(cell.state != "error" for cell in row if cell.target not in same):
            kept[author] = row
    return [cell for row in kept.values() for cell in row]


def _missed(cell: Cell) -> Fraction:
    """Each author has one vote, however many tests it wrote."""
    if cell.passed is None or cell.failed is None:
        return Fraction(cell.state != "passed")
    return Fraction(cell.failed, cell.passed + cell.failed)


def _key(standing: _Standing) -> tuple[float | Fraction, ...]:
    lane, found = standing.lane, standing.evidence
    regressions, unloaded, still_failing, fixed = 0.0, math.inf, math.inf, 0
    if found:
        # The base's tests are the ones that no lane had a hand in.
        check = found.original or found.check
        regressions = len(check.regressions) or (math.inf if check.regressed else 0)
        if check.state == "passed" or check.failures:
            unloaded = sum(failure.unloaded and failure.name in check.already_failing for failure in check.failures)
            still_failing, fixed = len(check.already_failing), len(check.fixed)
    return (
        not lane.changes,
        lane.state != "done",
        regressions,
        unloaded,
        still_failing,
        -fixed,
        sum(map(_missed, standing.cells), Fraction(0)),
        bool(found and found.check.state != "passed"),
        bool(found and found.flags),
        -standing.support,
        -len(standing.twins),
        lane.added + lane.removed,
        len(lane.changes),
    )


def _reason(standing: _Standing) -> str:
    lane, found = standing.lane, standing.evidence
    notes = [] if lane.state == "done" else [_UNFINISHED.get(lane.state, "has not finished")]
    if not lane.changes:
        return "; ".join([*notes, "changed nothing"])
    if found:
        notes += [flag.detail for flag in found.flags[:1]]
        notes += _about_tests(found)
    else:
        notes.append("not tested")
    notes += _about_others(standing)
    if standing.twins:
        notes.append(f"same result as {listed(standing.twins, 4)}")
    elif standing.support >= Fraction(1, 100):
        notes.append(f"{math.floor(standing.support * 100)}% overlap with the other lanes")
    size = f"+{lane.added} -{lane.removed}" if lane.added or lane.removed else counted(len(lane.changes), "file")
    return "; ".join([*notes, size])


def _about_tests(found: LaneEvidence) -> list[str]:
    check, own = found.original or found.check, found.check
    differs = (check.state, check.regressions, check.already_failing) != (
        own.state,
        own.regressions,
        own.already_failing,
    )
    under = "with the original tests, " if differs else ""
    if check.regressions:
        return [f"{under}breaks {listed(check.regressions)}"]
    if check.state == "error":
        return [f"{under}no verdict ({check.reason})"]
    if check.state == "failed" and not check.failures:
        return [under + ("fails the check, which passes on the base" if check.regressed else "fails the check")]
    notes = [f"fixes {listed(check.fixed, 1)}"] if check.fixed else []
    if check.already_failing:
        notes.append(f"{under}still fails {listed(check.already_failing, 1)}")
    if others := [failure.name for failure in own.failures if failure.name not in check.already_failing]:
        # Only the first failures are kept, so the rest cannot be counted.
        notes.append(f"fails {listed(others[:1])}" + " and others" * (len(others) > 1))
    elif own.state == "passed" and check.state == "passed":
        notes.append("passes the check" if own.passed is None else f"passes {counted(own.passed, 'test')}")
    elif own.state != "passed" and not own.failures:
        notes.append("does not pass the check with its own tests")
    return notes


def _about_others(standing: _Standing) -> list[str]:
    cells = [cell for cell in standing.cells if cell.author not in (standing.lane.id, *standing.twins)]
    failed, unable = ([cell for cell in cells if cell.state == state] for state in ("failed", "error"))
    notes = []
    if len(failed) == 1 and failed[0].failed:
        cell = failed[0]
        total = (cell.passed or 0) + (cell.failed or 0)
        which = "the new test" if total == 1 else f"{cell.failed} of {total} new tests"
        notes.append(f"fails {which} of {cell.author}")
    elif failed:
        notes.append(f"fails {_tests_of(failed, 'new tests')}")
    if unable:
        notes.append(f"cannot run the new tests of {listed([cell.author for cell in unable], 4)}")
    if cells and not notes:
        notes.append(f"passes {_tests_of(cells, 'the new tests')}")
    return notes


def _tests_of(cells: Sequence[Cell], named: str) -> str:
    """A cell without counts tells of the whole command, old tests and all."""
    what = "with the tests" if any(cell.passed is None for cell in cells) else named
    return f"{what} of {listed([cell.author for cell in cells], 4)}"
