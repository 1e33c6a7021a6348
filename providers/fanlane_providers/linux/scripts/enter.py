"""Runs a command in a sandbox's namespaces, with no privileges. Descriptor 7 is a pidfd of the sandbox's init.

usage: enter ID FILTER COMMAND...
ID is the user and group to become, or "" to stay the same. FILTER is a file with a seccomp program.
"""

import os
import sys

from fanlane_providers.guest import kernel

INIT = 7
NAMESPACES = kernel.NEW_USERS | kernel.NEW_MOUNTS | kernel.NEW_PIDS | kernel.NEW_NETWORK
NAMESPACES |= kernel.NEW_IPC | kernel.NEW_HOST_NAME | kernel.NEW_CGROUPS


def main(become: str, seccomp: str, *command: str) -> None:
    with open(seccomp, "rb") as file:
        steps = file.read()
    try:
        if become:
            os.setgroups([])
        kernel.enter(INIT, NAMESPACES)
        os.close(INIT)
        kernel.drop_privileges(steps, (int(become), int(become)) if become else None)
    except OSError as error:
        sys.exit(kernel.describe(error))
    child = os.fork()
    if child == 0:
        os.setsid()
        # Python ignores SIGPIPE and SIGXFSZ, and an exec would keep that.
        for number in (13, 25):
            kernel.libc.signal(number, None)
        os.execve(command[0], command, {})
    os.closerange(3, INIT)
    os._exit(kernel.shell_status(os.waitpid(child, 0)[1]))
