"""Reads the grid: which of the lanes' new tests show a fix, and which count against a lane.

A test that the base does not pass is a *proof*: code that passes it does something that the base does not. One that the
base passes is a *guard*. It may protect what should stay, or pin the very bug that the task is about.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from fanlane.model.check import Cell, Evidence

_WHOLE = frozenset([""])
"""Stands for the tests of a cell that names none."""


@dataclass(slots=True)
class Votes:
    """One lane's results. Each author has one vote, however many tests it wrote."""

    shown: set[tuple[str, str]] = field(default_factory=set)
    """What it passes and the base does not, as (author, test). The author of an old test is empty."""
    wrote_a_proof: bool = False
    """Whether it passes a proof of its own, other than one about its private names."""
    missed_proofs: Fraction = Fraction(0)
    missed_guards: Fraction = Fraction(0)
    passed: list[Cell] = field(default_factory=list)
    failed: list[Cell] = field(default_factory=list)
    unable: list[Cell] = field(default_factory=list)
    unpinned: list[Cell] = field(default_factory=list)
    """The cells in which it fails only guards that do not count."""


def count(
    evidence: Evidence, twins: Mapping[str, Sequence[str]], read: Mapping[str, Sequence[str]] | None = None
) -> dict[str, Votes]:
    """The tests that a combined lane took from the lanes that it has `read` count once, as theirs."""
    votes: dict[str, Votes] = defaultdict(Votes)
    for lane, found in evidence.lanes.items():
        votes[lane].shown |= {("", name) for name in (*(found.original or found.check).fixed, *found.changed_behaviour)}
        if evidence.base.state == "failed" and (found.original or found.check).state == "passed":
            votes[lane].shown.add(("", ""))
    rows = _rows(evidence.grid, twins)
    proofs = {author: _unmet(row[None]) if None in row else _WHOLE for author, row in rows.items()}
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
        sources = (
            evidence.lanes[each] for each in (read or {}).get(author, ()) if each in evidence.lanes and each in rows
        )
        taken = frozenset(test for each in sources for test in each.new_tests)
        rewrites = author in evidence.lanes and evidence.lanes[author].reach == "rewrites"
        for target, cell in cells.items():
            own, unmet = votes[target], _unmet(cell) - private
            unmet -= taken
            missed, guards = unmet & proofs[author], unmet - proofs[author]
            if not (target in same or votes[author].shown or (rewrites and not own.shown)):
                # The author fixes nothing, so its guard counts only if another lane makes the same fix within it.
                peers = [_unmet(cells[lane]) for lane in cells if own.shown and own.shown <= votes[lane].shown]
                guards = frozenset(test for test in guards if any(test not in peer for peer in peers))
            own.missed_proofs += _share(missed, len(proofs[author] - private - taken))
            own.missed_guards += _share(guards, (cell.passed or 0) + len(_unmet(cell)))
            if target in same:
                own.wrote_a_proof = bool(proofs[author] - private - unmet)
                continue
            if missed or guards:
                (own.failed if cell.state == "failed" else own.unable).append(cell)
            elif unmet:
                own.unpinned.append(cell)
            elif cell.state == "passed":
                own.passed.append(cell)
    return votes


def _rows(grid: Sequence[Cell], twins: Mapping[str, Sequence[str]]) -> dict[str, dict[str | None, Cell]]:
    """Identical authors have one row."""
    rows: dict[str, dict[str | None, Cell]] = {}
    for cell in grid:
        if rows.keys().isdisjoint(twins.get(cell.author, ())):
            rows.setdefault(cell.author, {})[cell.target] = cell
    return rows


def _unloaded(cell: Cell) -> frozenset[str]:
    return frozenset(cell.unloaded) or (_WHOLE if cell.state == "error" else frozenset())


def _unmet(cell: Cell) -> frozenset[str]:
    return _unloaded(cell) | (frozenset(cell.failing) or (_WHOLE if cell.state == "failed" else frozenset()))


def _share(tests: frozenset[str], total: int) -> Fraction:
    return Fraction(1) if tests == _WHOLE else Fraction(len(tests), max(total, len(tests), 1))
