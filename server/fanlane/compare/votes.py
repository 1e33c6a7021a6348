"""Reads the grid: which of the lanes' new tests show a fix, and which count against a lane.

A test that the base does not pass is a *proof*: code that passes it does something that the base does not. One that the
base passes is a *guard*. It may protect what should stay, or pin the very bug that the task is about.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from fanlane.compare.belief import believed
from fanlane.model.check import Cell, Evidence, Ruling

type Test = tuple[str, str]
"""A new test's author, and its name."""

_WHOLE = frozenset([""])
"""Stands for the tests of a cell that names none."""


@dataclass(slots=True)
class Votes:
    """One lane's results. Each author has one vote, however many tests it wrote."""

    shown: set[Test] = field(default_factory=set)
    """What it passes and the base does not, as (author, test). The author of an old test is empty."""
    wrote_a_proof: bool = False
    """Whether it passes a proof of its own, other than one about its private names."""
    proofs: dict[Test, Fraction] = field(default_factory=dict)
    """The new proofs that it passes, each with its share of its author's vote."""
    passes: set[Test] = field(default_factory=set)
    fails: set[Test] = field(default_factory=set)
    """Of the new tests that the base or some lane does not pass. One that cannot run is in neither."""
    agrees: list[str] = field(default_factory=list)
    overruled: list[str] = field(default_factory=list)
    """The tests on which it does as the user said, and those on which it does not."""
    missed_proofs: Fraction = Fraction(0)
    missed_guards: Fraction = Fraction(0)
    passed: list[Cell] = field(default_factory=list)
    failed: list[Cell] = field(default_factory=list)
    unable: list[Cell] = field(default_factory=list)
    unpinned: list[Cell] = field(default_factory=list)
    """The cells in which it fails only guards that do not count."""


def count(
    evidence: Evidence,
    twins: Mapping[str, Sequence[str]],
    sources: Mapping[str, Sequence[str]] | None = None,
    rulings: Sequence[Ruling] = (),
) -> dict[str, Votes]:
    """The tests that a combined lane or a fork took from its `sources` count once, as theirs."""
    votes: dict[str, Votes] = defaultdict(Votes)
    for lane, found in evidence.lanes.items():
        votes[lane].shown |= {("", name) for name in (*(found.original or found.check).fixed, *found.changed_behaviour)}
        if evidence.base.state == "failed" and (found.original or found.check).state == "passed":
            votes[lane].shown.add(("", ""))
    rows = _rows(believed(evidence), twins)
    for ruling in rulings:
        _apply(ruling, rows.get(ruling.author, {}), votes)
        for lane in () if ruling.test in evidence.tests_of(ruling.author) else ruling.against:
            votes[lane].overruled.append(ruling.test)
    wrong = {author: _wrong(author, row, rulings, votes) for author, row in rows.items()}
    proofs = {author: (_unmet(row[None]) if None in row else _WHOLE) - wrong[author] for author, row in rows.items()}
    for author, row in rows.items():
        for target, cell in row.items():
            if target:
                votes[target].shown |= {(author, test) for test in proofs[author] - _unmet(cell)}
    for author, row in rows.items():
        cells = {target: cell for target, cell in row.items() if target}
        same = {author, *twins.get(author, ())}
        # A test that loads only with its author's code is about that lane's private names.
        others = [_unloaded(cell) for target, cell in cells.items() if target not in same]
        private = frozenset.intersection(*others) if others else frozenset()
        taken = frozenset(
            test
            for source in (sources or {}).get(author, ())
            if source in evidence.lanes and source in rows
            for test in evidence.lanes[source].new_tests
            # It may have kept a test's name, and changed what the test expects.
            if _not_passing(test, row) == _not_passing(test, rows[source])
        )
        # A referee's guard is believed only if a lane that changes code passes it, which stands in for its author.
        rewrites = (
            evidence.lanes[author].reach == "rewrites" if author in evidence.lanes else author in evidence.referees
        )
        ignored = private | taken | wrong[author]
        tests, counted = frozenset().union(*map(_unmet, row.values())) - ignored, proofs[author] - ignored
        for target, cell in cells.items():
            own, unmet = votes[target], _unmet(cell) - ignored
            passes = tests - unmet if unmet != _WHOLE else frozenset()
            own.passes |= {(author, test) for test in passes}
            own.fails |= {(author, test) for test in unmet - _unloaded(cell)}
            own.proofs |= {(author, test): Fraction(1, len(counted)) for test in counted - unmet if unmet != _WHOLE}
            missed, guards = unmet & proofs[author], unmet - proofs[author]
            if not (target in same or votes[author].shown or (rewrites and not own.shown)):
                # The author fixes nothing, so its guard counts only if another lane makes the same fix within it.
                peers = [_unmet(cells[lane]) for lane in cells if own.shown and own.shown <= votes[lane].shown]
                guards = frozenset(test for test in guards if any(test not in peer for peer in peers))
            own.missed_proofs += _share(missed, len(counted))
            own.missed_guards += _share(guards, (cell.passed or 0) + len(_unmet(cell)))
            if target in same:
                own.wrote_a_proof = bool(proofs[author] - private - unmet)
                continue
            if missed or guards:
                (own.failed if cell.state == "failed" else own.unable).append(cell)
            elif unmet:
                own.unpinned.append(cell)
            elif cell.state == "passed" and not wrong[author]:
                own.passed.append(cell)
    return votes


def message_of(cell: Cell, test: str) -> str:
    return dict(zip(cell.failing, cell.messages, strict=False)).get(test, "")


def _apply(ruling: Ruling, row: Mapping[str | None, Cell], votes: Mapping[str, Votes]) -> None:
    for target, cell in row.items():
        if not target or ruling.answer == "skip" or not _unloaded(cell).isdisjoint((ruling.test, "")):
            continue
        fails, own = ruling.test in cell.failing, votes[target]
        if ruling.answer != "neither":
            (own.overruled if fails == (ruling.answer == "yes") else own.agrees).append(ruling.test)
        elif not fails or message_of(cell, ruling.test) in ruling.messages:
            own.overruled.append(ruling.test)


def _wrong(
    author: str, row: Mapping[str | None, Cell], rulings: Sequence[Ruling], votes: Mapping[str, Votes]
) -> frozenset[str]:
    """The tests that the user called wrong, and those that only lanes pass which the user called wrong."""
    said = {each.test: each.answer for each in rulings if each.author == author and each.answer != "skip"}
    wrong = {test for test, answer in said.items() if answer != "yes"}
    cells = [(_unmet(cell), bool(votes[target].overruled)) for target, cell in row.items() if target]
    if standing := [unmet for unmet, is_overruled in cells if not is_overruled]:
        failed = frozenset.intersection(*standing).difference(said)
        wrong |= {test for test in failed if any(test not in unmet for unmet, _ in cells)}
    return frozenset(wrong)


def _rows(grid: Sequence[Cell], twins: Mapping[str, Sequence[str]]) -> dict[str, dict[str | None, Cell]]:
    """Identical authors have one row."""
    rows: dict[str, dict[str | None, Cell]] = {}
    for cell in grid:
        if rows.keys().isdisjoint(twins.get(cell.author, ())):
            rows.setdefault(cell.author, {})[cell.target] = cell
    return rows


def _not_passing(test: str, row: Mapping[str | None, Cell]) -> set[str | None]:
    return {target for target, cell in row.items() if test in _unmet(cell)}


def _unloaded(cell: Cell) -> frozenset[str]:
    return frozenset(cell.unloaded) or (_WHOLE if cell.state == "error" else frozenset())


def _unmet(cell: Cell) -> frozenset[str]:
    return _unloaded(cell) | (frozenset(cell.failing) or (_WHOLE if cell.state == "failed" else frozenset()))


def _share(tests: frozenset[str], total: int) -> Fraction:
    return Fraction(1) if tests == _WHOLE else Fraction(len(tests), max(total, len(tests), 1))
