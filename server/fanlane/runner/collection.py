"""Collects a lane whose sandbox has ended, or marks it as not collected.

A remote sandbox holds the only copy of its turn's changes. Until they are fetched, a marker file in the lane's folder
names the sandbox, so that any process can fetch them. If the sandbox turns out to have been removed, the marker is
renamed to say that they are lost. A rename needs neither free space nor the database.
"""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane.fs.locks import take_lock
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change
from fanlane.model.lane import Lane, LaneState
from fanlane.model.run import Lease, Run
from fanlane.model.text import one_line
from fanlane.runner.failures import explain
from fanlane.runner.liveness.lease import HEARTBEAT_SECONDS
from fanlane.runner.providers import load_provider
from fanlane.runner.results import collect_lane
from fanlane.runner.shielding import in_thread, uninterrupted
from fanlane.store.paths import LaneHome
from fanlane.store.store import Store
from fanlane.workspace.lane.layout import open_lane
from fanlane_providers.api import ChangesLeftOut, ChangesLost

_REMOTE, _LOST = "away", "lost"
_GONE = (
    "its sandbox on the other machine was removed with the changes of its last turn. "
    "A follow-up or a shell goes on from the files before that turn"
)


@dataclass(frozen=True)
class Collection:
    changes: tuple[Change, ...] | None
    """`None` if the lane could not be collected."""
    remark: str = ""

    def with_remark(self, state: LaneState, reason: str) -> tuple[LaneState, str]:
        """Adds the remark to a lane's ending. A lane whose changes are incomplete has failed."""
        return "failed" if self.remark and state == "done" else state, "; ".join(filter(None, (reason, self.remark)))

    def applied(self, lane: Lane) -> Lane:
        """The lane, which has ended, with this collection's state and reason."""
        ending = lane.ending or (lane.state, lane.reason)
        state, reason = self.with_remark(*ending)
        return replace(lane, state=state, reason=reason, ending=ending if self.changes is None else None)


def sandbox_name(lease: Lease, scratch: Path) -> str:
    return f"fanlane-{lease.token}-{scratch.name}"


def mark_remote(home: LaneHome, sandbox: str) -> None:
    (draft := home.folder / f"{_REMOTE}.new").write_text(sandbox)
    draft.replace(home.folder / _REMOTE)


def remote_sandbox(home: LaneHome) -> str | None:
    """The name of the remote sandbox that still has the lane's latest changes, if any."""
    try:
        return (home.folder / _REMOTE).read_text()
    except FileNotFoundError:
        return None


async def fetch_uncollected(store: Store, run: Run, lane: Lane) -> None:
    """Call it before a lane's next sandbox starts. Changes that were fetched later would overwrite the new work."""
    if lane.uncollected:
        home = store.home.lane(run.id, lane.id)
        async with _lane_locked(home):
            with suppress(ChangesLost):
                await _fetch(store, run, lane)
            (home.folder / _LOST).unlink(missing_ok=True)


async def collect(store: Store, run: Run, lane: Lane, ended_at: float | None = None) -> Collection:
    """`ended_at` is for a lane that is collected long after its end."""
    home = store.home.lane(run.id, lane.id)
    try:
        remark = await _fetch(store, run, lane)
        return Collection(await in_thread(_collect_files, store, run, lane, ended_at), remark)
    except Exception as error:
        with suppress(OSError):  # The time of the transcript tells a later attempt when the lane ended.
            os.utime(home.transcript, (ended_at, ended_at) if ended_at else None)
        mark_uncollected(store, run, lane.id)
        return Collection(None, _not_collected(store, run, error))


def mark_uncollected(store: Store, run: Run, lane: str) -> None:
    """Also withdraws the lane's hunks and verdict, which are those of an earlier turn."""
    with store.database.transaction():
        store.hunks.suspend(run.id, lane)
        sizes = dict.fromkeys(("added", "removed", "files", "reverts"), 0)
        store.runs.update_lane(run.id, lane, **sizes, uncollected=True, check=None, notes=())
        store.runs.update(run.id, evidence=None)


async def collect_again(store: Store, run: Run, lane: Lane) -> None:
    """Tries once more to collect a lane, since the cause, such as a full disk, may have passed."""
    home = store.home.lane(run.id, lane.id)
    if (home.folder / _LOST).exists():
        return
    with suppress(FanlaneError, OSError):
        async with _lane_locked(home):
            now = store.runs.get(run.id)
            if not now or not any(each.id == lane.id and each.uncollected and not each.is_busy for each in now.lanes):
                return
            try:
                remark = await _fetch(store, run, lane)
                ended_at = home.transcript.stat().st_mtime if run.facts.settings.direct else None
                found = Collection(await in_thread(_collect_files, store, run, lane, ended_at), remark)
            except ChangesLost as error:
                found = Collection(None, _not_collected(store, run, error))
            except Exception:  # The lane's reason names the cause already.
                return

            def changed(it: Lane) -> Lane:
                return it if it.is_busy else found.applied(replace(it, ending=it.ending or (it.state, "")))

            store.runs.change_lane(run.id, lane.id, changed)


def _collect_files(store: Store, run: Run, lane: Lane, ended_at: float | None) -> tuple[Change, ...]:
    if lane.footprint:
        # Files that have gone must not pass for those of a lane that never started.
        open_lane(store.home.lane(run.id, lane.id).workspace)
    return collect_lane(store, run, lane.id, ended_at and ended_at + 2 * HEARTBEAT_SECONDS)


def _not_collected(store: Store, run: Run, error: Exception) -> str:
    return f"its changes could not be collected: {one_line(explain(error, store.home.runner_log(run.id)), 500)}"


async def _fetch(store: Store, run: Run, lane: Lane) -> str:
    """Brings back what is still on another machine. Returns what the user should know of that."""
    home, remark = store.home.lane(run.id, lane.id), ""
    if sandbox := remote_sandbox(home):
        try:
            await uninterrupted(
                load_provider(store.home, run.facts.settings.backends, lane.spec.provider).destroy(sandbox)
            )
        except ChangesLeftOut as error:
            remark = str(error)
        except ChangesLost:
            (home.folder / _REMOTE).replace(home.folder / _LOST)
        (home.folder / _REMOTE).unlink(missing_ok=True)
    if (home.folder / _LOST).exists():
        raise ChangesLost(_GONE)
    return remark


@asynccontextmanager
async def _lane_locked(home: LaneHome) -> AsyncIterator[None]:
    """Locks the lane's folder, since any process may collect a lane that no lease holds."""
    descriptor = os.open(home.folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        await in_thread(take_lock, descriptor, f"collecting lane {home.lane}")
        yield
    finally:
        os.close(descriptor)
