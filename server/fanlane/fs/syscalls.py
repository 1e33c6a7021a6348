"""The system calls that Python's `os` lacks. Each has a way out for a system or a volume that lacks it too."""

import ctypes
import errno
import os
import struct
import sys
from functools import cache
from pathlib import Path

UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)
_RENAME, NO_REPLACE, EXCHANGE = ("renameatx_np", 4, 2) if sys.platform == "darwin" else ("renameat2", 1, 2)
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


def sync_volume(path: Path) -> None:
    call = getattr(_libc(), "syncfs", None)
    if call is None:
        os.sync()
        return
    descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    try:
        if call(descriptor) != 0:
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    finally:
        os.close(descriptor)
