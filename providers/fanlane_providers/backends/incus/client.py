"""Speaks Incus's REST API: over its unix socket, or over TLS to a server that proves who it is."""

import asyncio
import contextlib
import os
import socket
import ssl
from collections.abc import AsyncIterator, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from fanlane_providers.api import Options, ProviderError
from fanlane_providers.common.text import last_line, printable
from fanlane_providers.guest.wire import PIECE
from fanlane_providers.remote.backend import Stream

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

_CLIENT_FILES = ("client_certificate", "client_key")
_FILES = ("server_certificate", *_CLIENT_FILES)
OPTIONS: dict[str, type] = dict.fromkeys(("socket", "url", *_FILES, "project"), str)
_SUCCESS = 200
_SOCKETS = ("control", "0", "1", "2")


class Refused(ProviderError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class IncusClient:
    def __init__(self, options: Options, patience: int) -> None:
        self._paths = {name: os.path.expanduser(str(options[name])) for name in ("socket", *_FILES) if name in options}
        self._socket, self._url = self._paths.get("socket"), str(options.get("url", "")).rstrip("/")
        self.project, self._patience = str(options.get("project", "default")), patience
        for name, path in self._paths.items():
            if not os.path.isabs(path):
                raise ProviderError(f"the option {name} is {path!r}. Give a path that starts with / or ~.")
        if self._socket and self._url:
            raise ProviderError("the provider incus has both socket and url. Keep one.")
        if self._url and not _is_server(self._url):
            raise ProviderError(f"the url {self._url!r} names no Incus server. Give one like https://name:8443.")
        if self._url and (missing := [name for name in _CLIENT_FILES if name not in options]):
            raise ProviderError(f"the provider incus has a url and no {', '.join(missing)}. Add the path of each.")
        self.address = self._socket or self._url
        if self.address and self.project != "default":
            self.address += f" (project {self.project})"

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context, pinned = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), self._paths.get("server_certificate")
        context.minimum_version = ssl.TLSVersion.TLSv1_3
        try:
            if pinned:
                # It trusts that one certificate and no authority, so the name in it adds nothing.
                context.check_hostname = False
                context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
                context.load_verify_locations(pinned)
            else:
                context.load_default_certs()
            context.load_cert_chain(self._paths["client_certificate"], self._paths["client_key"], password="")
        except OSError as error:
            raise ProviderError(
                f"cannot read {' or '.join(self._paths.values())} ({error.strerror}). "
                "Give PEM files with no passphrase."
            ) from None
        return context

    @contextlib.contextmanager
    def _errors(self) -> Iterator[None]:
        import httpx
        from websockets.exceptions import WebSocketException

        try:
            yield
        except (httpx.HTTPError, WebSocketException, OSError) as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error) and "server_certificate" not in self._paths:
                raise ProviderError(
                    f"{self.address} shows no valid certificate for that name from an authority that this machine "
                    "trusts. If the server signs its own, give the path of that as server_certificate."
                ) from None
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise ProviderError(
                    f"{self.address} does not show the certificate in {self._paths['server_certificate']}, or that "
                    "has expired. Another machine may be posing as it. If its owner confirms a change, copy it anew. "
                    "For a certificate from a public authority, leave server_certificate out."
                ) from None
            fix = "that Incus runs, and that you are in its group" if self._socket else "the url, and that Incus runs"
            cause = printable(error) or "it did not answer"
            raise ProviderError(f"cannot reach Incus at {self.address} ({cause}). Check {fix}.") from None

    async def request(
        self, method: str, path: str, body: object = None, *, upload: AsyncIterator[bytes] | None = None, **query: str
    ) -> Any:
        """Returns the answer's metadata, which for slow work is an operation to `wait` for."""
        import httpx

        transport = httpx.AsyncHTTPTransport(uds=self._socket, verify=not self._socket and self._tls)
        with self._errors():
            async with httpx.AsyncClient(transport=transport, trust_env=False, timeout=2 * self._patience) as client:
                url, query = f"{self._url or 'http://incus'}/1.0{path}", {"project": self.project, **query}
                response = await client.request(method, url, params=query, json=body, content=upload)
        try:
            answer = dict(response.json())
        except (ValueError, TypeError):
            raise ProviderError(f"{self.address} does not answer as Incus does. Check its address.") from None
        # While it waits for an operation, it has sent the status 200 already.
        if not response.is_success or answer.get("type") == "error":
            status = answer.get("error_code", response.status_code)
            raise Refused(f"Incus at {self.address} says: {printable(answer.get('error'))}", status)
        return answer.get("metadata")

    async def find(self, path: str, **query: str) -> Any:
        try:
            return await self.request("GET", path, None, upload=None, **query)
        except Refused as error:
            if error.status != 404:
                raise
        return None

    async def wait(self, operation: dict[str, Any]) -> Any:
        """Returns the operation's result."""
        while operation["status_code"] < _SUCCESS:
            try:
                path = f"/operations/{quote(operation['id'])}/wait"
                operation = await self.request("GET", path, timeout=str(self._patience))
            except Refused as error:
                if "deadline exceeded" not in str(error):
                    raise
        if operation["status_code"] != _SUCCESS:
            raise ProviderError(f"Incus at {self.address} says: {printable(operation.get('err'))}")
        return operation.get("metadata")

    async def do(self, method: str, path: str, body: object = None) -> None:
        await self.wait(await self.request(method, path, body))

    async def exec(self, instance: str, argv: Sequence[str]) -> Stream:
        from websockets.asyncio.client import connect, unix_connect

        body = {"command": list(argv), "wait-for-websocket": True, "interactive": False, "cwd": "/"}
        operation = await self.request("POST", f"/instances/{instance}/exec", body)
        # The agent's own beats find a dead connection.
        settings: dict[str, Any] = {"compression": None, "ping_interval": None, "proxy": None, "close_timeout": 1}
        settings["open_timeout"] = 2 * self._patience
        sockets: dict[str, ClientConnection] = {}

        async def open_socket(name: str) -> None:
            secret = quote(operation["metadata"]["fds"][name])
            path = f"/1.0/operations/{quote(operation['id'])}/websocket?secret={secret}"
            sockets[name] = (
                await unix_connect(self._socket, f"ws://incus{path}", **settings)
                if self._socket
                else await connect(f"wss{self._url.removeprefix('https')}{path}", ssl=self._tls, **settings)
            )
            unless_open.callback(sockets[name].transport.abort)

        with self._errors(), contextlib.ExitStack() as unless_open:
            # Together, as Incus waits only a few seconds for all of them.
            for failure in await asyncio.gather(*map(open_socket, _SOCKETS), return_exceptions=True):
                if failure:
                    raise failure
            unless_open.pop_all()
        return _stream([sockets[name] for name in _SOCKETS])


def _is_server(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0 and url == f"https://{parts.netloc}" and url.isprintable()
    except ValueError:
        return False


def _stream(sockets: "list[ClientConnection]") -> Stream:
    from websockets.exceptions import ConnectionClosed

    _, stdin, stdout, stderr = sockets
    loop, errors, (ours, relayed) = asyncio.get_running_loop(), bytearray(), socket.socketpair()
    ours.setblocking(False)
    relayed.setblocking(False)

    async def pieces(websocket: "ClientConnection") -> AsyncIterator[bytes]:
        with contextlib.suppress(ConnectionClosed):
            # A message of text marks the end.
            while isinstance(message := await websocket.recv(), bytes):
                yield message

    async def read() -> None:
        with contextlib.suppress(OSError):
            async for piece in pieces(stdout):
                await loop.sock_sendall(relayed, piece)
                await asyncio.sleep(0)
            relayed.shutdown(socket.SHUT_WR)

    async def read_errors() -> None:
        async for piece in pieces(stderr):
            errors[:] = (errors + piece)[-PIECE:]

    async def write() -> None:
        with contextlib.suppress(ConnectionClosed, OSError):
            while data := await loop.sock_recv(relayed, PIECE):
                await stdin.send(data)

    reading_errors, reading, writing = (asyncio.create_task(each()) for each in (read_errors, read, write))

    async def close() -> str:
        if reading.done():
            await asyncio.wait([reading_errors], timeout=1)
        for task in (reading_errors, reading, writing):
            task.cancel()
        # Incus kills the program when its control socket closes.
        for websocket in sockets:
            websocket.transport.abort()
        await asyncio.wait([reading, writing])
        ours.close()
        relayed.close()
        return last_line(bytes(errors))

    return Stream(ours, close)
