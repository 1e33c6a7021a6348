"""Finds hunks that a lane can do without and still pass its tests, in a bounded number of runs of the check.

All hunks are left out at first. The tests that this breaks then stand for the suite, as they are quicker, while ever
smaller batches are left out on top of those that could go. Nothing is marked until the whole check has passed twice
without all of it. If that breaks further tests, they join the others, and those hunks are sifted again.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from fanlane.compare.kept_hunks import TEST
from fanlane.compare.trials import Hunks, Trial, Trials
from fanlane.compare.wording import listed
from fanlane.model.unneeded import Finding

UNNEEDED = Finding("unneeded", "no test needs it")
UNTRIED = Finding("untried", "not tried without it")

_SIFTING_SECONDS, _SIFTING_CHECKS = 300, 10
"""No batch is begun after that long, or after as long as so many whole checks take, whichever is later."""
_TO_CONFIRM = 2


class LeavingOut:
    def __init__(
        self, trials: Trials, needs: Mapping[str, Collection[str]], known: Mapping[str, Finding], most: int
    ) -> None:
        """`needs` has each of the lane's hunks, in the order of their places, with those that it directly needs.

        `known` are the hunks that are kept, and what an earlier search has found. `most` bounds `trials.runs`.
        """
        self._trials, self._needs, self._most = trials, needs, most
        self._needed_by = defaultdict[str, list[str]](list)
        for hunk, needed in needs.items():
            for each in needed:
                self._needed_by[each].append(hunk)
        self._found = {hunk: known.get(hunk, UNTRIED) for hunk in needs}
        self._proven = frozenset(hunk for hunk, finding in self._found.items() if finding == UNNEEDED)
        self._deadline: float | None = None
        for hunk in sorted(needs, key=lambda hunk: self._found[hunk] != TEST):
            if self._found[hunk] not in (UNNEEDED, UNTRIED):
                self._keep(hunk, self._found[hunk])

    @property
    def untried(self) -> list[str]:
        return [hunk for hunk, finding in self._found.items() if finding == UNTRIED]

    @property
    def findings(self) -> dict[str, Finding]:
        return dict(self._found)

    async def search(self) -> None:
        out, telling = frozenset(self.untried), set[str]()
        while out:
            trial = await self._trials.run(self._proven | out)
            if trial.state == "passed":
                again = await self._trials.run(self._proven | out, attempt=2)
                flaky = Finding("unclear", "the check is flaky without it and others")
                self._found |= dict.fromkeys(out, UNNEEDED if again.state == "passed" else flaky)
                return
            if len(out) == 1:
                self._keep(min(out), _finding(trial, is_alone=True))
                return
            # Tests that have misled once, and have nothing to add, give way to the whole check.
            is_news = not telling.issuperset(trial.broken)
            telling.update(trial.broken)
            is_narrowed = is_news and self._can_run(2) and await self._trials.can_stand_for_all(telling)
            out = await self._sift([hunk for hunk in self._needs if hunk in out], telling if is_narrowed else ())

    async def _sift(self, hunks: Sequence[str], only: Collection[str]) -> Hunks:
        """Of `hunks`, which cannot all go, those without which the tests `only` pass. With none named, all tests."""
        patience = max(_SIFTING_SECONDS, _SIFTING_CHECKS * self._trials.seconds_of_check)
        self._deadline = self._deadline or time.monotonic() + patience
        out, waiting = frozenset[str](), _parts(hunks)
        while waiting and self._can_run(1) and time.monotonic() < self._deadline:
            batch = [hunk for hunk in waiting.pop() if hunk not in out and self._found[hunk] == UNTRIED]
            group = _reached(batch, self._needed_by) - self._proven - out
            if not group:
                continue
            if batch[1:] and len(out | group) == len(hunks):
                waiting += _parts(batch)
            elif (trial := await self._trials.run(self._proven | out | group, only)).state == "passed":
                out |= group
            elif batch[1:]:
                waiting += _parts(batch)
            else:
                self._keep(batch[0], _finding(trial, is_alone=len(group) == 1))
        return out

    def _can_run(self, runs: int) -> bool:
        return self._trials.runs + runs + _TO_CONFIRM <= self._most

    def _keep(self, hunk: str, finding: Finding) -> None:
        """What a hunk that stays needs must stay too."""
        state, reason = finding.state, "a hunk that stays needs it"
        if finding == TEST:
            state, reason = "needed", "a test uses it"
        for each in _reached([hunk], self._needs):
            if self._found[each] == UNTRIED:
                self._found[each] = Finding(state, reason)
        self._found[hunk] = finding


def _finding(trial: Trial, *, is_alone: bool) -> Finding:
    without = "without it" if is_alone else "without it and what needs it"
    if trial.state == "error":
        return Finding("unclear", f"the check has no verdict {without}: {trial.problem}")
    what, verb = listed(trial.broken or ["the check"], 1), "do" if trial.broken[1:] else "does"
    return Finding("needed", f"{what} {verb} not pass {without}")


def _parts(batch: Sequence[str]) -> list[Sequence[str]]:
    """The last is tried first. Halving pays only for batches of some size."""
    middle = len(batch) // 2
    return [batch[middle:], batch[:middle]] if len(batch) > 4 else [[hunk] for hunk in reversed(batch)]


def _reached(start: Iterable[str], edges: Mapping[str, Collection[str]]) -> Hunks:
    found = set(waiting := list(start))
    while waiting:
        onward = [each for each in edges.get(waiting.pop(), ()) if each not in found]
        found.update(onward)
        waiting += onward
    return frozenset(found)
