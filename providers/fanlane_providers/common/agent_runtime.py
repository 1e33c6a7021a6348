"""The runtime of a sandbox whose processes the host cannot see: an agent starts them, and carries their streams."""

import asyncio
import contextlib
import itertools
import os
import socket
from collections.abc import Mapping, Sequence

from fanlane_providers.api import Authority, Metrics, SandboxSpec
from fanlane_providers.common import authority
from fanlane_providers.common.link import Link
from fanlane_providers.common.program import Program
from fanlane_providers.guest import wire

_LAST_OUTPUT_SECONDS = 2


class AgentRuntime:
    def __init__(self, link: Link, spec: SandboxSpec, authority: Authority) -> None:
        self.link, self.spec, self.authority = link, spec, authority

    @property
    def ended(self) -> bool:
        return self.link.wire.closed

    def breach(self) -> str | None:
        return authority.breach(self.spec.limits, self.link.passed)

    async def exec(self, argv: Sequence[str], env: Mapping[str, str]) -> Program:
        link, number = self.link, self.link.number()
        program, stdin, stdout, stderr = link.program(number), os.pipe(), os.pipe(), os.pipe()
        link.wire.send_from(number, stdin[0])
        link.wire.deliver_to(number, stdout[1])
        link.wire.deliver_to(number + 1, stderr[1])
        await program.connect(open(stdin[1], "wb", 0), open(stdout[0], "rb", 0), open(stderr[0], "rb", 0))  # noqa: SIM115
        await self._run(program, number, argv, env, ("", ""))
        return program

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str]) -> int:
        from fanlane_providers.common import terminal

        link, number = self.link, self.link.number()
        program = link.program(number)

        async def last_output() -> None:
            await program.wait()
            # It may still be on the way, or a daemon may hold the terminal for ever.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_LAST_OUTPUT_SECONDS):
                    while link.wire.delivering(number):
                        await asyncio.sleep(0.02)

        with link.join(number) as stream:
            try:
                await self._run(program, number, argv, env, terminal.size())
                await terminal.relay(stream.fileno(), lambda size: link.tell(wire.RESIZE, number, *size), last_output())
            finally:
                program.kill()
                link.wire.drop(number)
        return await program.wait()

    async def _run(
        self, program: Program, number: int, argv: Sequence[str], env: Mapping[str, str], size: Sequence[object]
    ) -> None:
        words = (*size, self.spec.workdir, len(argv), *argv, *itertools.chain(*env.items()))
        try:
            # It answers with the pid that the program has there. On the host, that is some other process's.
            await self.link.figures(1, wire.RUN, *words, number=number)
        except BaseException:
            program.kill()
            self.link.wire.drop(number)
            self.link.wire.drop(number + 1)
            raise

    async def dial(self, port: int) -> socket.socket:
        with contextlib.ExitStack() as failure:
            number = self.link.number()
            connection = failure.enter_context(self.link.join(number))
            failure.callback(self.link.wire.drop, number)
            await self.link.ask(wire.CONNECT, port, number=number)
            failure.pop_all()
        return connection

    async def metrics(self) -> Metrics:
        microseconds, memory = await self.link.figures(2, wire.MEASURE)
        return Metrics(microseconds / 1e6, memory)

    async def end_programs(self, seconds: float | None) -> None:
        """A guest that does not answer in that time loses what it has not yet written."""
        with contextlib.suppress(OSError):
            await asyncio.wait_for(self.link.ask(wire.END), seconds)
