"""Makes sockets in a sandbox's network namespace, so that the host can relay with nothing running inside."""

import asyncio
import contextlib
import socket
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from fanlane_providers.api import ProviderError
from fanlane_providers.common.forwarding import Forwarder, dial_unix, readable
from fanlane_providers.linux.processes import Child
from fanlane_providers.linux.scripts import script


class _SocketMaker:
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


class Listeners:
    """The sandbox's ways out: each port of its loopback leads to a unix socket of the host."""

    def __init__(self, sockets: Mapping[int, Path]) -> None:
        self._sockets, self._maker = dict(sockets), _SocketMaker(list(sockets))
        self._forwarders: list[Forwarder] = []

    async def attach(self, init: int) -> None:
        self._maker.enter(init)
        for port, path in self._sockets.items():
            try:
                self._forwarders.append(Forwarder(await self._maker.receive(), partial(dial_unix, path)))
            except OSError as error:
                raise ProviderError(f"cannot listen on port {port} of the sandbox: {error}") from None

    async def close(self) -> None:
        for forwarder in self._forwarders:
            await forwarder.close()
        await self._maker.close()


class Dialler:
    """Connects to ports of a sandbox's loopback. It starts no process until it is used."""

    def __init__(self, init: int) -> None:
        self._init, self._turn = init, asyncio.Lock()
        self._maker: _SocketMaker | None = None

    async def dial(self, port: int) -> socket.socket:
        async with self._turn:
            if not self._maker:
                self._maker = _SocketMaker([])
                self._maker.enter(self._init)
            self._maker.ask()
            connection = await self._maker.receive()
        with contextlib.ExitStack() as failure:
            failure.enter_context(connection).setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().sock_connect(connection, ("127.0.0.1", port))
            failure.pop_all()
        return connection

    async def close(self) -> None:
        if self._maker:
            await self._maker.close()
