"""Reads, by path, a tree that a lane wrote or is still writing. It follows no link, and opens only regular files."""

import errno
import io
import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self

from fanlane.fs.folder import Folder, Walk, not_a_file, walk
from fanlane.fs.paths import joined

LONGEST_PATH = 3000
"""In bytes. It leaves room, within the system's 4,096, for the folder that the path is put in."""

_LISTABLE = stat.S_IRUSR | stat.S_IXUSR
_TRANSIENT = (errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ESTALE, errno.ENOTCONN)


class TreeReader:
    """With `unlock`, what its owner may not read is made readable for the moment. That is not for the user's files."""

    def __init__(self, root: Path, *, unlock: bool) -> None:
        # The root itself may be locked, missing or a link, so it is reached like any folder below it.
        self._outside, self._name, self._unlock = Folder.at(root.parent), root.name, unlock
        self._last: tuple[str, Folder] | None = None
        self._modes_to_restore: dict[str, int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._unlock = False
        for path, mode in sorted(self._modes_to_restore.items(), reverse=True):
            with suppress(OSError):
                os.fchmod(self.folder(path).descriptor, stat.S_IMODE(mode))
        if self._last:
            self._last[1].close()
        self._outside.close()

    def is_transient(self, error: OSError) -> bool:
        """Whether a later attempt may succeed. A running lane can lock a file again, but the user's stays locked."""
        return error.errno in _TRANSIENT or (self._unlock and isinstance(error, PermissionError))

    def entries(self, folder: str) -> dict[str, os.stat_result]:
        """By path."""
        if len(os.fsencode(folder)) > LONGEST_PATH:
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))
        return self.folder(folder).entries(folder)

    def walk(self, enter: Callable[[str], bool] = lambda _: True, start: str = "") -> Walk:
        """A folder that cannot be read counts as empty."""
        return walk(self._readable_entries, enter, start)

    def _readable_entries(self, folder: str) -> dict[str, os.stat_result]:
        try:
            return self.entries(folder)
        except OSError:
            return {}

    def lstat(self, path: str) -> os.stat_result:
        folder, _, name = path.rpartition("/")
        return self.folder(folder).lstat(name)

    def readlink(self, path: str) -> bytes:
        folder, _, name = path.rpartition("/")
        return self.folder(folder).readlink(name)

    def open(self, path: str) -> BinaryIO:
        folder, _, name = path.rpartition("/")
        here = self.folder(folder)
        mode = here.lstat(name).st_mode
        if not stat.S_ISREG(mode):
            raise not_a_file()
        if mode & stat.S_IRUSR or not self._unlock:
            return here.open(name)
        here.chmod(name, mode | stat.S_IRUSR)
        file = here.open(name)
        os.fchmod(file.fileno(), stat.S_IMODE(mode))
        return file

    def content(self, path: str, mode: int) -> BinaryIO:
        """A file's bytes or a link's target, whichever `mode` says that it is."""
        return io.BytesIO(self.readlink(path)) if stat.S_ISLNK(mode) else self.open(path)

    def folder(self, path: str) -> Folder:
        """It stays open until another is asked for. The caller must not close it."""
        if self._last and self._last[0] == path:
            return self._last[1]
        folder = self._open_unlocking(path) if self._unlock else self._outside.below(f"{self._name}/{path}")
        if self._last:
            self._last[1].close()
        self._last = path, folder
        return folder

    def _open_unlocking(self, path: str) -> Folder:
        with suppress(PermissionError):
            folder = self._outside.below(f"{self._name}/{path}")
            if folder.stat().st_mode & _LISTABLE == _LISTABLE:
                return folder
            folder.close()
        with self._outside.below("") as here:
            reached = ""
            self._enter_unlocking(here, self._name, reached)
            for name in filter(None, path.split("/")):
                reached = joined(reached, name)
                self._enter_unlocking(here, name, reached)
            return here.below("")

    def _enter_unlocking(self, here: Folder, name: str, path: str) -> None:
        mode = here.lstat(name).st_mode
        if stat.S_ISDIR(mode) and mode & _LISTABLE != _LISTABLE:
            here.chmod(name, mode | _LISTABLE)
            self._modes_to_restore[path] = mode
        here.enter(name)
