"""Decides which trees to run the check command on, and runs it on none twice without a reason."""

import asyncio
import posixpath
from collections.abc import Callable, Iterator, Mapping
from functools import cache

from fanlane.compare import grid, tampering
from fanlane.compare.execution import Execute, Execution, Job, Work
from fanlane.compare.outcome import Outcome, read_execution, with_rerun
from fanlane.compare.parts import Parts, Tree, crossed, part
from fanlane.compare.plan import plan
from fanlane.compare.roles import role
from fanlane.compare.selection import whole
from fanlane.compare.verdict import Locate, to_check
from fanlane.model.check import Cell, Check, Evidence, LaneEvidence
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs

MOST_EXECUTIONS = 40

_BASE: Tree = frozenset()


class Judge:
    """The judge of one snapshot and one command.

    `folder` is where in the project the command runs. `most_executions` bounds what `evidence` runs beyond the checks
    of the base and of the lanes.
    """

    def __init__(
        self,
        command: str,
        execute: Execute,
        blobs: Blobs,
        read_base: Callable[[str], bytes | None],
        *,
        folder: str = "",
        cross_tests: bool = True,
        most_executions: int = MOST_EXECUTIONS,
    ) -> None:
        self._command, self._execute, self._blobs, self._read_base = command, execute, blobs, read_base
        self._folder, self._most = folder, most_executions
        self._executions: dict[tuple[Tree, int], asyncio.Task[Outcome]] = {}
        self._waiting: dict[asyncio.Task[Outcome], int] = {}

    async def check(self, work: Work) -> Check:
        """The verdict on the snapshot with these changes. With none, on the base."""
        tree = frozenset(work.changes)
        base, own = await asyncio.gather(self._settled(_BASE), self._settled(tree))
        new_tests = {change.path for change in tree if change.old is None and role(change.path) == "test"}
        return to_check(own, base, self._locator(tree), new_tests)

    async def evidence(self, works: Mapping[str, Work]) -> Evidence:
        """Cross-tests the lanes, and checks those that changed the tests against the original ones."""
        lanes = {lane: work.changes for lane, work in works.items()}
        trees = {lane: frozenset(changes) for lane, changes in lanes.items()}
        base, *owns = await asyncio.gather(*map(self._settled, (_BASE, *trees.values())))
        own = dict(zip(lanes, owns, strict=True))
        parts = {lane: await asyncio.to_thread(part, lanes[lane], self._blobs, self._command) for lane in lanes}
        flags = {lane: await asyncio.to_thread(tampering.written, parts[lane], self._blobs) for lane in lanes}
        suspects = [lane for lane in lanes if parts[lane].touches_old_tests and base.state != "error"]
        authors = [lane for lane in lanes if parts[lane].adds_to_tests and own[lane].state != "error"]
        todo = plan(
            parts,
            sorted(suspects, key=lambda lane: not flags[lane]),
            sorted(authors, key=lambda lane: own[lane].state != "passed"),
            self._most,
        )
        originals = await asyncio.gather(*(self._settled(frozenset(parts[lane].code)) for lane in todo.rechecked))
        plain = own | dict(zip(todo.rechecked, originals, strict=True))
        rows = await asyncio.gather(*(self._row(lane, parts, base, own[lane], plain) for lane in todo.authors))
        row_of = dict(zip(todo.authors, rows, strict=True))

        found, cells, left_out = {}, [], list(todo.left_out)
        for lane, changes in lanes.items():
            tests, row = row_of.get(lane, (grid.added_tests(base, own[lane]), []))
            if tests and not row and (lane in row_of or lane not in authors):
                left_out.append(f"{lane}'s tests were not run on the other lanes: they are flaky, or among its code.")
            cells += row
            found[lane] = LaneEvidence(
                await self.check(Work(changes)),
                tuple(tests),
                (*flags[lane], *tampering.observed(base, own[lane], plain[lane], flags[lane])),
                await self.check(Work(parts[lane].code)) if lane in todo.rechecked else None,
            )
        return Evidence(to_check(base, None, self._locator(_BASE)), found, tuple(cells), tuple(left_out))

    async def _row(
        self, author: str, parts: Mapping[str, Parts], base: Outcome, own: Outcome, plain: Mapping[str, Outcome]
    ) -> tuple[grid.Tests, list[Cell]]:
        """`plain` is how each lane's code does without the author's tests."""

        async def run(target: Parts | None) -> Outcome:
            tree = crossed(parts[author], target)
            return own if tree == parts[author].whole else await self._once(tree)

        targets: list[str | None] = [None, *parts]
        outcomes = await asyncio.gather(*map(run, (None, *parts.values())))
        tests = grid.added_tests(base, own)
        for target, outcome in zip(targets, outcomes, strict=True):
            tests |= grid.catching(parts[author], own, plain[target] if target else base, outcome)
        shared = grid.portable(tests, base, own, outcomes[0])
        # Where no test can be named, the whole command may still tell the lanes apart.
        unnamed = any(outcome.state == "failed" and not outcome.report.cases for outcome in outcomes)
        if not shared and not (unnamed and own.state == "passed" and not own.report.complete):
            return tests, []
        return tests, [grid.cell(author, target, shared, each) for target, each in zip(targets, outcomes, strict=True)]

    async def _settled(self, tree: Tree) -> Outcome:
        """A failure is run again, unless the base explains it."""
        first = await self._once(tree)
        if first.state != "failed":
            return first
        if tree and first.report.failing:
            base = await self._settled(_BASE)
            if set(first.report.failing) <= set(base.report.failing):
                return first
        return with_rerun(first, await self._once(tree, attempt=2))

    async def _once(self, tree: Tree, attempt: int = 1) -> Outcome:
        """Callers share an execution. It is cancelled when the last of them is."""
        key = tree, attempt
        if key not in self._executions:
            self._executions[key] = asyncio.create_task(self._run(tree, attempt))
        task = self._executions[key]
        self._waiting[task] = self._waiting.get(task, 0) + 1
        try:
            return await asyncio.shield(task)
        finally:
            self._waiting[task] -= 1
            if not self._waiting[task] and not task.done():
                del self._executions[key]
                task.cancel()
                await asyncio.wait([task])

    async def _run(self, tree: Tree, attempt: int) -> Outcome:
        try:
            how, changes = whole(self._command), tuple(sorted(tree, key=lambda change: change.path))
            execution = await self._execute(Job(changes, how.command, tuple(how.env.items()), attempt=attempt))
        except FanlaneError as error:
            execution = Execution(None, b"", problem=str(error))
        return await asyncio.to_thread(read_execution, execution)

    def _locator(self, tree: Tree) -> Locate:
        changed = {change.path: change.new is not None for change in tree}

        def exists(path: str) -> bool:
            return changed[path] if path in changed else self._read_base(path) is not None

        return cache(lambda file: next(filter(exists, _endings(file, self._folder)), None))


def _endings(file: str, folder: str) -> Iterator[str]:
    """The project's paths that a runner may mean, longest first. It may give an absolute path, or a module's."""
    if len(file) > 1000 or "\0" in file:
        return
    names = [name for name in posixpath.normpath(file).split("/") if name not in ("", ".", "..")][-30:]
    for start in range(len(names)):
        yield posixpath.join(folder, *names[start:])
        yield "/".join(names[start:])
