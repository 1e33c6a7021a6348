"""Ends a sandbox that passes its limits, and says what enforces each."""

import asyncio
import contextlib
import signal

from fanlane_providers.api import Limits, Metrics
from fanlane_providers.common import authority
from fanlane_providers.guest.usage import POLL_SECONDS, Usage, process_ceiling
from fanlane_providers.linux.cgroups import Cgroups
from fanlane_providers.linux.processes import Handle

# The subshell in which process 1 waits.
_OWN_PROCESSES = 1


class CpuClock:
    """Adds up the CPU time of a sandbox's processes. A program that ends takes its share out of their sum."""

    def __init__(self) -> None:
        self._spent = self._last = 0.0

    def advance(self, sum_now: float) -> float:
        self._spent, self._last = self._spent + max(0, sum_now - self._last), sum_now
        return self._spent


class Watch:
    def __init__(self, init: Handle, limits: Limits) -> None:
        self._init, self._limits = init, limits
        self._usage, self._cgroups, self._clock = Usage(init.pid), Cgroups(init.pid), CpuClock()
        self._passed: str | None = None
        self._task = asyncio.create_task(self._poll())
        ceiling = limits.processes and process_ceiling(limits.processes)
        self.rlimit = None if not ceiling or self._cgroups.caps_processes(ceiling) else ceiling
        """The RLIMIT_NPROC for each program, where no cgroup does that job."""
        polled = f"polled every {POLL_SECONDS:g} s"
        self.enforced = authority.limits(
            limits,
            memory=authority.BY_CGROUP if self._cgroups.caps_memory(limits.memory or 0) else f"{polled}, so not exact",
            processes=f"{polled}; {'RLIMIT_NPROC' if self.rlimit else 'a cgroup'} allows {ceiling}",
            cpus=authority.BY_CGROUP if self._cgroups.caps_cpus() else None,
        )

    def breach(self) -> str | None:
        # The kernel may have killed a program since the last poll, and its caller is asking why.
        if self._limits.memory and not self._passed and self._cgroups.ran_out_of_memory():
            self._end("memory")
        return authority.breach(self._limits, self._passed)

    def stop(self) -> None:
        self._task.cancel()

    async def metrics(self) -> Metrics:
        return Metrics(self._clock.advance(self._usage.cpu_seconds()), await asyncio.to_thread(self._usage.memory))

    def _end(self, passed: str) -> None:
        self._passed = passed
        self._init.send(signal.SIGKILL)

    async def _poll(self) -> None:
        memory, processes = self._limits.memory, self._limits.processes
        while (memory or processes) and not self._init.ended and not self.breach():
            # The sandbox may end in the middle of a count.
            with contextlib.suppress(OSError):
                threads, estimate = self._usage.estimate()
                if processes and threads - _OWN_PROCESSES > processes:
                    self._end("processes")
                elif memory and estimate > memory and await asyncio.to_thread(self._usage.holds_more_than, memory):
                    self._end("memory")
            await asyncio.sleep(POLL_SECONDS)
