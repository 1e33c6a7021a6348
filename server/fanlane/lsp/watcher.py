"""Wakes a window when the store or a file under review changes, and on a timer for what sends no event."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from pathlib import Path

from fanlane.lsp.review import Review
from fanlane.lsp.runs import RunList
from fanlane.store.changes import FileChanges, store_changes
from fanlane.store.paths import Paths

_STORE_GATHER_SECONDS, _FILES_GATHER_SECONDS = 0.1, 0.25
_BUSY_SECONDS = 0.5
"""While a process works for a run: its lanes' clocks move, and it may die or hang."""
_IDLE_SECONDS = 5
"""A network volume may send no events, and a lane that could not be collected is to be tried again."""
_SWEEP_SECONDS_PER_FILE = 0.01
"""The more files are under review, the longer the pause between two looks at all of them."""
_LONG_SECONDS = 3600


class Watcher:
    def __init__(
        self, home: Paths, runs: RunList, review: Review, refresh: Callable[[frozenset[Path]], Awaitable[None]]
    ) -> None:
        """`refresh` reads the store again, and those of the files under review that it is given."""
        self._home, self._runs, self._review, self._refresh = home, runs, review, refresh
        self._woken = asyncio.Event()
        self._changed: frozenset[Path] = frozenset()
        self._watched: frozenset[Path] = frozenset()
        self._is_timed = False
        self._files: asyncio.Task[None] | None = None

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        store, swept = asyncio.create_task(self._listen(store_changes(self._home, _STORE_GATHER_SECONDS))), loop.time()
        try:
            while True:
                self._is_timed = self._needs_timer()
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._woken.wait(), _BUSY_SECONDS if self._is_timed else _IDLE_SECONDS)
                self._woken.clear()
                paths, self._changed = self._changed | self._review.state.being_saved, frozenset()
                if loop.time() - swept >= _SWEEP_SECONDS_PER_FILE * len(self._watched) + _IDLE_SECONDS:
                    paths, swept = self._watched, loop.time()
                await self._refresh(paths)
        finally:
            for task in filter(None, (store, self._files)):
                task.cancel()

    def follow_review(self) -> None:
        """To be called after each refresh, which may have changed what there is to watch."""
        state = self._review.state
        if state.paths is not self._watched and state.paths != self._watched:
            if self._files:
                self._files.cancel()
            self._files = asyncio.create_task(self._listen_to(state.paths, state.run.root)) if state.run else None
        self._watched = state.paths
        if self._needs_timer() and not self._is_timed:
            self._woken.set()

    def _needs_timer(self) -> bool:
        return self._runs.is_busy or bool(self._review.state.being_saved)

    async def _listen_to(self, paths: frozenset[Path], root: Path) -> None:
        await self._listen(await asyncio.to_thread(FileChanges, paths, root.parent, _FILES_GATHER_SECONDS), paths)

    async def _listen(self, changes: FileChanges, paths: frozenset[Path] = frozenset()) -> None:
        loop = asyncio.get_running_loop()

        def listen() -> None:
            with changes:
                loop.call_soon_threadsafe(self._wake, paths)  # They may have changed before they were watched.
                while not changes.is_stopped:
                    if changed := changes.wait(_LONG_SECONDS):
                        loop.call_soon_threadsafe(self._wake, changed & paths)

        try:
            await asyncio.to_thread(listen)
        finally:
            changes.stop()

    def _wake(self, paths: frozenset[Path]) -> None:
        self._changed |= paths
        self._woken.set()
