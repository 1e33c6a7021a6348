"""Tests a lane without some of its hunks, in a front end's own sandboxes. A cancel ends it."""

import asyncio
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from fanlane.compare.executor import Executor
from fanlane.compare.kept_hunks import GOES_BACK, kept_hunks
from fanlane.compare.leaving_out import LeavingOut
from fanlane.compare.parts import Variant, part, tree_of
from fanlane.compare.trials import Hunks, Trials
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change
from fanlane.model.hunk import Hunk
from fanlane.model.lane import Cancel, Lane
from fanlane.model.run import Lease, Run
from fanlane.model.unneeded import Finding, Findings
from fanlane.review.reversals import goes_back
from fanlane.review.without import without
from fanlane.runner.checks.jobs import Checks
from fanlane.runner.launch import Secrets
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.shielding import in_thread
from fanlane.store.store import Store
from fanlane.workspace.snapshot.store import SnapshotFiles

_ORDER_SECONDS = 0.2


@dataclass(frozen=True)
class Subject:
    """A lane that has a verdict, as it was read."""

    lane: Lane
    result: tuple[Change, ...]
    hunks: Sequence[Hunk]
    needs: Mapping[str, Collection[str]]


async def find_unneeded(
    store: Store, run: Run, lease: Lease, secrets: Secrets, subject: Subject, most: int, on_run: Callable[[int], None]
) -> Findings | None:
    """Goes on from the lane's earlier findings, for at `most` so many runs. `None` if it was cancelled."""
    async with Sandboxes(store, run, lease, secrets) as sandboxes:
        task = asyncio.create_task(_search(sandboxes, subject, most, on_run))
        try:
            while not (await asyncio.wait([task], timeout=_ORDER_SECONDS))[0]:
                if any(isinstance(order, Cancel) for _, order in store.runs.take_orders(lease.token)):
                    return None
            return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])


async def _search(sandboxes: Sandboxes, subject: Subject, most: int, on_run: Callable[[int], None]) -> Findings:
    started, lane, blobs = time.monotonic(), subject.lane, sandboxes.store.home.objects(sandboxes.run.id)
    checks, snapshot = Checks(sandboxes, blobs), SnapshotFiles(sandboxes.snapshot)
    assert checks.command and lane.check
    work = await checks.work(lane.id, subject.result)

    def less(out: Hunks) -> Variant:
        return tree_of(replace(work, changes=tuple(without(out, subject.hunks, subject.result, snapshot, blobs))))

    if await in_thread(less, frozenset[str]()) != tree_of(work):
        raise FanlaneError(f"Nothing was tried: the hunks of lane {lane.id} do not add up to the files that it tested.")
    earlier = lane.findings or Findings({}, 0, 0)

    def kept(command: str) -> dict[str, Finding]:
        back = {hunk.id: GOES_BACK for hunk in subject.hunks if goes_back(hunk, blobs)}
        return kept_hunks(subject.hunks, part(work, blobs, command), blobs) | back

    known = earlier.hunks or await in_thread(kept, checks.command)
    trials = Trials(Executor(checks.command, checks.execution_in(lane.spec)), less, on_run)
    leaving_out = LeavingOut(trials, subject.needs, known, most)
    try:
        if leaving_out.untried:
            await trials.begin(lane.check)
            await leaving_out.search()
    finally:
        await checks.close()
    return Findings(leaving_out.findings, earlier.runs + trials.runs, earlier.seconds + time.monotonic() - started)
