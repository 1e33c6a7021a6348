"""Mounts a sandbox's whole root at one folder, where the host does not see it, then runs the backend.

The file PLAN holds the marshalled arguments of `assemble`. For root, the caller's files are shown as those of
`stand_in` through ID-mapped mounts: a process with the host's uid 0 can write to /proc/sys, even with no capability.

usage: assemble PLAN [COMMAND...]
"""

import marshal
import os
import struct
import sys

from fanlane_providers.guest import kernel
from fanlane_providers.guest.kernel import call, libc, mount

OPEN_TREE, MOVE_MOUNT, MOUNT_SETATTR = 428, 429, 442
AT_FDCWD, AT_EMPTY_PATH, AT_RECURSIVE, OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH = -100, 0x1000, 0x8000, 1, 4
ATTR_RDONLY, ATTR_NOSUID_NODEV, ATTR_IDMAP = 1, 6, 0x100000
PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP = 28, 4


def id_mapping(stand_in: int) -> int:
    """A user namespace that swaps this user with `stand_in`. Only a process can make one."""
    (made, tell_made), (done, tell_done) = os.pipe(), os.pipe()
    child = os.fork()
    if child == 0:
        os.close(tell_done)
        libc.unshare(kernel.NEW_USERS)
        os.close(tell_made)
        os.read(done, 1)
        os._exit(0)
    os.close(tell_made)
    os.read(made, 1)
    # Both ways, as gVisor makes a file as root before it gives it to the stand-in.
    kernel.map_ids(str(child), *(f"{own} {stand_in} 1\n{stand_in} {own} 1" for own in (0, os.getegid())))
    namespace = os.open(f"/proc/{child}/ns/user", os.O_RDONLY)
    os.close(tell_done)
    os.waitpid(child, 0)
    return namespace


def bind(source: str, target: str, writable: bool, mapping: int | None, recursive: int = AT_RECURSIVE) -> None:
    tree = call(f"open {source}", "syscall", OPEN_TREE, AT_FDCWD, os.fsencode(source), OPEN_TREE_CLONE | recursive)

    def set_attributes(attributes: int, namespace: int = 0) -> None:
        request = struct.pack("4Q", attributes, 0, 0, namespace)
        call(f"restrict {source}", "syscall", MOUNT_SETATTR, tree, b"", AT_EMPTY_PATH | recursive, request, 32)

    set_attributes(ATTR_NOSUID_NODEV | (0 if writable else ATTR_RDONLY))
    try:
        if mapping is not None:
            set_attributes(ATTR_IDMAP, mapping)
    except OSError:
        # What is only read can do without: the sandbox then reads what any user may.
        if writable:
            raise OSError(f"root gets no ID-mapped mount of {source}. Run as an ordinary user") from None
    call(f"mount {source}", "syscall", MOVE_MOUNT, tree, b"", AT_FDCWD, os.fsencode(target), MOVE_MOUNT_F_EMPTY_PATH)
    os.close(tree)


def overlay(lower: str, upper: str, work: str, target: str, mapping: int | None, spare: str) -> None:
    def opened(path: str) -> str:
        # A descriptor's name needs no escaping and fits in the options, whatever the path.
        return f"/proc/self/fd/{os.open(path, os.O_PATH)}"

    if mapping is None:
        layers = [opened(lower), opened(upper), opened(work)]
    else:
        both = os.path.commonpath([upper, work])
        bind(lower, f"{spare}/lower", False, mapping, recursive=0)
        bind(both, f"{spare}/upper", True, mapping, recursive=0)
        layers = [opened(f"{spare}/lower")]
        layers += [opened(f"{spare}/upper/{os.path.relpath(path, both)}") for path in (upper, work)]
    options = "userxattr,lowerdir={},upperdir={},workdir={}".format(*layers)
    mount("overlay", target, "overlay", kernel.NO_SETUID | kernel.NO_DEVICES, options)


def make_mount_point(path: str, folder: bool) -> None:
    if not os.path.lexists(path):
        os.makedirs(path if folder else os.path.dirname(path), exist_ok=True)
        if not folder:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o644))


def act_as(user: int, group: int, securebits: int) -> None:
    kernel.prctl(PR_SET_SECUREBITS, securebits)
    libc.setfsuid(user)
    libc.setfsgid(group)


def assemble(
    root: str,
    mounts: list[tuple[str, list[str], bool, bool]],
    spare: str,
    stand_in: int | None,
    new_namespace: bool,
    tmpfs: str | None,
    unprivileged_at: str | None,
) -> None:
    user, group = os.geteuid(), os.getegid()
    if new_namespace:
        kernel.own_mounts()
    mount("none", "/", "", kernel.RECURSIVE | kernel.SLAVE)
    if tmpfs:
        mount("tmpfs", tmpfs, "tmpfs", 0, "mode=711")
    mapping = None
    if stand_in is not None:
        mapping = id_mapping(stand_in)
        for name in ("lower", "upper"):
            os.makedirs(f"{spare}/{name}", exist_ok=True)
        # Only the stand-in can make a file through such a mount, and an overlay writes as whoever mounted it.
        act_as(stand_in, stand_in, SECBIT_NO_SETUID_FIXUP)
    for target, sources, writable, system in mounts:
        make_mount_point(root + target, os.path.isdir(sources[0]))
        if len(sources) == 1:
            bind(sources[0], root + target, writable, None if system else mapping)
        else:
            overlay(sources[0], sources[1], sources[2], root + target, mapping, spare)
    if stand_in is not None:
        act_as(user, group, 0)
        if unprivileged_at:
            mount(root, unprivileged_at, "", kernel.BIND | kernel.RECURSIVE)
            os.setgroups([])
            os.setgid(stand_in)
            os.setuid(stand_in)


def main(plan: str, *command: str) -> None:
    with open(plan, "rb") as file:
        arguments = marshal.loads(file.read())
    try:
        assemble(**arguments)
        if command:
            os.execv(command[0], command)
    except OSError as error:
        sys.exit(kernel.describe(error))
