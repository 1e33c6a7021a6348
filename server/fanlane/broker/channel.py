"""What the broker and its child say to each other.

Messages are pickled, as in multiprocessing: both ends are this package, on a socket pair that no other process holds.
"""

import asyncio
import pickle
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from fanlane.broker.certificates import CertificateAuthority
from fanlane.model.mcp import RemoteServer
from fanlane.model.network import Event, Gating, LogEntry, NetworkPolicy, Upstream, Usage


@dataclass(frozen=True)
class Start:
    folder: Path
    upstream: Upstream
    authority: CertificateAuthority
    roots: bytes
    """The user's own."""
    keys: Mapping[str, str] = field(repr=False)
    proxy_login: str | None = field(repr=False)


@dataclass(frozen=True)
class Open:
    """The lane's listening socket is sent just before this."""

    lane: str
    policy: NetworkPolicy
    placeholders: Mapping[str, str]
    spent: Usage
    servers: tuple[RemoteServer, ...]
    gating: Gating | None
    is_paused: bool = False


@dataclass(frozen=True)
class Decide:
    lane: str
    request: str
    is_approved: bool


@dataclass(frozen=True)
class Pause:
    lane: str
    is_paused: bool


@dataclass(frozen=True)
class AllowHost:
    lane: str
    host: str


@dataclass(frozen=True)
class Close:
    lane: str


@dataclass(frozen=True)
class KeyWanted:
    lane: str
    credential: str


@dataclass(frozen=True)
class KeyRead:
    credential: str
    key: str = field(repr=False)


@dataclass(frozen=True)
class Echo:
    """Comes back once every earlier order has been carried out."""


@dataclass(frozen=True)
class Logged:
    lane: str
    entry: LogEntry


type Order = Start | Open | Decide | Pause | AllowHost | Close | KeyRead | Echo
type Report = Event | Logged | KeyWanted | Echo


class ControlChannel[Sent, Received]:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer

    def send(self, message: Sent) -> None:
        if not self._writer.is_closing():
            data = pickle.dumps(message)
            self._writer.write(len(data).to_bytes(4) + data)

    async def __aiter__(self) -> AsyncIterator[Received]:
        """Ends when the other process does."""
        while True:
            try:
                size = int.from_bytes(await self._reader.readexactly(4))
                data = await self._reader.readexactly(size)
            except (asyncio.IncompleteReadError, ConnectionError):
                return
            yield cast(Received, pickle.loads(data))

    def close(self) -> None:
        self._writer.transport.abort()
