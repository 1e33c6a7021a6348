"""Sends the agent's source to a container, where the image's python3 runs it, and opens a link to it."""

import asyncio
import base64
import contextlib
import json
import socket
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from fanlane_providers import guest
from fanlane_providers.common.link import Link, LinkLost
from fanlane_providers.guest.paths import GREETING
from fanlane_providers.remote.backend import Backend, Stream

# Each comes after those that it imports.
_MODULES = (
    *("paths", "loop", "wire", "kernel", "system_files", "usage", "agent"),
    *("cache", "packing", "container_root", "container_init", "container"),
)
# The image's python3 may be an older one of the project's, in front of the system's.
_NEWEST_PYTHON = (
    'for n in .14 .13 .12 .11; do command -v python3$n >/dev/null && exec python3$n "$@"; done; exec python3 "$@"'
)
# Nothing follows the first line until the agent has greeted, so none of the stream is left in Python's buffer.
_PYTHON = (
    *("sh", "-c", _NEWEST_PYTHON, "sh", "-I", "-S", "-B", "-X", "utf8", "-c"),
    "import base64,sys,zlib;exec(zlib.decompress(base64.b64decode(sys.stdin.buffer.readline())))",
)
_LOADER = """\
import types
if sys.version_info < (3, 11):
    sys.exit("python3 is older than 3.11")
package = sys.modules["guest"] = types.ModuleType("guest")
for name, source in SOURCES:
    module = sys.modules["guest." + name] = types.ModuleType("guest." + name)
    module.__package__ = "guest"
    setattr(package, name, module)
    exec(compile(source, name, "exec"), vars(module))
module.main(PATIENCE)
"""
_MOST_BEFORE_GREETING = 1 << 16


@dataclass(frozen=True)
class Connection:
    link: Link
    stream: Stream

    async def close(self) -> None:
        await self.link.close()
        await self.stream.close()


async def connect(backend: Backend, container: str, sockets: Mapping[int, Path], patience: int) -> Connection:
    stream = await backend.connect(container, _PYTHON)
    try:
        with contextlib.suppress(OSError):
            async with asyncio.timeout(4 * patience):
                # The agent waits longer, so that this side is the one to tell of a loss.
                await asyncio.get_running_loop().sock_sendall(stream.connection, _program(4 * patience))
                await _skip_to_wire(stream.connection)
                return Connection(Link(stream.connection, sockets, patience), stream)
    except BaseException:
        await stream.close()
        raise
    raise LinkLost(await stream.close() or "the container's python3 did not answer")


async def _skip_to_wire(connection: socket.socket) -> None:
    """Reads one byte at a time, as what follows the greeting belongs to the wire."""
    seen = bytearray()
    while not seen.endswith(GREETING):
        if len(seen) > _MOST_BEFORE_GREETING or not (byte := await asyncio.get_running_loop().sock_recv(connection, 1)):
            raise OSError("no greeting")
        seen += byte


@cache
def _program(patience: int) -> bytes:
    sources = [(name, (files(guest) / f"{name}.py").read_text("utf-8")) for name in _MODULES]
    text = f"SOURCES, PATIENCE = {json.dumps(sources)}, {patience}\n{_LOADER}"
    return base64.b64encode(zlib.compress(text.encode())) + b"\n"
