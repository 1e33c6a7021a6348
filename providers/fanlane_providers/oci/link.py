"""The host's end of the wire to init.pl. Whatever arrives may be a lie, and can harm only the sandbox that told it."""

import asyncio
import itertools
import os
import socket
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from fanlane_providers.linux.forwarding import MOST_CONNECTIONS, carry, dial_unix
from fanlane_providers.linux.program import Program
from fanlane_providers.vms.guest.wire import Wire

RUN, SIGNAL, RESIZE, CONNECT, MEASURE, END = range(3, 9)
_ANSWER, _FAILURE, _EXITED, _ACCEPTED = range(9, 13)
_GREETING, _FIRST_OF_GUEST, _KILLED = 1, 1 << 31, 137


class RelayedProgram(Program):
    """Its `pid` is the sandbox's own."""

    def __init__(self, link: "Link") -> None:
        self.number, self._link, self._loop = link.number(), link, asyncio.get_running_loop()
        self.status: asyncio.Future[int] = self._loop.create_future()

    @property
    def returncode(self) -> int | None:
        return self.status.result() if self.status.done() else None

    async def wait(self) -> int:
        return await asyncio.shield(self.status)

    def send_signal(self, signal: int) -> None:
        self._link.tell(SIGNAL, self.number, int(signal))


class Link:
    def __init__(self, connection: socket.socket, sockets: Mapping[int, Path]) -> None:
        self._loop, self._sockets, self._numbers = asyncio.get_running_loop(), sockets, itertools.count(2, 2)
        self.greeting: asyncio.Future[bytes] = self._loop.create_future()
        self._answers = {_GREETING: self.greeting}
        self._programs: dict[int, RelayedProgram] = {}
        self._carrying: set[asyncio.Task[None]] = set()
        self.wire = Wire(self._loop, connection.detach(), self._hear, self._end)

    def number(self) -> int:
        """For a request and its streams. A program's errors take the next one too."""
        return next(self._numbers)

    def program(self) -> RelayedProgram:
        program = RelayedProgram(self)
        # Also keeps it from being collected, which would close its input.
        self._programs[program.number] = program
        return program

    def join(self, number: int) -> socket.socket:
        """The far side of a stream in both directions, as a socket that does not block."""
        ours, wires = socket.socketpair()
        self.wire.join(number, wires.detach())
        ours.setblocking(False)
        return ours

    def tell(self, kind: int, *words: object, number: int = 0) -> None:
        self.wire.send(kind, number, b"".join(os.fsencode(str(word)) + b"\0" for word in words))

    async def ask(self, kind: int, *words: object, number: int | None = None, figures: int = 1) -> list[int]:
        """Raises OSError if it fails inside, or the sandbox ends."""
        if self.wire.closed:
            raise OSError("it has ended")
        number = number or self.number()
        self._answers[number] = self._loop.create_future()
        self.tell(kind, *words, number=number)
        try:
            answer = (await self._answers[number]).split(maxsplit=figures)
        finally:
            del self._answers[number]
        if len(answer) != figures or not all(map(_is_figure, answer)):
            raise OSError("its answer makes no sense")
        return list(map(int, answer))

    async def close(self) -> None:
        self.wire.close()
        await asyncio.gather(*self._carrying, return_exceptions=True)

    def _hear(self, kind: int, number: int, body: bytes) -> None:
        answer = self._answers.get(number)
        if kind == _ANSWER and answer and not answer.done():
            answer.set_result(body)
        elif kind == _FAILURE and answer and not answer.done():
            answer.set_exception(OSError(repr(body[:200].strip().decode(errors="replace"))))
        elif kind == _EXITED and number in self._programs and _is_figure(body):
            self._programs.pop(number).status.set_result(int(body))
        elif kind == _ACCEPTED:
            self._lead_out(number, self._sockets.get(int(body)) if _is_figure(body) else None)

    def _lead_out(self, number: int, path: Path | None) -> None:
        streams = {each for each in self.wire.streams() if each > _FIRST_OF_GUEST}
        # An honest init stays well below this, though some connections are still closing here.
        crowded = max(len(streams), len(self._carrying)) > 4 * MOST_CONNECTIONS
        if not path or number <= _FIRST_OF_GUEST or number in streams or crowded:
            self.wire.close()
            return
        task = asyncio.create_task(carry(self.join(number), partial(dial_unix, path)))
        self._carrying.add(task)
        task.add_done_callback(self._carrying.discard)

    def _end(self) -> None:
        for task in self._carrying:
            task.cancel()
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(OSError("it has ended"))
        while self._programs:
            program = self._programs.popitem()[1]
            program.status.set_result(_KILLED)
            if stdin := getattr(program, "stdin", None):
                stdin.close()


def _is_figure(text: bytes) -> bool:
    return text.isdigit() and len(text) < 20
