"""Runs the check on a lane without some of its hunks, and says whether it still passes what the whole lane passed."""

import asyncio
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Literal

from fanlane.compare.executor import Executor
from fanlane.compare.outcome import Outcome, without_subtests
from fanlane.compare.parts import Variant
from fanlane.compare.scope import Tests
from fanlane.compare.wording import listed, not_built
from fanlane.model.check import Check
from fanlane.model.errors import FanlaneError
from fanlane.model.text import duration

type Hunks = frozenset[str]

_TIMES_AS_LONG, _LEAST_SECONDS = 3, 60
"""A trial is ended after so many times the whole lane's check. Without a hunk, a loop may never end."""


@dataclass(frozen=True, slots=True)
class Trial:
    state: Literal["passed", "failed", "error"]
    broken: tuple[str, ...] = ()
    """The tests that the whole lane passes and this does not, where the runner names them."""
    problem: str = ""
    """Why there is no verdict."""


class Trials:
    def __init__(self, executor: Executor, without: Callable[[Hunks], Variant], on_run: Callable[[int], None]) -> None:
        """`without` gives the lane less some hunks. `on_run` hears the number of each run as it begins."""
        self._executor, self._without, self._on_run = executor, without, on_run
        self._known: dict[tuple[Hunks, frozenset[str], int], Trial] = {}
        self._passing: Tests = {}
        self.runs, self.seconds_of_check = 0, 0.0

    async def begin(self, verdict: Check) -> None:
        """Runs the whole lane once more. Refuses unless that gives what its check gave, which is its `verdict`."""
        whole = await asyncio.to_thread(self._without, frozenset())
        self._own = own = await self._executor.settled(whole)
        self._count()
        started = time.monotonic()
        # No result is remembered under this attempt, so the check really runs, and can be timed.
        again = await self._executor.once(whole, attempt=time.time_ns())
        self.seconds_of_check = time.monotonic() - started
        cases = without_subtests(own.report.cases)
        self._passing = {name: case for name, case in cases.items() if case.verdict == "passed"}
        trial = self._judged(again)
        if trial.state == "error":
            raise FanlaneError(f"Nothing was tried: the check of the whole lane now has no verdict: {trial.problem}.")
        is_as_it_was = (own.state, own.report.passed) == (verdict.state, verdict.passed)
        if trial.state == "failed" or own.flaky or own.retried or not is_as_it_was:
            which = f" ({listed(names)})" if (names := (*trial.broken, *own.flaky)) else ""
            raise FanlaneError(
                f"Nothing was tried: the check of the whole lane does not give the same result each time{which}, "
                "so passing it without a hunk would prove nothing."
            )

    async def can_stand_for_all(self, names: Collection[str]) -> bool:
        """Whether these tests can be run by themselves, and then pass in the whole lane. That can take a run."""
        if not names or not self._passing.keys() >= set(names):
            return False
        tests = {name: self._passing[name] for name in names}
        return self._executor.can_narrow(tests) and (await self.run(frozenset(), names)).state == "passed"

    async def run(self, out: Hunks, only: Collection[str] = (), attempt: int = 1) -> Trial:
        """Runs the check without the hunks `out`: `only` some tests, or all."""
        key = out, frozenset(only), attempt
        if key not in self._known:
            self._count()
            tests = {name: self._passing[name] for name in only}
            self._known[key] = await self._run(await asyncio.to_thread(self._without, out), tests, attempt)
        return self._known[key]

    def _count(self) -> None:
        self.runs += 1
        self._on_run(self.runs)

    async def _run(self, tree: Variant, tests: Tests, attempt: int) -> Trial:
        limit = max(_TIMES_AS_LONG * self.seconds_of_check, _LEAST_SECONDS)
        try:
            async with asyncio.timeout(limit):
                outcome = await self._executor.once(tree, tests or None, attempt)
        except TimeoutError:
            return Trial("error", problem=f"it did not end in {duration(limit)}")
        if not tests or (outcome.state == "error" and not outcome.report.cases):
            return self._judged(outcome)
        broken = _not_passing(tests, outcome)
        return Trial("failed" if broken else "passed", broken)

    def _judged(self, outcome: Outcome) -> Trial:
        if outcome.state == "error":
            return Trial("error", problem=outcome.summary)
        own, now = self._own.report, outcome.report
        # A file that no longer loads stands for its tests, where those are known.
        anew = [name for name in now.failing if self._own.verdict(name) != "failed"]
        broken = _not_passing(self._passing, outcome) or tuple(anew)
        is_fewer = own.passed is not None and (now.passed or 0) < own.passed
        is_unexplained = outcome.state == "failed" and (self._own.state == "passed" or not now.failing)
        if broken or is_fewer or is_unexplained:
            return Trial("failed", broken)
        return Trial("error", problem=not_built(outcome.unbuilt)) if outcome.unbuilt else Trial("passed")


def _not_passing(tests: Tests, outcome: Outcome) -> tuple[str, ...]:
    """Those that failed come before those that were skipped, or never ran."""
    verdicts = {name: outcome.verdict(name, case.suite) for name, case in tests.items()}
    broken = [name for name, verdict in verdicts.items() if verdict != "passed"]
    return tuple(sorted(broken, key=lambda name: verdicts[name] != "failed"))
