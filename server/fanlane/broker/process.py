"""The broker's child process from its start to its exit, as the parent sees it."""

import asyncio
import contextlib
import socket
import sys
from collections import deque
from collections.abc import Callable, Mapping

from fanlane.broker.channel import ControlChannel, Echo, Open, Order, Report, Start
from fanlane.model.text import one_line

PROGRAM = (sys.executable, "-I", "-m", "fanlane.broker.child")
ANSWER_SECONDS = 60
_INHERITED = ("LD_LIBRARY_PATH", "SSL_CERT_FILE")


class Process:
    """Takes orders from the moment it is made. They wait until the child runs."""

    def __init__(self, start: Start, on_report: Callable[[Report], None]) -> None:
        self._on_report = on_report
        self._orders: asyncio.Queue[Order] = asyncio.Queue()
        self._orders.put_nowait(start)
        self._echoes: deque[asyncio.Event] = deque()
        self._stopping = asyncio.Event()
        self._listeners, self._their_listeners = socket.socketpair()
        self._listeners.setblocking(False)

    def send(self, order: Order) -> None:
        self._orders.put_nowait(order)

    def hand_over(self, order: Open, listener: socket.socket) -> None:
        try:
            socket.send_fds(self._listeners, [b"."], [listener.fileno()])
        except OSError:
            self.stop()
        else:
            self.send(order)

    async def carry_out(self, order: Order) -> None:
        """Returns once it is done and its reports are in, or the child has ended. One that hangs is ended."""
        answered = asyncio.Event()
        self._echoes.append(answered)
        self.send(order)
        self.send(Echo())
        watchdog = asyncio.get_running_loop().call_later(ANSWER_SECONDS, self.stop)
        try:
            await answered.wait()
        finally:
            watchdog.cancel()

    def stop(self) -> None:
        self._stopping.set()

    async def run(self, environ: Mapping[str, str]) -> str:
        """Returns why the child ended."""
        ours, theirs = socket.socketpair()
        try:
            with theirs, self._their_listeners:
                sockets = (theirs.fileno(), self._their_listeners.fileno())
                child = await asyncio.create_subprocess_exec(
                    *PROGRAM,
                    *map(str, sockets),
                    pass_fds=sockets,
                    env={name: environ[name] for name in _INHERITED if name in environ},
                    cwd="/",
                    stdin=asyncio.subprocess.DEVNULL,
                    stdout=asyncio.subprocess.DEVNULL,
                    stderr=asyncio.subprocess.PIPE,
                    start_new_session=True,
                )
            return await self._attend(child, ControlChannel(*await asyncio.open_unix_connection(sock=ours)))
        except OSError as error:
            return f"it could not start: {error.strerror}"
        finally:
            ours.close()
            self._listeners.close()
            for answered in self._echoes:
                answered.set()

    async def _attend(self, child: asyncio.subprocess.Process, channel: ControlChannel[Order, Report]) -> str:
        async def pass_orders() -> None:
            while True:
                channel.send(await self._orders.get())

        async def kill_when_asked() -> None:
            await self._stopping.wait()
            with contextlib.suppress(ProcessLookupError):
                child.kill()

        tasks = (asyncio.create_task(pass_orders()), asyncio.create_task(kill_when_asked()))
        try:
            # The child closes its stderr before it reads a key, so this holds only failures to load.
            complaint = asyncio.create_task(child.communicate())
            async for report in channel:
                if isinstance(report, Echo):
                    self._echoes.popleft().set()
                else:
                    self._on_report(report)
            _, printed = await complaint
        finally:
            for task in tasks:
                task.cancel()
            channel.close()
        status = await child.wait()
        if status < 0:
            return f"signal {-status}"
        return one_line(printed.decode(errors="replace").strip().rpartition("\n")[2]) or f"status {status}"
