"""Ends a sandbox that passes its limits, and says what enforces each."""

import asyncio
import contextlib
import os
import re
import signal
from collections.abc import Iterable

from fanlane_providers.api import Limits, Metrics
from fanlane_providers.linux.cgroups import Cgroups
from fanlane_providers.linux.processes import Handle

POLL_SECONDS = 0.1
_OWN_PROCESSES = 2
_FIGURE = re.compile(rb"^(Threads|RssAnon|RssShmem|VmSwap|Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)


def process_ceiling(limit: int) -> int:
    """Where the kernel refuses to fork. It is above the limit so that a poll sees the limit passed, and can say so."""
    return limit + 32


class Clock:
    """Adds up the CPU time of a sandbox's processes. A program that ends takes its share out of their sum."""

    def __init__(self) -> None:
        self._spent = self._last = 0

    def seconds(self, ticks: int) -> float:
        self._spent, self._last = self._spent + max(0, ticks - self._last), ticks
        return self._spent / os.sysconf("SC_CLK_TCK")


class Watch:
    def __init__(self, init: Handle, limits: Limits) -> None:
        self._init, self._limits = init, limits
        self._root = f"/proc/{init.pid}/root"
        self._cgroups = Cgroups(init.pid)
        self._breach: str | None = None
        self._clock = Clock()
        self._task = asyncio.create_task(self._poll())
        ceiling = limits.processes and process_ceiling(limits.processes)
        self.rlimit = None if not ceiling or self._cgroups.caps_processes(ceiling) else ceiling
        """The RLIMIT_NPROC for each program, where no cgroup does that job."""
        self.enforced = self._describe()

    def breach(self) -> str | None:
        # The kernel may have killed a program since the last poll, and its caller is asking why.
        if self._limits.memory and not self._breach and self._cgroups.ran_out_of_memory():
            self._end(too_much_memory(self._limits.memory))
        return self._breach

    def stop(self) -> None:
        self._task.cancel()

    async def metrics(self) -> Metrics:
        pids = [pid for pid in os.listdir(f"{self._root}/proc") if pid.isdigit()]
        seconds = self._clock.seconds(sum(map(self._ticks, pids)))
        return Metrics(seconds, await asyncio.to_thread(self._memory, map(self._share, pids)))

    def _ticks(self, pid: str) -> int:
        """Its own, and those of the children that it has reaped."""
        try:
            with open(f"{self._root}/proc/{pid}/stat", "rb", buffering=0) as file:
                return sum(map(int, file.read().rpartition(b")")[2].split()[11:15]))
        except OSError:
            return 0

    def _describe(self) -> dict[str, str]:
        limits, polled = self._limits, f"polled every {POLL_SECONDS:g} s"
        enforced = {}
        if limits.memory:
            how = "enforced by a cgroup" if self._cgroups.caps_memory(limits.memory) else f"{polled}, so not exact"
            enforced["memory"] = f"{size_in_words(limits.memory)}, {how}"
        if limits.processes:
            cap = "RLIMIT_NPROC" if self.rlimit else "a cgroup"
            enforced["processes"] = f"{limits.processes}, {polled}; {cap} allows {process_ceiling(limits.processes)}"
        if limits.cpus:
            how = "enforced by a cgroup" if self._cgroups.caps_cpus() else "not enforced: that needs a cgroup"
            enforced["cpus"] = f"{limits.cpus:g}, {how}"
        return enforced

    def _end(self, breach: str) -> None:
        self._breach = breach
        self._init.send(signal.SIGKILL)

    async def _poll(self) -> None:
        while (self._limits.memory or self._limits.processes) and not self._init.ended and not self.breach():
            # The sandbox may end in the middle of a look.
            with contextlib.suppress(OSError):
                await self._look()
            await asyncio.sleep(POLL_SECONDS)

    async def _look(self) -> None:
        memory, processes = self._limits.memory, self._limits.processes
        statuses = {pid: self._figures(pid, "status") for pid in os.listdir(f"{self._root}/proc") if pid.isdigit()}
        if processes and sum(each.get(b"Threads", 0) for each in statuses.values()) - _OWN_PROCESSES > processes:
            self._end(too_many_processes(processes))
        # Resident sizes are quick to read, but count a page once for each fork that shares it.
        elif memory and self._memory(statuses.values()) > memory:
            # Twice, because a process that forks or exits in the middle of a count is counted too high.
            for _ in range(2):
                if await asyncio.to_thread(self._memory, map(self._share, statuses)) <= memory:
                    return
                await asyncio.sleep(POLL_SECONDS / 10)
            self._end(too_much_memory(memory))

    def _share(self, pid: str) -> dict[bytes, int]:
        # A process can close the first of these to us.
        return self._figures(pid, "smaps_rollup") or self._figures(pid, "status")

    def _figures(self, pid: str, name: str) -> dict[bytes, int]:
        try:
            with open(f"{self._root}/proc/{pid}/{name}", "rb", buffering=0) as file:
                return {key: int(value) for key, value in _FIGURE.findall(file.read())}
        except OSError:
            return {}

    def _memory(self, processes: Iterable[dict[bytes, int]]) -> int:
        private = mapped = 0
        for figures in processes:
            private += sum(figures.get(key, 0) for key in (b"RssAnon", b"VmSwap", b"Pss_Anon", b"SwapPss"))
            mapped += figures.get(b"RssShmem", 0) + figures.get(b"Pss_Shmem", 0)
        shm = os.statvfs(f"{self._root}/dev/shm")
        return (private << 10) + max(mapped << 10, (shm.f_blocks - shm.f_bfree) * shm.f_frsize)


def too_many_processes(limit: int) -> str:
    return f"passed its limit of {limit} processes and threads"


def too_much_memory(limit: int) -> str:
    return f"passed its memory limit of {size_in_words(limit)}"


def size_in_words(size: int) -> str:
    return f"{size / (1 << 30):.3g} GiB" if size >= 1 << 30 else f"{size / (1 << 20):.4g} MiB"
