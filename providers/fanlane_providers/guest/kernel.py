"""The Linux system calls that Python lacks, and the steps that every sandbox takes with them."""

import _socket
import ctypes
import errno
import fcntl
import os
import struct

NEW_MOUNTS, NEW_CGROUPS, NEW_HOST_NAME, NEW_IPC = 0x20000, 0x2000000, 0x4000000, 0x8000000
NEW_USERS, NEW_PIDS, NEW_NETWORK = 0x10000000, 0x20000000, 0x40000000
READ_ONLY, NO_SETUID, NO_DEVICES, NO_EXEC, REMOUNT, BIND = 1, 2, 4, 8, 32, 4096
RECURSIVE, PRIVATE, SLAVE = 1 << 14, 1 << 18, 1 << 19
# Pythons built against an old libc, such as conda-forge's, have no os.pidfd_open.
_PIDFD_SEND_SIGNAL, _PIDFD_OPEN = 424, 434
_PIVOT_ROOT = {"x86_64": 155, "aarch64": 41, "riscv64": 41}
_SET_DUMPABLE, _SET_SECCOMP, _DROP_BOUND, _NO_NEW_PRIVILEGES = 4, 22, 24, 38
_DETACH, _FILTER, _CAPABILITIES_VERSION = 2, 2, 0x20080522
_GET_FLAGS, _SET_FLAGS, _UP, _INTERFACE = 0x8913, 0x8914, 1, struct.Struct("16sH22x")
_UNLOCK_TERMINAL, _OPEN_PEER = 0x40045431, 0x5441

libc = ctypes.CDLL(None, use_errno=True)


def call(action: str, function: str, *arguments: int | bytes | None) -> int:
    """Calls a function of libc. If it fails, the error says "cannot `action`"."""
    result: int = getattr(libc, function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), f"cannot {action}: {os.strerror(ctypes.get_errno())}")
    return result


def describe(error: OSError) -> str:
    """Its words without Python's "[Errno 1]"."""
    words = error.strerror or str(error)
    return f"{os.fsdecode(error.filename)}: {words}" if isinstance(error.filename, str | bytes) else words


def write(path: str, value: object) -> None:
    """For the kernel's own files, which take a value only in one write."""
    with open(path, "wb", buffering=0) as file:
        file.write(str(value).encode())


def open_process(pid: int) -> int:
    """A pidfd, which never comes to stand for another process."""
    return call(f"hold the process {pid}", "syscall", _PIDFD_OPEN, pid, 0)


def send_signal(process: int, signal: int) -> None:
    """`process` is a pidfd. One that has ended is no error."""
    try:  # noqa: SIM105
        call("send a signal", "syscall", _PIDFD_SEND_SIGNAL, process, signal, 0, 0)
    except ProcessLookupError:
        pass


def shell_status(wait_status: int) -> int:
    """As in a shell, a process that a signal ended has 128 plus its number."""
    status = os.waitstatus_to_exitcode(wait_status)
    return status if status >= 0 else 128 - status


def unshare(namespaces: int) -> None:
    call("make namespaces", "unshare", namespaces)


def enter(descriptor: int, namespaces: int) -> None:
    """`descriptor` is a namespace, or a pidfd of a process that is in them."""
    call("enter the sandbox", "setns", descriptor, namespaces)


def map_ids(process: str, users: str, groups: str) -> None:
    for name, text in (("setgroups", "deny"), ("uid_map", users), ("gid_map", groups)):
        write(f"/proc/{process}/{name}", text)


def own_mounts() -> None:
    """Enters a new mount namespace. An ordinary user needs a user namespace for that, and keeps their ids in it."""
    user, group = os.geteuid(), os.getegid()
    unshare(NEW_MOUNTS | (NEW_USERS if user else 0))
    if user:
        map_ids("self", f"{user} {user} 1", f"{group} {group} 1")


def mount(source: str | bytes, target: str | bytes, kind: str = "", flags: int = 0, options: str = "") -> None:
    action = f"mount {kind or os.fsdecode(source)} at {os.fsdecode(target)}"
    call(action, "mount", os.fsencode(source), os.fsencode(target), kind.encode(), flags, options.encode() or None)


def detach(target: str) -> None:
    call(f"unmount {target}", "umount2", os.fsencode(target), _DETACH)


def pivot_root(new: str, old: str) -> None:
    call("change the root", "syscall", _PIVOT_ROOT[os.uname().machine], os.fsencode(new), os.fsencode(old))


def raise_loopback() -> None:
    handle = _socket.socket()
    try:
        _, flags = _INTERFACE.unpack(fcntl.ioctl(handle, _GET_FLAGS, _INTERFACE.pack(b"lo", 0)))
        if not flags & _UP:
            fcntl.ioctl(handle, _SET_FLAGS, _INTERFACE.pack(b"lo", flags | _UP))
    finally:
        handle.close()


def open_terminal(root: str) -> tuple[int, int]:
    """The master and the peer of a new terminal of the sandbox whose root is `root`."""
    master = os.open(f"{root}/dev/pts/ptmx", os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
    fcntl.ioctl(master, _UNLOCK_TERMINAL, bytes(4))
    return master, fcntl.ioctl(master, _OPEN_PEER, os.O_RDWR | os.O_NOCTTY | os.O_CLOEXEC)


def prctl(option: int, first: int, second: int | bytes = 0) -> None:
    call("change privileges", "prctl", option, first, second, 0, 0)


def set_traceable(traceable: bool) -> None:
    prctl(_SET_DUMPABLE, traceable)


def drop_privileges(seccomp: bytes, ids: tuple[int, int] | None = None) -> None:
    """Gives up every capability for good, becomes the user and group of `ids`, and installs the filter."""
    try:
        for capability in range(64):
            prctl(_DROP_BOUND, capability)
    except OSError as error:
        # EINVAL comes after the last capability that this kernel has.
        if error.errno != errno.EINVAL:
            raise
    if ids:
        os.setgid(ids[1])
        os.setuid(ids[0])
    # Until an exec, this process holds descriptors that the sandbox's programs, which are the same user, must not get.
    set_traceable(False)
    call("drop capabilities", "capset", struct.pack("Ii", _CAPABILITIES_VERSION, 0), bytes(24))
    prctl(_NO_NEW_PRIVILEGES, 1)
    steps = ctypes.create_string_buffer(seccomp)
    prctl(_SET_SECCOMP, _FILTER, struct.pack("HP", len(seccomp) // 8, ctypes.addressof(steps)))
