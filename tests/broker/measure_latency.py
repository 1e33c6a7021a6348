"""What the broker adds to a streamed event. Run: ./dev isolated .venv/bin/python -m tests.broker.measure_latency"""

import asyncio
import contextlib
import ssl
import statistics
import tempfile
import time
from pathlib import Path

import aiohttp
from aiohttp import web

from tests.broker.rig import Rig

EVENTS = 1000
EVENT = b'data: {"type": "content_block_delta", "delta": {"text": "a few words"}}\n\n'


async def measure(name, rig, session, url, **options):
    sent = []

    async def stream(request):
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for _ in range(EVENTS):
            await asyncio.sleep(0.005)
            sent.append(time.perf_counter())
            await response.write(EVENT)
        return response

    rig.server.handlers["/v1/messages"] = stream
    delays = []
    async with session.post(f"{url}/v1/messages", json={"model": "m"}, **options) as response:
        for number in range(EVENTS):
            await response.content.readexactly(len(EVENT))
            delays.append((time.perf_counter() - sent[number]) * 1000)
    print(f"{name}: median {statistics.median(delays):.2f} ms, p99 {statistics.quantiles(delays, n=100)[-1]:.2f} ms")


async def main():
    async with contextlib.AsyncExitStack() as stack:
        rig = Rig(Path(stack.enter_context(tempfile.TemporaryDirectory())), stack)
        await rig.serve()
        await rig.start()
        lane = await rig.lane()
        direct = await stack.enter_async_context(aiohttp.ClientSession())
        trust = ssl.create_default_context(cafile=rig.certificates.ca)
        began = time.perf_counter()
        await lane.fetch("https://other.test")
        print(f"first request of a run: {time.perf_counter() - began:.2f} s")
        await measure("direct", rig, direct, f"https://127.0.0.1:{rig.port}", ssl=trust)
        await measure("brokered", rig, lane.session, "https://api.vendor.test", headers=lane.auth)


if __name__ == "__main__":
    asyncio.run(main())
