"""The agent in a container on another machine. It runs as the container's root, outside the sandbox that it builds.

The wire is its standard input and output. When that ends, so does the sandbox.
"""

import contextlib
import fcntl
import json
import os
import re
import resource
import signal
import socket
import threading
from collections import deque
from collections.abc import Callable
from typing import BinaryIO, cast

from . import cache, container_init, kernel, packing, paths, usage, wire
from .agent import Agent

_JOINED = kernel.NEW_USERS | kernel.NEW_MOUNTS | kernel.NEW_IPC | kernel.NEW_HOST_NAME
_CGROUP_FILES = {
    b"memory": ("memory.max", "memory/memory.limit_in_bytes"),
    b"cpus": ("cpu.max", "cpu/cpu.cfs_quota_us"),
}


class ContainerAgent(Agent):
    _ids = paths.USER, paths.USER
    _poll_seconds = _idle_seconds = usage.POLL_SECONDS

    def __init__(self) -> None:
        super().__init__()
        self._init: container_init.Init | None = None
        self._own_pidfd = kernel.open_process(os.getpid())
        self._transferred: deque[tuple[int, OSError | None]] = deque()
        self._requests |= {wire.FETCH: self._fetch, wire.PACK: self._pack}

    def _build(self, seccomp: bytes, memory: int, processes: int, *details: bytes) -> bytes:
        """Answers with the limits that the container's cgroup has, then the status file of process 1."""
        self._seccomp, self._memory, self._processes = seccomp, memory, processes
        self._init = container_init.start(json.loads(details[0]), memory, seccomp)
        self._root, self._usage = f"/proc/{self._init.pid}/root", usage.Usage(self._init.pid)
        capped = (limit for limit, names in _CGROUP_FILES.items() if any(map(_holds_a_limit, names)))
        return b" ".join(capped) + b"\0" + usage.read(f"/proc/{self._init.pid}/status")

    def _fork(self) -> int:
        assert self._init
        kernel.enter(self._init.pidfd, kernel.NEW_PIDS)
        pid = -1
        try:
            pid = os.fork()
        finally:
            # A process whose children go to another namespace can start no thread.
            if pid:
                kernel.enter(self._own_pidfd, kernel.NEW_PIDS)
        return pid

    def _confine(self) -> None:
        assert self._init
        # If memory runs out, the kernel should end the program before the agent.
        with contextlib.suppress(OSError):
            kernel.write("/proc/self/oom_score_adj", 500)
        os.setgroups([])
        kernel.enter(self._init.pidfd, _JOINED)
        kernel.drop_privileges(self._seccomp, self._ids)
        if self._processes:
            most, hard = usage.process_ceiling(self._processes), resource.getrlimit(resource.RLIMIT_NPROC)[1]
            resource.setrlimit(resource.RLIMIT_NPROC, (most if hard < 0 else min(most, hard),) * 2)

    def _measure(self) -> tuple[int, int]:
        reaped = resource.getrusage(resource.RUSAGE_CHILDREN)
        return int(1e6 * (self._usage.cpu_seconds() + reaped.ru_utime + reaped.ru_stime)), self._usage.memory()

    def _passed_limit(self) -> str | None:
        with contextlib.suppress(OSError):
            threads, memory = self._usage.estimate() if self._memory or self._processes else (0, 0)
            if 0 < self._processes < threads:
                return "processes"
            if 0 < self._memory < memory and self._usage.holds_more_than(self._memory):
                return "memory"
        return None

    def _kill_all(self) -> bool:
        if not self._init:
            return False
        kernel.send_signal(self._init.pidfd, signal.SIGKILL)
        try:
            return not os.waitpid(self._init.parent, os.WNOHANG)[0]
        except ChildProcessError:
            return False

    def _fetch(self, number: int, digest: bytes, size: bytes) -> None:
        self._transfer(number, lambda host: cache.fetch(host, digest.decode(), int(size)))

    def _pack(self, number: int, folder: bytes, room: bytes) -> None:
        self._transfer(number, lambda host: host.writelines(packing.pack(os.fsdecode(folder), int(room))))

    def _transfer(self, number: int, work: Callable[[BinaryIO], None]) -> None:
        """Runs `work` on the request's stream, in a thread so that the beats go on. Its end is the answer."""
        ours, wires = socket.socketpair()
        self._wire.join(number, wires.detach())

        def run() -> None:
            failure = None
            try:
                with ours, ours.makefile("rwb") as host:
                    work(cast(BinaryIO, host))
            except Exception as error:
                failure = error if isinstance(error, OSError) else OSError(repr(error))
            self._transferred.append((number, failure))
            os.write(self._wake, b".")

        threading.Thread(target=run).start()

    def _on_wake(self) -> None:
        super()._on_wake()
        while self._transferred:
            number, failure = self._transferred.popleft()
            if failure:
                self._fail(number, failure)
            else:
                self._wire.send(wire.ANSWER, number)


def main(patience: int) -> None:
    _take_over()
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 1 << 16), hard))
    cache.enter()
    os.write(1, paths.GREETING)
    ContainerAgent().serve(0, 1, wire.NETWORK_WINDOW, patience)
    # Python's own exit would wait for the threads.
    os._exit(0)


def _take_over() -> None:
    """Ends an earlier agent that has lost its host without knowing. The lock is free once its sandbox is gone."""
    os.makedirs(paths.LANE, exist_ok=True)
    lock = os.open(paths.AGENT_LOCK, os.O_RDWR | os.O_CREAT)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with contextlib.suppress(ProcessLookupError, ValueError):
            os.kill(int(os.read(lock, 16)), signal.SIGKILL)
        fcntl.flock(lock, fcntl.LOCK_EX)
    os.pwrite(lock, b"%16d" % os.getpid(), 0)


def _holds_a_limit(cgroup_file: str) -> bool:
    return bool(re.match(rb"\d{1,15}\b", usage.read(f"/sys/fs/cgroup/{cgroup_file}")))
