"""Starts lanes one after another, until one has real evidence."""

import asyncio
from collections.abc import Awaitable, Callable, Collection
from functools import partial

from fanlane.model.lane import Lane
from fanlane.model.text import one_line
from fanlane.runner.checks.jobs import Checks
from fanlane.runner.failures import explain
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.total_budget import is_total_spent


class InTurn:
    """The lanes of one lease that wait to be started."""

    def __init__(self, sandboxes: Sandboxes, checks: Checks, lanes: Collection[Lane]) -> None:
        self._sandboxes, self._checks = sandboxes, checks
        self._store, self._run = sandboxes.store, sandboxes.run
        unstarted = {lane.id: lane for lane in lanes if lane.unstarted}
        self._waiting = {name: unstarted[name] for name in self._run.facts.spending.order if name in unstarted}
        self._passed_over: dict[str, str] = {}
        """Each with the reason, until that is stored."""
        self._judging = asyncio.Lock()

    def __contains__(self, lane: str) -> bool:
        return lane in self._waiting

    def stop(self, why: str) -> None:
        """No further lane starts. Those that are at work go on."""
        self._passed_over |= dict.fromkeys(self._waiting, why)
        self._waiting.clear()

    def cancel(self, lane: str) -> None:
        del self._waiting[lane]
        self._passed_over[lane] = "you cancelled it"
        self._record()

    async def work(self, drive: Callable[[str], Awaitable[None]]) -> None:
        """Drives one waiting lane after another. Several of these run at once."""
        while self._waiting:
            lane = self._waiting.pop(next(iter(self._waiting)))
            if lane.spec.policy.credentials and is_total_spent(self._store.home, self._run):
                self._passed_over[lane.id] = "the total budget is spent"
                continue
            self._store.runs.update_lane(self._run.id, lane.id, unstarted=False, reason="")
            await drive(lane.id)
            # A lane that is being judged may be the last that is needed, so the next waits for all of them.
            async with self._judging:
                pass
        self._record()

    async def judge(self, name: str) -> None:
        """Stops if the lane, which has just ended, makes the others needless."""
        async with self._judging:
            try:
                why = await self._why_stop(name) if self._waiting else ""
            except Exception as error:  # Only the user can say that it is worth going on blind.
                cause = explain(error, self._store.home.runner_log(self._run.id))
                why = f"lane {name} could not be judged: {one_line(cause, 300)}"
            if why:
                self.stop(why)

    async def _why_stop(self, name: str) -> str:
        from fanlane.compare.execution import Work
        from fanlane.compare.proof import can_show_anything, is_proven
        from fanlane.compare.ranking import Contender

        store, checks = self._store, self._checks.current()
        with store.database.transaction(write=False):
            run, changes = store.runs.get(self._run.id), store.hunks.result(self._run.id, name)
        lane = next((each for each in (run.lanes if run else ()) if each.id == name), None)
        judge = checks.judge((lane or self._run.lane(name)).spec)
        if not can_show_anything(await judge.check(Work(()))):
            return "the check cannot run on the base, so no lane can show evidence"
        if not (lane and lane.state == "done" and lane.check and changes) or lane.check.regressed or lane.has_markers:
            return ""
        contender = Contender(name, lane.state, changes, lane.added, lane.removed, conflicts=lane.conflicts)
        is_enough = await is_proven(
            judge, contender, await checks.work(name, changes), store.home.objects(self._run.id)
        )
        return f"lane {name} has evidence" if is_enough else ""

    def _record(self) -> None:
        if not self._passed_over:
            return
        with self._store.database.transaction():
            for name, why in self._passed_over.items():
                self._store.runs.change_lane(self._run.id, name, partial(Lane.passed_over, why=why))
        self._passed_over.clear()
