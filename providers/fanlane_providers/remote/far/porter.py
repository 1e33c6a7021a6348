"""Serves the near side's requests on standard input and output. When that stream ends, so does the sandbox."""

import asyncio
import contextlib
import fcntl
import itertools
import os
import resource
import signal
import socket
import termios
from collections import defaultdict
from functools import partial
from typing import Any

from fanlane_providers.remote.far import cache, init, packing, places, usage
from fanlane_providers.remote.far.wire import GREETING, Channel, Link, join, pour

_MOST_CONNECTIONS = 256
_DRAIN_SECONDS = 0.2


def main(patience: float) -> None:
    _take_over()
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 1 << 16), hard))
    # Forked now, while there is no thread and no event loop to inherit.
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    if not (keeper := os.fork()):
        ours.close()
        for stream in range(3):
            os.dup2(os.open(os.devnull, os.O_RDWR), stream)
        init.keep(theirs)
    theirs.close()
    cache.enter()
    asyncio.run(Porter(ours, keeper).run(patience))


def _take_over() -> None:
    """Ends an earlier porter that has lost its near side without knowing. The lock is free once its sandbox is gone."""
    os.makedirs(places.LANE, exist_ok=True)
    lock = os.open(f"{places.LANE}/porter", os.O_RDWR | os.O_CREAT)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        with contextlib.suppress(ProcessLookupError, ValueError):
            os.kill(int(os.read(lock, 16)), signal.SIGKILL)
        fcntl.flock(lock, fcntl.LOCK_EX)
    os.pwrite(lock, b"%16d" % os.getpid(), 0)


async def _reader(stack: contextlib.ExitStack, descriptor: int) -> asyncio.StreamReader:
    reader, file = asyncio.StreamReader(), open(descriptor, "rb", 0)  # noqa: SIM115
    pipe, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), file)
    stack.callback(pipe.close)
    return reader


async def _writer(stack: contextlib.ExitStack, descriptor: int) -> asyncio.StreamWriter:
    loop, file = asyncio.get_running_loop(), open(descriptor, "wb", 0)  # noqa: SIM115
    pipe, protocol = await loop.connect_write_pipe(lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), file)
    stack.callback(pipe.close)
    return asyncio.StreamWriter(pipe, protocol, None, loop)


class Porter:
    def __init__(self, line: socket.socket, keeper: int) -> None:
        self._line, self._keeper = line, keeper
        self._news: defaultdict[int | str, asyncio.Queue[tuple[dict[str, Any], list[int]]]] = defaultdict(asyncio.Queue)
        self._numbers = itertools.count()
        self._init = 0
        self._breach: str | None = None
        self._ended = asyncio.Event()

    async def run(self, patience: float) -> None:
        with contextlib.ExitStack() as stack, contextlib.suppress(TimeoutError):
            reader, writer = await _reader(stack, 0), await _writer(stack, 1)
            writer.write(GREETING)
            asyncio.get_running_loop().add_reader(self._line, self._hear)
            self._link = Link(writer.write, self._serve, near=False)
            await self._link.run(reader, patience)
        self._kill()
        # Not through asyncio's own ending, which would wait for threads.
        os._exit(0)

    def _hear(self) -> None:
        try:
            message, descriptors = init.receive(self._line)
        except (EOFError, OSError):
            asyncio.get_running_loop().remove_reader(self._line)
            self._ended.set()
            for queue in self._news.values():
                queue.put_nowait(({"error": "it has ended", "status": 128 + signal.SIGKILL}, []))
        else:
            self._news[message["id"]].put_nowait((message, descriptors))

    def _kill(self) -> None:
        if self._init and not self._ended.is_set():
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._init, signal.SIGKILL)

    async def _serve(self, channels: list[Channel]) -> None:
        request = await channels[0].receive()
        try:
            answer = await getattr(self, f"_do_{request.pop('do')}")(*channels, **request)
        except OSError as error:
            answer = {"error": str(error)}
        if answer is not None:
            channels[0].send(**answer)

    async def _answer(self, key: int | str) -> tuple[dict[str, Any], list[int]]:
        message, descriptors = await self._news[key].get()
        if "error" in message:
            raise OSError(message["error"])
        return message, descriptors

    async def _do_fetch(self, channel: Channel, digest: str, size: int) -> dict[str, Any]:
        await cache.fetch(channel, digest, size)
        return {}

    async def _do_start(self, channel: Channel, plan: dict[str, Any]) -> dict[str, Any]:
        """Answers when the sandbox runs, and again when it has ended."""
        init.send(self._line, plan)
        await self._answer("ready")
        self._init = (await self._answer("pid"))[0]["pid"]
        self._usage = usage.Usage(self._init)
        async with contextlib.AsyncExitStack() as stack:
            for port in plan["ports"]:
                carry = partial(self._carry_out, port, asyncio.Semaphore(_MOST_CONNECTIONS))
                stack.callback((await asyncio.start_server(carry, "127.0.0.1", port, backlog=1024)).close)
            channel.send(restrictions=self._usage.restrictions(), capped=usage.capped())
            while (plan["memory"] or plan["processes"]) and not (self._ended.is_set() or self._breach):
                # The sandbox may end in the middle of a look.
                with contextlib.suppress(OSError):
                    self._breach = await asyncio.to_thread(self._usage.passed, plan["memory"], plan["processes"])
                await asyncio.sleep(0 if self._breach else usage.POLL_SECONDS)
            if self._breach:
                self._kill()
            await self._ended.wait()
        return {"passed": self._breach}

    async def _carry_out(
        self, port: int, turns: asyncio.Semaphore, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        async with turns:
            (channel,) = self._link.open()
            channel.send(port=port)
            await join(channel, reader, writer)

    async def _do_connect(self, channel: Channel, port: int) -> None:
        with contextlib.suppress(OSError):
            await join(channel, *await asyncio.open_connection("127.0.0.1", port))

    async def _do_measure(self, _: Channel) -> dict[str, Any]:
        return {"cpu_seconds": self._usage.cpu_seconds(), "memory": await asyncio.to_thread(self._usage.memory)}

    async def _do_exec(self, control: Channel, stdin: Channel, *outputs: Channel, **order: Any) -> None:
        number = next(self._numbers)
        with contextlib.ExitStack() as stack:
            init.send(self._line, {"id": number, **order})
            stack.callback(self._news.pop, number)
            started, descriptors = await self._answer(number)
            control.send(pid=started["pid"])
            writer = await _writer(stack, descriptors[0])
            readers = [await _reader(stack, each) for each in descriptors[1:]]
            feeding = asyncio.create_task(_relay(stdin.reader, writer, stdin))
            steering = asyncio.create_task(self._steer(control, number, descriptors[0]))
            relays = [
                asyncio.create_task(_relay(reader, output.writer, output))
                for reader, output in zip(readers, outputs, strict=True)
            ]
            status = (await self._news[number].get())[0]["status"]
            steering.cancel()
            # Its last words should arrive before its status, but a child of its may hold the streams for ever.
            await asyncio.wait(relays, timeout=_DRAIN_SECONDS)
            control.send(status=status, passed=self._breach)
            await asyncio.wait(relays)
            feeding.cancel()

    async def _steer(self, control: Channel, number: int, terminal: int) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                order = await control.receive()
                if "size" in order:
                    termios.tcsetwinsize(terminal, order["size"])
                else:
                    init.send(self._line, {"id": number, **order})

    async def _do_stop(self, _: Channel) -> dict[str, Any]:
        if self._keeper:
            self._kill()
            self._line.shutdown(socket.SHUT_WR)
            await asyncio.to_thread(os.waitpid, self._keeper, 0)
            self._keeper = 0
        return {}

    async def _do_pack(self, channel: Channel, layer: int | str, room: int) -> None:
        """`layer` is the number of a mount, or a tree's digest."""
        pieces = packing.pack(places.upper(layer) if isinstance(layer, int) else places.tree(layer), room)
        while batch := await asyncio.to_thread(b"".join, itertools.islice(pieces, 64)):
            channel.write(batch)
            await channel.writer.drain()


async def _relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, channel: Channel) -> None:
    await pour(reader, writer)
    channel.close()
