"""Reads a folder that a lane wrote, or is still writing. No link is followed, and only regular files are opened."""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Self

from fanlane.fs.descending import open_below
from fanlane.fs.remove import change_mode

OPAQUE = "user.overlay.opaque"
LONGEST_PATH = 3000
"""In bytes. It leaves room, within the system's 4,096, for the folder that the path is put in."""

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_LISTABLE = stat.S_IRUSR | stat.S_IXUSR
_PASSING = (errno.EIO, errno.EMFILE, errno.ENFILE, errno.ENOMEM, errno.ESTALE, errno.ENOTCONN)


def joined(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def is_whiteout(found: os.stat_result) -> bool:
    return stat.S_ISCHR(found.st_mode) and found.st_rdev == 0


def is_content(found: os.stat_result) -> bool:
    return stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)


class Untrusted:
    """With `unlock`, what its owner may not read is made readable for the moment. That is not for the user's files."""

    def __init__(self, root: Path, *, unlock: bool) -> None:
        self._name, self._unlock = root.name, unlock
        self._outside = os.open(root.parent, os.O_RDONLY | os.O_DIRECTORY)
        self._last: tuple[str, int] | None = None
        self._locked: dict[str, int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._unlock = False
        for path in sorted(self._locked, reverse=True):
            with suppress(OSError):
                os.fchmod(self._folder(path), stat.S_IMODE(self._locked[path]))
        if self._last:
            os.close(self._last[1])
        os.close(self._outside)

    def may_pass(self, error: OSError) -> bool:
        """Whether a later attempt may read what this one could not. Among the user's files, a refusal is meant."""
        return error.errno in _PASSING or (self._unlock and isinstance(error, PermissionError))

    def entries(self, folder: str) -> dict[str, os.stat_result]:
        """By path."""
        if len(os.fsencode(folder)) > LONGEST_PATH:
            raise OSError(errno.ENAMETOOLONG, os.strerror(errno.ENAMETOOLONG))
        here, found = self._folder(folder), {}
        for name in os.listdir(here):
            with suppress(FileNotFoundError):
                found[joined(folder, name)] = os.lstat(name, dir_fd=here)
        return found

    def walk(
        self, enter: Callable[[str], bool] = lambda _: True, start: str = ""
    ) -> Iterator[tuple[str, os.stat_result]]:
        """Everything that can be reached, each folder before what is in it."""
        pending = [start]
        while pending:
            try:
                entries = self.entries(pending.pop())
            except OSError:
                continue
            for path, found in entries.items():
                yield path, found
                if stat.S_ISDIR(found.st_mode) and enter(path):
                    pending.append(path)

    def is_opaque(self, folder: str) -> bool:
        """Whether a folder of an overlay's upper layer hides the one below it."""
        here = self._folder(folder)
        return OPAQUE in os.listxattr(here) and os.getxattr(here, OPAQUE) == b"y"

    def lstat(self, path: str) -> os.stat_result:
        folder, _, name = path.rpartition("/")
        return os.lstat(name, dir_fd=self._folder(folder))

    def readlink(self, path: str) -> bytes:
        folder, _, name = path.rpartition("/")
        return os.readlink(os.fsencode(name), dir_fd=self._folder(folder))

    def open(self, path: str) -> BinaryIO:
        folder, _, name = path.rpartition("/")
        here = self._folder(folder)
        mode = os.lstat(name, dir_fd=here).st_mode
        locked = self._unlock and not mode & stat.S_IRUSR
        if stat.S_ISREG(mode):
            if locked:
                change_mode(here, name, mode | stat.S_IRUSR)
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=here)
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                if locked:
                    os.fchmod(descriptor, stat.S_IMODE(mode))
                return open(descriptor, "rb")
            os.close(descriptor)
        raise OSError(errno.EINVAL, "it is no longer a file")

    def _folder(self, path: str) -> int:
        if self._last and self._last[0] == path:
            return self._last[1]
        here, reached = self._enter(self._outside, self._name, ""), ""
        if "/" in path and (inner := open_below(here, path)) is not None:
            if os.fstat(inner).st_mode & _LISTABLE == _LISTABLE:
                here, inner, reached = inner, here, path
            os.close(inner)
        for name in filter(None, path[len(reached) :].split("/")):
            outer, reached = here, joined(reached, name)
            try:
                here = self._enter(outer, name, reached)
            finally:
                os.close(outer)
        if self._last:
            os.close(self._last[1])
        self._last = path, here
        return here

    def _enter(self, outer: int, name: str, path: str) -> int:
        if self._unlock:
            mode = os.lstat(name, dir_fd=outer).st_mode
            if stat.S_ISDIR(mode) and mode & _LISTABLE != _LISTABLE:
                change_mode(outer, name, mode | _LISTABLE)
                self._locked[path] = mode
        return os.open(name, _FOLDER, dir_fd=outer)
