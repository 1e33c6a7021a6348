"""Gives this process a disk that can be filled without harm, in a mount namespace of its own."""

import ctypes
import os
import sys
from pathlib import Path

from fanlane_providers.conformance.trial import Unsupported

SIZE = 1 << 20
_CLONE_NEWNS, _CLONE_NEWUSER, _MS_REC_SLAVE = 0x20000, 0x10000000, 0x84000


def mount_small_disk(folder: Path) -> None:
    """The process must not have threads yet."""
    if sys.platform != "linux":
        raise Unsupported("only Linux lets the suite make a small disk")
    libc, user, group = ctypes.CDLL(None, use_errno=True), os.geteuid(), os.getegid()

    def check(result: int) -> None:
        if result < 0:
            raise OSError(os.strerror(ctypes.get_errno()))

    try:
        check(libc.unshare(_CLONE_NEWNS | (_CLONE_NEWUSER if user else 0)))
        if user:
            for name, text in (
                ("setgroups", "deny"),
                ("uid_map", f"{user} {user} 1"),
                ("gid_map", f"{group} {group} 1"),
            ):
                Path("/proc/self", name).write_text(text)
        check(libc.mount(b"none", b"/", None, ctypes.c_ulong(_MS_REC_SLAVE), None))
        check(libc.mount(b"tmpfs", bytes(folder), b"tmpfs", ctypes.c_ulong(0), b"mode=755,size=%d" % SIZE))
    except OSError as error:
        raise Unsupported(f"the suite cannot make a small disk here: {error}") from None
