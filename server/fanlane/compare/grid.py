"""One row of the cross-test grid: an author's tests, on the base and on every lane."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field

from fanlane.compare.blocks import any_of
from fanlane.compare.executor import Executor
from fanlane.compare.outcome import Outcome, stem
from fanlane.compare.parts import Parts, Variant
from fanlane.compare.pruning import Lack, lack, pruned
from fanlane.compare.reports.report import Case, Verdict
from fanlane.compare.roles import role
from fanlane.compare.scope import Tests, in_question
from fanlane.model.check import Cell, CheckState
from fanlane.model.files import Blobs
from fanlane.model.text import one_line

_MOST_TRIES = 3
_MOST_ALONE = 8
_MOST_MESSAGES = 20


@dataclass(frozen=True, slots=True)
class Column:
    """The code that an author's tests are run on: a lane's, or the base's if `parts` is `None`."""

    parts: Parts | None
    plain: Outcome
    """How it does without any lane's tests."""


type Columns = Mapping[str | None, Column]
type _Execute = Callable[[Variant, Tests | None], Awaitable[Outcome]]


@dataclass(frozen=True, slots=True)
class GridRow:
    author: str
    parts: Parts
    own: Outcome
    asked: Tests | None
    """What its cells run. `None` is the whole suite."""
    trees: Mapping[str | None, Variant]
    """By target."""


@dataclass(frozen=True, slots=True)
class CrossTests:
    tests: Tests
    """The author's new tests."""
    cells: list[Cell]
    """Empty if no test can be run on other code."""
    on_base: dict[str, Verdict | None]
    """How the base's code does on the tests that the author added or edited."""


@dataclass(slots=True)
class Result:
    """What one cell's executions gave. Each after the first was rid of some tests that did not load."""

    outcomes: list[Outcome]
    lacking: Lack
    dropped: set[str] = field(default_factory=set)
    deaths: dict[str, str] = field(default_factory=dict)
    """How the code hung or crashed, by test. The empty name stands for all that have no verdict."""

    @property
    def fails_unnamed(self) -> bool:
        return bool(self.deaths) or (self.outcomes[0].state == "failed" and not self.outcomes[0].report.cases)

    @property
    def state(self) -> CheckState:
        """The whole command's."""
        first = self.outcomes[0]
        if first.state == "failed" and self.lacking.explains(first.output[-1000:]):
            return "error"
        return "failed" if self.deaths else first.state

    def verdict(self, name: str, suite: str) -> Verdict | None:
        for outcome in self.outcomes:
            if case := outcome.report.cases.get(name):
                return None if case.verdict == "failed" and self.lacking.explains(case.message) else case.verdict
        # A subtest's name may differ in each run, and a test that fails may not reach it.
        if stem(name) != name and _has_run(name, self):
            return self.verdict(stem(name), suite)
        if self.dropped and any_of(self.dropped).search(name):
            return None
        return "failed" if self._death(name) else self.outcomes[-1].verdict(name, suite)

    def message(self, name: str) -> str:
        cases = (case for outcome in self.outcomes if (case := outcome.report.cases.get(name)))
        return one_line(next((case.message for case in cases), self._death(name)), 200)

    def _death(self, name: str) -> str:
        return self.deaths.get(name) or self.deaths.get("", "")


def added_tests(author: Parts, own: Outcome, base: Outcome) -> Tests:
    """Empty unless the runner names the tests that pass."""
    if not (own.report.complete and base.report.complete):
        return {}
    # An old test's parameters may be random, or come from the code.
    renamed = {stem(name) for name in base.report.cases if name not in own.report.cases}
    edited = in_question(author.edits, own.report, is_edited=True) or {}
    return {
        name: case
        for name, case in own.report.cases.items()
        if case.verdict != "skipped"
        and name not in base.report.cases
        and (name in edited or stem(name) not in renamed)
        and not (case.unloaded or base.report.unloaded(case.suite))
    }


def to_ask(author: Parts, own: Outcome, base: Outcome, changed: Collection[str]) -> Tests | None:
    """The tests that the author added or edited. `changed` are those that its code fails in their old form."""
    edited = in_question([edit for edit in author.edits if not edit.is_broad], own.report, is_edited=True)
    if edited is None or not (own.report.complete and base.report.complete):
        return None
    tests = (
        added_tests(author, own, base)
        | edited
        | {name: own.report.cases[name] for name in changed if name in own.report.cases}
    )
    tests = {name: case for name, case in tests.items() if case.verdict != "skipped"}
    is_traced = all(edit.added or edit.changed or edit.removed for edit in author.edits) and not base.report.unloaded(
        ""
    )
    return tests if tests or is_traced else None


async def cross(executor: Executor, blobs: Blobs, row: GridRow, columns: Columns) -> CrossTests:
    base, own = columns[None].plain, row.own

    async def results(asked: Tests | None) -> dict[str | None, Result]:
        cells = (run_cell(executor.once, blobs, row, name, each, asked) for name, each in columns.items())
        return dict(zip(columns, await asyncio.gather(*cells), strict=True))

    found = await results(row.asked)
    if row.asked and executor.can_narrow(row.asked):
        others = [result for target, result in found.items() if row.trees[target] != row.parts.whole]
        passing = [name for name in row.asked if own.verdict(name) == "passed"]
        is_doubtful = any(all(each.verdict(name, "") != "passed" for each in others) for name in passing)
        if others and is_doubtful and not await executor.holds_alone(row.parts.whole, row.asked):
            found = await results(None)

    tests = added_tests(row.parts, own, base)
    for target, result in found.items():
        tests |= _catching(row, columns[target].plain, result)
    on_base = {name: found[None].verdict(name, case.suite) for name, case in (row.asked or {}).items()}
    flaky = {*base.flaky, *own.flaky}
    steady = {name: case for name, case in tests.items() if name not in flaky}
    # Where no test can be named, the whole command may still tell the lanes apart.
    unnamed = any(each.fails_unnamed for each in found.values())
    if not steady and not (unnamed and own.state == "passed" and not own.report.complete):
        return CrossTests(tests, [], on_base)
    return CrossTests(tests, [cell(row.author, target, steady, each) for target, each in found.items()], on_base)


async def run_cell(
    execute: _Execute,
    blobs: Blobs,
    row: GridRow,
    target: str | None,
    column: Column,
    asked: Tests | None,
    lacking: Lack | None = None,
) -> Result:
    """By default, what the target is `lacking` is what the author's code has."""
    tree, nothing = row.trees[target], Lack(frozenset(), frozenset())
    if tree == row.parts.whole:
        return Result([row.own], nothing)
    if not column.plain.has_ended:
        return Result([column.plain], nothing)  # Code that hangs would hang again.
    result = Result([], lacking or await asyncio.to_thread(lack, row.parts, column.parts, blobs))
    while True:
        result.outcomes.append(outcome := await execute(tree, asked))
        wanted = row.asked or added_tests(row.parts, row.own, column.plain)
        unanswered = {name: case for name, case in wanted.items() if not _has_run(name, result)}
        if outcome.death and (unanswered or not wanted):
            await _blame(execute, tree, unanswered, result)
            return result
        is_stopped = outcome.stopped("") and outcome.has_ended
        if len(result.outcomes) == _MOST_TRIES or (wanted and not unanswered):
            return result
        tried = tree, asked
        if is_stopped:
            errors = "\n".join(
                [outcome.output, *(case.message for case in outcome.report.cases.values() if case.unloaded)]
            )
            tree, dropped = await asyncio.to_thread(pruned, tree, row.parts, result.lacking, errors, blobs)
            result.dropped |= dropped
        gone = any_of(result.dropped)
        left = {name: case for name, case in unanswered.items() if not gone.search(name)}
        if tree == tried[0]:
            # One test's crash, or one file's error, may have ended the run before the others.
            left = {
                name: case for name, case in left.items() if outcome.report.failing and not outcome.stopped(case.suite)
            }
        asked = left if asked else None
        if (wanted and not left) or (tree, asked) == tried:
            return result


async def _blame(execute: _Execute, tree: Variant, suspects: Tests, result: Result) -> None:
    """To hang or crash on a test is to fail it. A few are run one by one, so that it fails no other."""
    if not 0 < len(suspects) <= _MOST_ALONE:
        result.deaths[""] = f"{result.outcomes[-1].death}, on this test or another"
        return
    alone = await asyncio.gather(*(execute(tree, {name: case}) for name, case in suspects.items()))
    result.outcomes += alone
    result.deaths |= {name: each.death for name, each in zip(suspects, alone, strict=True) if each.death}


def _has_run(name: str, result: Result) -> bool:
    return any(not outcome.report.cases.keys().isdisjoint((name, stem(name))) for outcome in result.outcomes)


def _catching(row: GridRow, plain: Outcome, result: Result) -> dict[str, Case]:
    """The tests that some code fails only once it is given the author's tests, and that the author passes.

    This finds an assertion that was added to an old test, and new tests where the runner names only failures.
    """
    return {
        name: case
        for outcome in result.outcomes
        for name, case in outcome.report.cases.items()
        if case.verdict == "failed"
        and not (case.unloaded or case.through_subtests)
        and plain.verdict(name, case.suite) != "failed"
        and row.own.verdict(name, case.suite) == "passed"
        and (name in row.asked if row.asked else may_have_changed(case.suite, row.parts))
    }


def may_have_changed(suite: str, author: Parts) -> bool:
    """A cell is run only once, so a chance failure in a file that the author left alone must not count."""
    return role(suite) != "test" or any(
        change.path.endswith(suite) or role(change.path) == "support" for change in author.tests
    )


def cell(author: str, target: str | None, tests: Tests, result: Result) -> Cell:
    """If the runner names no tests, the cell has the verdict of the whole command."""
    if not tests:
        return Cell(author, target, result.state)
    verdicts = {name: result.verdict(name, case.suite) for name, case in tests.items()}
    unloaded = tuple(name for name, verdict in verdicts.items() if verdict is None)
    if len(unloaded) == len(tests):
        return Cell(author, target, "error", unloaded=unloaded)
    failing = tuple(name for name, verdict in verdicts.items() if verdict in ("failed", "skipped"))
    state: CheckState = "failed" if failing else "passed"
    passed, messages = len(tests) - len(failing) - len(unloaded), tuple(map(result.message, failing[:_MOST_MESSAGES]))
    return Cell(author, target, state, passed, len(failing), failing, unloaded, messages)
