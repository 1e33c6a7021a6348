"""The host's end of the wire to an agent. Whatever arrives may be a lie, and can harm only the sandbox that told it."""

import asyncio
import contextlib
import itertools
import signal
import socket
from collections.abc import AsyncIterator, Mapping
from functools import partial
from pathlib import Path

from fanlane_providers.api import Limits
from fanlane_providers.common import seccomp
from fanlane_providers.common.forwarding import carry, dial_unix
from fanlane_providers.common.program import Program
from fanlane_providers.common.text import printable
from fanlane_providers.guest import wire

_ANSWER_SECONDS = 300


class LinkLost(OSError):
    """The agent cannot be heard. The message is only the cause."""


class Link:
    def __init__(self, connection: socket.socket, sockets: Mapping[int, Path], patience: int | None = None) -> None:
        """With `patience`, it crosses a network: both ends send beats, and that many seconds of silence end it."""
        self._loop, self._sockets, self._patience = asyncio.get_running_loop(), sockets, patience
        self._numbers = itertools.count(2, 2)
        self._answers: dict[int, asyncio.Future[bytes]] = {}
        self._programs: dict[int, Program] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._greeting: bytes | None = None
        self._greeted = asyncio.Event()
        self.passed: str | None = None
        """The limit for which the agent says that it ended the programs."""
        descriptor, window = connection.detach(), wire.NETWORK_WINDOW if patience else wire.WINDOW
        self.wire = wire.Wire(self._loop, descriptor, descriptor, self._hear, self._end, window)
        if patience:
            self._tasks.add(asyncio.create_task(self._beat(patience)))

    @property
    def lost(self) -> str | None:
        """Why it has ended."""
        if not self.wire.closed:
            return None
        return self.wire.fault or ("the connection closed" if self._patience else "it has ended")

    def check(self) -> None:
        if self.lost:
            raise LinkLost(self.lost)

    async def greeting(self) -> bytes:
        await self._greeted.wait()
        if self._greeting is None:
            raise LinkLost(self.lost)
        return self._greeting

    def number(self) -> int:
        """For a request and its streams."""
        self.check()
        return next(self._numbers)

    def tell(self, kind: int, *words: object, number: int = 0) -> None:
        self.wire.send(kind, number, wire.encode(*words))

    async def ask(self, kind: int, *words: object, number: int | None = None) -> bytes:
        """Raises OSError if the agent says that it failed."""
        self.check()
        number = number or self.number()
        self._answers[number] = self._loop.create_future()
        self.tell(kind, *words, number=number)
        try:
            # While beats arrive, a request such as a transfer may take as long as it does.
            return await asyncio.wait_for(self._answers[number], None if self._patience else _ANSWER_SECONDS)
        except TimeoutError:
            self.wire.close(f"it gave no answer in {_ANSWER_SECONDS} s")
            raise LinkLost(self.lost) from None
        finally:
            del self._answers[number]

    async def figures(self, count: int, kind: int, *words: object, number: int | None = None) -> list[int]:
        answer = (await self.ask(kind, *words, number=number)).split(maxsplit=count)
        if len(answer) != count or not all(map(_is_figure, answer)):
            raise OSError("its answer makes no sense")
        return list(map(int, answer))

    async def set_up(self, limits: Limits, *details: object) -> bytes:
        """Has the agent build the sandbox. `details` are for its own kind of agent."""
        ports, program = " ".join(map(str, self._sockets)), seccomp.bpf_program().hex()
        return await self.ask(wire.SET_UP, ports, program, limits.memory or 0, limits.processes or 0, *details)

    def program(self, number: int) -> Program:
        """One that is about to be run under this number. If the link ends first, it counts as killed."""
        # Keeping it also stops its collection, which would close its input.
        self._programs[number] = Program(self._loop.create_future(), partial(self.tell, wire.SIGNAL, number))
        return self._programs[number]

    def join(self, number: int) -> socket.socket:
        """A stream in both directions, as a socket that does not block."""
        ours, wires = socket.socketpair()
        self.wire.join(number, wires.detach())
        ours.setblocking(False)
        return ours

    @contextlib.asynccontextmanager
    async def exchange(
        self, kind: int, *words: object
    ) -> AsyncIterator[tuple[asyncio.StreamReader, asyncio.StreamWriter]]:
        """A request with a stream. Leaving waits for its answer, which says why if the stream was cut short."""
        number = self.number()
        reader, writer = await asyncio.open_connection(sock=self.join(number), limit=wire.NETWORK_WINDOW)
        answer = asyncio.create_task(self.ask(kind, *words, number=number))
        try:
            with contextlib.closing(writer), contextlib.suppress(ConnectionError):
                yield reader, writer
            await answer
            # The answer can overtake the end of the stream.
            self.check()
        finally:
            answer.cancel()
            await asyncio.gather(answer, return_exceptions=True)
            self.wire.drop(number)

    async def close(self) -> None:
        self.wire.close()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _beat(self, patience: int) -> None:
        while True:
            self.wire.beat(patience)
            await asyncio.sleep(1)

    def _hear(self, kind: int, number: int, body: bytes) -> None:
        answer = self._answers.get(number)
        if kind == wire.ANSWER and answer and not answer.done():
            answer.set_result(body)
        elif kind == wire.FAILURE and answer and not answer.done():
            answer.set_exception(OSError(printable(body[:1000].decode(errors="replace"))))
        elif kind == wire.HELLO and not self._greeted.is_set():
            self._greeting = body
            self._greeted.set()
        elif kind == wire.EXITED and number in self._programs and _is_figure(body):
            self._programs.pop(number).status.set_result(int(body))
        elif kind == wire.BREACH and body in (b"memory", b"processes"):
            self.passed = body.decode()
        elif kind == wire.ACCEPTED:
            self._connect_out(number, self._sockets.get(int(body)) if _is_figure(body) else None)

    def _connect_out(self, number: int, path: Path | None) -> None:
        taken = self.wire.connections()
        # An honest agent stays well below this, though some connections are still closing here.
        is_crowded = max(len(taken), len(self._tasks)) > 4 * wire.MOST_CONNECTIONS
        if not path or number <= wire.FIRST_OF_GUEST or number in taken or is_crowded:
            self.wire.close("it asked for a connection that it may not have")
            return
        connection = self.join(number)
        self._tasks.add(task := asyncio.create_task(carry(connection, partial(dial_unix, path))))
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: connection.close())

    def _end(self) -> None:
        self._greeted.set()
        for task in self._tasks:
            task.cancel()
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(LinkLost(self.lost))
        while self._programs:
            program = self._programs.popitem()[1]
            program.status.set_result(128 + signal.SIGKILL)
            if program.stdin:
                program.stdin.close()


def _is_figure(text: bytes) -> bool:
    return text.isdigit() and len(text) < 20
