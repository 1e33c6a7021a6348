"""The system calls that Python's `os` lacks. Each has a way out for a system or a volume that lacks it too."""

import ctypes
import errno
import fcntl
import os
import stat
import struct
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)
_RENAME, NO_REPLACE, EXCHANGE = ("renameatx_np", 4, 2) if sys.platform == "darwin" else ("renameat2", 1, 2)
_FICLONE = 0x40049409
_AT_FDCWD_OF_MACOS, _CLONE_NOOWNERCOPY = -2, 2
_OPENAT2 = 437
_NO_SYMLINKS, _BENEATH = 0x04, 0x08
_HOW = struct.pack("=QQQ", os.O_RDONLY | os.O_DIRECTORY | os.O_CLOEXEC, 0, _NO_SYMLINKS | _BENEATH)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def open_beneath(folder: int, path: str) -> int | None:
    """Opens a folder at any depth in one call, through no link. `None` if that fails, for whatever reason."""
    if sys.platform != "linux" or "\0" in path:
        return None
    number, size = ctypes.c_long(_OPENAT2), ctypes.c_size_t(len(_HOW))
    descriptor: int = _libc().syscall(number, ctypes.c_long(folder), os.fsencode(path), _HOW, size)
    return descriptor if descriptor >= 0 else None


def rename(folder: int, name: str, to_folder: int, to_name: str, flag: int) -> bool:
    """False where the system or the volume lacks the flag."""
    call = getattr(_libc(), _RENAME, None)
    if call is None:
        return False
    if call(folder, os.fsencode(name), to_folder, os.fsencode(to_name), flag) == 0:
        return True
    code = ctypes.get_errno()
    if code in UNSUPPORTED:
        return False
    raise OSError(code, os.strerror(code))


def clone(source: int, target: str | Path) -> int | None:
    """Makes a file that shares the blocks of an open one, and opens it. `None` if the volume cannot."""
    if sys.platform == "darwin":
        # A clone of a file that is locked in the Finder would be locked too, and could not be removed.
        if getattr(os.fstat(source), "st_flags", 0) & (stat.UF_IMMUTABLE | stat.UF_APPEND):
            return None
        if _libc().fclonefileat(source, _AT_FDCWD_OF_MACOS, os.fsencode(target), _CLONE_NOOWNERCOPY) != 0:
            return None
        return os.open(target, os.O_RDONLY)
    copy = os.open(target, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with suppress(OSError):
        fcntl.ioctl(copy, _FICLONE, source)
        return copy
    os.close(copy)
    os.unlink(target)
    return None


def flush_drive(descriptor: int) -> None:
    """On a Mac, fsync leaves data in the drive's cache. This empties that, of all that has been synced so far."""
    if sys.platform == "darwin":
        with suppress(OSError):  # Network volumes lack it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def sync_volume(path: Path) -> None:
    call = getattr(_libc(), "syncfs", None)
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        if call is None:
            os.sync()
            flush_drive(descriptor)
        elif call(descriptor) != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    finally:
        os.close(descriptor)
