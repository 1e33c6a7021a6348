"""Runs a command in a sandbox's namespaces, with no privileges. Descriptor 7 is a pidfd of the sandbox's init.

usage: enter.py ID FILTER COMMAND...
ID is the user and group to become, or "" to stay the same. FILTER is a file with a seccomp program.
"""

import ctypes
import os
import sys

INIT = 7
NAMESPACES = 0x7E020000  # CLONE_NEW: USER, NS, PID, NET, IPC, UTS and CGROUP
PR_SET_DUMPABLE, PR_SET_SECCOMP, PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS = 4, 22, 24, 38
SECCOMP_MODE_FILTER = 2

libc = ctypes.CDLL(None, use_errno=True)


def check(result: int, action: str) -> None:
    if result < 0:
        sys.exit(f"cannot {action}: {os.strerror(ctypes.get_errno())}")


class Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("steps", ctypes.c_char_p))


def prctl(option: int, value: int, address: int = 0) -> int:
    return int(libc.prctl(option, *map(ctypes.c_ulong, (value, address, 0, 0))))


def main(become: str, seccomp: str, *command: str) -> None:
    with open(seccomp, "rb") as file:
        steps = file.read()
    program = Filter(len(steps) // 8, steps)
    if become:
        os.setgroups([])
    check(libc.setns(INIT, NAMESPACES), "enter the sandbox")
    os.close(INIT)
    capability = 0
    while prctl(PR_CAPBSET_DROP, capability) == 0:
        capability += 1
    if become:
        os.setgid(int(become))
        os.setuid(int(become))
    check(prctl(PR_SET_NO_NEW_PRIVS, 1), "give up new privileges")
    check(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program)), "install the seccomp filter")
    # Until the exec, the child is a program of the host's that the sandbox can see.
    check(prctl(PR_SET_DUMPABLE, 0), "hide from the sandbox")
    child = os.fork()
    if child == 0:
        os.setsid()
        # Python ignores SIGPIPE and SIGXFSZ, and an exec would keep that.
        for number in (13, 25):
            libc.signal(number, None)
        os.execve(command[0], command, {})
    os.closerange(3, INIT)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os._exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main(*sys.argv[1:])
