"""The runtime of a sandbox whose process 1 is guest/agent.pl."""

import asyncio
import contextlib
import os
import socket
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fanlane_providers.api import Authority, Limits, Metrics, ProviderError, SandboxSpec
from fanlane_providers.backends.oci import evidence
from fanlane_providers.common import authority
from fanlane_providers.common.agent_runtime import AgentRuntime
from fanlane_providers.common.link import Link
from fanlane_providers.guest import wire
from fanlane_providers.linux.cgroups import Cgroups
from fanlane_providers.linux.limits import CpuClock
from fanlane_providers.linux.processes import Child
from fanlane_providers.linux.provider import Launch, authority_of
from fanlane_providers.linux.scripts import sweep

_POLL_SECONDS, _PATIENCE_SECONDS, _END_SECONDS = 0.25, 120, 10
# setsid, prctl and sync: on x86-64, and on the architectures that share the generic table.
_CALLS = {"x86_64": (112, 157, 162), "aarch64": (157, 167, 81), "riscv64": (157, 167, 81)}
_PERL = 'test -x /usr/bin/perl || { echo "it has no /usr/bin/perl. Install perl there" >&2; exit 1; }; exec "$@"'


def command(spec: SandboxSpec) -> list[str]:
    if (machine := os.uname().machine) not in _CALLS:
        raise ProviderError(f"this OCI runtime is not supported on {machine}. Use runc or crun.")
    source = Path(wire.__file__).with_name("agent.pl").read_text()
    return ["/bin/sh", "-c", _PERL, "sh", "/usr/bin/perl", "-e", source, *map(str, (*_CALLS[machine], *spec.sockets))]


async def attach(launch: Launch, backend: str, gvisor: bool, launcher: Child, channel: socket.socket) -> "OciRuntime":
    spec, link = launch.spec, Link(channel, launch.spec.sockets)
    launch.undo.push_async_callback(link.close)
    # Podman's other processes may keep the channel open after a failure.
    failure = asyncio.create_task(launcher.wait())
    failure.add_done_callback(lambda _: link.wire.close())
    launch.undo.callback(failure.cancel)
    try:
        boot_id, _, status = (await asyncio.wait_for(link.greeting(), _PATIENCE_SECONDS)).partition(b"\0")
    except TimeoutError:
        raise ProviderError(f"{backend} started no sandbox in {_PATIENCE_SECONDS} s") from None
    except OSError:
        raise ProviderError(f"{backend} cannot start a sandbox: {await launcher.failure()}") from None
    assert launch.engine
    processes = [pid for pid, _ in await asyncio.to_thread(sweep.processes, launch.engine, set())]
    cgroups = _limiting(processes, spec.limits)
    hardening = ("read-only root", *authority.restrictions(status))
    enforced = authority_of(spec, backend, hardening, _described(spec.limits, cgroups))
    enforced = replace(enforced, kernel=evidence.kernel(boot_id, gvisor, processes))
    runtime = OciRuntime(link, spec, enforced, cgroups, own_kernel=not evidence.on_the_hosts_kernel(boot_id))
    launch.undo.push_async_callback(runtime.end)
    return runtime


def _limiting(processes: Sequence[int], asked: Limits) -> Cgroups | None:
    """The cgroups in which the runtime has put the sandbox, if they hold a limit."""
    for pid in processes:
        with contextlib.suppress(OSError):
            if (found := Cgroups(pid)).caps_memory(asked.memory or 0) or found.caps_cpus():
                return found
    return None


def _described(asked: Limits, cgroups: Cgroups | None) -> dict[str, str]:
    polled = f"polled inside every {_POLL_SECONDS:g} s, so not exact"
    return authority.limits(
        asked,
        memory=authority.BY_CGROUP if cgroups and cgroups.caps_memory(asked.memory or 0) else polled,
        processes=polled,
        cpus=authority.BY_CGROUP if cgroups and cgroups.caps_cpus() else None,
    )


class OciRuntime(AgentRuntime):
    """The agent has no more rights than the programs, so it only measures, and the host holds them to the limits."""

    def __init__(
        self, link: Link, spec: SandboxSpec, enforced: Authority, cgroups: Cgroups | None, own_kernel: bool
    ) -> None:
        super().__init__(link, spec, enforced)
        self._cgroups, self._own_kernel = cgroups, own_kernel
        self._breach: str | None = None
        self._clock, self._watch = CpuClock(), asyncio.create_task(self._poll())

    def breach(self) -> str | None:
        if self._cgroups and self._cgroups.ran_out_of_memory():
            self._breach = self._breach or authority.breach(self.spec.limits, "memory")
        return self._breach

    async def metrics(self) -> Metrics:
        return (await self._measure())[1]

    async def _measure(self) -> tuple[int, Metrics]:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            threads, ticks, resident, given = await self.link.figures(4, wire.MEASURE)
        seconds = self._clock.advance(ticks / os.sysconf("SC_CLK_TCK"))
        return threads, Metrics(seconds, (given if self._own_kernel else resident) << 10)

    async def _poll(self) -> None:
        limits = self.spec.limits
        while (limits.memory or limits.processes) and not self._breach:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                threads, now = await self._measure()
            except TimeoutError:
                self._breach = f"could not be held to its limits, as it gave no answer in {_PATIENCE_SECONDS} s"
            except OSError:
                # A sandbox that cannot be watched must not go on.
                self.link.wire.close()
                return
            else:
                if limits.processes and threads > limits.processes:
                    self._breach = authority.breach(limits, "processes")
                elif limits.memory and now.memory > limits.memory:
                    self._breach = authority.breach(limits, "memory")
        if self._breach:
            await self.end_programs(_END_SECONDS)
            self.link.wire.close()

    async def end(self) -> None:
        self._watch.cancel()
        await self.end_programs(_END_SECONDS)
