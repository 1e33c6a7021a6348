"""A lane's unix sockets, and the plain relay behind a granted port."""

import asyncio
import contextlib
import socket
import time
from collections.abc import Callable
from pathlib import Path

from fanlane.fs.own_ports import is_own
from fanlane.model.network import LogEntry
from fanlane_providers.common.forwarding import short_address

_MOST_CONNECTIONS = 128


def listen(path: Path) -> socket.socket:
    with contextlib.ExitStack() as on_failure:
        listener = on_failure.enter_context(socket.socket(socket.AF_UNIX))
        with short_address(path) as address:
            listener.bind(address)
        # A sandbox's user may have another id. The broker's own folder keeps everyone else out.
        path.chmod(0o666)
        listener.listen(socket.SOMAXCONN)
        listener.setblocking(False)
        on_failure.pop_all()
    return listener


async def relay(listener: socket.socket, port: int, log: Callable[[LogEntry], None]) -> None:
    """Joins each connection to that port of the host's loopback, until it is cancelled."""
    # The limit keeps one lane from using up its runner's file descriptors.
    room = asyncio.Semaphore(_MOST_CONNECTIONS)
    async with asyncio.TaskGroup() as connections:
        while True:
            await room.acquire()
            lane = await accept(listener)
            connections.create_task(_join(lane, port, log)).add_done_callback(lambda _: room.release())


async def accept(listener: socket.socket) -> socket.socket:
    while True:
        try:
            return (await asyncio.get_running_loop().sock_accept(listener))[0]
        except OSError:  # Out of file descriptors, for now.
            await asyncio.sleep(0.5)


async def _join(lane: socket.socket, port: int, log: Callable[[LogEntry], None]) -> None:
    with lane:
        if is_own(port):
            log(LogEntry(time.time(), "denied", "TCP", f"localhost:{port}", reason="That is a page of fanlane's own."))
            return
        service = await _connect(port)
        if service is None:
            log(LogEntry(time.time(), "failed", "TCP", f"localhost:{port}", reason="Nothing listens on that port."))
            return
        with service:
            log(LogEntry(time.time(), "allowed", "TCP", f"localhost:{port}"))
            with contextlib.suppress(OSError):
                async with asyncio.TaskGroup() as directions:
                    directions.create_task(_copy(lane, service))
                    directions.create_task(_copy(service, lane))


async def _connect(port: int) -> socket.socket | None:
    for family, address in ((socket.AF_INET, "127.0.0.1"), (socket.AF_INET6, "::1")):
        with contextlib.suppress(OSError), contextlib.ExitStack() as on_failure:
            service = on_failure.enter_context(socket.socket(family))
            service.setblocking(False)
            service.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().sock_connect(service, (address, port))
            on_failure.pop_all()
            return service
    return None


async def _copy(source: socket.socket, target: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    while data := await loop.sock_recv(source, 65536):
        await loop.sock_sendall(target, data)
        # Neither call yields while there is data, and the runner shares this loop.
        await asyncio.sleep(0)
    target.shutdown(socket.SHUT_WR)
