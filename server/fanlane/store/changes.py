"""Waits for the store, or for other files, to change."""

import os
import threading
from collections.abc import Iterable
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Self

from fanlane.store.paths import Paths

if TYPE_CHECKING:
    from watchfiles._rust_notify import RustNotify

_UNWATCHED_SECONDS = 0.4
"""How often the files count as changed while the system refuses to watch them, as at its limit of watches."""


class FileChanges:
    """Hears of changes to some files from `__enter__` on, so a change between a read and a `wait` is not lost.

    The files need not exist. Their folders are watched, since editors and git replace a file rather than write to it.
    A network volume may send no events, so look again now and then even if `wait` reports nothing.
    """

    def __init__(self, files: Iterable[Path], top: Path, gather_seconds: float) -> None:
        """Folders above `top` are taken to stay where they are. Events within `gather_seconds` are reported as one."""
        self._files, self._top, self._gather_ms = frozenset(files), top, round(1000 * gather_seconds)
        self._names = {str(file): file for file in self._files}
        self._folders = {str(each) for folder in {file.parent for file in self._files} for each in _up_from(folder)}
        self._events: RustNotify | None = None
        self._stopped = threading.Event()

    def __enter__(self) -> Self:
        self._watch()
        return self

    def __exit__(self, *_: object) -> None:
        if self._events:
            self._events.close()
            self._events = None

    @property
    def is_stopped(self) -> bool:
        return self._stopped.is_set()

    def stop(self) -> None:
        """Ends this and any later `wait`, from another thread."""
        self._stopped.set()

    def wait(self, seconds: float) -> frozenset[Path]:
        """Blocks until files may have changed, and returns those. Returns none once the time is up."""
        deadline = monotonic() + seconds
        while (left := deadline - monotonic()) > 0 and not self.is_stopped:
            names = self._next_names(left)
            # A folder that was made, moved or removed has no watch, and may hold any of the files.
            if names is None or not names.isdisjoint(self._folders):
                self._watch()
                return self._files
            if changed := frozenset(self._names[name] for name in names if name in self._names):
                return changed
        return frozenset()

    def _next_names(self, seconds: float) -> set[str] | None:
        """`None` if there is no telling what has changed."""
        if self._events:
            try:
                found = self._events.watch(self._gather_ms, self._gather_ms, int(1000 * seconds) + 1, self._stopped)
            except (OSError, RuntimeError):  # As for a name that is not UTF-8.
                return None
            if found == "signal":
                raise KeyboardInterrupt
            return set() if isinstance(found, str) else {name for _, name in found}
        self._stopped.wait(min(seconds, _UNWATCHED_SECONDS))
        return None

    def _watch(self) -> None:
        # The library's `watch` is a generator, which hears nothing before its first wait. It is slow to import.
        from watchfiles._rust_notify import RustNotify

        self.__exit__()
        top = next(folder for folder in _up_from(self._top) if os.path.isdir(folder))
        folders = self._existing_folders(top)
        try:
            self._events = RustNotify(folders, False, False, 0, False, False)
        except (OSError, RuntimeError, UnicodeError):
            return
        if folders != self._existing_folders(top):  # One was made before its parent was watched.
            self._watch()

    def _existing_folders(self, top: Path) -> list[str]:
        return [folder for folder in self._folders if Path(folder).is_relative_to(top) and os.path.isdir(folder)]


def store_changes(home: Paths, gather_seconds: float = 0.01) -> FileChanges:
    """Hears of each commit of any process.

        with store_changes(home) as changes:
            while is_running(read_the_run()):
                changes.wait(0.25)

    A process that dies or hangs commits nothing, so whoever waits for one checks its lease after each `wait`.
    """
    return FileChanges([home.database], home.state, gather_seconds)


def _up_from(folder: Path) -> tuple[Path, ...]:
    return folder, *folder.parents
