"""Runs the check command, whole or narrowed, and runs no job twice."""

import asyncio
from dataclasses import replace

from fanlane.compare.execution import Execute, Execution, Job
from fanlane.compare.outcome import Outcome, read_execution, stem, with_rerun, without_subtests
from fanlane.compare.parts import BASE, Variant
from fanlane.compare.scope import Tests
from fanlane.compare.selection import narrowed, whole
from fanlane.model.errors import FanlaneError


class Executor:
    def __init__(self, command: str, execute: Execute) -> None:
        self._command, self._execute = command, execute
        self._executions: dict[Job, asyncio.Task[Outcome]] = {}
        self._waiting: dict[asyncio.Task[Outcome], int] = {}

    def afresh(self) -> "Executor":
        """Results are remembered by their job, so its attempts come after this one's two."""
        return Executor(self._command, lambda job: self._execute(replace(job, attempt=job.attempt + 2)))

    def can_narrow(self, tests: Tests | None) -> bool:
        return not self._job(BASE, tests).is_whole

    async def settled(self, tree: Variant, tests: Tests | None = None) -> Outcome:
        """A failure is run again, unless the base explains it, or it is a failure to compile."""
        first = await self.once(tree, tests)
        if first.state != "failed":
            return first
        known = set((await self.settled(BASE)).report.failing if tree != BASE and first.report.failing else ())
        cases = first.report.cases
        doubted = {name: cases[name] for name in first.report.failing if name not in known and not cases[name].unloaded}
        if first.report.failing and not doubted:
            return first
        if self.can_narrow(doubted):
            second = await self._shared(self._job(tree, doubted, attempt=2))
            if all(second.verdict(name if name in second.report.cases else stem(name)) == "failed" for name in doubted):
                return first
        # A test that passes by itself may still fail every time among the others.
        return with_rerun(first, await self.once(tree, tests, attempt=2))

    async def once(self, tree: Variant, tests: Tests | None = None, attempt: int = 1) -> Outcome:
        """Runs at least these tests. With none, all."""
        job = self._job(tree, None, attempt)
        return await self._shared(job if job in self._executions else self._job(tree, tests, attempt))

    async def holds_alone(self, tree: Variant, tests: Tests) -> bool:
        """Whether these tests do by themselves as they do in the whole suite. Some need an earlier test to have run."""
        among, alone = await self.settled(tree), await self._shared(self._job(tree, tests))
        return all(
            alone.verdict(name) == among.verdict(name) for name in without_subtests(tests) if name not in among.flaky
        )

    def _job(self, tree: Variant, tests: Tests | None, attempt: int = 1) -> Job:
        few = narrowed(self._command, [tests[name] for name in sorted(tests)]) if tests else None
        how = few or whole(self._command)
        changes = tuple(sorted(tree.changes, key=lambda change: change.path))
        return Job(changes, how.command, tuple(how.env.items()), tree.packages, attempt, is_whole=few is None)

    async def _shared(self, job: Job) -> Outcome:
        """Callers share an execution. It is cancelled when the last of them is."""
        if job not in self._executions:
            self._executions[job] = asyncio.create_task(self._run(job))
        task = self._executions[job]
        self._waiting[task] = self._waiting.get(task, 0) + 1
        try:
            return await asyncio.shield(task)
        finally:
            self._waiting[task] -= 1
            if not self._waiting[task] and not task.done():
                del self._executions[job]
                task.cancel()
                await asyncio.wait([task])

    async def _run(self, job: Job) -> Outcome:
        try:
            execution = await self._execute(job)
        except FanlaneError as error:
            execution = Execution(None, b"", problem=str(error))
        return await asyncio.to_thread(read_execution, execution)
