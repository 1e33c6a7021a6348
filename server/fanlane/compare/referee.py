"""A referee's tests: what of its work counts as tests, and its row of the grid.

A lane's test has a lane behind it, whose code passes it. A referee's has none, so it may pass nowhere.
"""

import asyncio
from collections.abc import Iterable, Sequence
from dataclasses import replace

from fanlane.compare import grid
from fanlane.compare.execution import Work
from fanlane.compare.executor import Executor
from fanlane.compare.outcome import Outcome
from fanlane.compare.parts import Parts, crossed, part
from fanlane.compare.pruning import Lack, lack
from fanlane.compare.questions import source_of
from fanlane.compare.scope import Tests
from fanlane.model.files import Blobs, Change


def only_tests(changes: Sequence[Change], rivals: Iterable[Change], blobs: Blobs, command: str) -> list[Change]:
    """Without edits to the code, and without deletions. `rivals` are the lanes' changes.

    A new file may be a test's data, unless a lane makes it too: then it is left over from trying that lane.
    """
    theirs = {change.path for change in rivals}
    parts = part(Work(tuple(change for change in changes if change.new)), blobs, command)
    kept = {change.path: change for change in parts.code if change.old is None and change.path not in theirs}
    kept = {change.path: change for change in crossed(parts, None, blobs).changes} | kept
    return [kept[change.path] for change in changes if change.path in kept]


def parts_of(work: Work, blobs: Blobs, command: str) -> Parts:
    """All of its new files go wherever its tests go."""
    parts = part(work, blobs, command)
    new = tuple(change for change in parts.code if change.old is None)
    return replace(parts, code=tuple(change for change in parts.code if change.old), tests=parts.tests + new)


async def row_of(author: str, parts: Parts, executor: Executor, blobs: Blobs, columns: grid.Columns) -> grid.GridRow:
    own, base = await executor.settled(parts.whole), columns[None].plain
    # A file that does not load on the base shows its tests only on a lane.
    asked = None if own.stopped("") else await asyncio.to_thread(grid.to_ask, parts, own, base, ())
    trees = {name: await asyncio.to_thread(crossed, parts, each.parts, blobs) for name, each in columns.items()}
    return grid.GridRow(author, parts, own, asked, trees)


async def cross(executor: Executor, blobs: Blobs, row: grid.GridRow, columns: grid.Columns) -> grid.CrossTests:
    lanes = [each.parts for each in columns.values() if each.parts]

    async def run(target: str | None) -> grid.Result:
        lacking = await asyncio.to_thread(_lack, lanes, columns[target].parts, blobs)
        # No author vouches for these tests, so each failure has to happen twice.
        return await grid.run_cell(executor.settled, blobs, row, target, columns[target], row.asked, lacking)

    found = dict(zip(columns, await asyncio.gather(*map(run, columns)), strict=True))
    base, flaky = columns[None].plain, set[str]()
    tests: Tests = {}
    for target, result in found.items():
        for outcome in result.outcomes if columns[target].plain.has_ended else ():
            tests |= grid.added_tests(row.parts, outcome, base) | _newly_failing(row, outcome, columns[target].plain)
            flaky.update(outcome.flaky)
    own = await asyncio.to_thread(_not_copied, tests, row.parts, lanes, blobs)
    steady = {name: case for name, case in own.items() if name not in flaky and name not in base.flaky}
    is_unnamed = not tests and any(each.fails_unnamed for each in found.values())
    cells = [grid.cell(row.author, target, steady, each) for target, each in found.items()]
    return grid.CrossTests(steady, cells if steady or is_unnamed else [], {})


def _lack(lanes: Sequence[Parts], target: Parts | None, blobs: Blobs) -> Lack:
    """The names that other lanes have, and the target does not."""
    found = [lack(each, target, blobs) for each in lanes if each is not target]
    return Lack(frozenset().union(*(it.words for it in found)), frozenset().union(*(it.names for it in found)))


def _newly_failing(row: grid.GridRow, outcome: Outcome, plain: Outcome) -> Tests:
    """Finds an assertion that was added to an old test, and new tests where the runner names only failures."""
    return {
        name: case
        for name, case in outcome.report.cases.items()
        if case.verdict == "failed"
        and not (case.unloaded or case.through_subtests)
        and plain.verdict(name, case.suite) != "failed"
        and (name in row.asked if row.asked else grid.may_have_changed(case.suite, row.parts))
    }


def _not_copied(tests: Tests, referee: Parts, lanes: Sequence[Parts], blobs: Blobs) -> Tests:
    """A lane's test that it left in its files must not get a second vote."""
    paths = {change.path for change in referee.whole.changes}
    shared = [[change for change in each.whole.changes if change.path in paths] for each in lanes]

    def is_copied(name: str) -> bool:
        source = source_of(name, referee.whole.changes, blobs)
        theirs = (source_of(name, changes, blobs) for changes in shared)
        return any(source and each and (each.path, each.text) == (source.path, source.text) for each in theirs)

    return {name: case for name, case in tests.items() if not (any(shared) and is_copied(name))}
