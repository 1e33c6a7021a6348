"""The sandbox's process 1. It starts programs for the porter, reaps them, and takes them all with it when it ends."""

import contextlib
import fcntl
import json
import os
import resource
import select
import signal
import socket
import termios
from collections.abc import Sequence
from typing import Any, NoReturn

from fanlane_providers.remote.far import kernel, root
from fanlane_providers.remote.far.places import SPARE_PROCESSES, USER


def send(line: socket.socket, message: dict[str, Any], descriptors: Sequence[int] = ()) -> None:
    # In a file, as a command and its environment can be longer than a packet.
    with open(os.memfd_create("message"), "w+") as file:
        json.dump(message, file)
        file.seek(0)
        socket.send_fds(line, [b"."], [file.fileno(), *descriptors])


def receive(line: socket.socket) -> tuple[dict[str, Any], list[int]]:
    _, descriptors, _, _ = socket.recv_fds(line, 1, 4)
    if not descriptors:
        raise EOFError
    with open(descriptors[0]) as file:
        return json.load(file), descriptors[1:]


def keep(line: socket.socket) -> NoReturn:
    """Waits for a plan, starts process 1, and exits once every process of the sandbox has."""
    try:
        plan, _ = receive(line)
        kernel.unshare(kernel.NEW_PIDS)
        if pid := os.fork():
            send(line, {"id": "pid", "pid": pid})
            line.close()
            os.waitpid(pid, 0)
        else:
            _be_init(line, plan)
    except OSError as error:
        send(line, {"id": "ready", "error": str(error)})
    finally:
        os._exit(0)


def _be_init(line: socket.socket, plan: dict[str, Any]) -> None:
    os.closerange(3, line.fileno())
    os.closerange(line.fileno() + 1, 1024)
    kernel.unshare(kernel.NEW_MOUNTS | kernel.NEW_IPC | kernel.NEW_HOST_NAME)
    kernel.raise_loopback()
    socket.sethostname(root.HOST_NAME)
    os.umask(0o022)
    root.enter(plan)
    kernel.become(USER, bytes.fromhex(plan["seccomp"]))
    # The kernel keeps from process 1 every signal that it has no handler for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
    send(line, {"id": "ready"})
    running: dict[int, int] = {}
    while True:
        ready, _, _ = select.select([line.fileno(), woken], [], [])
        if woken in ready:
            os.read(woken, 4096)
            _reap(line, running)
        if line.fileno() in ready:
            _obey(line, receive(line)[0], plan, running)


def _reap(line: socket.socket, running: dict[int, int]) -> None:
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] in running:
                status = os.waitstatus_to_exitcode(ended[1])
                send(line, {"id": running.pop(ended[0]), "status": status if status >= 0 else 128 - status})


def _obey(line: socket.socket, order: dict[str, Any], plan: dict[str, Any], running: dict[int, int]) -> None:
    if "signal" in order:
        for pid in [pid for pid, number in running.items() if number == order["id"]]:
            with contextlib.suppress(OSError):
                os.kill(pid, order["signal"])
        return
    with contextlib.ExitStack() as stack:
        try:
            ours, theirs = _streams(order["size"])
            for descriptor in {*ours, *theirs}:
                stack.callback(os.close, descriptor)
            if not (pid := os.fork()):
                _be_program(order, plan, theirs)
        except OSError as error:
            send(line, {"id": order["id"], "error": str(error)})
        else:
            running[pid] = order["id"]
            send(line, {"id": order["id"], "pid": pid}, ours)


def _streams(size: list[int] | None) -> tuple[list[int], list[int]]:
    """The porter's ends of the three streams, and the program's. With a size, they are a terminal."""
    if size:
        master, peer = os.openpty()
        termios.tcsetwinsize(master, (size[0], size[1]))
        return [master, master], [peer] * 3
    stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
    return [stdin[1], stdout[0], stderr[0]], [stdin[0], stdout[1], stderr[1]]


def _be_program(order: dict[str, Any], plan: dict[str, Any], streams: list[int]) -> NoReturn:
    try:
        os.setsid()
        for number, descriptor in enumerate(streams):
            os.dup2(descriptor, number)
        if order["size"]:
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        for each in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(each, signal.SIG_DFL)
        if plan["processes"]:
            most, hard = plan["processes"] + SPARE_PROCESSES, resource.getrlimit(resource.RLIMIT_NPROC)[1]
            resource.setrlimit(resource.RLIMIT_NPROC, (most if hard < 0 else min(most, hard),) * 2)
        # The shell finds the program, and gives the usual words and status if it cannot. If memory runs out, the
        # kernel should end the program before the porter.
        script = 'echo 500 2>/dev/null >/proc/self/oom_score_adj; exec "$@"'
        os.chdir(plan["workdir"])
        os.execve("/bin/sh", ["sh", "-c", script, "sh", *order["argv"]], plan["env"] | order["env"])
    except OSError as error:
        os.write(2, os.fsencode(f"{error}\n"))
    finally:
        os._exit(126)
