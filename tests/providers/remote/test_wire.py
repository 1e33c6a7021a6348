import asyncio
import struct

import pytest

from fanlane_providers.remote.far.wire import Link, pour


async def echo(channels):
    await pour(channels[0].reader, channels[0].writer)


async def test_a_channel_that_is_not_read_holds_up_no_other_and_loses_nothing():
    here, there = asyncio.StreamReader(), asyncio.StreamReader()
    near, far = Link(there.feed_data, echo, near=True), Link(here.feed_data, echo, near=False)
    running = asyncio.gather(near.run(here, 600), far.run(there, 600))
    (stuck,), (other,) = near.open(), near.open()
    stuck.write(data := bytes(range(256)) * (1 << 15))
    stuck.write_eof()
    draining = asyncio.create_task(stuck.writer.drain())
    for number in range(200):
        other.send(number=number)
        assert await other.receive() == {"number": number}
    assert not draining.done()
    assert await stuck.reader.read() == data
    await asyncio.gather(draining, return_exceptions=True)
    here.feed_eof()
    there.feed_eof()
    await running


def frame(kind, number, payload=b""):
    return struct.pack(">BII", kind, number, len(payload)) + payload


@pytest.mark.parametrize(
    "frames",
    [frame(9, 0), frame(1, 1, bytes(1 << 17)), frame(0, 1, b"\1"), frame(1, 1, bytes(1 << 16)) * 40],
    ids=["unknown", "too long", "the other end's number", "past the window"],
)
async def test_a_far_side_that_breaks_the_rules_is_cut_off(frames):
    reader, link = asyncio.StreamReader(), Link(len, echo, near=True)
    (channel,) = link.open()
    reader.feed_data(frames)
    with pytest.raises(ValueError):
        await link.run(reader, 600)
    assert channel.is_closing()


async def test_silence_ends_the_link():
    with pytest.raises(TimeoutError):
        await Link(len, echo, near=True).run(asyncio.StreamReader(), 1)
