"""A paused lane's model calls wait outside it."""

import asyncio

from fanlane.model.mcp import RemoteServer


async def test_model_and_mcp_calls_wait_while_pages_load(rig):
    await rig.start()
    lane = await rig.lane(servers=[RemoteServer("wiki", "https://api.vendor.test/mcp", "/mcp")])
    for _ in ("before the child has started", "and after"):
        rig.server.seen.clear()
        await rig.broker.hold_lane("A", True)
        calls = asyncio.gather(
            lane.fetch("https://api.vendor.test/v1/messages", "POST", headers=lane.auth, json={"model": "m"}),
            lane.fetch("http://mcp.fanlane.internal/wiki", "POST"),
        )
        for _ in range(5):
            assert await lane.fetch("https://other.test/page") == (200, "hello")
        assert {each.target for each in rig.server.seen} == {"/page"}
        await rig.broker.hold_lane("A", False)
        assert await calls == [(200, "hello")] * 2
