"""Relays connections: from a sandbox's loopback to unix sockets of the host, and from the host's loopback inward."""

import asyncio
import contextlib
import errno
import os
import socket
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

from fanlane_providers.api import ProviderError
from fanlane_providers.guest.wire import MOST_CONNECTIONS, PIECE

_LONGEST_ADDRESS = 100
_RETRY_SECONDS = 0.02

type Dial = Callable[[], Awaitable[socket.socket]]


async def readable(descriptor: int) -> None:
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(descriptor)


class Forwarder:
    """Relays each connection of `listener`, which it takes over, to one that `dial` makes."""

    def __init__(self, listener: socket.socket, dial: Dial) -> None:
        # Its connections inherit this.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        listener.setblocking(False)
        self._listener, self._task = listener, asyncio.create_task(_serve(listener, dial))

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])
        self._listener.close()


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


async def carry(accepted: socket.socket, dial: Dial) -> None:
    """Joins a connection to the one that `dial` makes, and closes both."""
    with contextlib.suppress(OSError, ProviderError), accepted, await dial() as dialled:
        accepted.setblocking(False)
        async with asyncio.TaskGroup() as directions:
            directions.create_task(_copy(accepted, dialled))
            directions.create_task(_copy(dialled, accepted))


@contextlib.contextmanager
def short_address(path: Path) -> Iterator[str]:
    """A name that fits in an address, for a socket that is at `path` or is about to be bound there."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    named, rest = (path, "") if path.exists() else (path.parent, f"/{path.name}")
    if sys.platform == "linux":
        descriptor = os.open(named, os.O_PATH)
        try:
            yield f"/proc/self/fd/{descriptor}{rest}"
        finally:
            os.close(descriptor)
    else:
        # Not in TMPDIR, which on a Mac takes half of an address by itself.
        with tempfile.TemporaryDirectory(prefix="fanlane-", dir="/tmp") as folder:
            os.symlink(named, f"{folder}/to")
            yield f"{folder}/to{rest}"


async def dial_unix(path: Path) -> socket.socket:
    with short_address(path) as address, contextlib.ExitStack() as failure:
        connection = failure.enter_context(socket.socket(socket.AF_UNIX))
        connection.setblocking(False)
        # The backlog is full. For a unix socket there is no event to wait for.
        while (error := connection.connect_ex(address)) == errno.EAGAIN:
            await asyncio.sleep(_RETRY_SECONDS)
        if error:
            raise OSError(error, os.strerror(error))
        failure.pop_all()
    return connection


async def _copy(source: socket.socket, sink: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    with contextlib.suppress(OSError):
        while data := await loop.sock_recv(source, PIECE):
            await loop.sock_sendall(sink, data)
            # Neither call yields while data is ready, and a download must not starve the loop.
            await asyncio.sleep(0)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
