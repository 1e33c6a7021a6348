"""A program that runs in a far sandbox."""

import asyncio
import contextlib
from collections.abc import Awaitable

from fanlane_providers.remote.far.wire import Channel

# Linux's numbers, whatever this machine is.
_KILL, _TERMINATE = 9, 15
KILLED = 128 + _KILL


class Program(asyncio.subprocess.Process):
    """`pid` is its number inside the sandbox. One that is lost with its machine has the status of a killed one."""

    def __init__(self, pid: int, channels: list[Channel], status: Awaitable[int]) -> None:
        self.pid, self._control = pid, channels[0]
        self.stdin, self.stdout = channels[1].writer, channels[2].reader
        self.stderr = channels[3].reader if len(channels) > 3 else None
        self._status = asyncio.ensure_future(status)

    def __repr__(self) -> str:
        return f"<Program {self.pid}>"

    @property
    def returncode(self) -> int | None:
        return self._status.result() if self._status.done() else None

    async def wait(self) -> int:
        return await asyncio.shield(self._status)

    async def communicate(self, input: bytes | bytearray | memoryview | None = None) -> tuple[bytes, bytes]:
        assert self.stdin and self.stdout and self.stderr
        with contextlib.closing(self.stdin):
            self.stdin.write(input or b"")
        output, errors = await asyncio.gather(self.stdout.read(), self.stderr.read())
        await self.wait()
        return output, errors

    def resize(self, size: tuple[int, int]) -> None:
        self._control.send(size=size)

    def send_signal(self, signal: int) -> None:
        self._control.send(signal=signal)

    def terminate(self) -> None:
        self.send_signal(_TERMINATE)

    def kill(self) -> None:
        self.send_signal(_KILL)
