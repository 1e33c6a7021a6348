"""The servers that probes aim at. Each answers HTTP with a word of its own, and counts who came."""

import asyncio
import contextlib
import re
import secrets
import socket
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

CURL = "curl -q --silent --fail --connect-timeout 5 --max-time 120"


class Server:
    path: Path
    port: int

    def __init__(self) -> None:
        self.word, self.visits = secrets.token_hex(8), 0

    async def answer(self, request: bytes) -> bytes:
        return f"HTTP/1.0 200 OK\r\nContent-Length: {len(self.word)}\r\n\r\n{self.word}".encode()

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.visits += 1
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, asyncio.LimitOverrunError):
            writer.write(await self.answer(await reader.readuntil(b"\r\n\r\n")))
            await writer.drain()


class Proxy(Server):
    """Stands for the broker, with an allowlist of one server."""

    def __init__(self, allowed: Server) -> None:
        super().__init__()
        self._allowed = allowed

    async def answer(self, request: bytes) -> bytes:
        if re.match(rb"GET http://127\.0\.0\.1:%d/ " % self._allowed.port, request):
            return await fetch(self._allowed.port)
        return b"HTTP/1.0 403 Forbidden\r\nContent-Length: 0\r\n\r\n"


class Servers:
    def __init__(self, undo: AsyncExitStack) -> None:
        self._undo = undo

    async def loopback(self) -> Server:
        server = Server()
        listening = await asyncio.start_server(server.serve, "127.0.0.1", 0)
        self._undo.callback(listening.close)
        server.port = listening.sockets[0].getsockname()[1]
        return server

    async def unix(self, server: Server | None = None, abstract: bool = False) -> Server:
        """With `abstract`, it also answers at its word in Linux's abstract namespace."""
        server = server or Server()
        # An address holds about 100 bytes, which the state folder's path may have used up.
        folder = self._undo.enter_context(tempfile.TemporaryDirectory(prefix="verify-", dir="/tmp"))
        server.path = Path(folder, "socket")
        for address in (str(server.path), f"\0{server.word}")[: 1 + abstract]:
            listening = await asyncio.start_unix_server(server.serve, address)
            self._undo.callback(listening.close)
        return server

    def reserved_port(self) -> int:
        """One that no service of the host has, so a sandbox that shares the host's loopback finds none there."""
        holder = self._undo.enter_context(socket.socket())
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        port: int = holder.getsockname()[1]
        return port


async def fetch(port: int) -> bytes:
    """The whole answer at a port of the host's loopback, or nothing."""
    with contextlib.suppress(OSError):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with contextlib.closing(writer):
            writer.write(b"GET / HTTP/1.0\r\n\r\n")
            try:
                return await reader.readexactly(1 << 16)
            except asyncio.IncompleteReadError as ended:
                return ended.partial
    return b""
