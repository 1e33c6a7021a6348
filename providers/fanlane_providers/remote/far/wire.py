"""Many streams over one, for both ends. Each has its own window, so one that is not read holds up no other."""

import asyncio
import contextlib
import itertools
import json
import struct
from collections.abc import Awaitable, Callable
from typing import Any

GREETING = b"fanlane porter\n"
PIECE = 1 << 16
_WINDOW = 1 << 20
_LONGEST_MESSAGE = 64 << 20
_MOST_CHANNELS = 4096
_HEADER, _NUMBER = struct.Struct(">BII"), struct.Struct(">I")
_OPEN, _DATA, _CREDIT, _END, _CLOSE, _BEAT = range(6)


class Channel(asyncio.Transport):
    def __init__(self, link: "Link", number: int) -> None:
        super().__init__()
        self._link, self._number = link, number
        self._waiting, self._credit, self._owed = bytearray(), _WINDOW, 0
        self._paused = self._blocked = self._ending = self._ended = self._closing = False
        self.reader = asyncio.StreamReader()
        self._protocol = asyncio.StreamReaderProtocol(self.reader)
        self._protocol.connection_made(self)
        self.writer = asyncio.StreamWriter(self, self._protocol, self.reader, asyncio.get_running_loop())

    def send(self, **message: object) -> None:
        text = json.dumps(message).encode()
        self.write(_NUMBER.pack(len(text)) + text)

    async def receive(self) -> dict[str, Any]:
        """Raises EOFError if the channel ends first."""
        (length,) = _NUMBER.unpack(await self.reader.readexactly(_NUMBER.size))
        if length > _LONGEST_MESSAGE:
            raise ValueError("a message is too long")
        return dict(json.loads(await self.reader.readexactly(length)))

    def write(self, data: "bytes | bytearray | memoryview[Any]") -> None:
        if not self._closing:
            self._waiting += data
            self._flush()

    def write_eof(self) -> None:
        self._ending = True
        self._flush()

    def can_write_eof(self) -> bool:
        return True

    def close(self) -> None:
        self._closing = True
        self._flush()

    def is_closing(self) -> bool:
        return self._closing

    def pause_reading(self) -> None:
        self._paused = True

    def resume_reading(self) -> None:
        self._paused = False
        self._grant()

    def _flush(self) -> None:
        if self._number not in self._link.channels:
            return
        while size := min(len(self._waiting), self._credit, PIECE):
            self._link.emit(_DATA, self._number, bytes(self._waiting[:size]))
            del self._waiting[:size]
            self._credit -= size
        if self._blocked != bool(self._waiting):
            self._blocked = not self._blocked
            (self._protocol.pause_writing if self._blocked else self._protocol.resume_writing)()
        if not self._waiting and self._closing:
            self._link.emit(_CLOSE, self._number)
            self.drop()
        elif not self._waiting and self._ending:
            self._ending = False
            self._link.emit(_END, self._number)

    def _grant(self) -> None:
        if not self._paused and self._owed >= _WINDOW // 4:
            self._link.emit(_CREDIT, self._number, _NUMBER.pack(self._owed))
            self._owed = 0

    def drop(self) -> None:
        self._closing = True
        del self._link.channels[self._number]
        self._protocol.connection_lost(None)

    def take(self, kind: int, payload: bytes) -> None:
        if kind == _DATA:
            self._owed += len(payload)
            if self._owed > _WINDOW or self._ended:
                raise ValueError("more data than was allowed")
            self._protocol.data_received(payload)
            self._grant()
        elif kind == _CREDIT:
            self._credit += int.from_bytes(payload, "big")
            self._flush()
        elif kind == _END:
            self._ended = True
            self._protocol.eof_received()
        else:
            self.drop()


class Link:
    """`serve` is called with the channels that the other end opens together. They are closed when it returns."""

    def __init__(
        self, write: Callable[[bytes], object], serve: Callable[[list[Channel]], Awaitable[None]], *, near: bool
    ) -> None:
        self.channels: dict[int, Channel] = {}
        self._write, self._serve, self._near = write, serve, near
        self._numbers = itertools.count(int(near), 2)
        self._tasks: set[asyncio.Task[None]] = set()
        self._silence = 0
        self._over = False

    def open(self, count: int = 1) -> list[Channel]:
        numbers = [next(self._numbers) for _ in range(count)]
        self.emit(_OPEN, numbers[0], bytes([count]))
        channels = self._add(numbers)
        if self._over:
            for channel in channels:
                channel.drop()
        return channels

    def emit(self, kind: int, number: int, payload: bytes = b"") -> None:
        if not self._over:
            self._write(_HEADER.pack(kind, number, len(payload)) + payload)

    async def run(self, reader: asyncio.StreamReader, patience: float) -> None:
        """Returns at the stream's end. Raises TimeoutError after a silence, and ValueError for a broken frame."""
        loops = [asyncio.create_task(self._read(reader)), asyncio.create_task(self._beat(patience))]
        try:
            done, _ = await asyncio.wait(loops, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            self._over = True
            for task in (*loops, *self._tasks):
                task.cancel()
            for channel in list(self.channels.values()):
                channel.drop()

    def _add(self, numbers: list[int]) -> list[Channel]:
        self.channels.update({number: Channel(self, number) for number in numbers})
        return [self.channels[number] for number in numbers]

    async def _beat(self, patience: float) -> None:
        # Counted in beats and not by the clock, so that a stall of this end is not blamed on the other.
        while self._silence < patience:
            self._silence += 1
            self.emit(_BEAT, 0)
            await asyncio.sleep(1)
        raise TimeoutError

    async def _read(self, reader: asyncio.StreamReader) -> None:
        with contextlib.suppress(EOFError, ConnectionError):
            while True:
                kind, number, length = _HEADER.unpack(await reader.readexactly(_HEADER.size))
                if kind > _BEAT or length > PIECE:
                    raise ValueError("a frame of no known form")
                payload = await reader.readexactly(length)
                self._silence = 0
                if kind == _OPEN:
                    self._accept([number + 2 * index for index in range(sum(payload[:1]))])
                elif kind != _BEAT and number in self.channels:
                    self.channels[number].take(kind, payload)
                await asyncio.sleep(0)

    def _accept(self, numbers: list[int]) -> None:
        taken = any(number in self.channels or number % 2 == self._near for number in numbers)
        if taken or not numbers or len(self.channels) > _MOST_CHANNELS:
            raise ValueError("a channel that cannot be opened")
        task = asyncio.create_task(self._attend(self._add(numbers)))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _attend(self, channels: list[Channel]) -> None:
        try:
            with contextlib.suppress(EOFError, OSError):
                await self._serve(channels)
        finally:
            for channel in channels:
                channel.close()


async def pour(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Copies until either side ends, and passes the end on."""
    with contextlib.suppress(OSError):
        while data := await reader.read(PIECE):
            writer.write(data)
            await writer.drain()
            # Neither call yields while data is ready.
            await asyncio.sleep(0)
    with contextlib.suppress(OSError):
        writer.write_eof()


async def join(channel: Channel, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Carries a connection both ways over a channel, then closes both."""
    outward = asyncio.create_task(pour(reader, channel.writer))
    closed = asyncio.create_task(channel.writer.wait_closed())
    try:
        await pour(channel.reader, writer)
        await asyncio.wait([outward, closed], return_when=asyncio.FIRST_COMPLETED)
    finally:
        outward.cancel()
        channel.close()
        writer.close()
