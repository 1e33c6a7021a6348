"""Keeps what a check gave, so that no process runs it again while nothing that it depends on has changed."""

import asyncio
import fcntl
import gzip
import hashlib
import json
import os
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from fanlane.compare.execution import Execution
from fanlane.runner.liveness.heartbeat import heartbeat
from fanlane.runner.shielding import in_thread

_POLL_SECONDS, _SILENT_SECONDS = 0.05, 10


def digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:24]


async def remembered(folder: Path, key: str, execute: Callable[[], Awaitable[Execution]]) -> Execution:
    """The cached result, or else a new one. Waits for a process that runs the same job, while it has a heartbeat."""
    folder.mkdir(parents=True, exist_ok=True)
    file, lock_file = folder / f"{key}.gz", folder / f"{key}.lock"
    with lock_file.open("ab") as lock:
        last_beat, heard = 0, time.monotonic()
        while not _take(lock.fileno()):
            if (beat := os.fstat(lock.fileno()).st_mtime_ns) != last_beat:
                last_beat, heard = beat, time.monotonic()
            elif time.monotonic() - heard > _SILENT_SECONDS:
                return await execute()
            await asyncio.sleep(_POLL_SECONDS)
        with suppress(FileNotFoundError):
            return await in_thread(_load, file)
        with heartbeat(lock_file):
            execution = await execute()
        if execution.exit_code is not None:
            with suppress(OSError):  # On a full disk the job only has to run again.
                await in_thread(_save, execution, file)
        return execution


def forget(folder: Path) -> None:
    for file in folder.glob("*.gz"):
        file.unlink(missing_ok=True)


def _take(lock: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _save(execution: Execution, file: Path) -> None:
    texts = [each.decode("latin-1") for each in (execution.output, *execution.reports)]
    body = json.dumps([execution.exit_code, execution.unbuilt, texts]).encode()
    with (draft := file.with_suffix(".new")).open("wb") as target:
        target.write(gzip.compress(body, 1))
        target.flush()
        os.fsync(target.fileno())
    draft.rename(file)


def _load(file: Path) -> Execution:
    status, unbuilt, texts = json.loads(gzip.decompress(file.read_bytes()))
    output, *reports = (each.encode("latin-1") for each in texts)
    return Execution(status, output, reports, unbuilt=tuple(unbuilt))
