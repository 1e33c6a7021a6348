"""The runtime of a sandbox that shares the host's kernel, which lets the host hold and watch them directly."""

import asyncio
import contextlib
import os
import socket
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from fanlane_providers.api import Authority, Metrics
from fanlane_providers.common.program import Program
from fanlane_providers.guest import kernel
from fanlane_providers.linux import identity
from fanlane_providers.linux.bootstrap import channel, greeter, shell_script
from fanlane_providers.linux.limits import Watch
from fanlane_providers.linux.network import Dialler
from fanlane_providers.linux.processes import Child, Handle


class NamespaceRuntime:
    def __init__(
        self, authority: Authority, workdir: Path, init: Handle, watch: Watch, enter: Callable[[Sequence[int]], Child]
    ) -> None:
        self.authority = authority
        self._workdir, self._init, self._watch, self._enter = workdir, init, watch, enter
        self._dialler = Dialler(init.pid)
        self._launchers: list[Child] = []
        self._programs: list[Program] = []

    @property
    def ended(self) -> bool:
        return self._init.ended

    def breach(self) -> str | None:
        return self._watch.breach()

    async def metrics(self) -> Metrics:
        return await self._watch.metrics()

    async def exec(self, argv: Sequence[str], env: Mapping[str, str]) -> asyncio.subprocess.Process:
        with contextlib.ExitStack() as ours:
            stdin, stdout, stderr = _pipe(ours), _pipe(ours), _pipe(ours)
            with stdin[0], stdout[1], stderr[1]:
                theirs = [each.fileno() for each in (stdin[0], stdout[1], stderr[1])]
                program = await self._start(argv, env, theirs)
            try:
                await program.connect(stdin[1], stdout[0], stderr[0])
            except BaseException:
                program.kill()
                raise
            ours.pop_all()
        # Kept, or a caller that drops it would close its input.
        self._programs = [*(each for each in self._programs if each.returncode is None), program]
        return program

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str]) -> int:
        import termios

        from fanlane_providers.common import terminal

        master, peer = kernel.open_terminal(f"/proc/{self._init.pid}/root")
        # The peer is held open, or the master would report an error until the program has opened its side.
        with open(master, "rb", 0), open(peer, "rb", 0):
            identity.lend(peer)
            termios.tcsetwinsize(master, terminal.size())
            program = await self._start(argv, env, [peer] * 3, f"/dev/pts/{os.minor(os.fstat(peer).st_rdev)}")
            await terminal.relay(master, partial(termios.tcsetwinsize, master), program.wait())
            return await program.wait()

    async def dial(self, port: int) -> socket.socket:
        return await self._dialler.dial(port)

    async def close(self) -> None:
        """Once process 1 has ended, waits for the processes that the host started for the sandbox."""
        await self._dialler.close()
        for launcher in self._launchers:
            await launcher.wait()
        for program in self._programs:
            assert program.stdin
            program.stdin.close()

    async def _start(
        self, argv: Sequence[str], env: Mapping[str, str], streams: Sequence[int], terminal: str | None = None
    ) -> Program:
        script = shell_script(argv, env, self._workdir, self._watch.rlimit, terminal)
        ours, theirs = channel()
        with ours:
            with theirs:
                launcher = self._enter([*streams, theirs.fileno()])
            self._launchers = [*(each for each in self._launchers if not each.ended), launcher]
            shell = await greeter(ours, launcher)
            if not shell:
                raise OSError(await launcher.failure())
            # If the shell has been killed, its status says so.
            with contextlib.suppress(ConnectionError):
                await asyncio.get_running_loop().sock_sendall(ours, script)
        return Program(launcher.status, shell.send, shell.pid)


def _pipe(stack: contextlib.ExitStack) -> tuple[BinaryIO, BinaryIO]:
    reading, writing = os.pipe()
    ends = stack.enter_context(open(reading, "rb", 0)), stack.enter_context(open(writing, "wb", 0))  # noqa: SIM115
    identity.lend(reading)
    return ends
