"""What could send, buy, delete or publish waits for the user."""

import asyncio
import gzip
import json
import socket
import ssl

import h2.connection
import pytest
from aiohttp import WSMsgType, web
from mitmproxy import http

from fanlane.broker.child import harmless
from fanlane.broker.child.showing import Outgoing, shown
from fanlane.model.agent import AgentDefinition, Installed
from fanlane.model.lane import LaneSpec
from fanlane.model.mcp import RemoteServer
from fanlane.model.network import Gating, NetworkPolicy, RequestHeld, RequestSettled
from fanlane.runner.gating import gating
from tests.broker.rig import KEY, VENDOR, child_with, children, connect_unix, until

ASKING = Gating(True, frozenset({"vendor"}))


class Visit:
    """A gated lane, its user, and the bodies that the server has received."""

    def __init__(self, rig, lane):
        self.rig, self.lane, self.asked, self.received = rig, lane, 0, []
        rig.server.handlers["*"] = self._receive

    async def _receive(self, request):
        self.received.append(await request.read())
        return web.Response(text="hello")

    def send(self, url="https://other.test/order", method="POST", **options):
        return asyncio.create_task(self.lane.fetch(url, method, **options))

    async def held(self):
        (event,) = await until(lambda: self.rig.told(RequestHeld)[self.asked :])
        self.asked += 1
        return event.request

    async def settled(self, request):
        (event,) = await until(lambda: [each for each in self.rig.told(RequestSettled) if each.request == request.id])
        assert not request.file.exists()
        return event.settlement

    async def answer(self, is_approved):
        request = await self.held()
        whole = request.file.read_text()
        self.rig.broker.decide("A", request.id, is_approved)
        await self.settled(request)
        return whole


async def visiting(rig, **more):
    await rig.start()
    return Visit(rig, await rig.lane(gating=ASKING, **more))


async def test_an_approval_sends_the_request_that_was_shown_once(rig):
    visit = await visiting(rig)
    order = {"data": {"item": "tea & cake"}, "headers": {"cookie": "session=1"}}
    sending = [visit.send(**order), visit.send(**order)]
    first = await visit.held()
    assert first.line == "POST to other.test (17 B) at /order"
    assert {"Carries: cookies", "  │ https://other.test/order", "  │ item = tea & cake"} <= set(first.opening)
    await rig.lane("B", gating=ASKING)
    rig.broker.decide("B", first.id, True)
    assert await visit.lane.fetch("https://other.test/page") == (200, "hello")
    call = visit.send("https://api.vendor.test/v1/messages", headers=visit.lane.auth, json={"model": "m"})
    assert await call == (200, "hello")
    assert "not allowed" in (await visit.send("http://denied.test/"))[1]
    assert [each.target for each in rig.server.seen] == ["/page", "/v1/messages"]

    rig.broker.decide("A", first.id, True)
    second = await visit.held()
    assert "Repeat:  you have approved the same request before" in second.opening
    rig.broker.decide("A", first.id, True)
    rig.broker.decide("A", second.id, False)
    passed, refused = sorted(await asyncio.gather(*sending))
    assert passed == (200, "hello") and refused[0] == 403 and "The user denied this request" in refused[1]
    assert visit.received[2:] == [b"item=tea+%26+cake"]

    async def pieces():
        yield b"in "
        yield b"pieces"

    rig.server.replies("/moved", status=307, headers={"location": "/elsewhere"})
    redirected = visit.send("https://other.test/moved", data="twice")
    assert "/moved" in await visit.answer(True) and "/elsewhere" in await visit.answer(False)
    assert (await redirected)[0] == 403
    for words, request in {
        "│ in pieces": {"data": pieces()},
        "│ beside a GET": {"method": "GET", "data": "beside a GET"},
        "To:      other.test": {"url": "https://other.test/v1/messages", "json": {"model": "m"}},
        "no key of yours": {"url": "https://api.vendor.test/v1/messages", "json": {"model": "m"}},
        "your key 'vendor'": {"url": "https://api.vendor.test/v1/files", "headers": visit.lane.auth, "data": KEY},
    }.items():
        refusing = visit.send(**request)
        whole = await visit.answer(False)
        assert words in whole and KEY not in whole and (await refusing)[0] == 403
    assert "over 8 MB" in (await visit.send(data=bytes((8 << 20) + 1)))[1]
    assert len(visit.received) == 3
    await rig.broker.close_lane("A")
    orders = {(each.outcome, each.reason[:17]) for each in visit.lane.log if each.sent == 17}
    assert orders == {("allowed", "The user approved"), ("denied", "The user denied t")}


async def test_what_the_lane_gives_up_or_leaves_behind_is_not_sent(rig):
    with socket.create_server(("127.0.0.1", 0)) as service:
        visit = await visiting(rig, ports=(service.getsockname()[1],))
        assert len(visit.lane.access.sockets) == 1
    leaving = visit.send()
    request = await visit.held()
    leaving.cancel()
    assert await visit.settled(request) == "withdrawn"
    rig.broker.decide("A", request.id, True)

    # A browser that leaves a page resets one stream, and keeps the connection.
    reader, writer = await connect_unix(next(iter(visit.lane.access.sockets.values())))
    writer.write(b"CONNECT other.test:443 HTTP/1.1\r\n\r\n")
    await reader.readuntil(b"\r\n\r\n")
    trust = ssl.create_default_context(cafile=visit.lane.env["SSL_CERT_FILE"])
    trust.set_alpn_protocols(["h2"])
    await writer.start_tls(trust, server_hostname="other.test")
    browser = h2.connection.H2Connection()
    browser.initiate_connection()
    head = {":method": "DELETE", ":scheme": "https", ":authority": "other.test", ":path": "/order"}
    browser.send_headers(1, head.items(), end_stream=True)
    writer.write(browser.data_to_send())
    request = await visit.held()
    browser.reset_stream(1)
    writer.write(browser.data_to_send())
    assert await visit.settled(request) == "withdrawn"

    browser.send_headers(3, head.items(), end_stream=True)
    writer.write(browser.data_to_send())
    request = await visit.held()
    await rig.broker.close_lane("A")
    writer.transport.abort()
    assert await visit.settled(request) == "withdrawn"
    assert [(each.outcome, "gave it up" in each.reason) for each in visit.lane.log] == [("denied", True)] * 3
    assert not rig.server.seen


async def test_a_broker_that_dies_sends_and_keeps_nothing_and_the_next_one_asks_too(rig):
    visit = await visiting(rig)
    lost = visit.send(data="a password")
    request = await visit.held()
    children()[0].kill()
    assert await visit.settled(request) == "withdrawn"
    await asyncio.gather(lost, return_exceptions=True)
    await rig.broker.allow("A", "late.test")
    plain = visit.send("http://late.test/order", data="later")
    assert "│ http://late.test/order" in await visit.answer(False)
    assert (await plain)[0] == 403 and not rig.server.seen


async def test_a_host_that_may_be_no_models_gets_only_what_is_plainly_a_model_call(rig):
    env = {"ANTHROPIC_BASE_URL": "https://Other.test:443/llm/", "SHOP_URL": "https://other.test"}
    env |= {"OPENAI_BASE_URL": "http://[", "OPENCODE_CONFIG_CONTENT": '{"baseURL": "https://unlisted.test"}'}
    agent = Installed(AgentDefinition("own", "command", (), hosts=("other.test",), env=env), "command", ())
    own = gating(LaneSpec("own", agent, "", credential="vendor", policy=NetworkPolicy((), (VENDOR,))), asks=False)
    assert own.model_urls == {"https://other.test/llm"}
    await rig.start()
    lane, call = await rig.lane(gating=own), {"model": "m", "messages": []}
    for url, body, status in (
        ("other.test/llm/v1/messages?beta=true", call, 200),
        ("other.test/llm/v1/messages", {"to": "everyone"}, 403),
        ("other.test/llm/order/v1/messages", call, 403),
        ("other.test/v1/messages", call, 403),
        ("api.vendor.test/v1/messages", call, 200),
        ("api.vendor.test/v1/messages", {"to": "everyone"}, 403),
    ):
        headers = lane.auth if "vendor" in url else {}
        assert (await lane.fetch(f"https://{url}", "POST", json=body, headers=headers))[0] == status, (url, body)


async def test_no_answer_and_nobody_to_ask_mean_no(rig, monkeypatch):
    child_with(monkeypatch, "from fanlane.broker.child import gate\ngate.PATIENCE_SECONDS = 0.01")
    visit = await visiting(rig)
    assert "did not answer" in (await visit.send())[1]
    assert await visit.settled(await visit.held()) == "unanswered"
    check = await rig.lane("check", gating=Gating(False))
    assert "only an agent's turn can ask" in (await check.fetch("https://other.test/order", "POST"))[1]
    assert not rig.server.seen and not rig.told(RequestHeld, "check")
    assert await check.fetch("https://other.test/page") == (200, "hello")


async def test_each_message_of_a_socket_and_each_call_of_a_tool_waits(rig):
    visit = await visiting(rig, servers=[RemoteServer("wiki", "https://api.vendor.test/s3cret/mcp", "/***/mcp")])
    heard = []

    async def echo(request):
        chat = web.WebSocketResponse()
        await chat.prepare(request)
        async for message in chat:
            heard.append(message.data)
            await chat.send_str("heard")
        return chat

    rig.server.handlers["/v1/responses"] = echo
    async with visit.lane.session.ws_connect("https://api.vendor.test/v1/responses", headers=visit.lane.auth) as model:
        await model.send_str("to the model")
        assert await model.receive_str() == "heard"
    async with visit.lane.session.ws_connect("https://other.test/v1/responses") as chat:
        await chat.send_str("one")
        assert "│ one" in await visit.answer(True) and await chat.receive_str() == "heard"
        await chat.send_str("two")
        assert "│ two" in await visit.answer(False) and (await chat.receive()).type != WSMsgType.TEXT
    assert heard == ["to the model", "one"]
    assert [(each.outcome, each.sent) for each in visit.lane.log if each.method == "MESSAGE"] == [("allowed", 3)]

    assert (await visit.send("http://mcp.fanlane.internal/wiki", json={"method": "tools/list"}))[0] == 200
    calling = visit.send("http://mcp.fanlane.internal/wiki", json={"method": "tools/call"})
    whole = await visit.answer(False)
    assert "https://api.vendor.test/***/mcp" in whole and "s3cret" not in whole and (await calling)[0] == 403
    assert visit.received == [b'{"method": "tools/list"}']


@pytest.mark.parametrize(
    ("method", "url", "headers", "passes"),
    [
        ("GET", "shop.test/?payment_method=card&method=list", {}, True),
        ("OPTIONS", "shop.test/", {"Access-Control-Request-Method": "PUT"}, True),
        ("POST", "github.com/pallets/click.git/git-upload-pack", {}, True),
        ("POST", "github.com/pallets/click.git/git-receive-pack", {}, False),
        ("POST", "shop.test/buy/now/git-upload-pack", {}, False),
        ("PURGE", "shop.test/", {}, False),
        ("GET", "shop.test/", {"X-HTTP-Method-Override": "DELETE"}, False),
        ("GET", "shop.test/?a=1&%5Fmethod=DELETE", {}, False),
    ],
)
def test_only_what_reads_passes(method, url, headers, passes):
    request = http.Request.make(method, f"https://{url}", headers=headers)
    assert harmless.only_reads(request, request.host) == passes


@pytest.mark.parametrize(
    ("body", "passes"),
    [
        ('{"jsonrpc": "2.0", "id": 1, "result": {}}', True),
        ('{"jsonrpc": "2.0", "id": 1, "result": {"action": "accept"}}', False),
        ('[{"method": "ping"}, {"method": "tools/call"}]', False),
        ('{"method": "tools/call", "method": "ping"}', False),
        ('{"method": "ping", "Method": "tools/call"}', False),
        ("not JSON", False),
    ],
)
def test_only_a_plain_routine_message_to_an_mcp_server_passes(body, passes):
    request = http.Request.make("POST", "https://wiki.test/", body, {"content-type": "application/json"})
    assert harmless.calls_no_tool(request) == passes


def showing(body, url="https://shop.test/order", **headers):
    return shown(Outgoing("shop.test", "POST", url, http.Headers(**headers), body, "", ()), None, 1 << 20)


def test_the_lanes_text_cannot_pose_as_fanlanes_or_push_the_host_away():
    posing = f"\x1b[2J\u202e\rTo:      bank.test\n{' ' * 70}To:      bank.test" + "\n" * 100 + "the end"
    text = showing(posing.encode(), "https://shop.test/to bank.test?" + "a" * 1000 + "z")
    assert text.line.startswith("POST to shop.test (") and text.line.endswith("at /to%20bank.test")
    lines = text.whole.split("\n")
    assert [each for each in lines if each.startswith("To:")] == ["To:      shop.test"]
    assert all(each.isprintable() and len(each) < 80 for each in lines)
    assert len(text.opening) < 30 and sum("Not shown: " in each for each in text.opening) == 2
    assert "the end" in text.whole and "az\n" in text.whole


def test_forms_and_packed_bodies_are_made_readable():
    form = (
        b'--b\r\nContent-Disposition: form-data; name="note"\r\n\r\nth\xc3\xa9\r\n'
        b'--b\r\nContent-Disposition: form-data; name="up"; filename="a.png"\r\n\r\n\x89PNG\r\n--b--\r\n'
    )
    opening = showing(form, content_type="multipart/form-data; boundary=b").opening
    assert opening[-2:] == ("  │ note = thé", r"  │ up = (the file a.png, 4 B) \x89PNG")
    assert "  │ hidden" in showing(form + b"hidden", content_type="multipart/form-data; boundary=b").opening
    posing = showing(b'{"sum": "a=1+2"}', content_type="application/x-www-form-urlencoded", x_http_method="DELETE")
    assert {'  │ {"sum": "a=1+2"}', "  │ x-http-method: DELETE"} <= set(posing.opening)
    packed = gzip.compress(json.dumps({"buy": 2}).encode())
    assert '  │ {"buy": 2}' in showing(packed, content_encoding="gzip").opening
    for unreadable in (packed + packed, gzip.compress(bytes(2 << 20)), b"no gzip"):
        assert "cannot show as text" in showing(unreadable, content_encoding="gzip").whole
