"""A sandbox that is a VM."""

import asyncio
import contextlib
import os
import socket
import termios
import tty
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from pathlib import Path

from fanlane_providers import copying
from fanlane_providers.api import Authority, Metrics, ProviderError
from fanlane_providers.linux.validation import check_argv, check_env, check_port
from fanlane_providers.vms.guest import wire
from fanlane_providers.vms.link import GuestProgram, Link
from fanlane_providers.vms.machine import Machine, Plan

_POLL_SECONDS, _POLLS_AFTER_EXIT = 0.1, 20


class VmSandbox:
    def __init__(self, plan: Plan, authority: Authority, forget: Callable[[], Awaitable[None]]) -> None:
        self.authority = authority
        self.breach: str | None = None
        self.plan, self._spec, self._forget = plan, plan.spec, forget
        self._machine: Machine | None = None
        self._turn = asyncio.Lock()
        """Held while the VM starts, stops or is saved."""
        self._published: list[asyncio.Task[None]] = []
        self._removal: asyncio.Task[None] | None = None

    async def start(self) -> None:
        async with self._turn:
            await self._start()

    async def _start(self, snapshot: str | None = None) -> None:
        self._check_usable()
        with self._errors("start"):
            self._machine = self._machine or await Machine.start(self.plan, self._breached, snapshot)

    async def stop(self) -> None:
        async with self._turn:
            await self._stop()

    async def _stop(self) -> None:
        machine, self._machine = self._machine, None
        if machine:
            await machine.end()

    async def hand_back(self) -> None:
        # A caller that is cancelled must not leave half a sandbox.
        self._removal = self._removal or asyncio.create_task(self._end())
        await asyncio.shield(self._removal)

    async def _end(self) -> None:
        for task in self._published:
            task.cancel()
        await asyncio.gather(*self._published, return_exceptions=True)
        await self.stop()
        await self._forget()

    async def exec(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> asyncio.subprocess.Process:
        command = self._command(argv, env)
        link = (await self._running()).link
        with self._errors("start a program in"):
            program, stdin, stdout, stderr = link.program(), os.pipe(), os.pipe(), os.pipe()
            link.wire.send_from(program.number, stdin[0])
            link.wire.deliver_to(program.number, stdout[1])
            link.wire.deliver_to(program.number + 1, stderr[1])
            await program.connect(open(stdin[1], "wb", 0), open(stdout[0], "rb", 0), open(stderr[0], "rb", 0))  # noqa: SIM115
            await _run(link, program, command, None)
        return program

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> int:
        from fanlane_providers.linux.terminal import Terminal

        command, machine = self._command(argv, env), await self._running()
        link = machine.link
        # A terminal of the jail's only carries the bytes and the size. The guest's does the rest.
        with self._errors("open a terminal in"), Terminal(machine.pid) as carrier:
            tty.setraw(carrier.peer)
            program, size = link.program(), termios.tcgetwinsize(carrier.peer)
            link.wire.join(program.number, os.dup(carrier.peer))
            try:
                await _run(link, program, command, size)
                await carrier.relay(until=_attend(link, program, carrier.peer, size))
            finally:
                program.kill()
                link.wire.drop(program.number)
        return await program.wait()

    async def copy_in(self, source: Path, target: Path) -> None:
        await copying.copy_in(self, source, target)

    async def copy_out(self, source: Path, target: Path) -> None:
        await copying.copy_out(self, source, target)

    async def metrics(self) -> Metrics:
        link = (await self._running()).link
        with self._errors("measure"):
            microseconds, memory = await link.figures(2, wire.MEASURE)
        return Metrics(microseconds / 1e6, memory)

    async def publish(self, port: int) -> int:
        check_port(port)
        await self._running()
        with self._errors("publish a port of"):
            listener = socket.create_server(("127.0.0.1", 0))
        listener.setblocking(False)
        self._published.append(task := asyncio.create_task(self._lead_in(listener, port)))
        task.add_done_callback(lambda _: listener.close())
        return int(listener.getsockname()[1])

    async def _lead_in(self, listener: socket.socket, port: int) -> None:
        while True:
            with contextlib.suppress(ProviderError, ConnectionError):
                connection, _ = await asyncio.get_running_loop().sock_accept(listener)
                with connection:
                    link = (await self._running()).link
                    link.wire.join(number := link.number(), connection.detach())
                try:
                    await link.ask(wire.CONNECT, port, number=number)
                except ProviderError:
                    link.wire.drop(number)

    def _command(self, argv: Sequence[str], env: Mapping[str, str] | None) -> tuple[object, ...]:
        check_argv(argv)
        check_env(env or {})
        whole = {os.fsencode(name): os.fsencode(value) for name, value in {**self._spec.env, **(env or {})}.items()}
        return list(map(os.fsencode, argv)), whole, os.fsencode(self._spec.workdir)

    async def _running(self) -> Machine:
        async with self._turn:
            return self._checked()

    def _checked(self) -> Machine:
        self._check_usable()
        if not self._machine:
            raise ProviderError(f"the sandbox {self._spec.name} is stopped. Start it.")
        if self._machine.link.wire.closed:
            raise ProviderError(f"the sandbox {self._spec.name} has ended. Start another.")
        return self._machine

    def _check_usable(self) -> None:
        if self._removal or self.breach:
            raise ProviderError(f"the sandbox {self._spec.name} {self.breach or 'has ended'}. Start another.")

    def _breached(self, limit: str) -> None:
        if limit == "processes":
            self.breach = f"passed its limit of {self._spec.limits.processes} processes and threads"
        else:
            self.breach = f"passed its memory limit of {self.plan.memory >> 20} MiB"

    @contextlib.contextmanager
    def _errors(self, action: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ProviderError) as error:
            raise ProviderError(f"cannot {action} the sandbox {self._spec.name}: {error}") from error


async def _run(link: Link, program: GuestProgram, command: tuple[object, ...], size: tuple[int, int] | None) -> None:
    try:
        (program.pid,) = await link.figures(1, wire.RUN, *command, size, number=program.number)
    except BaseException:
        program.kill()
        link.wire.drop(program.number)
        link.wire.drop(program.number + 1)
        raise


async def _attend(link: Link, program: GuestProgram, carrier: int, size: tuple[int, int]) -> None:
    while program.returncode is None:
        if size != (size := termios.tcgetwinsize(carrier)):
            link.tell(wire.RESIZE, program.number, size)
        await asyncio.sleep(_POLL_SECONDS)
    # Its last output may still be on the way, or a daemon may hold the terminal for ever.
    for _ in range(_POLLS_AFTER_EXIT):
        if link.wire.delivering(program.number):
            await asyncio.sleep(_POLL_SECONDS)
