"""A program's input and output over the API. The SDK cannot write to a program, so this one request is made by hand."""

import asyncio
import contextlib
import json
import socket
import struct
from collections.abc import Sequence
from typing import TYPE_CHECKING

from fanlane_providers.api import ProviderError
from fanlane_providers.backends.podman_socket.service import API_VERSION, Service
from fanlane_providers.common.forwarding import dial_unix
from fanlane_providers.common.text import last_line, printable
from fanlane_providers.guest.wire import PIECE
from fanlane_providers.remote.backend import Stream

if TYPE_CHECKING:
    from podman import PodmanClient

# Podman takes none as a wish for Ctrl-P Ctrl-Q. It would have to read each of these by itself, in this order.
_DETACH_KEYS = "ctrl-^,ctrl-_,q,ctrl-],z,ctrl-^,j,ctrl-_,x,ctrl-],k,ctrl-^"
_HEADER, _OUTPUT = struct.Struct(">B3xI"), 1
_BODY = json.dumps({"Detach": False, "Tty": False})


async def open_stream(service: Service, container: str, argv: Sequence[str], seconds: int) -> Stream:
    def create(client: "PodmanClient") -> str:
        streams = dict.fromkeys(("AttachStdin", "AttachStdout", "AttachStderr"), True)
        request = {"Cmd": list(argv), "DetachKeys": _DETACH_KEYS, **streams}
        response = client.api.post(f"/containers/{container}/exec", data=json.dumps(request))
        response.raise_for_status()
        return str(response.json()["Id"])

    session = await service.call("run a program", create)
    try:
        async with asyncio.timeout(seconds):
            reader, writer = await _attach(service, session)
    except (OSError, EOFError, asyncio.LimitOverrunError) as error:
        raise service.unreachable() from error
    ours, relayed = socket.socketpair()
    ours.setblocking(False)
    relayed.setblocking(False)
    errors = bytearray()
    receiving = asyncio.create_task(_receive(reader, relayed, errors))
    sending = asyncio.create_task(_send(relayed, writer))

    async def close() -> str:
        ours.close()
        try:
            # The end of its input ends the program, whose last words may be on the way.
            await asyncio.wait([receiving], timeout=1)
        finally:
            receiving.cancel()
            sending.cancel()
            await asyncio.wait([receiving, sending])
            relayed.close()
            writer.transport.abort()
        return last_line(bytes(errors))

    return Stream(ours, close)


async def _attach(service: Service, session: str) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    reader, writer = await asyncio.open_unix_connection(sock=await dial_unix(service.socket()), limit=PIECE)
    with contextlib.ExitStack() as failure:
        failure.callback(writer.close)
        writer.write(
            f"POST /v{API_VERSION}/libpod/exec/{session}/start HTTP/1.1\r\nHost: podman\r\n"
            "Connection: Upgrade\r\nUpgrade: tcp\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(_BODY)}\r\n\r\n{_BODY}".encode()
        )
        status = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")[0]
        if status.split()[1:2] not in ([b"101"], [b"200"]):
            said = await reader.read(PIECE) or status
            raise ProviderError(f"Podman cannot run a program: {printable(said.decode(errors='replace'))}")
        failure.pop_all()
    return reader, writer


async def _receive(reader: asyncio.StreamReader, sink: socket.socket, errors: bytearray) -> None:
    """Output and errors come mixed, each piece after a header with its kind and length."""
    with contextlib.suppress(OSError, EOFError):
        while True:
            kind, left = _HEADER.unpack(await reader.readexactly(_HEADER.size))
            while left:
                data = await reader.readexactly(min(left, PIECE))
                left -= len(data)
                if kind == _OUTPUT:
                    await asyncio.get_running_loop().sock_sendall(sink, data)
                else:
                    errors[:] = (errors + data)[-PIECE:]
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)


async def _send(source: socket.socket, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(OSError):
        while data := await asyncio.get_running_loop().sock_recv(source, PIECE):
            writer.write(data)
            await writer.drain()
            # Neither call yields while data is ready.
            await asyncio.sleep(0)
        writer.write_eof()
