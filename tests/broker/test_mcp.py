"""A remote MCP server, which a lane knows only by a name."""

import asyncio

import pytest
from aiohttp import web

from fanlane.model.mcp import RemoteServer
from fanlane.model.network import BrokerTrouble
from tests.broker.rig import KEY

SECRET = "in-the-path-0123456789"
URL = f"https://api.vendor.test/{SECRET}/mcp?team=7"


@pytest.fixture
async def lane(rig):
    server = RemoteServer("wiki", URL, "/***/mcp", True, {"X-Login": KEY}, (KEY, SECRET))
    await rig.start(keys=server.keys)
    return await rig.lane(hosts=(), credentials=(), servers=[server])


async def test_only_its_address_is_reached_and_only_with_the_users_headers(rig, lane):
    rig.server.replies(f"/{SECRET}/mcp", text=f"{KEY} {SECRET}", headers={"set-cookie": "session=1"})
    own = {"authorization": "Bearer another", "cookie": "a=b", "x-login": "another", "mcp-session-id": "1"}
    status, text = await lane.fetch("http://mcp.fanlane.internal/wiki", "POST", headers=own, data="{}")
    assert status == 200 and set(text) == {"*", " "}
    for url in ("wiki/admin", "wiki?team=8", "other"):
        assert (await lane.fetch(f"http://mcp.fanlane.internal/{url}"))[0] == 404
    assert (await lane.fetch("http://mcp.fanlane.internal/wiki", "PUT"))[0] == 404
    assert "not allowed" in (await lane.sh("curl -sv https://api.vendor.test/"))[1]
    (seen,) = rig.server.seen
    assert (seen.host, seen.target) == ("api.vendor.test", f"/{SECRET}/mcp?team=7")
    assert {name: seen.headers.get(name) for name in own} == dict.fromkeys(own) | {
        "x-login": KEY,
        "mcp-session-id": "1",
    }
    assert (lane.log[0].host, lane.log[0].path) == ("api.vendor.test", "/***/mcp")
    other = await rig.lane("B", credentials=())
    assert (await other.fetch("http://mcp.fanlane.internal/wiki"))[0] == 403


@pytest.mark.parametrize(("endpoint", "status"), [(f"/{SECRET}/post?id=1", 200), ("https://other.test/post", 404)])
async def test_an_event_stream_passes_at_once_and_opens_an_address_on_its_own_host(rig, lane, endpoint, status):
    done = asyncio.Event()

    async def events(request):
        stream = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await stream.prepare(request)
        for piece in (": hello\r\n\r\nevent: endp", f"oint\r\ndata: {endpoint}\r\n\r\n"):
            await stream.write(piece.encode())
        await done.wait()
        return stream

    rig.server.handlers[f"/{SECRET}/mcp"] = events
    async with lane.session.get("http://mcp.fanlane.internal/wiki") as stream:
        await stream.content.readuntil(b"data: ")
        path = (await stream.content.readline()).decode().strip()
        assert (await lane.fetch(f"http://mcp.fanlane.internal{path}", "POST"))[0] == status
        done.set()
    assert [each.target for each in rig.server.seen[1:]] == [endpoint] * (status == 200)


@pytest.mark.parametrize(
    ("status", "location", "words"),
    [(307, f"/{SECRET}/mcp/", "hello"), (307, "/admin", "redirects"), (401, "/login", "cannot log in with OAuth")],
)
async def test_a_final_slash_is_followed_and_no_other_redirect_or_login(rig, lane, status, location, words):
    rig.server.replies(f"/{SECRET}/mcp", status=status, headers={"location": location})
    assert words in (await lane.fetch("http://mcp.fanlane.internal/wiki", "POST"))[1]
    await rig.broker.close_lane("A")
    assert [words in each.reason for each in rig.told(BrokerTrouble)] == [True] * (words != "hello")
