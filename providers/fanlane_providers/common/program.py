"""A program in a sandbox, as its caller sees it."""

import asyncio
import signal
from collections.abc import Callable
from contextlib import ExitStack
from typing import BinaryIO


class Program(asyncio.subprocess.Process):
    """Signals reach the program itself, and `wait` does not wait for whoever else holds its streams.

    A program that a signal ended has the status 128 plus its number, as in a shell.
    `pid` is the host's, or 0 where the host does not see the program.
    """

    def __init__(self, status: asyncio.Future[int], send_signal: Callable[[int], None], pid: int = 0) -> None:
        self.status, self._send_signal, self.pid = status, send_signal, pid
        self.stdin = self.stdout = self.stderr = None

    async def connect(self, stdin: BinaryIO, stdout: BinaryIO, stderr: BinaryIO) -> None:
        """Takes over our ends of the three pipes."""
        loop, protocol = asyncio.get_running_loop(), asyncio.StreamReaderProtocol(asyncio.StreamReader())
        # After a cancel the loop must not go on watching a pipe: whatever got its number next would never be woken.
        with ExitStack() as failure:
            transport, _ = await loop.connect_write_pipe(lambda: protocol, stdin)
            failure.callback(transport.close)
            self.stdin = asyncio.StreamWriter(transport, protocol, None, loop)
            self.stdout, self.stderr = await _reader(stdout, failure), await _reader(stderr, failure)
            failure.pop_all()

    def __repr__(self) -> str:
        return f"<Program {self.pid}>"

    @property
    def returncode(self) -> int | None:
        return self.status.result() if self.status.done() else None

    async def wait(self) -> int:
        return await asyncio.shield(self.status)

    async def communicate(self, input: bytes | bytearray | memoryview | None = None) -> tuple[bytes, bytes]:
        assert self.stdin and self.stdout and self.stderr
        self.stdin.write(input or b"")
        self.stdin.close()
        output, errors = await asyncio.gather(self.stdout.read(), self.stderr.read())
        await self.wait()
        return output, errors

    def send_signal(self, signal: int) -> None:
        self._send_signal(int(signal))

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)


async def _reader(file: BinaryIO, failure: ExitStack) -> asyncio.StreamReader:
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
    transport, _ = await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), file)
    failure.callback(transport.close)
    return reader


async def tail(stream: asyncio.StreamReader) -> bytes:
    """Reads to the end, and keeps only the last of it."""
    kept = b""
    while data := await stream.read(1 << 16):
        kept = (kept + data)[-(1 << 16) :]
    return kept
