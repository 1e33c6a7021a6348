"""The project as it is now. Only reads, and follows no symlink below the root."""

import errno
import os
import stat
import unicodedata
from bisect import bisect
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from fanlane.fs.folder import Folder, Walk, is_content, is_no_folder
from fanlane.fs.paths import basename, parent
from fanlane.keep.entries import read_entry
from fanlane.keep.path_rules import forbidden
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change, Entry
from fanlane.model.text import shown_path


@dataclass(frozen=True, slots=True)
class _Reached:
    """How far a path leads: to its end, or to the first part that is not a real folder of exactly that name."""

    folder: Folder
    path: str
    spelled: str
    """`path` as the volume has it, which differs where letter case is folded."""
    status: os.stat_result | None


class Worktree:
    """One look at the project. Make another after writing to it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[str, tuple[int, dict[str, list[str]]]] = {}
        self._exact: set[str] = set()

    def entry(self, path: str) -> Entry | None:
        """The file or symlink with exactly this name, even on a volume that folds case."""
        with self._parent_of(path) as folder:
            return None if folder is None else read_entry(folder, basename(path))

    def read(self, path: str) -> bytes | None:
        with self._parent_of(path) as folder:
            found = None if folder is None else folder.status(basename(path))
            if folder is None or found is None or not is_content(found):
                return None
            with folder.content(basename(path), found.st_mode) as file:
                return file.read()

    def status(self, path: str) -> os.stat_result | None:
        with self._parent_of(path) as folder:
            return None if folder is None else folder.status(basename(path))

    def is_folder(self, path: str) -> bool:
        found = self.status(path)
        return found is not None and stat.S_ISDIR(found.st_mode)

    def obstacle(self, change: Change, removed: Collection[str]) -> str | None:
        """Why the path cannot be written, given the paths that the same write deletes. Pass those as a set."""
        if reason := forbidden(change.path):
            return reason
        try:
            with self._reach(change.path) as reached:
                # Only the volume knows its limit, and whether that counts bytes or characters.
                for name in change.path.split("/")[reached.path.count("/") + 1 :]:
                    reached.folder.status(name)
                return self._in_the_way(change, reached, removed)
        except OSError as error:
            return "its name is too long" if error.errno == errno.ENAMETOOLONG else str(error.strerror).lower()

    def _in_the_way(self, change: Change, reached: _Reached, removed: Collection[str]) -> str | None:
        if reached.status is None:
            return None
        bits, shown = reached.status.st_mode, shown_path(reached.spelled)
        if reached.spelled != reached.path:
            leaves = (
                self._occupant(reached.spelled, removed) is None if stat.S_ISDIR(bits) else reached.spelled in removed
            )
            return None if leaves else f"{shown} has that name on this volume, which ignores letter case"
        if stat.S_ISDIR(bits):
            occupant = self._occupant(reached.path, removed) if change.new else None
            return occupant and f"a folder is there, and {occupant}"
        if not is_content(reached.status):
            return f"{shown} is a fifo, a socket or a device"
        if reached.path == change.path and change.old != change.new and reached.status.st_nlink > 1:
            return (
                f"it is one of {reached.status.st_nlink} hard links to a file, and that would break the link "
                "(to break it yourself, put a copy of the file in its place)"
            )
        if reached.path == change.path or reached.path in removed:
            return None
        return f"its parent {shown} is a {'symlink' if stat.S_ISLNK(bits) else 'file'}"

    def _occupant(self, folder: str, removed: Collection[str]) -> str | None:
        """Why a folder cannot be removed."""
        for path, found in self.walk(folder):
            if is_current_folder(found):
                return f"{shown_path(path)} is the current folder"
            if basename(path) == ".git" or (not stat.S_ISDIR(found.st_mode) and path not in removed):
                return f"it holds {shown_path(path)}"
        return None

    def walk(self, folder: str) -> Walk:
        """A folder and everything below it, each folder before its contents."""
        with Folder.at(self.root) as top:
            with top.below(folder) as start:
                yield folder, start.stat()
            yield from top.walk(start=folder)

    def spelled(self, path: str) -> str | None:
        """What the volume calls the thing that this path would open."""
        with self._reach(path) as reached:
            return reached.spelled if reached.status and reached.path == path else None

    @contextmanager
    def _parent_of(self, path: str) -> Iterator[Folder | None]:
        """The open folder that has this path."""
        with ExitStack() as stack:
            try:
                reached = None if forbidden(path) else stack.enter_context(self._reach(path))
            except OSError as error:
                if not is_no_folder(error):
                    raise _unreadable(path, error) from error
                reached = None
            try:
                yield reached.folder if reached and reached.spelled == reached.path == path else None
            except OSError as error:
                raise _unreadable(path, error) from error

    @contextmanager
    def _reach(self, path: str) -> Iterator[_Reached]:
        folder, prefix = self._open_checked_ancestor(path)
        with folder:
            for name in path[len(prefix) :].split("/"):
                found = folder.status(name)
                spelled = self._spelling(folder, prefix, name) if found else name
                if prefix + name == path or spelled != name or not found or not stat.S_ISDIR(found.st_mode):
                    yield _Reached(folder, prefix + name, prefix + spelled, found)
                    return
                folder.enter(name)
                self._exact.add(prefix + name)
                prefix = f"{prefix}{name}/"

    def _open_checked_ancestor(self, path: str) -> tuple[Folder, str]:
        """Opens the nearest folder above a path whose spelling has been checked, or else the root."""
        known = parent(path)
        if known and known not in self._exact:
            names = known.split("/")
            depth = bisect(range(len(names)), False, key=lambda last: "/".join(names[: last + 1]) not in self._exact)
            known = "/".join(names[:depth])
        if known:
            with suppress(OSError):
                return Folder.at(self.root, known), f"{known}/"
        return Folder.at(self.root), ""

    def _spelling(self, folder: Folder, prefix: str, name: str) -> str:
        other = "".join(swapped if len(swapped := letter.swapcase()) == 1 else letter for letter in name)
        if other == name or not folder.has(other):
            return name
        changed = folder.stat().st_mtime_ns
        if prefix not in self._listings or self._listings[prefix][0] != changed:
            listing: dict[str, list[str]] = {}
            for each in folder.names():
                listing.setdefault(_composed(each).casefold(), []).append(each)
            self._listings[prefix] = changed, listing
        alike = self._listings[prefix][1].get(_composed(name).casefold(), [name])
        # Git on macOS reports composed accents whichever form the volume holds.
        return name if _composed(name) in map(_composed, alike) else alike[0]


def is_current_folder(found: os.stat_result) -> bool:
    try:
        return stat.S_ISDIR(found.st_mode) and os.path.samestat(found, os.stat("."))
    except OSError:
        return False


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _unreadable(path: str, error: OSError) -> FanlaneError:
    return FanlaneError(f"{shown_path(path)} cannot be read ({error.strerror}). Check it and the folders above it.")
