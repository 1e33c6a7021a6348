"""Makes the sandbox's namespaces inside a container, and its process 1, whose end is the end of every program."""

import os
import signal
import socket
from dataclasses import dataclass
from typing import Any, NoReturn

from . import container_root, kernel
from .agent import reap_one
from .paths import USER
from .system_files import HOSTNAME


@dataclass(frozen=True)
class Init:
    pid: int
    pidfd: int
    parent: int
    """The agent's child. It exits, and lets go of the agent's locks, only when every process of the sandbox has."""
    lifeline: socket.socket
    """Process 1 exits when this closes, as it does however the agent ends."""


def start(plan: dict[str, Any], memory: int, seccomp: bytes) -> Init:
    lifeline, theirs = socket.socketpair()
    if not (parent := os.fork()):
        lifeline.close()
        _be_parent(theirs, plan, memory, seccomp)
    theirs.close()
    said = lifeline.recv(1 << 16)
    if not said.isdigit():
        raise OSError(os.fsdecode(said) or "its process 1 has ended")
    return Init(int(said), kernel.open_process(int(said)), parent, lifeline)


def _be_parent(lifeline: socket.socket, plan: dict[str, Any], memory: int, seccomp: bytes) -> NoReturn:
    try:
        signal.set_wakeup_fd(-1)
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        kernel.unshare(kernel.NEW_PIDS)
        if init := os.fork():
            lifeline.close()
            os.waitpid(init, 0)
        else:
            _be_init(lifeline, plan, memory, seccomp)
    except OSError as error:
        lifeline.sendall(os.fsencode(kernel.describe(error)))
    finally:
        os._exit(0)


def _be_init(lifeline: socket.socket, plan: dict[str, Any], memory: int, seccomp: bytes) -> None:
    os.closerange(3, lifeline.fileno())
    os.closerange(lifeline.fileno() + 1, 1024)
    pid_in_container = os.readlink("/proc/self")
    kernel.unshare(kernel.NEW_MOUNTS | kernel.NEW_IPC | kernel.NEW_HOST_NAME)
    # Incus leaves the loopback to the container's own init.
    kernel.raise_loopback()
    socket.sethostname(HOSTNAME)
    os.umask(0o022)
    container_root.enter(plan, memory)
    _own_user_namespace()
    kernel.drop_privileges(seccomp)
    # The kernel keeps from process 1 every signal that it has no handler for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGCHLD, _reap_orphans)
    lifeline.sendall(pid_in_container.encode())
    lifeline.recv(1)


def _own_user_namespace() -> None:
    """With one, RLIMIT_NPROC counts this sandbox alone."""
    os.setgroups([])
    os.setresgid(USER, USER, USER)
    os.setresuid(USER, USER, USER)
    # Or the files in /proc/self would stay root's.
    kernel.set_traceable(True)
    kernel.unshare(kernel.NEW_USERS)
    kernel.map_ids("self", f"{USER} {USER} 1", f"{USER} {USER} 1")


def _reap_orphans(*_: object) -> None:
    while reap_one():
        pass
