"""Gives this process a disk that can be filled without harm, in a mount namespace of its own."""

import ctypes
import os
import pwd
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from fanlane_providers.conformance.trial import Unsupported

SIZE = 1 << 20
_CLONE_NEWNS, _CLONE_NEWUSER, _MS_REC_SLAVE = 0x20000, 0x10000000, 0x84000
_CAPABILITY_VERSION, _CAP_SETGID, _CAP_SETUID = 0x20080522, 6, 7
_PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE = 47, 2


@dataclass(frozen=True)
class SmallDisk:
    folder: Path
    subordinate_ids: bool
    """Whether the user keeps those. Rootless Podman needs them, and bubblewrap refuses the capabilities they take."""

    def mount(self) -> None:
        """The process must not have threads yet."""
        if sys.platform != "linux":
            raise Unsupported("only Linux lets the suite make a small disk")
        try:
            if os.geteuid():
                (_unshare_with_subordinates if self.subordinate_ids else _unshare_alone)()
            _call("unshare", _CLONE_NEWNS)
            _call("mount", b"none", b"/", None, _MS_REC_SLAVE, None)
            _call("mount", b"tmpfs", bytes(self.folder), b"tmpfs", 0, b"mode=755,size=%d" % SIZE)
        except (OSError, KeyError) as error:
            raise Unsupported(f"the suite cannot make a small disk here: {error}") from None


def _unshare_alone() -> None:
    user, group = os.geteuid(), os.getegid()
    _call("unshare", _CLONE_NEWUSER)
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        Path("/proc/self", name).write_text(text)


def _unshare_with_subordinates() -> None:
    users, groups = _own_ids("subuid", os.geteuid()), _own_ids("subgid", os.getegid())
    script = f"read -r _; newuidmap {os.getpid()} {users} && newgidmap {os.getpid()} {groups}"
    with subprocess.Popen(["/bin/sh", "-c", script], stdin=subprocess.PIPE) as outside:
        _call("unshare", _CLONE_NEWUSER)
    if outside.returncode:
        raise OSError("newuidmap or newgidmap failed")
    # In here newuidmap is not setuid, so programs inherit what it needs. That reaches only the user's own ids.
    header, sets = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION, 0), (ctypes.c_uint32 * 6)()
    _call("capget", header, sets)
    sets[2] = 1 << _CAP_SETGID | 1 << _CAP_SETUID
    _call("capset", header, sets)
    for capability in (_CAP_SETGID, _CAP_SETUID):
        _call("prctl", _PR_CAP_AMBIENT, _PR_CAP_AMBIENT_RAISE, capability, 0, 0)


def _own_ids(file: str, own: int) -> str:
    """Each mapped to itself, as newuidmap takes them."""
    names = (pwd.getpwuid(os.geteuid()).pw_name, str(os.geteuid()))
    lines = (line.split(":") for line in Path("/etc", file).read_text().splitlines())
    ranges = [(own, 1), *((int(line[1]), int(line[2])) for line in lines if line[0] in names)]
    return " ".join(f"{first} {first} {count}" for first, count in ranges)


def _call(name: str, *arguments: object) -> None:
    function = getattr(ctypes.CDLL(None, use_errno=True), name)
    if function(*(ctypes.c_ulong(each) if isinstance(each, int) else each for each in arguments)) < 0:
        raise OSError(f"{name}: {os.strerror(ctypes.get_errno())}")
