"""Carries connections from ports on a sandbox's loopback to unix sockets of the host."""

import asyncio
import contextlib
import os
import socket
from collections.abc import Mapping
from pathlib import Path

from fanlane_providers.api import ProviderError
from fanlane_providers.linux.processes import Child, readable
from fanlane_providers.linux.scripts import script

# Further connections wait in the kernel, so one sandbox cannot use up this process's descriptors.
MOST_CONNECTIONS = 256
_RETRY_SECONDS = 0.02


class Forwarder:
    """The listeners are made in the sandbox's network and served from here, so nothing runs inside for them."""

    def __init__(self, sockets: Mapping[int, Path]) -> None:
        self._sockets = dict(sockets)
        self._open: list[socket.socket] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._listen = Child([*script("listen"), *map(str, sockets)], {}, [theirs.fileno()])

    async def attach(self, init: int) -> None:
        with open(f"/proc/{init}/ns/net", "rb") as network, contextlib.suppress(ConnectionError):
            socket.send_fds(self._channel, [b"."], [network.fileno()])
        for port, path in self._sockets.items():
            await readable(self._channel.fileno())
            _, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
            if not descriptors:
                raise ProviderError(f"cannot listen on port {port} of the sandbox: {await self._listen.failure()}")
            listener = socket.socket(fileno=descriptors[0])
            listener.set_inheritable(False)
            listener.setblocking(False)
            self._open.append(listener)
            self._tasks.add(asyncio.create_task(self._serve(listener, path)))
        self._channel.close()

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        for each in (self._channel, *self._open):
            each.close()
        await self._listen.kill()

    async def _serve(self, listener: socket.socket, path: Path) -> None:
        places = asyncio.Semaphore(MOST_CONNECTIONS)
        async with asyncio.TaskGroup() as connections:
            while await places.acquire():
                inside = await _accept(listener)
                task = connections.create_task(_carry(inside, path))
                task.add_done_callback(lambda _: places.release())


async def _accept(listener: socket.socket) -> socket.socket:
    while True:
        await readable(listener.fileno())
        try:
            return listener.accept()[0]
        except OSError:
            await asyncio.sleep(_RETRY_SECONDS)


async def _carry(inside: socket.socket, path: Path) -> None:
    with contextlib.suppress(OSError), inside, socket.socket(socket.AF_UNIX) as outside:
        inside.setblocking(False)
        outside.setblocking(False)
        inside.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await _connect(outside, path)
        async with asyncio.TaskGroup() as directions:
            directions.create_task(_copy(inside, outside))
            directions.create_task(_copy(outside, inside))


async def _connect(outside: socket.socket, path: Path) -> None:
    # An address holds 108 bytes, and the name of a descriptor always fits.
    descriptor = os.open(path, os.O_PATH)
    try:
        while True:
            try:
                return outside.connect(f"/proc/self/fd/{descriptor}")
            # The backlog is full. For a unix socket there is no event to wait for.
            except BlockingIOError:
                await asyncio.sleep(_RETRY_SECONDS)
    finally:
        os.close(descriptor)


async def _copy(source: socket.socket, sink: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    with contextlib.suppress(OSError):
        while data := await loop.sock_recv(source, 1 << 16):
            await loop.sock_sendall(sink, data)
            # Neither call yields while data is ready, and a download must not starve the loop.
            await asyncio.sleep(0)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
