import asyncio
import json

import aiohttp
import genai_prices
import psutil
import pytest
from aiohttp import web

from fanlane.broker.child.meter import ModelCall, format_of
from fanlane.model.network import BrokerTrouble, BudgetReached, Price, Usage, UsageUpdated, VendorRefused
from tests.broker.rig import until

API = "https://api.vendor.test"
OWN = {"own": Price(input=1000, output=10_000, cached=100)}
"""Makes a call of 60 fresh, 40 cached and 10 output tokens cost $0.164."""


def sse(*events):
    return "".join(f"event: e\r\ndata: {json.dumps(event)}\r\n\r\n" for event in events).encode()


def anthropic(model="own"):
    counts = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1}
    return [
        {"type": "message_start", "message": {"model": model, "usage": counts}},
        {"type": "content_block_delta", "delta": {"text": "x" * 24}},
        {"type": "message_delta", "usage": {"input_tokens": None, "output_tokens": 10}},
    ]


RESPONSE = {"usage": {"input_tokens": 100, "input_tokens_details": {"cached_tokens": 40}, "output_tokens": 10}}
CHAT = {"usage": {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 40}, "completion_tokens": 10}}
GEMINI = [
    {"candidates": [{}], "usageMetadata": {"promptTokenCount": 100}},
    {
        "candidates": [{"finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": 100,
            "cachedContentTokenCount": 40,
            "candidatesTokenCount": 4,
            "thoughtsTokenCount": 6,
        },
    },
]
MESSAGE = {"type": "message", "usage": {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}}


def metered(path, body, model="own", host="api.vendor.test", piece=7, prices=OWN):
    format_, named = format_of(path)
    call = ModelCall(format_, named or model, {}, 800, host, prices)
    for start in range(0, len(body), piece):
        call.feed(body[start : start + piece])
    return call.usage()


@pytest.mark.parametrize("piece", [1, 7, 10_000])
@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/messages", sse(*anthropic())),
        ("/v1/messages", json.dumps(MESSAGE, indent=1).encode()),
        ("/v1/responses", sse({"response": {"usage": None}}, {"type": "response.completed", "response": RESPONSE})),
        ("/v1/responses", json.dumps(RESPONSE).encode()),
        ("/v1/chat/completions", b": ping\n\n" + sse({"usage": None}, CHAT) + b"data: [DONE]\n\n"),
        ("/v1/chat/completions", sse(CHAT).rstrip()),
        ("/v1/chat/completions", sse({"timings": {"prompt_n": 60, "cache_n": 40, "predicted_n": 10}})),
        ("/v1beta/models/own:streamGenerateContent", sse(*GEMINI)),
        ("/v1beta/models/own:streamGenerateContent", json.dumps(GEMINI, indent=1).encode()),
        ("/v1beta/models/own:generateContent", json.dumps(GEMINI[1]).encode()),
    ],
    ids=lambda value: value if isinstance(value, str) else "json" if value[:1] in b"[{" else "events",
)
def test_each_format_is_counted(path, body, piece):
    assert metered(path, body, piece=piece) == Usage(100, 10, 40, 1, pytest.approx(0.164))


@pytest.mark.parametrize(
    ("path", "body", "asked_for", "host", "priced_as"),
    [
        ("/v1/messages", sse(*anthropic("claude-sonnet-4-5")), "alias", "api.anthropic.com", "claude-sonnet-4-5"),
        ("/v1/responses", sse(RESPONSE), "gpt-5", "gateway.test", "gpt-5"),
        ("/v1/models/gemini-2.5-pro:generateContent", sse(*GEMINI), "", "gateway.test", "gemini-2.5-pro"),
    ],
    ids=["named by the reply", "by the request", "by the path"],
)
def test_list_price_is_that_of_the_model(path, body, asked_for, host, priced_as):
    counts = genai_prices.Usage(input_tokens=100, cache_read_tokens=40, output_tokens=10)
    listed = float(genai_prices.calc_price(counts, priced_as).total_price)
    assert 0 < metered(path, body, asked_for, host).cost == pytest.approx(listed)


@pytest.mark.parametrize(("rate", "cost"), [(None, 0.184), (2000, 0.204), (0, 0.164)])
def test_writing_the_cache_has_a_price_of_its_own(rate, cost):
    reply = json.dumps({"usage": MESSAGE["usage"] | {"cache_creation_input_tokens": 20}}).encode()
    prices = {"own": Price(1000, 10_000, cached=100, cache_write=rate)}
    assert metered("/v1/messages", reply, prices=prices) == Usage(120, 10, 40, 1, pytest.approx(cost))


def test_embeddings_have_no_output():
    assert metered("/v1/embeddings", b'{"usage": {"prompt_tokens": 100}}') == Usage(100, 0, 0, 1, pytest.approx(0.1))


def test_a_faster_tier_costs_more():
    usual, faster = (metered("/responses", sse(RESPONSE | {"service_tier": t}), "gpt-5") for t in ("auto", "priority"))
    assert faster.cost > usual.cost


@pytest.mark.parametrize("model", ["claude-opus-99-1", "team/claude-opus-99"])
def test_a_model_newer_than_the_price_list_is_estimated_as_one_of_its_family(model):
    new, cheaper = (metered("/v1/responses", sse(RESPONSE), name) for name in (model, "claude-haiku-99"))
    assert new.estimated
    assert new.cost > cheaper.cost > 0


def test_own_price_comes_first_and_an_unknown_one_stays_unknown():
    assert metered("/v1/responses", sse(RESPONSE), "gpt-5", prices={"gpt-5": Price(1e6, 0)}).cost == 100
    unknown = metered("/v1/responses", sse(RESPONSE), "unheard-of")
    assert unknown == Usage(100, 10, 40, 1, None)
    assert (unknown + Usage(cost=1)).cost is None


@pytest.mark.parametrize(
    ("path", "body", "tokens"),
    [
        ("/v1/messages", sse(*anthropic()[:2]), (100, 6)),
        ("/v1/chat/completions", sse({"choices": [{"delta": {"content": "x" * 40}}]}), (200, 10)),
        ("/v1/responses", sse({"usage": {"input_tokens": "many", "output_tokens": []}}), (200, 0)),
        ("/v1/responses", sse({"usage": {"input_tokens": -5, "output_tokens": -5}}), (200, 0)),
        ("/v1/responses", b"[" * 100_000, (200, 0)),
        ("/v1/responses", b"data: \xff\n\ndata: 1\n\n", (200, 0)),
    ],
    ids=["cut short", "no counts", "wrong types", "negative", "deep", "not json"],
)
def test_reply_without_good_counts_is_estimated(path, body, tokens):
    usage = metered(path, body, piece=1000)
    assert (usage.input_tokens, usage.output_tokens, usage.estimated) == (*tokens, True)


async def call(lane, model="own", **fields):
    body = {"model": model, "max_tokens": 10, "messages": ["x" * 200], **fields}
    return (await lane.fetch(f"{API}/v1/messages", "POST", json=body, headers=lane.auth))[0]


@pytest.fixture
async def model(rig):
    rig.server.replies("/v1/messages", body=sse(*anthropic()), content_type="text/event-stream")
    await rig.start(prices=OWN)


async def test_each_looping_lane_stops_within_one_request_of_its_own_budget(rig, model):
    async def loop(lane):
        calls = 0
        while (status := await call(lane)) == 200:
            calls += 1
        assert status == 402
        return calls

    plain, crowd = await rig.lane("A", budget=0.5), await rig.lane("B", budget=1.0)
    resumed = await rig.lane("C", Usage(requests=2, cost=0.4), budget=0.5)
    free = await rig.lane("D")
    counts = await asyncio.gather(loop(plain), loop(resumed), *(loop(crowd) for _ in range(20)))
    assert (counts[0], counts[1], sum(counts[2:])) == (4, 1, 7)
    assert len(rig.server.seen) == 12
    assert await call(free) == 200
    assert await plain.fetch("https://other.test") == (200, "hello")

    await asyncio.gather(*map(rig.broker.close_lane, "ABCD"))
    assert sorted(event.lane for event in rig.told(BudgetReached)) == ["A", "B", "C"]
    totals = [rig.told(UsageUpdated, name)[-1].usage for name in "ABCD"]
    assert [usage.cost for usage in totals] == pytest.approx([0.656, 1.148, 0.564, 0.164])
    assert totals[0] == Usage(400, 40, 160, 4, pytest.approx(0.656))


async def test_calls_far_from_the_budget_run_side_by_side(rig, model):
    together = asyncio.Barrier(3)

    async def reply(request):
        await together.wait()
        return web.Response(body=sse(*anthropic()))

    rig.server.handlers["/v1/messages"] = reply
    lane = await rig.lane(budget=10)
    assert await asyncio.gather(call(lane), call(lane), call(lane)) == [200] * 3


async def test_budget_refuses_what_it_cannot_meter_and_errors_cost_nothing(rig, model):
    lane = await rig.lane(budget=0.2)
    assert await call(lane, background=True) == 403
    rig.server.replies("/v1/messages", status=429)
    assert [await call(lane) for _ in range(3)] == [429] * 3
    assert await call(lane, "unheard-of") == 402
    assert await call(await rig.lane("B"), "unheard-of") == 429
    await rig.broker.close_lane("A")
    assert rig.told(UsageUpdated) == []
    assert '[prices."unheard-of"]' in rig.told(BudgetReached)[0].reason


@pytest.mark.parametrize(
    ("host", "path"),
    [
        (API, "/v1/messages/batches"),
        ("https://other.test", "/model/own/invoke-with-response-stream"),
        ("https://other.test", "/v1/projects/p/locations/l/publishers/anthropic/models/own:streamRawPredict"),
    ],
)
async def test_a_call_that_has_no_counts_is_refused_only_under_a_budget(rig, model, host, path):
    rig.server.replies(path)
    for lane, status in ((await rig.lane("A"), 200), (await rig.lane("B", budget=1), 402)):
        async with lane.session.post(f"{host}{path}", json={}, headers=lane.auth) as response:
            assert response.status == status


async def test_call_that_is_cut_off_is_charged_before_the_lane_has_closed(rig, model):
    async def stall(request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(sse(*anthropic()[:2]))
        await asyncio.Event().wait()

    rig.server.handlers["/v1/messages"] = stall
    lane = await rig.lane()
    for walks_away in (True, False):
        async with lane.session.post(f"{API}/v1/messages", json={"model": "own"}, headers=lane.auth) as response:
            await response.content.readuntil(b"x" * 24)
            if not walks_away:
                await until(lambda: rig.events)
                await rig.broker.close_lane("A")
    assert rig.events[-1] == UsageUpdated("A", Usage(200, 12, 80, 2, pytest.approx(0.248), estimated=True))


async def test_spending_outlives_a_crash(rig, model):
    lane = await rig.lane(budget=0.1)
    assert await call(lane) == 200
    await until(lambda: rig.told(UsageUpdated))
    (child,) = (child for child in psutil.Process().children() if "fanlane.broker.child" in child.cmdline())
    child.kill()
    await until(lambda: rig.told(BrokerTrouble))
    await lane.sh(f"""curl -s -H "x-api-key: $VENDOR_KEY" -d '{{"model": "own"}}' {API}/v1/messages""")
    assert await until(lambda: rig.told(BudgetReached))
    assert len(rig.server.seen) == 1


async def test_websocket_calls_are_metered_and_stopped(rig, model):
    asked = []

    async def responses(request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for message in socket:
            asked.append(message)
            done = {"type": "response.completed", "response": RESPONSE}
            await socket.send_json({"type": "error", "status": 429} if len(asked) == 1 else done)
        return socket

    rig.server.handlers["/v1/responses"] = responses
    lane = await rig.lane(budget=0.3)
    async with lane.session.ws_connect(f"{API}/v1/responses", headers=lane.auth) as socket:
        for _ in range(4):
            await socket.send_json({"type": "response.create", "model": "own"})
            last = await socket.receive()
    assert (len(asked), last.type == aiohttp.WSMsgType.TEXT) == (3, False)
    with pytest.raises(aiohttp.WSServerHandshakeError, match="402"):
        await lane.session.ws_connect(f"{API}/v1/responses", headers=lane.auth)

    await rig.broker.close_lane("A")
    assert rig.told(UsageUpdated)[-1].usage == Usage(200, 20, 80, 2, pytest.approx(0.328))
    assert (len(rig.told(BudgetReached)), rig.told(VendorRefused)[0].status) == (1, 429)
