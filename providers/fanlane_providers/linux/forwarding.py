"""Carries connections from a sandbox's loopback to unix sockets of the host, and from the host's loopback inward."""

import asyncio
import contextlib
import errno
import os
import socket
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path

from fanlane_providers.api import ProviderError
from fanlane_providers.linux.processes import Child, readable
from fanlane_providers.linux.scripts import script

# Further connections wait in the kernel, so one sandbox cannot use up this process's descriptors.
MOST_CONNECTIONS = 256
_RETRY_SECONDS = 0.02

type Dial = Callable[[], Awaitable[socket.socket]]


class _Envoy:
    """A process in the sandbox's network namespace, which makes sockets there and sends them here."""

    def __init__(self, ports: list[int]) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._process = Child([*script("listen"), *map(str, ports)], {}, [theirs.fileno()])

    def enter(self, init: int) -> None:
        with open(f"/proc/{init}/ns/net", "rb") as network, contextlib.suppress(ConnectionError):
            socket.send_fds(self._channel, [b"."], [network.fileno()])

    def ask(self) -> None:
        self._channel.send(b".")

    async def receive(self) -> socket.socket:
        await readable(self._channel.fileno())
        _, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        if not descriptors:
            raise OSError(await self._process.failure())
        made = socket.socket(fileno=descriptors[0])
        made.set_inheritable(False)
        made.setblocking(False)
        return made

    async def close(self) -> None:
        self._channel.close()
        await self._process.kill()


class Forwarder:
    """The listeners are made in the sandbox's network and served from here, so nothing runs inside for them."""

    def __init__(self, sockets: Mapping[int, Path]) -> None:
        self._sockets, self._envoy = dict(sockets), _Envoy(list(sockets))
        self._services: list[_Service] = []

    async def attach(self, init: int) -> None:
        self._envoy.enter(init)
        for port, path in self._sockets.items():
            try:
                self._services.append(_Service(await self._envoy.receive(), partial(dial_unix, path)))
            except OSError as error:
                raise ProviderError(f"cannot listen on port {port} of the sandbox: {error}") from None

    async def close(self) -> None:
        for service in self._services:
            await service.close()
        await self._envoy.close()


class Dialler:
    """Connects to ports of a sandbox's loopback. It starts no process until it is used."""

    def __init__(self, init: int) -> None:
        self._init, self._turn = init, asyncio.Lock()
        self._envoy: _Envoy | None = None

    async def dial(self, port: int) -> socket.socket:
        async with self._turn:
            if not self._envoy:
                self._envoy = _Envoy([])
                self._envoy.enter(self._init)
            self._envoy.ask()
            connection = await self._envoy.receive()
        with contextlib.ExitStack() as failure:
            failure.enter_context(connection).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().sock_connect(connection, ("127.0.0.1", port))
            failure.pop_all()
        return connection

    async def close(self) -> None:
        if self._envoy:
            await self._envoy.close()


class _Service:
    def __init__(self, listener: socket.socket, dial: Dial) -> None:
        # Its connections inherit this.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        listener.setblocking(False)
        self._listener, self._task = listener, asyncio.create_task(_serve(listener, dial))

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        self._listener.close()


class Publication(_Service):
    """A port of the host's loopback."""

    def __init__(self, dial: Dial) -> None:
        super().__init__(socket.create_server(("127.0.0.1", 0)), dial)
        self.port: int = self._listener.getsockname()[1]


async def _serve(listener: socket.socket, dial: Dial) -> None:
    places = asyncio.Semaphore(MOST_CONNECTIONS)
    async with asyncio.TaskGroup() as connections:
        while await places.acquire():
            task = connections.create_task(carry(await _accept(listener), dial))
            task.add_done_callback(lambda _: places.release())


async def _accept(listener: socket.socket) -> socket.socket:
    while True:
        await readable(listener.fileno())
        try:
            return listener.accept()[0]
        except OSError:
            await asyncio.sleep(_RETRY_SECONDS)


async def carry(near: socket.socket, dial: Dial) -> None:
    """Joins a connection to the one that `dial` makes, and closes both."""
    with contextlib.suppress(OSError, ProviderError), near, await dial() as far:
        near.setblocking(False)
        async with asyncio.TaskGroup() as directions:
            directions.create_task(_copy(near, far))
            directions.create_task(_copy(far, near))


async def dial_unix(path: Path) -> socket.socket:
    # An address holds 108 bytes, and the name of a descriptor always fits.
    with open(os.open(path, os.O_PATH), "rb", 0) as named, contextlib.ExitStack() as failure:
        connection = failure.enter_context(socket.socket(socket.AF_UNIX))
        connection.setblocking(False)
        # The backlog is full. For a unix socket there is no event to wait for.
        while (error := connection.connect_ex(f"/proc/self/fd/{named.fileno()}")) == errno.EAGAIN:
            await asyncio.sleep(_RETRY_SECONDS)
        if error:
            raise OSError(error, os.strerror(error))
        failure.pop_all()
    return connection


async def _copy(source: socket.socket, sink: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    with contextlib.suppress(OSError):
        while data := await loop.sock_recv(source, 1 << 16):
            await loop.sock_sendall(sink, data)
            # Neither call yields while data is ready, and a download must not starve the loop.
            await asyncio.sleep(0)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
