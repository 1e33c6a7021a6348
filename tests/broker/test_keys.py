import asyncio
import base64
import gzip
import json
import zlib
from dataclasses import replace
from urllib.parse import quote

import aiohttp
import brotli
import pytest
from aiohttp import web

from fanlane.broker.child.rules import may_carry
from fanlane.broker.credentials import BUILT_IN
from fanlane.model.errors import UsageError
from fanlane.model.network import FromCommand, VendorRecovered, VendorRefused
from tests.broker.rig import KEY, VENDOR, Server, listen
from tests.support.tls import make_certificates

API = "https://api.vendor.test"
MASK = "*" * len(KEY)


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


async def test_key_replaces_the_placeholder_only_in_fields_meant_for_one(rig, lane):
    placeholder = lane.env["VENDOR_KEY"]
    assert "fanlane-placeholder" in placeholder
    assert KEY not in str(lane.access)
    for field, sent, arrives in (
        ("authorization", f"Bearer {placeholder}", f"Bearer {KEY}"),
        ("authorization", basic(f"me:{placeholder}"), basic(f"me:{KEY}")),
        ("x-api-key", placeholder, KEY),
        ("private-token", placeholder, KEY),
    ):
        await lane.fetch(f"{API}/?q={placeholder}", headers={field: sent, "user-agent": placeholder})
        seen = rig.server.seen[-1]
        assert (seen.headers[field], seen.headers["user-agent"]) == (arrives, placeholder)
        assert seen.target == f"/?q={placeholder}"

    await lane.fetch(f"{API}/path?alt=sse&key={placeholder}&flag")
    assert rig.server.seen[-1].target == f"/path?alt=sse&key={quote(KEY, '')}&flag"

    await rig.broker.close_lane("A")
    assert [entry.credential for entry in lane.log] == ["vendor"] * 5
    assert (lane.log[-1].path, lane.log[-1].status, lane.log[-1].received) == ("/path", 200, 5)
    assert "made-up" not in lane.log_file.read_text()


async def test_key_goes_to_no_other_host_path_or_lane(rig):
    await rig.start()
    lane = await rig.lane(credentials=(replace(VENDOR, paths=("GET /v1",)),))
    sibling = await rig.lane("B")
    keyless = await rig.lane("C", credentials=(), hosts=("api.vendor.test",))

    assert await lane.fetch("https://other.test/v1", headers=lane.auth) == (200, "hello")
    assert await keyless.fetch(f"{API}/v1", headers=lane.auth) == (200, "hello")
    for asker, url, method, fix in (
        (lane, f"{API}/admin", "GET", "`paths` in [credentials.vendor]"),
        (lane, f"{API}/v1", "DELETE", "`paths` in [credentials.vendor]"),
        (sibling, f"{API}/v1", "GET", "not this lane's"),
    ):
        status, text = await asker.fetch(url, method, headers=lane.auth)
        assert (status, fix in text) == (403, True)
    assert [seen.headers["authorization"] for seen in rig.server.seen] == [lane.auth["authorization"]] * 2

    await lane.fetch(f"{API}/v1/models", headers=lane.auth)
    assert rig.server.seen[-1].headers["authorization"] == f"Bearer {KEY}"


async def test_only_the_chosen_key_reaches_the_vendor(rig, lane):
    from_dotenv = {"x-api-key": "another-made-up-key"}
    for headers in (from_dotenv, from_dotenv | lane.auth):
        assert (await lane.fetch(API, headers=headers))[0] == 403
    assert rig.server.seen == []
    await rig.broker.allow("A", "api.vendor.test")
    assert await lane.fetch(API, headers=from_dotenv) == (200, "hello")


async def test_key_travels_only_over_verified_tls(rig):
    impostors = {name: Server() for name in ("plain", "stranger", "misnamed")}
    stranger = make_certificates(rig.folder / "stranger", ["stranger.test"])
    routes = {
        "plain.test": await impostors["plain"].start(rig.stack),
        "stranger.test": await impostors["stranger"].start(rig.stack, stranger.context),
        "misnamed.test": await impostors["misnamed"].start(rig.stack, rig.certificates.context),
    }
    await rig.start(more_routes={host: f"127.0.0.1:{port}" for host, port in routes.items()})
    lane = await rig.lane(credentials=(replace(VENDOR, hosts=(*routes, "api.vendor.test")),))

    for url, expected in (("http://plain.test", 403), ("https://stranger.test", 502), ("https://misnamed.test", 502)):
        assert (await lane.fetch(url, headers=lane.auth))[0] == expected
    assert [server.seen for server in impostors.values()] == [[], [], []]
    assert await lane.fetch("http://plain.test") == await lane.fetch(API, headers=lane.auth) == (200, "hello")

    await rig.broker.close_lane("A")
    assert [(event.host, "`ca_file`" in event.reason) for event in rig.told(VendorRefused)] == [
        ("stranger.test", True),
        ("misnamed.test", True),
    ]


@pytest.mark.parametrize(
    ("name", "request_line", "carried"),
    [
        ("anthropic", "POST /v1/messages", True),
        ("anthropic", "GET /v1/models/some-model", True),
        ("anthropic", "POST /v1/messages/batches", False),
        ("anthropic", "POST /v1/files", False),
        ("anthropic", "GET /v1/modelsx", False),
        ("anthropic", "GET /v1/models/../files", False),
        ("anthropic", "GET /v1/models/%2e%2e/files", False),
        ("anthropic", "GET /v1/models/%252e%252e/files", False),
        ("anthropic", "GET /v1/models/..;/files", False),
        ("claude-subscription", "POST /v1/oauth/token", False),
        ("openai", "GET /v1/responses", True),
        ("google", "POST /v1beta/models/gemini:streamGenerateContent", True),
        ("google", "POST /v1beta/models/a%2Fb:generateContent", False),
        ("github", "POST /owner/repo.git/git-upload-pack", True),
        ("github", "POST /owner/repo.git/git-receive-pack", False),
        ("github", "DELETE /repos/owner/repo", False),
        ("vendor", "POST /v1/count_tokens", True),
        ("vendor", "POST /v1/OAuth/anything", False),
        ("vendor", "POST /%74oken", False),
        ("vendor", "TRACE /", False),
    ],
)
def test_where_a_key_may_go(name, request_line, carried):
    assert may_carry(BUILT_IN.get(name, VENDOR), *request_line.split()) is carried


async def test_key_never_comes_back_in_a_reply(rig, lane):
    body = f"before {KEY} after".encode()
    packed = {
        "identity": body,
        "gzip": gzip.compress(body),
        "deflate": zlib.compress(body),
        "br": brotli.compress(body),
    }
    for coding, data in packed.items():
        headers = {"content-encoding": coding, "x-echo": f"Bearer {KEY}", "set-cookie": "session=real"}
        rig.server.replies("/", body=data, headers=headers, reason=f"OK {KEY}")
        for version in ("--http1.1", "--http2"):
            status, printed = await lane.sh(f'curl -isS {version} --compressed -H "x-api-key: $VENDOR_KEY" {API}/')
            assert (status, printed.endswith(f"before {MASK} after")) == (0, True)
            assert f"x-echo: Bearer {MASK}" in printed
            assert KEY not in printed
            assert "session=real" not in printed
    assert {seen.headers["accept-encoding"] for seen in rig.server.seen} == {"identity"}

    rig.server.replies("/", body=body[::-1], headers={"content-encoding": "mirror"})
    status, text = await lane.fetch(API, headers=lane.auth)
    assert (status, "cannot be checked" in text) == (502, True)


@pytest.mark.parametrize("coding", ["identity", "gzip"])
async def test_key_split_across_a_stream_is_hidden(rig, lane, coding):
    first_part_read = asyncio.Event()

    async def stream(request):
        packer = zlib.compressobj(wbits=31)
        response = web.StreamResponse(headers={"content-encoding": coding})
        await response.prepare(request)
        for part in (f"one\n{KEY[:9]}", KEY[9:12], f"{KEY[12:]}\n{KEY[:4]}"):
            data = part.encode()
            await response.write(packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) if coding == "gzip" else data)
            await first_part_read.wait()
        return response

    rig.server.handlers["/"] = stream
    async with lane.session.get(API, headers=lane.auth) as response:
        assert await response.content.readline() == b"one\n"
        first_part_read.set()
        assert await response.text() == f"{MASK}\n{KEY[:4]}"


async def test_key_is_hidden_in_every_kind_of_websocket_frame(rig, lane):
    async def echo(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        key = request.headers["authorization"].removeprefix("Bearer ")
        await socket.send_str(key)
        await socket.send_bytes(key.encode())
        await socket.ping(key.encode())
        await socket.close(code=4001, message=key.encode())
        return socket

    rig.server.handlers["/"] = echo
    async with lane.session.ws_connect(API, headers=lane.auth, compress=15, autoping=False) as socket:
        text, binary, ping, close = [await socket.receive() for _ in range(4)]
    assert (text.data, binary.data, bytes(ping.data), close.extra) == (MASK, MASK.encode(), MASK.encode(), MASK)


async def test_malformed_reply_that_quotes_the_key_is_not_shown(rig):
    async def garble(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        writer.write(b"garbled-" + (KEY.encode() if KEY.encode() in head else b"control") + b"\r\n\r\n")
        writer.close()

    port = await listen(rig.stack, garble, rig.certificates.context)
    await rig.start(routes={"api.vendor.test": f"127.0.0.1:{port}"})
    lane = await rig.lane()
    assert "garbled-control" in (await lane.fetch(API))[1]
    with pytest.raises(aiohttp.ClientError):
        await lane.fetch(API, headers=lane.auth)
    await rig.broker.close_lane("A")
    assert f"garbled-{MASK}" in lane.log[-1].reason


async def test_rotating_token_logs_nobody_out_and_reaches_no_lane(rig):
    login, readings = rig.folder / "login", rig.folder / "readings"
    tokens = []

    def host_cli_refreshes():
        tokens.append(f"real-access-token-{len(tokens)}")
        login.write_text(tokens[-1])

    async def vendor(request):
        return web.Response(status=200 if request.headers["authorization"] == f"Bearer {tokens[-1]}" else 401)

    host_cli_refreshes()
    rig.server.handlers["/work"] = vendor
    await rig.start({"vendor": tokens[0]}, {"PATH": "/usr/bin:/bin"})
    credential = replace(VENDOR, source=FromCommand(f"echo >> '{readings}'; cat '{login}'"))
    lanes = [await rig.lane(name, credentials=(credential,)) for name in "ABCDEF"]
    for _ in range(3):
        replies = await asyncio.gather(*(lane.fetch(f"{API}/work", "POST", headers=lane.auth) for lane in lanes))
        assert [status for status, _ in replies] == [200] * 6
        host_cli_refreshes()
    assert (readings.read_text(), rig.events) == ("\n\n", [])

    lane = lanes[0]
    fresh = {"access_token": "fresh-access", "refresh_token": "fresh-refresh", "expires_in": 30, "old": tokens[0]}
    rig.server.replies("*", text=json.dumps(fresh), content_type="application/json")
    assert (await lane.fetch(f"{API}/oauth/token", "POST", headers=lane.auth))[0] == 403
    assert all(seen.target == "/work" for seen in rig.server.seen)
    for url, headers in ((f"{API}/oauth/token", {}), (f"{API}/renew", lane.auth)):
        _, text = await lane.fetch(url, "POST", headers=headers)
        assert ("fresh" in text.replace("refresh_token", ""), tokens[0] in text) == (False, False)
        assert json.loads(text)["expires_in"] == 30
    assert "fresh-access" in (await lane.fetch("https://other.test/renew"))[1]

    rig.server.replies("/revoked", status=401)
    assert (await lane.fetch(f"{API}/revoked", headers=lane.auth))[0] == 401


async def test_vendor_refusal_is_told_once_for_each_status(rig, lane):
    for status in (429, 429, 429, 401, 404, 200, 200):
        rig.server.replies("/", status=status, text=f"Bad key {KEY[:12]}...", headers={"retry-after": "7"})
        async with lane.session.get(API, headers=lane.auth) as response:
            assert (response.status, response.headers["retry-after"]) == (status, "7")
    await rig.broker.close_lane("A")
    assert rig.events == [
        VendorRefused("A", "api.vendor.test", 429, "rate limited"),
        VendorRefused("A", "api.vendor.test", 401, "the key was not accepted"),
        VendorRecovered("A", "api.vendor.test"),
    ]


async def test_lane_is_refused_a_credential_without_a_key_or_two_in_one_variable(rig):
    await rig.start({"vendor": KEY, "twin": KEY})
    with pytest.raises(UsageError, match="Set ANTHROPIC_API_KEY"):
        await rig.lane(credentials=(BUILT_IN["anthropic"],))
    with pytest.raises(UsageError, match="both use VENDOR_KEY"):
        await rig.lane(credentials=(VENDOR, replace(VENDOR, name="twin")))
