"""How far a referee's tests are believed: only those count that part the lanes which change code.

A test that none of those passes is more likely wrong than all of them are, and one that all pass tells none apart.
"""

from collections.abc import Collection
from dataclasses import dataclass

from fanlane.model.check import Cell, CheckState, Evidence


@dataclass(frozen=True, slots=True)
class Finding:
    """One referee's tests. Where the runner names none, the empty name stands for them all."""

    parting: tuple[str, ...]
    passed_by_all: tuple[str, ...]
    passed_by_none: tuple[str, ...]
    private: tuple[str, ...]
    """Those that run with one lane's code alone, as when they use a name that only it has."""
    failing: tuple[str, ...]
    """The lanes that do not pass one which another lane passes."""


def finding(evidence: Evidence, referee: str) -> Finding:
    fixes = {name for name, found in evidence.lanes.items() if found.reach in ("adds", "rewrites")}
    cells = [cell for cell in evidence.grid if cell.author == referee and cell.target in fixes]
    tests = (evidence.referees.get(referee) or ("",)) if cells else ()
    passes = {test: sum(_passes(cell, test) for cell in cells) for test in tests}
    uneven = [test for test in tests if 0 < passes[test] < len(cells)]
    private = [test for test in uneven if sum(_runs(cell, test) for cell in cells) == 1]
    return Finding(
        tuple(test for test in uneven if test not in private),
        tuple(test for test in tests if passes[test] == len(cells)),
        tuple(test for test in tests if not passes[test]),
        tuple(private),
        tuple(cell.target for cell in cells if cell.target and not all(_passes(cell, test) for test in uneven)),
    )


def believed(evidence: Evidence) -> list[Cell]:
    """The grid, with only those tests of referees that count."""
    cells, seen = [cell for cell in evidence.grid if cell.author not in evidence.referees], []
    for referee, tests in evidence.referees.items():
        parting, row = finding(evidence, referee).parting, [cell for cell in evidence.grid if cell.author == referee]
        row = [_with_only(cell, parting) if tests else cell for cell in row] if parting else []
        # A second referee that only repeats the first adds no vote.
        if (said := (parting, [(cell.target, cell.state, cell.failing) for cell in row])) not in seen:
            seen.append(said)
            cells += row
    return cells


def _runs(cell: Cell, test: str) -> bool:
    return cell.state != "error" and test not in cell.unloaded


def _passes(cell: Cell, test: str) -> bool:
    return _runs(cell, test) and (test not in cell.failing if test else cell.state == "passed")


def _with_only(cell: Cell, tests: Collection[str]) -> Cell:
    failing, unloaded = (tuple(test for test in each if test in tests) for each in (cell.failing, cell.unloaded))
    if len(unloaded) == len(tests):
        return Cell(cell.author, cell.target, "error", unloaded=unloaded)
    messages = tuple(said for test, said in zip(cell.failing, cell.messages, strict=False) if test in tests)
    passed = len(tests) - len(failing) - len(unloaded)
    state: CheckState = "failed" if failing else "passed"
    return Cell(cell.author, cell.target, state, passed, len(failing), failing, unloaded, messages)
