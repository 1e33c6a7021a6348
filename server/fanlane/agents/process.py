"""An agent's process, read in bounded memory whatever it prints."""

import asyncio
import codecs
import json
from collections.abc import AsyncIterator, Callable
from typing import Any

from fanlane.model.text import one_line, without_colour

LONGEST_LINE = 32 << 20
_PIECE = 1 << 16
_POLL_SECONDS = 0.05
_DRAIN_POLLS = 10


async def pieces(process: asyncio.subprocess.Process, stream: asyncio.StreamReader | None) -> AsyncIterator[bytes]:
    """A stream up to its end, or up to what the process had written when it exited."""
    assert stream is not None
    # Counted in turns of the loop and not in seconds, so that a stalled machine loses no output.
    polls_left, bytes_left = _DRAIN_POLLS, 4 << 20
    loop = asyncio.get_running_loop()
    next_poll = loop.time() + _POLL_SECONDS
    while polls_left > 0 and bytes_left > 0:
        try:
            async with asyncio.timeout(_POLL_SECONDS if process.returncode is not None else 5 * _POLL_SECONDS):
                piece = await stream.read(_PIECE)
        except TimeoutError:
            piece = b""
        else:
            if not piece:
                return
            yield piece
            # A read of buffered data does not yield, and a flood must not starve the other lanes.
            await asyncio.sleep(0)
        if process.returncode is not None:
            bytes_left -= len(piece)
            if loop.time() >= next_poll:
                polls_left, next_poll = polls_left - 1, loop.time() + _POLL_SECONDS


async def texts(source: AsyncIterator[bytes]) -> AsyncIterator[str]:
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    async for piece in source:
        if text := decoder.decode(piece):
            yield text
    if text := decoder.decode(b"", final=True):
        yield text


async def json_objects(source: AsyncIterator[bytes], stray: Callable[[str], None]) -> AsyncIterator[dict[str, Any]]:
    """One object a line. The start of any other line, or of one that is too long, goes to `stray`."""
    async for line in _lines(source):
        text = line.decode(errors="replace")
        try:
            value = json.loads(text)
        except (ValueError, RecursionError):
            value = None
        if isinstance(value, dict):
            yield value
        elif text.strip():
            stray(one_line(text, 500) + "\n")


async def _lines(source: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    line = bytearray()
    async for piece in source:
        *ends, rest = piece.split(b"\n")
        for end in ends:
            yield bytes(line + end[: LONGEST_LINE - len(line)])
            line.clear()
        line += rest[: LONGEST_LINE - len(line)]
    if line:
        yield bytes(line)


class Tail:
    """The end of a stream, kept to explain a failure."""

    def __init__(self) -> None:
        self.text = ""

    def add(self, text: str) -> None:
        self.text = (self.text + text)[-4000:]

    async def follow(self, source: AsyncIterator[bytes]) -> None:
        async for text in texts(source):
            self.add(text)

    @property
    def last_line(self) -> str:
        """The last line that names an error, or else the last one. A stack trace ends with neither."""
        lines = [line for line in without_colour(self.text).splitlines() if line.strip()]
        errors = [line for line in lines if "error" in line.lower() and not line[0].isspace()]
        return one_line((errors or lines or [""])[-1], 160)


def ended(status: int, tail: Tail) -> str:
    how = f"exited with status {status}"
    return f"{how}: {tail.last_line}" if tail.last_line else how
