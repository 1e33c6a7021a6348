"""An open folder, and all that can be done in it without following a link.

A path that is checked and then used may lead somewhere else by then, if a lane or the user swaps a folder for a link.
An open folder cannot be swapped, so every operation here takes one name within it:

    with Folder.at(root, "src/deep") as folder, folder.open("main.py") as file:
        ...
"""

import errno
import io
import os
import stat
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, Self

from fanlane.fs import syscalls

CHUNK = 1 << 20
_FOLDER = os.O_RDONLY | os.O_DIRECTORY
_NO_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)

type Walk = Iterator[tuple[str, os.stat_result]]


class Folder:
    __slots__ = ("descriptor",)

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor

    @staticmethod
    def at(root: Path, path: str = "") -> "Folder":
        """Links are followed as far as `root`, which the caller vouches for, and not in `path`."""
        folder = Folder(os.open(root, _FOLDER))
        if not path:
            return folder
        with folder:
            return folder.below(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        os.close(self.descriptor)

    def below(self, path: str, *, make: bool = False) -> "Folder":
        """Opens a folder at any depth. With `make`, the folders that are missing are made."""
        if "/" in path and (descriptor := syscalls.open_beneath(self.descriptor, path)) is not None:
            return Folder(descriptor)
        # Going name by name works on every system, has no limit on length, and raises the right error.
        folder = Folder(os.dup(self.descriptor))
        try:
            for name in filter(None, path.split("/")):
                if make and not folder.status(name):
                    with suppress(FileExistsError):
                        folder.mkdir(name)
                folder.enter(name)
        except BaseException:
            folder.close()
            raise
        return folder

    def enter(self, name: str) -> None:
        """Moves this handle, as `cd` would, so that any depth takes one descriptor."""
        self.descriptor, outer = os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=self.descriptor), self.descriptor
        os.close(outer)

    def stat(self) -> os.stat_result:
        return os.fstat(self.descriptor)

    def lstat(self, name: str) -> os.stat_result:
        return os.lstat(name, dir_fd=self.descriptor)

    def status(self, name: str) -> os.stat_result | None:
        """`None` if nothing has that name."""
        try:
            return os.lstat(name, dir_fd=self.descriptor)
        except FileNotFoundError:
            return None

    def has(self, name: str) -> bool:
        return os.access(name, os.F_OK, dir_fd=self.descriptor, follow_symlinks=False)

    def is_writable(self) -> bool:
        return os.access(".", os.W_OK, dir_fd=self.descriptor)

    def names(self) -> list[str]:
        return os.listdir(self.descriptor)

    def entries(self, path: str = "") -> dict[str, os.stat_result]:
        """What is in it. `path` is this folder's own, and starts each key."""
        prefix = f"{path}/" if path else ""
        return {prefix + name: found for name in self.names() if (found := self.status(name))}

    def walk(self, enter: Callable[[str], bool] = lambda _: True, start: str = "") -> Walk:
        """Each folder's names come in order. A folder that cannot be read is an error."""

        def entries(path: str) -> dict[str, os.stat_result]:
            with self.below(path) as folder:
                return dict(sorted(folder.entries(path).items()))

        return walk(entries, enter, start)

    def readlink(self, name: str) -> bytes:
        return os.readlink(os.fsencode(name), dir_fd=self.descriptor)

    def open(self, name: str) -> BinaryIO:
        """Opens a regular file for reading, and raises if anything else has taken its place."""
        descriptor = open_no_follow(name, self.descriptor)
        if stat.S_ISREG(os.fstat(descriptor).st_mode):
            return open(descriptor, "rb")
        os.close(descriptor)
        raise not_a_file()

    def content(self, name: str, mode: int) -> BinaryIO:
        """A file's bytes or a link's target, whichever `mode` says that it is."""
        return io.BytesIO(self.readlink(name)) if stat.S_ISLNK(mode) else self.open(name)

    @contextmanager
    def descriptor_of(self, name: str) -> Iterator[int]:
        """Of a file or a folder, for its attributes."""
        descriptor = open_no_follow(name, self.descriptor)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def create(self, name: str, permissions: int) -> BinaryIO:
        """Makes a file where nothing is. The umask applies."""
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW
        return open(os.open(name, flags, permissions, dir_fd=self.descriptor), "wb")

    def symlink(self, name: str, target: bytes) -> None:
        if b"\0" in target:
            raise OSError(errno.EINVAL, "A symlink's target cannot hold a NUL byte")
        os.symlink(target, os.fsencode(name), dir_fd=self.descriptor)

    def mkdir(self, name: str, permissions: int = 0o777) -> None:
        os.mkdir(name, permissions, dir_fd=self.descriptor)

    def remove(self, name: str, mode: int) -> None:
        """Removes an empty folder or anything else, whichever `mode` says that it is."""
        (os.rmdir if stat.S_ISDIR(mode) else os.unlink)(name, dir_fd=self.descriptor)

    def chmod(self, name: str, mode: int) -> None:
        """Fails, and changes nothing, if a link has taken the file's place."""
        try:
            os.chmod(name, stat.S_IMODE(mode), dir_fd=self.descriptor, follow_symlinks=False)
        except (NotImplementedError, ValueError) as error:
            raise PermissionError(0, "its mode cannot be changed safely") from error

    def move(self, name: str, to: "Folder", to_name: str) -> None:
        """Renames, but raises `FileExistsError` rather than replace anything."""
        if syscalls.rename(self.descriptor, name, to.descriptor, to_name, syscalls.NO_REPLACE):
            return
        if to.status(to_name):
            raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
        os.rename(name, to_name, src_dir_fd=self.descriptor, dst_dir_fd=to.descriptor)

    def exchange(self, name: str, other: "Folder", other_name: str) -> bool:
        """Swaps two names at once. False if the volume cannot."""
        return syscalls.rename(self.descriptor, name, other.descriptor, other_name, syscalls.EXCHANGE)

    def sync(self) -> None:
        sync(self.descriptor)
        syscalls.flush_drive(self.descriptor)


def walk(entries: Callable[[str], Mapping[str, os.stat_result]], enter: Callable[[str], bool], start: str) -> Walk:
    """Everything below `start` by its path, each folder before what is in it. `enter` says which to go into."""
    pending = [start]
    while pending:
        for path, found in entries(pending.pop()).items():
            yield path, found
            if stat.S_ISDIR(found.st_mode) and enter(path):
                pending.append(path)


def open_no_follow(path: str | Path, folder: int | None = None) -> int:
    """For reading. Only the last name of the path is guarded."""
    # Without O_NONBLOCK, a fifo that has just taken the file's place would hang the open.
    return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=folder)


def not_a_file() -> OSError:
    return OSError(errno.EINVAL, "it is no longer a file")


def is_no_folder(error: OSError) -> bool:
    """Whether a folder failed to open because nothing is there, or something other than a real folder."""
    return error.errno in _NO_FOLDER


@contextmanager
def unless_gone() -> Iterator[None]:
    """Skips the rest of the block if a folder that it opens is no longer there."""
    try:
        yield
    except OSError as error:
        if not is_no_folder(error):
            raise


def sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in syscalls.UNSUPPORTED:
            raise


def is_content(found: os.stat_result) -> bool:
    """Whether it is a regular file or a link, which are all that a diff can hold."""
    return stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)


def is_real_folder(path: Path) -> bool:
    """Whether it is a folder, and one that is reached through no link."""
    return os.path.isdir(path) and os.path.realpath(path) == str(path)
