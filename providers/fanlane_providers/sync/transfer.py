"""The host's half of guest/cache.py and guest/packing.py. Each function raises OSError."""

import asyncio
import tempfile
from collections.abc import Iterator
from pathlib import Path

from fanlane_providers.common.link import Link
from fanlane_providers.common.records import Download
from fanlane_providers.guest import paths, wire
from fanlane_providers.guest.wire import PIECE
from fanlane_providers.sync.trees import Tree
from fanlane_providers.sync.unpacking import unpack


async def send(link: Link, tree: Tree) -> None:
    async with link.exchange(wire.FETCH, tree.digest, tree.size) as (reader, writer):
        while wanted := await _line(reader):
            for digest in wanted.decode(errors="replace").split():
                if digest not in tree.blobs:
                    raise OSError("it asked for a file that it was not offered")
                for piece in _pieces(tree.blobs[digest]):
                    writer.write(piece)
                    await writer.drain()
                    await asyncio.sleep(0)


async def receive(link: Link, download: Download, room: int, scratch: Path) -> list[str]:
    """Returns some names of what did not fit in `room` bytes. Raises ValueError for a malformed layer."""
    folder = paths.upper(download.layer) if isinstance(download.layer, int) else paths.tree(download.layer)
    # Whole before any of it is laid down, so that a lost connection leaves no half of a file.
    with tempfile.TemporaryFile(dir=scratch) as spool:
        async with link.exchange(wire.PACK, folder, room) as (reader, _):
            while data := await reader.read(PIECE):
                spool.write(data)
                # Lines can be several times longer than what their entries count.
                if spool.tell() > 8 * room + PIECE:
                    raise OSError("it sent more than was allowed")
        spool.seek(0)
        return await asyncio.to_thread(unpack, spool, download.landing, room)


async def _line(reader: asyncio.StreamReader) -> bytes:
    """Empty at the end of the stream, also if that came in the middle of a line."""
    try:
        return await reader.readuntil()
    except asyncio.IncompleteReadError:
        return b""
    except asyncio.LimitOverrunError:
        raise OSError("it asked for too many files at once") from None


def _pieces(blob: bytes | tuple[str, int]) -> Iterator[bytes]:
    if isinstance(blob, bytes):
        yield blob
        return
    path, left = blob
    with open(path, "rb") as file:
        while left:
            # A file that has shrunk is padded. The cache finds by the digest that it has changed.
            piece = file.read(min(left, PIECE)) or bytes(min(left, PIECE))
            left -= len(piece)
            yield piece
