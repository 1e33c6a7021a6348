"""Checks lanes, and gathers the evidence that ranks them."""

import asyncio
import copy
import posixpath
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from fanlane.compare import grid, originals, referee, tampering
from fanlane.compare.budget import ExecutionBudget
from fanlane.compare.execution import Execute, Work
from fanlane.compare.executor import Executor
from fanlane.compare.outcome import Outcome
from fanlane.compare.parts import BASE, Parts, Variant, crossed, part, reach, tree_of
from fanlane.compare.verdict import Locate, to_check
from fanlane.compare.wording import listed
from fanlane.model.check import Cell, Check, Evidence, LaneEvidence, Tampering
from fanlane.model.files import Blobs

MOST_EXECUTIONS = 40


@dataclass(slots=True)
class _Lane:
    """What is known of a lane so far."""

    work: Work
    parts: Parts
    own: Outcome
    check: Check
    flags: list[Tampering]
    original: Outcome | None = None
    changed: list[str] = field(default_factory=list)
    """The old expectations that it changes."""
    new_tests: Collection[str] = ()
    adapted: Collection[str] = ()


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
        self._command, self._blobs, self._read_base = command, blobs, read_base
        self._folder, self._cross_tests, self._most = folder, cross_tests, most_executions
        self._executor = Executor(command, execute)

    def afresh(self) -> "Judge":
        """The same judge, which runs everything a second time and uses none of this one's results."""
        judge = copy.copy(self)
        judge._executor = self._executor.afresh()
        return judge

    async def check(self, work: Work) -> Check:
        """The verdict on the snapshot with these changes. With none, on the base."""
        return (await self._lane(work)).check

    async def evidence(
        self,
        works: Mapping[str, Work],
        independent: Callable[[list[str]], list[str]] = list,
        referees: Mapping[str, Work] | None = None,
        *,
        always_cross: bool = False,
    ) -> Evidence:
        """Cross-tests the lanes, and checks those that changed the tests against the original ones.

        `independent` keeps those of some lanes that have a say in what most lanes do.
        """
        lanes = dict(zip(works, await asyncio.gather(*map(self._lane, works.values())), strict=True))
        base = await self._executor.settled(BASE)
        for lane in lanes.values():
            lane.flags = await asyncio.to_thread(tampering.written, lane.parts, self._blobs)
            lane.new_tests = await asyncio.to_thread(grid.added_tests, lane.parts, lane.own, base)
        budget = ExecutionBudget(self._most, [BASE, *(lane.parts.whole for lane in lanes.values())])
        left_out = await self._recheck(lanes, base, budget)
        cells, uncrossed = await self._cross(lanes, base, budget) if self._cross_tests or always_cross else ([], [])

        # A lane that fails tests which it left alone says nothing about what they should expect.
        voters = [name for name, lane in lanes.items() if lane.work.changes and (lane.changed or _is_sound(lane.check))]
        behaviour = originals.agreed({name: lane.changed for name, lane in lanes.items()}, independent(voters))
        found = {name: await asyncio.to_thread(self._about, lane, base, set(behaviour)) for name, lane in lanes.items()}
        on_base = to_check(base, None, self._locator(BASE))
        notes = tuple(_notes(on_base, found, behaviour))
        evidence = Evidence(on_base, found, tuple(cells), (*left_out, *uncrossed), tuple(behaviour), notes)
        for name, work in (referees or {}).items():
            evidence = await self._with_referee(evidence, name, work, _columns(lanes, base))
        return evidence

    async def _with_referee(self, evidence: Evidence, name: str, work: Work, columns: grid.Columns) -> Evidence:
        """The user has paid for its tests, so they have a bound of their own, and run even without cross-tests."""
        executor, blobs = self._executor, self._blobs
        parts = await asyncio.to_thread(referee.parts_of, work, blobs, self._command)
        row, budget = await referee.row_of(name, parts, executor, blobs, columns), ExecutionBudget(self._most, ())
        evidence = replace(evidence, referees={**evidence.referees, name: ()})
        if row.asked == {}:
            return evidence
        if not budget.affords(row.trees.values(), is_narrowed=executor.can_narrow(row.asked)):
            return replace(evidence, left_out=(*evidence.left_out, f"{name}'s tests were not run: {budget.excuse}."))
        found = await referee.cross(executor, blobs, row, columns)
        tests = {**evidence.referees, name: tuple(found.tests)}
        return replace(evidence, grid=(*evidence.grid, *found.cells), referees=tests)

    async def _lane(self, work: Work) -> _Lane:
        tree = tree_of(work)
        base, own = await asyncio.gather(self._executor.settled(BASE), self._executor.settled(tree))
        parts = await asyncio.to_thread(part, work, self._blobs, self._command)
        return _Lane(work, parts, own, await asyncio.to_thread(to_check, own, base, self._locator(tree), parts), [])

    async def _recheck(self, lanes: Mapping[str, _Lane], base: Outcome, budget: ExecutionBudget) -> list[str]:
        """Runs the original tests on the lanes that changed them. Says which it had to leave out."""
        executor, chosen, left_out = self._executor, [], []
        for name, lane in sorted(lanes.items(), key=lambda item: not item[1].flags):
            if base.state == "error" or not lane.parts.touches_old_tests:
                continue
            tests = await asyncio.to_thread(originals.to_recheck, lane.parts, lane.own, base)
            if tests == {}:
                continue
            tree = await asyncio.to_thread(crossed, None, lane.parts, self._blobs)
            # A check that fails is run a second time.
            if budget.affords([tree], is_narrowed=executor.can_narrow(tests), times=2):
                chosen.append((lane, tree, tests))
            else:
                left_out.append(f"{name} was not checked against the original tests: {budget.excuse}.")
        runs = (originals.original(executor, lane.parts, tree, tests, lane.own, base) for lane, tree, tests in chosen)
        for (lane, _, _), original in zip(chosen, await asyncio.gather(*runs), strict=True):
            lane.original, lane.changed = original, originals.changed_expectations(lane.parts, lane.own, original, base)
        return left_out

    async def _cross(
        self, lanes: Mapping[str, _Lane], base: Outcome, budget: ExecutionBudget
    ) -> tuple[list[Cell], list[str]]:
        """The grid, and what it leaves out."""
        columns, rows, left_out = _columns(lanes, base), [], []
        for name, lane in sorted(lanes.items(), key=lambda item: item[1].own.state != "passed"):
            if not lane.parts.adds_to_tests or lane.own.state == "error":
                continue
            asked = await asyncio.to_thread(grid.to_ask, lane.parts, lane.own, base, lane.changed)
            if asked == {}:
                continue
            trees = {
                target: await asyncio.to_thread(crossed, lane.parts, column.parts, self._blobs)
                for target, column in columns.items()
            }
            if budget.affords(trees.values(), is_narrowed=self._executor.can_narrow(asked)):
                rows.append(grid.GridRow(name, lane.parts, lane.own, asked, trees))
            else:
                left_out.append(f"{name}'s tests were not run on the other lanes: {budget.excuse}.")
        results = await asyncio.gather(*(grid.cross(self._executor, self._blobs, row, columns) for row in rows))
        row_of = {}
        for row, crossing in zip(rows, results, strict=True):
            lane, row_of[row.author] = lanes[row.author], crossing.cells
            lane.new_tests, lane.adapted = (
                crossing.tests,
                originals.adapted(lane.parts, lane.own, base, crossing.on_base),
            )
            if crossing.tests and not crossing.cells:
                left_out.append(f"{row.author}'s tests were not run on the other lanes: they are flaky.")
        return [cell for name in lanes for cell in row_of.get(name, ())], left_out

    def _about(self, lane: _Lane, base: Outcome, behaviour: set[str]) -> LaneEvidence:
        original, flags, recheck = lane.original, lane.flags, None
        changes = tuple(name for name in lane.changed if name in behaviour)
        if original and changes:
            original = originals.forgiven(original, lane.own, lane.changed, behaviour)
        if original:
            # An adapted test is no regression, but it keeps its flag.
            excused = {*changes, *lane.adapted}
            judged = originals.forgiven(original, lane.own, lane.changed, excused) if lane.adapted else original
            recheck = to_check(
                judged, base, self._locator(lane.parts.whole), lane.parts if judged is lane.own else None
            )
        if changes and len(changes) == len(lane.changed):
            explained = ("weakened", "deleted") if lane.check.not_run <= len(changes) else ("weakened",)
            flags = [flag for flag in flags if flag.kind not in explained]
        return LaneEvidence(
            lane.check,
            tuple(lane.new_tests),
            (
                *tampering.undeclared(lane.work),
                *flags,
                *tampering.observed(base, lane.own, original or lane.own, flags),
            ),
            recheck,
            changes,
            reach(lane.parts, self._blobs),
        )

    def _locator(self, tree: Variant) -> Locate:
        changed = {change.path: change.new is not None for change in tree.changes}

        def exists(path: str) -> bool:
            return changed[path] if path in changed else self._read_base(path) is not None

        return cache(lambda file: next(filter(exists, _endings(file, self._folder)), None))


def _columns(lanes: Mapping[str, _Lane], base: Outcome) -> grid.Columns:
    columns: dict[str | None, grid.Column] = {None: grid.Column(None, base)}
    return columns | {name: grid.Column(lane.parts, lane.original or lane.own) for name, lane in lanes.items()}


def _is_sound(check: Check) -> bool:
    return check.state != "error" and not check.regressed


def _notes(base: Check, lanes: Mapping[str, LaneEvidence], behaviour: Sequence[str]) -> Iterator[str]:
    if base.ran_nothing:
        yield "No test passes on the base, so the check cannot show what a lane breaks."
    if behaviour:
        who = listed([name for name, lane in lanes.items() if lane.changed_behaviour], 8)
        yield (
            f"A change of behaviour: {who} change the expectations of {listed(behaviour, 3)}. "
            "That does not count against them, so make sure that you want it."
        )


def _endings(file: str, folder: str) -> Iterator[str]:
    """The project's paths that a runner may mean, longest first. It may give an absolute path, or a module's."""
    if len(file) > 1000 or "\0" in file:
        return
    names = [name for name in posixpath.normpath(file).split("/") if name not in ("", ".", "..")][-30:]
    for start in range(len(names)):
        yield posixpath.join(folder, *names[start:])
        yield "/".join(names[start:])
