"""Carries messages, and many streams that never hold each other up, over one connection. Both ends use it.

A frame is a kind (1 byte), a number (4), the length of its body (4) and the body. The number names a stream, or the
request that an answer belongs to. A request's streams have its number, and a program's errors have the next.
agent.pl has the same kinds.
"""

from __future__ import annotations

import _socket
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from collections.abc import Callable

    from .loop import Loop

DATA, TAKEN, UNWANTED, BEAT = range(4)
"""The wire's own: bytes of a stream or its end, room for more, a wish for no more, and a sign of life."""
RUN, SIGNAL, RESIZE, CONNECT, MEASURE, END, SET_UP, FREEZE, FETCH, PACK = range(4, 14)
"""The host's requests. Each body is a list of words, made by `encode`."""
HELLO, ANSWER, FAILURE, EXITED, ACCEPTED, BREACH = range(14, 20)
"""The guest's messages. They are plain text, so that the host parses nothing more than figures."""
FIRST_OF_GUEST = 1 << 31
"""The host numbers its requests and streams below this, and the guest its connections above."""
MOST_CONNECTIONS = 256
"""Further connections of a sandbox wait in its kernel, so that it cannot use up the host's descriptors."""
HEADER = struct.Struct("<BII")
PIECE, LONGEST_MESSAGE = 1 << 16, 1 << 23
WINDOW, NETWORK_WINDOW = 1 << 18, 1 << 20
"""How much of a stream may be on its way. A round trip over a network takes longer, so it needs more."""

_MOST_UNSENT = 1 << 28
# A guest's kernel splits a larger vsock packet over several buffers.
_LONGEST_WRITE = 1 << 14


def encode(*words: object) -> bytes:
    return b"".join(os.fsencode(str(word)) + b"\0" for word in words)


def decode(body: bytes) -> list[bytes]:
    return body.split(b"\0")[:-1]


class Wire:
    """Owns every descriptor that it is given. It closes if the other end breaks a rule, so its memory is bounded."""

    def __init__(
        self,
        loop: AbstractEventLoop | Loop,
        reading: int,
        writing: int,
        hear: Callable[[int, int, bytes], None],
        ended: Callable[[], None],
        window: int = WINDOW,
    ) -> None:
        """`reading` and `writing` may be one descriptor. Both ends must have the same `window`."""
        self._loop, self._reading, self._writing = loop, reading, writing
        self._hear, self._ended, self._window = hear, ended, window
        self._unread, self._unsent = bytearray(), bytearray()
        self._sources: dict[int, int] = {}
        self._room: dict[int, int] = {}
        self._sinks: dict[int, int] = {}
        self._waiting: dict[int, bytearray] = {}
        self._finished: set[int] = set()
        self._silence = 0
        self.closed = False
        self.fault: str | None = None
        """Why it was closed, unless the connection ended or this end was done with it."""
        os.set_blocking(reading, False)
        os.set_blocking(writing, False)
        loop.add_reader(reading, self._receive)

    def beat(self, patience: int) -> None:
        """To be called every second. Silence is counted in beats, so a stall of this end is not blamed on the other."""
        self._silence += 1
        self.send(BEAT, 0)
        if self._silence > patience:
            self.close(f"it did not answer for {patience} s")

    def connections(self) -> set[int]:
        """The open streams that the guest has numbered."""
        return {stream for stream in self.streams() if stream > FIRST_OF_GUEST}

    def streams(self) -> set[int]:
        return {*self._sources, *self._sinks}

    def delivering(self, stream: int) -> bool:
        return stream in self._sinks

    def send(self, kind: int, number: int, body: bytes = b"") -> None:
        if not self.closed:
            self._unsent += HEADER.pack(kind, number, len(body)) + body
            self._loop.add_writer(self._writing, self._flush)

    def send_from(self, stream: int, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._sources[stream], self._room[stream] = descriptor, self._window
        self._loop.add_reader(descriptor, self._read, stream)

    def deliver_to(self, stream: int, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._sinks[stream], self._waiting[stream] = descriptor, bytearray()

    def join(self, stream: int, descriptor: int) -> None:
        """Both directions of a socket or a terminal."""
        self.send_from(stream, os.dup(descriptor))
        self.deliver_to(stream, descriptor)

    def drop(self, stream: int) -> None:
        if stream in self._sources:
            self.send(DATA, stream)
            self._close_source(stream)
        if stream in self._sinks:
            self.send(UNWANTED, stream)
            self._close_sink(stream)

    def close(self, fault: str | None = None) -> None:
        """What has arrived is still delivered."""
        if self.closed:
            return
        self.closed, self.fault = True, fault
        self._loop.remove_reader(self._reading)
        self._loop.remove_writer(self._writing)
        for descriptor in {self._reading, self._writing}:
            os.close(descriptor)
        for stream in list(self._sources):
            self._close_source(stream)
        for stream in list(self._sinks):
            self._finished.add(stream)
            self._write(stream)
        self._ended()

    def _flush(self) -> None:
        try:
            del self._unsent[: os.write(self._writing, self._unsent[:_LONGEST_WRITE])]
        except BlockingIOError:
            return
        except OSError:
            self.close()
            return
        if not self._unsent:
            self._loop.remove_writer(self._writing)

    def _receive(self) -> None:
        data = _read_some(self._reading, WINDOW)
        if data == b"":
            self.close()
            return
        self._unread += data or b""
        self._silence = 0
        while len(self._unread) >= HEADER.size and not self.closed:
            kind, number, size = HEADER.unpack_from(self._unread)
            if kind > BREACH or size > LONGEST_MESSAGE:
                self.close("it sent a frame of no known form")
                return
            if len(self._unsent) > _MOST_UNSENT:
                self.close("it does not read what it is sent")
                return
            if len(self._unread) < HEADER.size + size:
                return
            body = bytes(self._unread[HEADER.size : HEADER.size + size])
            del self._unread[: HEADER.size + size]
            self._take(kind, number, body)

    def _take(self, kind: int, number: int, body: bytes) -> None:
        if kind > BEAT:
            self._hear(kind, number, body)
        elif kind == DATA and number in self._sinks:
            if len(self._waiting[number]) + len(body) > self._window or number in self._finished:
                self.close("it sent more data than was allowed")
                return
            self._waiting[number] += body
            if not body:
                self._finished.add(number)
            self._write(number)
        elif kind == TAKEN and number in self._sources:
            self._room[number] = min(self._window, self._room[number] + int.from_bytes(body[:4]))
            if self._room[number]:
                self._loop.add_reader(self._sources[number], self._read, number)
        elif kind == UNWANTED and number in self._sources:
            self._close_source(number)

    def _read(self, stream: int) -> None:
        data = _read_some(self._sources[stream], min(PIECE, self._room[stream]))
        if data is None:
            return
        self.send(DATA, stream, data)
        self._room[stream] -= len(data)
        if not data:
            self._close_source(stream)
        elif not self._room[stream]:
            self._loop.remove_reader(self._sources[stream])

    def _write(self, stream: int) -> None:
        descriptor, waiting = self._sinks[stream], self._waiting[stream]
        try:
            if waiting:
                written = os.write(descriptor, waiting)
                del waiting[:written]
                self.send(TAKEN, stream, written.to_bytes(4))
        except BlockingIOError:
            pass
        except OSError:
            self.send(UNWANTED, stream)
            self._close_sink(stream)
            return
        if waiting:
            self._loop.add_writer(descriptor, self._write, stream)
        elif stream in self._finished:
            self._close_sink(stream)
        else:
            self._loop.remove_writer(descriptor)

    def _close_source(self, stream: int) -> None:
        descriptor = self._sources.pop(stream)
        del self._room[stream]
        self._loop.remove_reader(descriptor)
        os.close(descriptor)

    def _close_sink(self, stream: int) -> None:
        descriptor = self._sinks.pop(stream)
        del self._waiting[stream]
        self._finished.discard(stream)
        self._loop.remove_writer(descriptor)
        try:
            connection = _socket.socket(fileno=descriptor)
        except OSError:
            os.close(descriptor)
            return
        try:  # noqa: SIM105
            # The other direction has a descriptor of its own, so closing this one would tell the peer nothing.
            connection.shutdown(_socket.SHUT_WR)
        except OSError:
            pass
        connection.close()


def _read_some(descriptor: int, most: int) -> bytes | None:
    """None if there is nothing yet. A failure is the end: a terminal reports its end so."""
    try:
        return os.read(descriptor, most)
    except BlockingIOError:
        return None
    except OSError:
        return b""
