"""File operations that take an open folder and one name, and so never follow a symlink."""

import ctypes
import errno
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO

from fanlane.fs.descending import open_below
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Entry, Mode, blob_hash, blob_id

CHUNK = 1 << 20
_FOLDER = os.O_RDONLY | os.O_DIRECTORY
_NO_FOLDER = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG)
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)
_RENAME, _NO_REPLACE, _EXCHANGE = ("renameatx_np", 4, 2) if sys.platform == "darwin" else ("renameat2", 1, 2)


def no_folder(error: OSError) -> bool:
    """Whether `opened` failed because something other than a real folder, or nothing, is there."""
    return error.errno in _NO_FOLDER


@contextmanager
def unless_gone() -> Iterator[None]:
    """Skips the rest of the block if a folder that it opens is no longer there."""
    try:
        yield
    except OSError as error:
        if not no_folder(error):
            raise


@contextmanager
def opened(root: Path, folder: str) -> Iterator[int]:
    descriptor = os.open(root, _FOLDER)
    try:
        if "/" in folder and (inner := open_below(descriptor, folder)) is not None:
            descriptor, outer, folder = inner, descriptor, ""
            os.close(outer)
        for name in filter(None, folder.split("/")):
            descriptor, outer = open_folder(descriptor, name), descriptor
            os.close(outer)
        yield descriptor
    finally:
        os.close(descriptor)


def open_folder(folder: int, name: str) -> int:
    return os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=folder)


def status(folder: int, name: str) -> os.stat_result | None:
    try:
        return os.lstat(name, dir_fd=folder)
    except FileNotFoundError:
        return None


def mode_of(bits: int) -> Mode:
    return Mode.SYMLINK if stat.S_ISLNK(bits) else Mode.EXECUTABLE if bits & stat.S_IXUSR else Mode.FILE


def reader(folder: int, name: str) -> BinaryIO:
    # Without O_NONBLOCK, a fifo that has just taken the file's place would hang the open.
    return open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb")


def target(folder: int, name: str) -> bytes:
    return os.readlink(os.fsencode(name), dir_fd=folder)


def entry(folder: int, name: str) -> Entry | None:
    """The file or symlink of that name."""
    found = status(folder, name)
    if found and stat.S_ISLNK(found.st_mode):
        content = target(folder, name)
        return Entry(Mode.SYMLINK, blob_id(content), len(content))
    if not found or not stat.S_ISREG(found.st_mode):
        return None
    with reader(folder, name) as file:
        found = os.fstat(file.fileno())
        digest = blob_hash(found.st_size)
        while chunk := file.read(min(found.st_size + 1, CHUNK)):
            digest.update(chunk)
    return Entry(mode_of(found.st_mode), digest.hexdigest(), found.st_size)


def content(wanted: Entry, blobs: Blobs) -> Iterator[bytes]:
    """An entry's content in pieces, checked against its id."""
    digest = blob_hash(wanted.size)
    for chunk in blobs.chunks(wanted.oid):
        digest.update(chunk)
        yield chunk
    if digest.hexdigest() != wanted.oid:
        raise FanlaneError(f"The stored content {wanted.oid} is damaged.")


def writer(folder: int, name: str, permissions: int) -> BinaryIO:
    return open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_NOFOLLOW, permissions, dir_fd=folder), "wb")


def create(folder: int, name: str, wanted: Entry, blobs: Blobs, permissions: int = 0o666) -> None:
    """Makes a file or symlink where nothing is. The umask applies."""
    if wanted.mode is Mode.SYMLINK:
        link = b"".join(content(wanted, blobs))
        if b"\0" in link:
            raise OSError(errno.EINVAL, "A symlink's target cannot hold a NUL byte")
        os.symlink(link, os.fsencode(name), dir_fd=folder)
        return
    with writer(folder, name, with_mode(permissions, wanted.mode)) as file:
        file.writelines(content(wanted, blobs))


def with_mode(permissions: int, mode: Mode) -> int:
    """Whoever may read a file that becomes executable may run it."""
    if mode_of(permissions) is mode:
        return permissions
    return permissions | 0o100 | (permissions & 0o044) >> 2 if mode is Mode.EXECUTABLE else permissions & ~0o111


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _rename(folder: int, name: str, to_folder: int, to_name: str, flag: int) -> bool:
    """False where the system or the volume lacks the flag."""
    call = getattr(_libc(), _RENAME, None)
    if call is None:
        return False
    if call(folder, os.fsencode(name), to_folder, os.fsencode(to_name), flag) == 0:
        return True
    code = ctypes.get_errno()
    if code in _UNSUPPORTED:
        return False
    raise OSError(code, os.strerror(code))


def move(folder: int, name: str, to_folder: int, to_name: str) -> None:
    """Renames, but raises `FileExistsError` rather than replace anything."""
    if _rename(folder, name, to_folder, to_name, _NO_REPLACE):
        return
    if status(to_folder, to_name):
        raise OSError(errno.EEXIST, os.strerror(errno.EEXIST))
    os.rename(name, to_name, src_dir_fd=folder, dst_dir_fd=to_folder)


def exchange(folder: int, name: str, other_folder: int, other_name: str) -> bool:
    """Swaps two names at once. False if that cannot be done here."""
    return _rename(folder, name, other_folder, other_name, _EXCHANGE)


def sync(descriptor: int) -> None:
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise


def sync_volume(path: Path) -> None:
    call = getattr(_libc(), "syncfs", None)
    if call is None:
        os.sync()
        return
    with opened(path, "") as folder:
        if call(folder) != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
