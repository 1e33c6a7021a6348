"""What the broker adds to a streamed event, from the server's write to the client's read."""

import asyncio
import contextlib
import ssl
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles
from typing import Any

import aiohttp
from aiohttp import web

from benchmarks.speed.bench import Row
from tests.broker.rig import Rig

EVENTS = 1000
EVENT = b'data: {"type": "content_block_delta", "delta": {"text": "a few words"}}\n\n'


async def delays(rig: Any, session: aiohttp.ClientSession, url: str, **options: Any) -> list[float]:
    sent, found = [], []

    async def stream(request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for _ in range(EVENTS):
            await asyncio.sleep(0.005)
            sent.append(time.perf_counter())
            await response.write(EVENT)
        return response

    rig.server.handlers["/v1/messages"] = stream
    async with session.post(f"{url}/v1/messages", json={"model": "m"}, **options) as response:
        for number in range(EVENTS):
            await response.content.readexactly(len(EVENT))
            found.append((time.perf_counter() - sent[number]) * 1000)
    return found


async def measure(folder: Path) -> Row:
    async with contextlib.AsyncExitStack() as stack:
        rig = Rig(folder, stack)
        await rig.serve()
        await rig.start()
        lane, session = await rig.lane(), await stack.enter_async_context(aiohttp.ClientSession())
        trust = ssl.create_default_context(cafile=rig.certificates.ca)
        direct = await delays(rig, session, f"https://127.0.0.1:{rig.port}", ssl=trust)
        brokered = await delays(rig, lane.session, "https://api.vendor.test", headers=lane.auth)
    usual, most = median(brokered) - median(direct), quantiles(brokered, n=100)[-1] - quantiles(direct, n=100)[-1]
    return Row(
        "added to a streamed event by the broker",
        f"{usual:.1f} ms; {most:.1f} ms at the 99th percentile",
        "5 ms",
        usual < 5,
    )


def rows(folder: Path) -> Iterator[Row]:
    (folder / "broker").mkdir()
    yield asyncio.run(measure(folder / "broker"))
