"""Carries messages, and many streams that never hold each other up, over one descriptor. Both ends use it."""

from __future__ import annotations

import _socket
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import AbstractEventLoop
    from collections.abc import Callable

    from .loop import Loop

DATA, TAKEN, UNWANTED = range(3)
# Requests of the host, each marshalled. The guest answers with ANSWER or FAILURE, under the request's number.
SET_UP, RUN, SIGNAL, RESIZE, CONNECT, MEASURE, FREEZE, END = range(3, 11)
# From the guest, in plain text: the host never unmarshals.
HELLO, ANSWER, FAILURE, EXITED, ACCEPTED, BREACH = range(11, 17)
# The host's answers to ACCEPTED.
JOINED, REFUSED = range(17, 19)
FIRST_OF_GUEST = 1 << 31
"""The host numbers its requests and streams below this."""

_HEADER = struct.Struct("<BII")
_PIECE, _WINDOW, _LONGEST_MESSAGE, _MOST_UNSENT = 1 << 16, 1 << 18, 1 << 23, 1 << 28
# A guest's kernel splits a larger vsock packet over several buffers.
_LONGEST_WRITE = 1 << 14


class Wire:
    """Owns every descriptor that it is given. It closes if the other end breaks a rule, so its memory is bounded."""

    def __init__(
        self,
        loop: AbstractEventLoop | Loop,
        descriptor: int,
        hear: Callable[[int, int, bytes], None],
        ended: Callable[[], None],
    ) -> None:
        self._loop, self._descriptor, self._hear, self._ended = loop, descriptor, hear, ended
        self._unread, self._unsent = bytearray(), bytearray()
        self._sources: dict[int, int] = {}
        self._room: dict[int, int] = {}
        self._sinks: dict[int, int] = {}
        self._waiting: dict[int, bytearray] = {}
        self._finished: set[int] = set()
        self.closed = False
        os.set_blocking(descriptor, False)
        loop.add_reader(descriptor, self._receive)

    def streams(self) -> set[int]:
        return {*self._sources, *self._sinks}

    def delivering(self, stream: int) -> bool:
        return stream in self._sinks

    def send(self, kind: int, number: int, body: bytes = b"") -> None:
        if not self.closed:
            self._unsent += _HEADER.pack(kind, number, len(body)) + body
            self._loop.add_writer(self._descriptor, self._flush)

    def send_from(self, stream: int, descriptor: int) -> None:
        os.set_blocking(descriptor, False)
        self._sources[stream], self._room[stream] = descriptor, _WINDOW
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

    def close(self) -> None:
        """What has arrived is still delivered."""
        if self.closed:
            return
        self.closed = True
        self._loop.remove_reader(self._descriptor)
        self._loop.remove_writer(self._descriptor)
        os.close(self._descriptor)
        for stream in list(self._sources):
            self._close_source(stream)
        for stream in list(self._sinks):
            self._finished.add(stream)
            self._write(stream)
        self._ended()

    def _flush(self) -> None:
        try:
            del self._unsent[: os.write(self._descriptor, self._unsent[:_LONGEST_WRITE])]
        except BlockingIOError:
            return
        except OSError:
            self.close()
            return
        if not self._unsent:
            self._loop.remove_writer(self._descriptor)

    def _receive(self) -> None:
        data = _read_some(self._descriptor, _WINDOW)
        if data == b"":
            self.close()
            return
        self._unread += data or b""
        while len(self._unread) >= _HEADER.size and not self.closed:
            kind, number, size = _HEADER.unpack_from(self._unread)
            if size > _LONGEST_MESSAGE or len(self._unsent) > _MOST_UNSENT:
                self.close()
                return
            if len(self._unread) < _HEADER.size + size:
                return
            body = bytes(self._unread[_HEADER.size : _HEADER.size + size])
            del self._unread[: _HEADER.size + size]
            self._take(kind, number, body)

    def _take(self, kind: int, number: int, body: bytes) -> None:
        if kind > UNWANTED:
            self._hear(kind, number, body)
        elif kind == DATA and number in self._sinks:
            self._waiting[number] += body
            if len(self._waiting[number]) > _WINDOW:
                self.close()
                return
            if not body:
                self._finished.add(number)
            self._write(number)
        elif kind == TAKEN and number in self._sources:
            self._room[number] = min(_WINDOW, self._room[number] + int.from_bytes(body[:4]))
            if self._room[number]:
                self._loop.add_reader(self._sources[number], self._read, number)
        elif kind == UNWANTED and number in self._sources:
            self._close_source(number)

    def _read(self, stream: int) -> None:
        data = _read_some(self._sources[stream], min(_PIECE, self._room[stream]))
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
