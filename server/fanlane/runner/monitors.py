"""The size of a lane's diff, its load and its use of the disk, while it works."""

import asyncio
import contextlib
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from fanlane.fs.space import disk_used
from fanlane.model.errors import FanlaneError
from fanlane.model.lane import Lane, Load
from fanlane.review.cut import cut
from fanlane.runner.own_work import lane_snapshot
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.shielding import in_thread
from fanlane.store.objects import Objects
from fanlane.store.space import SPARE
from fanlane.workspace.diff.changes import collect, fingerprint
from fanlane_providers.api import Measured, ProviderError

type Report = Callable[[Mapping[str, object]], None]
"""Takes new values for fields of the lane."""

_LEAST_PAUSE, _LOAD_SECONDS, _DISK_SECONDS = 1.0, 2.0, 0.25
_PAUSE_FACTOR = 20
"""Measuring a diff is followed by a pause this many times as long, so that large lanes are measured seldom."""


async def watch_size(sandboxes: Sandboxes, lane: Lane, report: Report) -> None:
    """Also counts the lane's `edits`, which tell editors to ask for its live diff again."""
    workspace, edits = sandboxes.store.home.lane(sandboxes.run.id, lane.id).workspace, lane.edits

    def measure(scratch: Path) -> dict[str, int]:
        blobs, snapshot = Objects(scratch, spare=SPARE), lane_snapshot(sandboxes.store, sandboxes.run, lane.id)
        offered = cut(collect(snapshot, workspace, blobs).changes, blobs)
        return {"added": offered.added, "removed": offered.removed, "files": len(offered.changes)}

    seen, pause = None, _LEAST_PAUSE
    while True:
        await asyncio.sleep(pause)
        started = time.monotonic()
        with contextlib.suppress(FanlaneError, OSError):  # The lane is changing its files meanwhile.
            if (now := await in_thread(fingerprint, workspace)) != seen:
                async with sandboxes.temporary_folder() as scratch:
                    report({**await in_thread(measure, scratch), "edits": (edits := edits + 1)})
                seen = now
        pause = max(_LEAST_PAUSE, _PAUSE_FACTOR * (time.monotonic() - started))


async def watch_load(sandbox: Measured, report: Report) -> None:
    used, then = 0.0, time.monotonic()
    while True:
        await asyncio.sleep(_LOAD_SECONDS)
        with contextlib.suppress(ProviderError):  # The sandbox may be ending.
            metrics, now = await sandbox.metrics(), time.monotonic()
            report({"load": Load(max(0.0, metrics.cpu_seconds - used) / (now - then), metrics.memory)})
            used, then = metrics.cpu_seconds, now


async def wait_for_disk_limit(folders: Sequence[Path], limit: int, given: int) -> None:
    """Returns once the folders hold `limit` bytes besides the `given` ones that they started with."""
    most_free, pause = shutil.disk_usage(folders[0]).free, _DISK_SECONDS
    while True:
        await asyncio.sleep(pause)
        free, started = shutil.disk_usage(folders[0]).free, time.monotonic()
        most_free = max(most_free, free)
        # Counting is costly, so it waits until the whole volume has lost about that much.
        if most_free - free > limit // 2 and await in_thread(disk_used, folders) > given + limit:
            return
        pause = max(_DISK_SECONDS, 5 * (time.monotonic() - started))
