"""Work that the loop does in the background, at once, in a thread or after a pause."""

import asyncio
from collections.abc import Callable, Coroutine, KeysView
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

type Spawn = Callable[[Coroutine[Any, Any, Any]], "asyncio.Task[Any]"]


class Tasks:
    """Holds each task until it ends, since the loop itself keeps only a weak reference."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> "asyncio.Task[Any]":
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return task


class Worker:
    """One thread for one job. In a shared pool, every thread would come to hold memory for the job's large texts."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)

    async def run[*A, R](self, work: Callable[[*A], R], *arguments: *A) -> R:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)


class Debounce:
    """Acts once on a burst of changes to a file: `quiet` seconds after the last, or `longest` after the first."""

    def __init__(self, quiet: float, longest: float, act: Callable[[Path], None]) -> None:
        self._quiet, self._longest, self._act = quiet, longest, act
        self._bursts: dict[Path, tuple[float, asyncio.TimerHandle]] = {}

    @property
    def waiting(self) -> KeysView[Path]:
        return self._bursts.keys()

    def touch(self, path: Path) -> None:
        loop = asyncio.get_running_loop()
        latest = loop.time() + self._longest
        if path in self._bursts:
            latest, timer = self._bursts[path]
            timer.cancel()
        self._bursts[path] = latest, loop.call_at(min(loop.time() + self._quiet, latest), self._end, path)

    def _end(self, path: Path) -> None:
        del self._bursts[path]
        self._act(path)
