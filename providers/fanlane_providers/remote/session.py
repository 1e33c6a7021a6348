"""One connection to the porter in one container."""

import asyncio
import base64
import contextlib
import json
import os
import socket
import zlib
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import IO, Any

from fanlane_providers.api import ProviderError
from fanlane_providers.remote.far.wire import GREETING, PIECE, Channel, Link, join
from fanlane_providers.remote.trees import Tree

_FAR = "fanlane_providers.remote.far"
_MODULES = ("places", "wire", "kernel", "cache", "packing", "root", "init", "usage", "porter")
# Nothing follows the first line until the porter has greeted, so none of the stream is left in Python's buffer.
PORTER = (
    *("python3", "-I", "-S", "-B", "-X", "utf8", "-c"),
    "import base64,sys,zlib;exec(zlib.decompress(base64.b64decode(sys.stdin.buffer.readline())))",
)
_LOADER = f"""\
import types
if sys.version_info < (3, 11):
    sys.exit("python3 is older than 3.11")
for name in ("fanlane_providers", "fanlane_providers.remote", "{_FAR}"):
    sys.modules[name] = types.ModuleType(name)
for name, source in SOURCES:
    module = sys.modules["{_FAR}." + name] = types.ModuleType("{_FAR}." + name)
    setattr(sys.modules["{_FAR}"], name, module)
    exec(compile(source, name, "exec"), vars(module))
module.main(PATIENCE)
"""
_LONGEST_ADDRESS = 100
_RETRY_SECONDS = 0.02


class Lost(ProviderError):
    """The far side cannot be heard. The message is only the cause."""


@dataclass(frozen=True)
class Stream:
    """The input and output of a program in a container."""

    reader: asyncio.StreamReader
    write: Callable[[bytes], object]
    close: Callable[[], Awaitable[str]]
    """Returns the last words of the program, or of what carried its streams."""


@cache
def _program(patience: int) -> bytes:
    sources = [(name, (files(_FAR) / f"{name}.py").read_text("utf-8")) for name in _MODULES]
    text = f"SOURCES, PATIENCE = {json.dumps(sources)}, {patience}\n{_LOADER}"
    return base64.b64encode(zlib.compress(text.encode())) + b"\n"


def printable(text: object) -> str:
    """For the far side's words, which end up on a terminal."""
    return "".join(each if each.isprintable() else " " for each in str(text).strip()[:400]).rstrip(".")


class Session:
    def __init__(self, stream: Stream, sockets: Mapping[int, Path], patience: int) -> None:
        self.lost: str | None = None
        self._stream, self._sockets, self._patience = stream, sockets, patience
        self._link = Link(stream.write, self._carry_to_socket, near=True)
        self._running: asyncio.Task[None] | None = None

    async def begin(self) -> None:
        # The far side waits longer, so that this side is the one to tell of a loss.
        self._stream.write(_program(4 * self._patience))
        try:
            async with asyncio.timeout(4 * self._patience):
                # A login script may print before the porter does.
                await self._stream.reader.readuntil(GREETING)
        except (EOFError, TimeoutError, asyncio.LimitOverrunError):
            said = printable(await self._stream.close()) or "the container's python3 did not answer"
            raise Lost(said) from None
        self._running = asyncio.create_task(self._run())

    async def _run(self) -> None:
        try:
            await self._link.run(self._stream.reader, self._patience)
            self.lost = "the connection closed"
        except TimeoutError:
            self.lost = f"it did not answer for {self._patience} s"
        except ValueError as error:
            self.lost = f"it sent {error}"

    async def close(self) -> None:
        if self._running:
            self._running.cancel()
            await asyncio.wait([self._running])
        await self._stream.close()

    def open(self, do: str, streams: int = 0, **arguments: object) -> list[Channel]:
        channels = self._link.open(1 + streams)
        channels[0].send(do=do, **arguments)
        return channels

    async def hear(self, channel: Channel) -> dict[str, Any]:
        with self._errors():
            answer = await channel.receive()
        if "error" in answer:
            raise ProviderError(printable(answer["error"]))
        return answer

    async def ask(self, do: str, **arguments: object) -> dict[str, Any]:
        with contextlib.closing(self.open(do, 0, **arguments)[0]) as channel:
            return await self.hear(channel)

    async def send(self, tree: Tree) -> None:
        with contextlib.closing(self.open("fetch", digest=tree.digest, size=tree.size)[0]) as channel:
            while wanted := (await self.hear(channel)).get("want"):
                # If the far side has given up, its next message says why.
                with contextlib.suppress(ConnectionError):
                    for digest in wanted:
                        if str(digest) not in tree.blobs:
                            raise ProviderError("the far side asked for a file that it was not offered")
                        for piece in _pieces(tree.blobs[digest]):
                            channel.write(piece)
                            await channel.writer.drain()
                            await asyncio.sleep(0)

    async def download(self, layer: int | str, room: int, spool: IO[bytes]) -> None:
        with contextlib.closing(self.open("pack", layer=layer, room=room)[0]) as channel:
            while data := await channel.reader.read(PIECE):
                spool.write(data)
                # Lines can be several times longer than what their entries count.
                if spool.tell() > 8 * room + PIECE:
                    raise ProviderError("the far side sent more than was allowed")
        # Which fails if the stream ended with the connection.
        await self.ask("stop")

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            raise Lost(self.lost or "the connection closed") from None
        except (ValueError, TypeError, RecursionError):
            raise ProviderError("the far side sent a broken message") from None

    async def _carry_to_socket(self, channels: list[Channel]) -> None:
        """All that the far side can ask of this one."""
        with contextlib.suppress(ValueError, TypeError):
            if path := self._sockets.get((await channels[0].receive()).get("port", 0)):
                await join(channels[0], *await _connect(path))


def _pieces(blob: bytes | tuple[str, int]) -> Iterator[bytes]:
    if isinstance(blob, bytes):
        yield blob
        return
    path, left = blob
    with open(path, "rb") as file:
        while left:
            # The far side finds by the digest that a file has changed.
            piece = file.read(min(left, PIECE)) or bytes(min(left, PIECE))
            left -= len(piece)
            yield piece


async def _connect(path: Path) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    with contextlib.ExitStack() as unless_connected, contextlib.ExitStack() as stack:
        connection, address = unless_connected.enter_context(socket.socket(socket.AF_UNIX)), str(path)
        connection.setblocking(False)
        if len(os.fsencode(path)) > _LONGEST_ADDRESS and hasattr(os, "O_PATH"):
            stack.callback(os.close, descriptor := os.open(path, os.O_PATH))
            address = f"/proc/self/fd/{descriptor}"
        while True:
            try:
                connection.connect(address)
                break
            # The backlog is full. For a unix socket there is no event to wait for.
            except BlockingIOError:
                await asyncio.sleep(_RETRY_SECONDS)
        unless_connected.pop_all()
    return await asyncio.open_connection(sock=connection)
