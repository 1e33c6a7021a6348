"""Mounts a sandbox's whole root at one folder, where the host does not see it, then runs the backend.

The file PLAN holds the marshalled arguments of `main`. For root, the caller's files are shown as those of `stand_in`
through ID-mapped mounts: a process with the host's uid 0 can write to /proc/sys, even with no capability.

usage: assemble.py PLAN [COMMAND...]
"""

import ctypes
import marshal
import os
import sys

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_NOSUID_NODEV, MS_BIND, MS_REC, MS_SLAVE = 6, 0x1000, 0x4000, 0x80000
OPEN_TREE, MOVE_MOUNT, MOUNT_SETATTR = 428, 429, 442
AT_FDCWD, AT_EMPTY_PATH, AT_RECURSIVE, OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH = -100, 0x1000, 0x8000, 1, 4
ATTR_RDONLY, ATTR_NOSUID_NODEV, ATTR_IDMAP = 1, 6, 0x100000
PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP = 28, 4

libc = ctypes.CDLL(None, use_errno=True)


def check(result: int, action: str) -> int:
    if result < 0:
        raise OSError(f"cannot {action}: {os.strerror(ctypes.get_errno())}")
    return result


def syscall(*arguments: object) -> int:
    return int(libc.syscall(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)))


def mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    result = libc.mount(
        os.fsencode(source), os.fsencode(target), kind.encode(), ctypes.c_ulong(flags), options.encode()
    )
    check(result, f"mount {kind or source} at {target}")


def write_maps(process: str, users: str, groups: str) -> None:
    for name, text in (("setgroups", "deny"), ("uid_map", users), ("gid_map", groups)):
        with open(f"/proc/{process}/{name}", "wb", buffering=0) as file:
            file.write(text.encode())


def id_mapping(stand_in: int) -> int:
    """A user namespace that swaps this user with `stand_in`. Only a process can make one."""
    (made, tell_made), (done, tell_done) = os.pipe(), os.pipe()
    child = os.fork()
    if child == 0:
        os.close(tell_done)
        libc.unshare(CLONE_NEWUSER)
        os.close(tell_made)
        os.read(done, 1)
        os._exit(0)
    os.close(tell_made)
    os.read(made, 1)
    # Both ways, as gVisor makes a file as root before it gives it to the stand-in.
    write_maps(str(child), *(f"{own} {stand_in} 1\n{stand_in} {own} 1" for own in (0, os.getegid())))
    namespace = os.open(f"/proc/{child}/ns/user", os.O_RDONLY)
    os.close(tell_done)
    os.waitpid(child, 0)
    return namespace


def bind(source: str, target: str, writable: bool, mapping: int | None, recursive: int = AT_RECURSIVE) -> None:
    tree = check(syscall(OPEN_TREE, AT_FDCWD, os.fsencode(source), OPEN_TREE_CLONE | recursive), f"open {source}")

    def set_attributes(attributes: int, namespace: int = 0) -> int:
        request = (ctypes.c_uint64 * 4)(attributes, 0, 0, namespace)
        return syscall(MOUNT_SETATTR, tree, b"", AT_EMPTY_PATH | recursive, request, ctypes.sizeof(request))

    check(set_attributes(ATTR_NOSUID_NODEV | (0 if writable else ATTR_RDONLY)), f"restrict {source}")
    # What is only read can do without: the sandbox then reads what any user may.
    if mapping is not None and set_attributes(ATTR_IDMAP, mapping) < 0 and writable:
        raise OSError(f"root needs an ID-mapped mount of {source}, and gets none. Run as an ordinary user")
    check(syscall(MOVE_MOUNT, tree, b"", AT_FDCWD, os.fsencode(target), MOVE_MOUNT_F_EMPTY_PATH), f"mount {source}")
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
    mount("overlay", target, "overlay", MS_NOSUID_NODEV, "userxattr,lowerdir={},upperdir={},workdir={}".format(*layers))


def make_mount_point(path: str, folder: bool) -> None:
    if not os.path.lexists(path):
        os.makedirs(path if folder else os.path.dirname(path), exist_ok=True)
        if not folder:
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o644))


def act_as(user: int, group: int, securebits: int) -> None:
    check(libc.prctl(PR_SET_SECUREBITS, *map(ctypes.c_ulong, (securebits, 0, 0, 0))), "keep capabilities")
    libc.setfsuid(user)
    libc.setfsgid(group)


def main(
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
        check(libc.unshare(CLONE_NEWNS | (CLONE_NEWUSER if user else 0)), "make a namespace")
        if user:
            write_maps("self", f"{user} {user} 1", f"{group} {group} 1")
    mount("none", "/", "", MS_REC | MS_SLAVE)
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
            mount(root, unprivileged_at, "", MS_BIND | MS_REC)
            os.setgroups([])
            os.setgid(stand_in)
            os.setuid(stand_in)


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as plan:
        arguments = marshal.loads(plan.read())
    try:
        main(**arguments)
        if command := sys.argv[2:]:
            os.execv(command[0], command)
    except OSError as error:
        sys.exit(str(error))
