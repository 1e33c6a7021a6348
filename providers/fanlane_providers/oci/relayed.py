"""The processes of a sandbox, started and watched through its own process 1."""

import asyncio
import contextlib
import itertools
import os
import socket
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from fanlane_providers.api import Authority, Limits, Metrics, ProviderError, SandboxSpec
from fanlane_providers.linux import limits
from fanlane_providers.linux.cgroups import Cgroups
from fanlane_providers.linux.processes import Child
from fanlane_providers.linux.provider import Launch, authority_of, restrictions
from fanlane_providers.linux.scripts import sweep
from fanlane_providers.oci import evidence
from fanlane_providers.oci.link import CONNECT, END, MEASURE, RESIZE, RUN, Link, RelayedProgram

_POLL_SECONDS, _PATIENCE_SECONDS, _LAST_WORDS_SECONDS = 0.25, 120, 10
# setsid, prctl and sync: on x86-64, and on the architectures that share the generic table.
_CALLS = {"x86_64": (112, 157, 162), "aarch64": (157, 167, 81), "riscv64": (157, 167, 81)}
_PERL = 'test -x /usr/bin/perl || { echo "it has no /usr/bin/perl. Install perl there" >&2; exit 1; }; exec "$@"'


def command(spec: SandboxSpec) -> list[str]:
    if (machine := os.uname().machine) not in _CALLS:
        raise ProviderError(f"this OCI runtime is not supported on {machine}. Use runc or crun.")
    source = Path(__file__).with_name("init.pl").read_text()
    return ["/bin/sh", "-c", _PERL, "sh", "/usr/bin/perl", "-e", source, *map(str, (*_CALLS[machine], *spec.sockets))]


async def attach(launch: Launch, backend: str, gvisor: bool, launcher: Child, channel: socket.socket) -> "Relayed":
    spec, link = launch.spec, Link(channel, launch.spec.sockets)
    launch.undo.push_async_callback(link.close)
    # Podman's other processes may keep the channel open after a failure.
    failure = asyncio.create_task(launcher.wait())
    failure.add_done_callback(lambda _: link.wire.close())
    launch.undo.callback(failure.cancel)
    try:
        boot_id, _, status = (await asyncio.wait_for(link.greeting, _PATIENCE_SECONDS)).partition(b"\0")
    except TimeoutError:
        raise ProviderError(f"{backend} started no sandbox in {_PATIENCE_SECONDS} s") from None
    except OSError:
        raise ProviderError(f"{backend} cannot start a sandbox: {await launcher.failure()}") from None
    assert launch.engine
    processes = [pid for pid, _ in await asyncio.to_thread(sweep.processes, launch.engine, set())]
    cgroups = _limiting(processes, spec.limits)
    authority = authority_of(spec, backend, ("read-only root", *restrictions(status)), _described(spec.limits, cgroups))
    authority = replace(authority, kernel=evidence.kernel(boot_id, gvisor, processes))
    interior = Relayed(spec, authority, link, cgroups, own_kernel=not evidence.on_the_hosts_kernel(boot_id))
    launch.undo.push_async_callback(interior.end)
    return interior


def _limiting(processes: Sequence[int], asked: Limits) -> Cgroups | None:
    """The cgroups in which the runtime has put the sandbox, if they hold a limit."""
    for pid in processes:
        with contextlib.suppress(OSError):
            if (found := Cgroups(pid)).caps_memory(asked.memory or 0) or found.caps_cpus():
                return found
    return None


def _described(asked: Limits, cgroups: Cgroups | None) -> dict[str, str]:
    polled, held = f"polled inside every {_POLL_SECONDS:g} s, so not exact", "enforced by a cgroup"
    enforced = {}
    if asked.memory:
        how = held if cgroups and cgroups.caps_memory(asked.memory) else polled
        enforced["memory"] = f"{limits.size_in_words(asked.memory)}, {how}"
    if asked.processes:
        enforced["processes"] = f"{asked.processes}, {polled}"
    if asked.cpus:
        how = held if cgroups and cgroups.caps_cpus() else "not enforced: that needs a cgroup"
        enforced["cpus"] = f"{asked.cpus:g}, {how}"
    return enforced


class Relayed:
    def __init__(
        self, spec: SandboxSpec, authority: Authority, link: Link, cgroups: Cgroups | None, own_kernel: bool
    ) -> None:
        self.authority, self._spec, self._link, self._own_kernel = authority, spec, link, own_kernel
        self._cgroups = cgroups
        self._breach: str | None = None
        self._clock, self._watch = limits.Clock(), asyncio.create_task(self._poll())

    @property
    def ended(self) -> bool:
        return self._link.wire.closed

    def breach(self) -> str | None:
        if (memory := self._spec.limits.memory) and self._cgroups and self._cgroups.ran_out_of_memory():
            self._breach = self._breach or limits.too_much_memory(memory)
        return self._breach

    async def exec(self, argv: Sequence[str], env: Mapping[str, str]) -> asyncio.subprocess.Process:
        wire, program = self._link.wire, self._link.program()
        stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
        wire.send_from(program.number, stdin[0])
        wire.deliver_to(program.number, stdout[1])
        wire.deliver_to(program.number + 1, stderr[1])
        await program.connect(open(stdin[1], "wb", 0), open(stdout[0], "rb", 0), open(stderr[0], "rb", 0))  # noqa: SIM115
        await self._run(program, argv, env, ("", ""))
        return program

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str]) -> int:
        from fanlane_providers.linux import terminal

        link, program = self._link, self._link.program()

        async def last_output() -> None:
            await program.wait()
            # It may still be on the way, or a daemon may hold the terminal for ever.
            for _ in range(40):
                if link.wire.delivering(program.number):
                    await asyncio.sleep(0.05)

        with link.join(program.number) as carrier:
            await self._run(program, argv, env, terminal.size())
            relay = terminal.Relay(carrier.fileno(), lambda size: link.tell(RESIZE, program.number, *size))
            await relay.relay(until=last_output())
        return await program.wait()

    async def _run(
        self, program: RelayedProgram, argv: Sequence[str], env: Mapping[str, str], size: Sequence[object]
    ) -> None:
        words = (*size, self._spec.workdir, len(argv), *argv, *itertools.chain(*env.items()))
        try:
            (program.pid,) = await self._link.ask(RUN, *words, number=program.number)
        except BaseException:
            program.kill()
            self._link.wire.drop(program.number)
            self._link.wire.drop(program.number + 1)
            raise

    async def dial(self, port: int) -> socket.socket:
        with contextlib.ExitStack() as failure:
            number = self._link.number()
            connection = failure.enter_context(self._link.join(number))
            failure.callback(self._link.wire.drop, number)
            await self._link.ask(CONNECT, port, number=number)
            failure.pop_all()
        return connection

    async def metrics(self) -> Metrics:
        return (await self._measure())[1]

    async def _measure(self) -> tuple[int, Metrics]:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            threads, ticks, resident, given = await self._link.ask(MEASURE, figures=4)
        return threads, Metrics(self._clock.seconds(ticks), (given if self._own_kernel else resident) << 10)

    async def _poll(self) -> None:
        memory, processes = self._spec.limits.memory, self._spec.limits.processes
        while (memory or processes) and not self._breach:
            await asyncio.sleep(_POLL_SECONDS)
            try:
                threads, now = await self._measure()
            except TimeoutError:
                self._breach = f"could not be held to its limits, as it gave no answer in {_PATIENCE_SECONDS} s"
            except OSError:
                # A sandbox that cannot be watched must not go on.
                return self._link.wire.close()
            else:
                if processes and threads > processes:
                    self._breach = limits.too_many_processes(processes)
                elif memory and now.memory > memory:
                    self._breach = limits.too_much_memory(memory)
        return await self._end_programs() if self._breach else None

    async def end(self) -> None:
        self._watch.cancel()
        await self._end_programs()

    async def _end_programs(self) -> None:
        with contextlib.suppress(OSError):
            await asyncio.wait_for(self._link.ask(END), _LAST_WORDS_SECONDS)
        self._link.wire.close()
