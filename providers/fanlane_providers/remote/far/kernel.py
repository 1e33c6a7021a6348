"""The system calls that Python lacks."""

import ctypes
import fcntl
import os
import socket
import struct

NEW_MOUNTS, NEW_HOST_NAME, NEW_IPC, NEW_USERS, NEW_PIDS = 0x20000, 0x4000000, 0x8000000, 0x10000000, 0x20000000
READ_ONLY, NO_SETUID, NO_DEVICES, NO_EXEC, REMOUNT, BIND, RECURSIVE, PRIVATE = 1, 2, 4, 8, 32, 4096, 1 << 14, 1 << 18
_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41, "riscv64": 41}
_SET_DUMPABLE, _SET_SECCOMP, _DROP_BOUND, _NO_NEW_PRIVILEGES = 4, 22, 24, 38
_DETACH, _FILTER, _CAPABILITIES_VERSION = 2, 2, 0x20080522
_GET_FLAGS, _SET_FLAGS, _UP, _INTERFACE = 0x8913, 0x8914, 1, struct.Struct("16sH22x")
_libc = ctypes.CDLL(None, use_errno=True)


def _call(what: str, function: str, *arguments: int | bytes | None) -> None:
    if getattr(_libc, function)(*(ctypes.c_ulong(each) if isinstance(each, int) else each for each in arguments)) < 0:
        raise OSError(f"cannot {what}: {os.strerror(ctypes.get_errno())}")


def unshare(flags: int) -> None:
    _call("make namespaces", "unshare", flags)


def mount(source: str, target: str, kind: str = "", flags: int = 0, options: str = "") -> None:
    paths = map(os.fsencode, (source, target, kind))
    _call(f"mount {kind or source} at {target}", "mount", *paths, flags, options.encode() or None)


def detach(target: str) -> None:
    _call(f"unmount {target}", "umount2", os.fsencode(target), _DETACH)


def pivot_root(new: str, old: str) -> None:
    _call("change the root", "syscall", _PIVOT_ROOT[os.uname().machine], os.fsencode(new), os.fsencode(old))


def raise_loopback() -> None:
    """Incus leaves that to the container's init."""
    with socket.socket() as handle:
        _, flags = _INTERFACE.unpack(fcntl.ioctl(handle, _GET_FLAGS, _INTERFACE.pack(b"lo", 0)))
        if not flags & _UP:
            fcntl.ioctl(handle, _SET_FLAGS, _INTERFACE.pack(b"lo", flags | _UP))


def become(user: int, seccomp: bytes) -> None:
    """Gives up root for good. The user namespace of its own makes RLIMIT_NPROC count this sandbox alone."""
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)
    _prctl(_SET_DUMPABLE, 1)
    unshare(NEW_USERS)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{user} {user} 1")):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    with open("/proc/sys/kernel/cap_last_cap") as file:
        for capability in range(int(file.read()) + 1):
            _prctl(_DROP_BOUND, capability)
    _call("drop capabilities", "capset", struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24))
    _prctl(_NO_NEW_PRIVILEGES, 1)
    steps = ctypes.create_string_buffer(seccomp)
    _prctl(_SET_SECCOMP, _FILTER, struct.pack("HP", len(seccomp) // 8, ctypes.addressof(steps)))
    # Or the sandbox's programs, which are the same user, could trace this process.
    _prctl(_SET_DUMPABLE, 0)


def _prctl(option: int, first: int, second: int | bytes = 0) -> None:
    _call("give up privileges", "prctl", option, first, second, 0, 0)
