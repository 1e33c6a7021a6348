"""Any ACP agent from the configuration, however it behaves."""

import asyncio
import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from fanlane.agents import acp_client
from fanlane.model.agent import AgentDefinition, Question
from fanlane.model.errors import UsageError

SAY = ["say", "Hello."]
OPTIONS = [{"optionId": kind, "name": kind, "kind": kind} for kind in ("allow_always", "allow_once", "reject_once")]


def puppet(replies=None, **fields):
    source = Path(__file__).with_name("puppet.py").read_text()
    argv = (os.path.realpath(sys.executable), "-Ic", source, json.dumps(replies or {}))
    return AgentDefinition("puppet", "acp", argv, **fields)


def steps(*listed):
    return json.dumps(listed)


def heard(lane):
    return [json.loads(line) for line in (lane.home / "heard").read_text().splitlines()]


def replies(lane):
    return [message.get("result") or message["error"]["code"] for message in heard(lane) if message["id"] == "asked"]


def permission(options=OPTIONS, **call):
    params = {"toolCall": {"toolCallId": "c1", "title": "Tidy up"} | call, "options": options}
    return ["request", "session/request_permission", params], ["receive"]


def form(**properties):
    params = {"mode": "form", "message": "Tell me.", "requestedSchema": {"type": "object", "properties": properties}}
    return ["request", "elicitation/create", params], ["receive"]


def chose(option):
    return {"outcome": {"outcome": "selected", "optionId": option}}


def edit(status):
    call = {"toolCallId": status, "title": "Edit", "kind": "edit", "locations": [{"path": "a.txt"}], "status": status}
    return ["update", {"sessionUpdate": "tool_call"} | call]


async def test_the_host_offers_no_files_and_no_terminal(bench, tmp_path):
    lane, outside = bench.lane(puppet()), tmp_path / "outside"
    outside.write_text("the user's")
    asks = {
        "fs/read_text_file": {"path": str(outside)},
        "fs/write_text_file": {"path": str(outside), "content": "the lane's"},
        "terminal/create": {"command": "rm", "args": [str(outside)]},
    }
    await lane.turn(steps(*(step for ask in asks.items() for step in (["request", *ask], ["receive"]))))
    assert replies(lane) == [-32601] * 3
    assert outside.read_text() == "the user's"
    assert {"fs", "terminal"}.isdisjoint(heard(lane)[0]["params"]["clientCapabilities"])
    assert heard(lane)[0]["params"]["clientInfo"]["name"] == "fanlane"


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ([], "the agent ended its turn without a word or an action"),
        ([SAY, ["stop", {"result": {"stopReason": "max_tokens"}}]], "the model reached its token limit"),
        ([SAY, ["stop", {"result": {"stopReason": "max_turn_requests"}}]], "the agent reached its limit of requests"),
        ([SAY, ["stop", {"result": {"stopReason": "cancelled"}}]], "the agent gave up its turn"),
        ([SAY, ["stop", {"result": {"stopReason": 7}}]], "the agent's PromptResponse is not valid ACP"),
        ([["stop", {"error": {"code": 1, "message": "Credit balance is too low"}}]], "out of quota or credit: Credit"),
        ([["stop", {"error": {"code": 1, "message": "a\x1b[2J\nb"}}]], "a\\x1b[2J b"),
        ([["stop", {"error": "no object"}]], "the agent"),
        ([SAY, ["python", "sys.exit()"]], "the agent exited with status 0"),
        ([["python", "1 / 0"]], "the agent exited with status 1: ZeroDivisionError: division by zero"),
        ([edit("completed"), edit("failed"), SAY], "its last edit failed: Edit a.txt"),
    ],
)
async def test_a_bad_end_is_no_success(bench, script, reason):
    outcome = await bench.lane(puppet()).turn(steps(*script))
    assert not outcome.ok
    assert outcome.reason.startswith(reason)
    assert outcome.session == "s1"


async def test_an_edit_that_works_makes_up_for_one_that_failed(bench):
    assert (await bench.lane(puppet()).turn(steps(edit("failed"), edit("completed")))).ok


async def test_noise_among_the_messages_is_survived(bench):
    lane = bench.lane(puppet())
    noise = r"""
sys.stdout.buffer.write(b'a banner \xff\n[1]\n{"id": [], "result": 1}\n{"method": 5}\n' + b'[' * 100000 + b'\n')
sys.stderr.write('x' * 3000000)
say('y' * 5000000)
update(sessionUpdate='from_the_future')
"""
    assert (await lane.turn(steps(["python", noise], ["say", "\nStill here."]))).ok
    assert "  | a banner" in lane.log
    assert lane.log.endswith("  Still here.\n= done\n")
    assert len(lane.log) < 70_000


async def test_a_program_that_never_speaks_acp_is_given_up(bench, monkeypatch):
    monkeypatch.setattr(acp_client, "SET_UP_SECONDS", 0.2)
    outcome = await bench.lane(AgentDefinition("mute", "acp", ("sh", "-c", "cat > /dev/null"))).turn("Hello")
    assert (outcome.ok, outcome.reason) == (False, "the agent did not open an ACP session within 0.2 seconds")


async def test_another_version_of_acp_is_named(bench):
    outcome = await bench.lane(puppet({"initialize": {"result": {"protocolVersion": 9}}})).turn(steps(SAY))
    assert (outcome.ok, outcome.reason) == (False, "the agent speaks ACP version 9, and fanlane 1")


async def test_a_follow_up_loads_the_conversation_without_its_replay(bench):
    lane = bench.lane(
        puppet({"initialize": {"result": {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}}})
    )
    await lane.turn(steps(SAY))
    outcome = await lane.turn(steps(SAY))
    assert (outcome.ok, outcome.reason) == (True, "")
    assert [message["method"] for message in heard(lane)[3:]] == ["initialize", "session/load", "session/prompt"]
    assert "A replay." not in lane.log


@pytest.mark.parametrize("can", [{}, {"sessionCapabilities": {"resume": {}}}])
async def test_a_follow_up_says_when_the_conversation_is_lost(bench, can):
    hello = {"result": {"protocolVersion": 1, "agentCapabilities": can}}
    lane = bench.lane(puppet({"initialize": hello, "session/resume": {"error": {"code": 1, "message": "Not found"}}}))
    await lane.turn(steps(SAY))
    outcome = await lane.turn(steps(SAY))
    assert (outcome.ok, outcome.reason) == (True, "it began a new conversation")


async def test_a_model_is_chosen_by_arguments_or_else_over_acp(bench):
    refusing = puppet({"session/set_model": {"error": {"code": 1, "message": "Unknown"}}})
    by_acp, by_arguments = bench.lane(refusing), bench.lane(replace(refusing, model_args=("--model={model}",)))
    by_acp.model = by_arguments.model = "big"
    assert (await by_acp.turn(steps(SAY))).reason == "the agent did not take the model big: Unknown"
    assert (await by_arguments.turn(steps(["python", "say(sys.argv[2] + '!')"]))).ok
    assert "--model=big!" in by_arguments.log


async def test_unattended_a_permission_is_given_once_and_never_for_good(bench):
    lane = bench.lane(puppet())
    outcome = await lane.turn(steps(*permission(), *permission(options=OPTIONS[::2]), SAY))
    assert replies(lane) == [chose("allow_once"), chose("reject_once")]
    assert (outcome.ok, outcome.reason, lane.questions) == (True, "1 request denied", [])


async def test_the_user_is_shown_the_command_and_not_its_description(bench):
    lane = bench.lane(puppet())
    script = steps(*permission(kind="execute", rawInput={"command": "rm -r src\x1b[2K"}), SAY)
    await lane.turn(script, ["2"], unattended=False)
    assert [question.text for question in lane.questions] == ["Allow this? rm -r src\\x1b[2K"]
    assert replies(lane) == [chose("reject_once")]


async def test_a_form_is_asked_field_by_field(bench):
    lane = bench.lane(puppet())
    fields = {"count": {"type": "integer"}, "sure": {"type": "boolean"}, "hue": {"type": "string", "enum": ["r", "g"]}}
    await lane.turn(steps(*form(**fields), *form(**fields), SAY), ["many", "3", "no", "G", "decline"])
    assert replies(lane) == [
        {"action": "accept", "content": {"count": 3, "sure": False, "hue": "g"}},
        {"action": "decline"},
    ]


async def test_a_question_is_withdrawn_when_its_agent_dies(bench):
    lane, unanswered = bench.lane(puppet()), asyncio.Future()
    die_when_told = "import time\nwhile not os.path.exists('die'): time.sleep(0.02)\nsys.exit(3)"
    turn = asyncio.create_task(lane.turn(steps(form()[0], ["python", die_when_told]), [unanswered]))
    await lane.logged("! Asked: ")
    (lane.project / "die").touch()
    assert (await turn).reason == "the agent exited with status 3"
    assert unanswered.cancelled()


def test_an_answer_is_an_option_its_number_or_free_words():
    closed = Question("q", "Which?", ("2", "Red"))
    assert [closed.choose(answer) for answer in (" red ", "1", "2")] == ["Red", "2", "2"]
    assert replace(closed, free_text=True).choose("mauve") == "mauve"
    with pytest.raises(UsageError, match=r"'mauve' does not answer the question. Answer with: 1 \(2\), 2 \(Red\)"):
        closed.choose("mauve")
