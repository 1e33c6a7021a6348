"""This process's end of the wire. Whatever arrives may be a lie, and can harm only the sandbox that told it."""

import asyncio
import contextlib
import errno
import itertools
import marshal
import os
import socket
from collections.abc import Callable, Mapping
from pathlib import Path

from fanlane_providers.api import ProviderError
from fanlane_providers.linux.program import Program
from fanlane_providers.vms.guest import wire

_MOST_CONNECTIONS = 512
_PATIENCE_SECONDS, _RETRY_SECONDS = 300, 0.02
_KILLED = 137


class GuestProgram(Program):
    """Its `pid` is the guest's."""

    def __init__(self, link: "Link", number: int) -> None:
        self.number, self._link = number, link
        self._loop = asyncio.get_running_loop()
        self._status: asyncio.Future[int] = self._loop.create_future()

    def exited(self, status: int) -> None:
        self._status.set_result(status)

    @property
    def returncode(self) -> int | None:
        return self._status.result() if self._status.done() else None

    async def wait(self) -> int:
        return await asyncio.shield(self._status)

    def send_signal(self, signal: int) -> None:
        self._link.tell(wire.SIGNAL, self.number, int(signal))


class Link:
    def __init__(self, connection: socket.socket, sockets: Mapping[int, Path], breached: Callable[[str], None]) -> None:
        self._sockets, self._breached = sockets, breached
        self._numbers = itertools.count(2, 2)
        self._answers: dict[int, asyncio.Future[bytes]] = {}
        self._programs: dict[int, GuestProgram] = {}
        self._connecting: dict[int, asyncio.Task[None]] = {}
        self.greeted = asyncio.Event()
        self.wire = wire.Wire(asyncio.get_running_loop(), connection.detach(), self._hear, self._end)

    def number(self) -> int:
        """For a request and its streams. A program's errors take the next one too."""
        return next(self._numbers)

    def tell(self, kind: int, *arguments: object) -> None:
        self.wire.send(kind, 0, marshal.dumps(arguments))  # type: ignore[arg-type]

    async def ask(self, kind: int, *arguments: object, number: int | None = None) -> bytes:
        if self.wire.closed:
            raise ProviderError("its VM has ended. Start another.")
        number = number or self.number()
        self._answers[number] = asyncio.get_running_loop().create_future()
        self.wire.send(kind, number, marshal.dumps(arguments))  # type: ignore[arg-type]
        try:
            return await asyncio.wait_for(self._answers[number], _PATIENCE_SECONDS)
        except TimeoutError:
            self.wire.close()
            raise ProviderError(f"its VM gave no answer in {_PATIENCE_SECONDS} s. Start another.") from None
        finally:
            del self._answers[number]

    async def figures(self, count: int, kind: int, *arguments: object, number: int | None = None) -> list[int]:
        words = (await self.ask(kind, *arguments, number=number)).split(maxsplit=count)
        if len(words) != count or not all(map(_is_figure, words)):
            raise ProviderError("its VM gave an answer that makes no sense. Start another.")
        return list(map(int, words))

    def program(self) -> GuestProgram:
        program = GuestProgram(self, self.number())
        # Also keeps it from being collected, which would close its input.
        self._programs[program.number] = program
        return program

    def _hear(self, kind: int, number: int, body: bytes) -> None:
        answer = self._answers.get(number)
        if kind == wire.ANSWER and answer and not answer.done():
            answer.set_result(body)
        elif kind == wire.FAILURE and answer and not answer.done():
            answer.set_exception(ProviderError(f"its VM says {body[:500].decode(errors='replace')!r}."))
        elif kind == wire.HELLO:
            self.greeted.set()
        elif kind == wire.EXITED and number in self._programs and _is_figure(body):
            self._programs.pop(number).exited(int(body))
        elif kind == wire.BREACH and body in (b"memory", b"processes"):
            self._breached(body.decode())
        elif kind == wire.ACCEPTED:
            path = self._sockets.get(int(body)) if _is_figure(body) else None
            taken = {each for each in self.wire.streams() if each >= wire.FIRST_OF_GUEST} | set(self._connecting)
            if not path or number < wire.FIRST_OF_GUEST or number in taken or len(taken) >= _MOST_CONNECTIONS:
                self.wire.send(wire.REFUSED, number)
            else:
                self._connecting[number] = asyncio.create_task(self._lead_out(number, path))

    async def _lead_out(self, number: int, path: Path) -> None:
        try:
            with socket.socket(socket.AF_UNIX) as outside, contextlib.ExitStack() as stack:
                outside.setblocking(False)
                # An address holds 108 bytes, and the name of a descriptor always fits.
                stack.callback(os.close, descriptor := os.open(path, os.O_PATH))
                # A full backlog of a unix socket has no event to wait for.
                while (failure := outside.connect_ex(f"/proc/self/fd/{descriptor}")) == errno.EAGAIN:
                    await asyncio.sleep(_RETRY_SECONDS)
                self.wire.send(wire.REFUSED if failure else wire.JOINED, number)
                if not failure:
                    self.wire.join(number, outside.detach())
        except OSError:
            self.wire.send(wire.REFUSED, number)
        finally:
            del self._connecting[number]

    def _end(self) -> None:
        for task in self._connecting.values():
            task.cancel()
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(ProviderError("its VM has ended. Start another."))
        while self._programs:
            self._programs.popitem()[1].exited(_KILLED)


def _is_figure(text: bytes) -> bool:
    return text.isdigit() and len(text) < 20
