"""The wire and the host's end of it, against a guest that may break the rules."""

import asyncio
import contextlib
import os
import random
import socket
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fanlane_providers.common.link import Link, LinkLost
from fanlane_providers.guest import wire
from fanlane_providers.guest.loop import Loop

CONNECTION = wire.FIRST_OF_GUEST + 1


def frame(kind, number, body=b""):
    return wire.HEADER.pack(kind, number, len(body)) + body


class Guest:
    async def connect(self, sockets, patience=None):
        ours, theirs = socket.socketpair()
        self.link = Link(ours, sockets, patience)
        self.reader, self.writer = await asyncio.open_connection(sock=theirs)
        return self

    async def receive(self):
        kind, number, size = wire.HEADER.unpack(await self.reader.readexactly(wire.HEADER.size))
        return kind, number, await self.reader.readexactly(size)

    async def close(self):
        self.writer.transport.abort()
        await self.link.close()


@pytest.fixture
async def guest(short_path):
    yield (guest := await Guest().connect({3128: short_path}))
    await guest.close()


async def carried(sender, receiver, stream):
    """The two ends of a stream that crosses the wire."""
    (start, sent), (delivered, end) = socket.socketpair(), socket.socketpair()
    receiver.deliver_to(stream, delivered.detach())
    sender.send_from(stream, sent.detach())
    return await asyncio.open_connection(sock=start), await asyncio.open_connection(sock=end)


@pytest.mark.parametrize("window", [wire.WINDOW, wire.NETWORK_WINDOW])
async def test_a_stream_that_nobody_reads_holds_up_no_other_and_loses_nothing(window):
    loop, noise = asyncio.get_running_loop(), random.Random(1).randbytes(4 << 20)
    descriptors = [end.detach() for end in socket.socketpair()]
    ends = [wire.Wire(loop, each, each, print, lambda: None, window) for each in descriptors]
    streams = [await carried(*ends, number) for number in (1, 2)]
    for (_, writer), _ in streams:
        writer.write(noise)
        writer.write_eof()
    for (_, start), (reader, end) in reversed(streams):
        assert start.transport.get_write_buffer_size()
        assert await reader.read() == noise
        start.close()
        end.close()
    for end in ends:
        end.close()


async def test_a_guest_reaches_a_socket_that_it_was_granted(guest, short_path):
    def greet(_, writer):
        writer.write(b"granted")
        writer.close()

    async with await asyncio.start_unix_server(greet, short_path):
        guest.writer.write(frame(wire.ACCEPTED, CONNECTION, b"3128"))
        assert await guest.receive() == (wire.DATA, CONNECTION, b"granted")


LIES = {
    "a port not granted": (frame(wire.ACCEPTED, CONNECTION, b"3129"), "may not have"),
    "a path": (frame(wire.ACCEPTED, CONNECTION, b"../s"), "may not have"),
    "a huge port": (frame(wire.ACCEPTED, CONNECTION, b"9" * 5000), "may not have"),
    "a stream of the host's": (frame(wire.ACCEPTED, 2, b"3128"), "may not have"),
    "a stream twice": (frame(wire.ACCEPTED, CONNECTION, b"3128") * 2, "may not have"),
    "an unknown kind": (frame(99, 0), "no known form"),
    "too long": (wire.HEADER.pack(wire.ANSWER, 2, 1 << 31), "no known form"),
    "past the window at once": (frame(wire.DATA, 2, bytes(1 << 20)), "more data"),
    "past the window in pieces": (frame(wire.DATA, 2, bytes(wire.PIECE)) * 40, "more data"),
}


@pytest.mark.parametrize("lie", LIES)
async def test_a_guest_that_breaks_the_rules_is_cut_off_and_its_programs_end(guest, lie):
    link, (unread, sink), (frames, words) = guest.link, os.pipe(), LIES[lie]
    program = link.program(number := link.number())
    link.wire.deliver_to(number, sink)
    guest.writer.write(frames)
    assert await program.wait() == 137
    with pytest.raises(LinkLost, match=words):
        await link.ask(wire.MEASURE)
    link.wire.drop(number)
    os.close(unread)


async def test_an_answer_is_checked_before_it_is_believed(guest):
    async def measured(answer, kind=wire.ANSWER):
        asked = asyncio.create_task(guest.link.figures(2, wire.MEASURE))
        guest.writer.write(frame(kind, (await guest.receive())[1], answer))
        return await asked

    assert await measured(b"1 2") == [1, 2]
    for answer in (b"", b"1", b"1 2 3", b"-1 2", b"1 x", b"\xff 2", b"9" * 5000 + b" 2"):
        with pytest.raises(OSError, match="makes no sense"):
            await measured(answer)
    with pytest.raises(OSError, match=r"^no \[31mway$"):
        await measured(b"no\x1b[31mway\n", wire.FAILURE)


async def test_silence_ends_a_link_over_a_network():
    guest = await Guest().connect({}, patience=1)
    assert await guest.receive() == (wire.BEAT, 0, b"")
    with pytest.raises(LinkLost, match="did not answer for 1 s"):
        await guest.link.ask(wire.MEASURE)
    await guest.close()


numbers = st.sampled_from([0, 1, 2, 3, 4, 6, wire.FIRST_OF_GUEST, CONNECTION, CONNECTION + 1, (1 << 32) - 1])
bodies = st.binary(max_size=12) | st.sampled_from([b"", b"0", b"3128", b"1 2", b"memory", b"\xff" * 4, bytes(70_000)])
frames = st.builds(frame, st.integers(0, wire.BREACH), numbers, bodies)
fuzz = settings(max_examples=200, derandomize=True, deadline=None, database=None)


@fuzz
@given(st.lists(st.tuples(st.integers(wire.RUN, wire.BREACH), numbers, st.binary(max_size=40))), st.integers(1, 60))
def test_messages_arrive_whole_however_the_bytes_are_split(messages, piece):
    loop, heard, data = Loop(), [], b"".join(frame(*message) for message in messages)
    ours, theirs = socket.socketpair()
    end = wire.Wire(loop, descriptor := ours.detach(), descriptor, lambda *message: heard.append(message), lambda: None)
    with theirs:
        for start in range(0, len(data), piece):
            theirs.sendall(data[start : start + piece])
            loop.turn(0)
    end.close()
    assert heard == messages


@fuzz
@given(st.lists(frames | frames | st.binary(max_size=20), max_size=20))
def test_no_bytes_from_a_guest_raise_in_the_host_or_leave_a_request_or_a_descriptor_behind(pieces):
    async def survive():
        loop, (ours, theirs) = asyncio.get_running_loop(), socket.socketpair()
        loop.set_exception_handler(lambda _, context: raised.append(context))
        link = Link(ours, {3128: Path(os.devnull, "socket")})
        program, stream = link.program(number := link.number()), link.join(number)
        waiting = asyncio.gather(link.figures(2, wire.MEASURE), link.greeting(), return_exceptions=True)
        await asyncio.sleep(0)
        theirs.setblocking(False)
        with theirs, stream:
            with contextlib.suppress(ConnectionError):
                await loop.sock_sendall(theirs, b"".join(pieces))
                theirs.shutdown(socket.SHUT_WR)
                while await loop.sock_recv(theirs, wire.PIECE):
                    pass
            assert all(isinstance(outcome, list | bytes | OSError) for outcome in await waiting)
            assert await program.wait() >= 0
            await link.close()
        while link.wire.streams():
            await asyncio.sleep(0)

    raised, before = [], set(os.listdir("/proc/self/fd"))
    asyncio.run(survive())
    assert raised == []
    assert len(os.listdir("/proc/self/fd")) <= len(before)
