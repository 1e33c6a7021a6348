"""Reaches and makes folders of any depth, without a system call or a stack frame for each level."""

import ctypes
import os
import struct
import sys
from functools import cache
from itertools import takewhile
from pathlib import Path

_OPENAT2 = 437
_NO_SYMLINKS, _BENEATH = 0x04, 0x08
_HOW = struct.pack("=QQQ", os.O_RDONLY | os.O_DIRECTORY | os.O_CLOEXEC, 0, _NO_SYMLINKS | _BENEATH)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def open_below(folder: int, path: str) -> int | None:
    """Opens a folder that is reached through no link. After None, going name by name finds the reason, or the way."""
    if sys.platform != "linux" or "\0" in path:
        return None
    number, size = ctypes.c_long(_OPENAT2), ctypes.c_size_t(len(_HOW))
    descriptor: int = _libc().syscall(number, ctypes.c_long(folder), os.fsencode(path), _HOW, size)
    return descriptor if descriptor >= 0 else None


def make_with_parents(folder: Path) -> None:
    """`Path.mkdir` recurses for each missing parent, and so fails a thousand levels down."""
    try:
        folder.mkdir(exist_ok=True)
    except FileNotFoundError:
        missing = list(takewhile(lambda each: not each.exists(), folder.parents))
        for each in (*reversed(missing), folder):
            each.mkdir(exist_ok=True)
