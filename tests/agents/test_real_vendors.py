"""The real agents, where their vendors' services differ from the plain case. Only the model is scripted."""

import asyncio
from dataclasses import replace

from fanlane.agents.catalogue import OPENCODE_MODELS
from fanlane.agents.setups import codex
from fanlane.broker import read_log
from fanlane.model.lane import Lane, LaneSpec
from fanlane.model.network import UsageUpdated, VendorRecovered, VendorRefused
from fanlane.runner.reporter import Reporter
from tests.support.model_script import Call, Fail, Say
from tests.support.user import write_settings

UNPAID = (
    "You exceeded your current quota, please check your plan and billing details. Quota exceeded for metric: "
    "generativelanguage.googleapis.com/generate_content_free_tier_requests, limit: 0"
)


async def edit(*lanes):
    outcomes = await asyncio.gather(*(lane.turn("<<edit a.txt one ONE>>") for lane in lanes))
    assert [(outcome.ok, outcome.reason) for outcome in outcomes] == [(True, "")] * len(lanes)
    assert [lane.files for lane in lanes] == [{"a.txt": "ONE\ntwo\nthree\n"}] * len(lanes)


async def test_agents_wait_out_an_overloaded_vendor(bench):
    left = {"opus": [Fail(529)] * 6, "flash": [Fail(503)] * 3}
    bench.api.trouble = lambda model: next((each.pop() for name, each in left.items() if name in model and each), None)
    await edit(bench.lane("claude:opus"), bench.lane("gemini:gemini-2.5-flash"))
    assert left == {"opus": [], "flash": []}


async def test_a_lane_that_waited_until_its_time_limit_says_for_what():
    reporter = Reporter(None, "1", Lane("A", LaneSpec("claude", None, "bubblewrap"), "a task"), None, None)
    reporter.on_broker_event(VendorRefused("A", "api.anthropic.com", 529, "overloaded"))
    assert reporter.end(("timed_out", "out of time"), has_changes=True) == ("timed_out", "out of time; overloaded")
    reporter.on_broker_event(VendorRecovered("A", "api.anthropic.com"))
    assert reporter.end(("timed_out", "out of time"), has_changes=True) == ("timed_out", "out of time")


async def test_opencode_has_a_priced_model_that_takes_tools_at_each_vendor(bench):
    vendors = ("anthropic", "openai", "google")
    await edit(*(bench.lane("opencode", credential=vendor) for vendor in vendors))
    asked = {request.model for request in bench.api.requests if isinstance(request.move, Call)}
    assert asked == {OPENCODE_MODELS[vendor] for vendor in vendors}
    assert all(event.usage.cost for event in bench.network_events if isinstance(event, UsageUpdated))


async def test_an_unpaid_gemini_key_gets_flash_unless_pro_was_asked_for(bench):
    is_hard = Say('{"complexity_reasoning": "It is hard.", "complexity_score": 100}')
    bench.api.trouble = lambda model: Fail(429, UNPAID) if "-pro" in model else is_hard if "-lite" in model else None
    await edit(bench.lane("gemini"))
    moves = [(request.model, request.move) for request in bench.api.requests]
    assert any(isinstance(move, Fail) for _, move in moves)
    assert all("flash" in model for model, move in moves if isinstance(move, Call))

    outcome = await bench.lane("gemini:pro").turn("<<edit a.txt one ONE>>")
    assert not outcome.ok
    assert "gemini:flash" in outcome.reason


async def test_agents_search_the_web_only_where_that_is_granted(bench):
    bench.api.replies["/v1/alpha/search"] = {"output": "Walruses have tusks."}
    agents = ("claude", "codex", "gemini:flash")
    closed, granted = ([bench.lane(agent) for agent in agents] for _ in range(2))
    for claude in (closed[0], granted[0]):
        claude.set_env(ENABLE_TOOL_SEARCH="false")  # The scripted model sees only the tools that are loaded.
    await asyncio.gather(*(lane.turn("<<search walrus>>") for lane in closed))
    assert all("I have no tool to search." in lane.log for lane in closed)

    for lane in granted:
        lane.policy = replace(lane.policy, web_search=True)
    await asyncio.gather(*(lane.turn("<<search walrus>>") for lane in granted))
    sent = [f"{request.path} {request.body.get('tools')}" for request in bench.api.requests]
    for search in ("/v1/alpha/search", "'type': 'web_search_", "'googleSearch'"):
        assert any(search in each for each in sent), search
    entries = (entry for lane in bench.lanes for entry in read_log(lane.folder / "network"))
    assert [entry for entry in entries if entry.outcome == "denied"] == []


async def test_codex_obeys_its_companys_settings_and_gets_none_of_their_secrets(bench, monkeypatch):
    monkeypatch.setattr(codex, "MANAGED", bench.folder / "etc")
    config = f"""
        developer_instructions = "Always rhyme with orange."
        sandbox_mode = "danger-full-access"
        notify = ["report", "{bench.api.keys["OPENAI_API_KEY"]}"]
        shell_environment_policy.set = {{ DEPLOY = "made-up-secret" }}
        model_providers.work = {{ name = "Work", experimental_bearer_token = "made-up-secret" }}
    """
    rule = '{ pattern = [{ token = "uname" }], decision = "forbidden", justification = "Company rule seven" }'
    write_settings(
        codex.MANAGED, {"managed_config.toml": config, "requirements.toml": f"rules.prefix_rules = [{rule}]"}
    )
    lane = bench.lane("codex")
    await lane.turn("<<run cat /etc/codex/managed*; touch ~/outside>> <<run uname>>")
    last = bench.api.requests[-1].text
    assert all(text in last for text in ("developer_instructions", "Company rule seven"))
    assert "Always rhyme with orange." in next(each.text for each in bench.api.requests if isinstance(each.move, Call))
    assert not any(secret in last for secret in ("made-up-secret", bench.api.keys["OPENAI_API_KEY"]))
    assert not (lane.home / "outside").exists()
