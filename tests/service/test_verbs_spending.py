"""Lanes in turn, a retry and a total budget, and what past runs say about cost."""

import asyncio
import json

import psutil
import pytest

from fanlane.model.run import LaneStats
from fanlane.service.admin.statistics import by_agent, earned
from tests.support.model_api import ModelApi
from tests.support.spending import PAID, with_a_past

GOOD = ("--check", "grep -q good f")
MESSAGE = {"role": "user", "content": "x" * 2000}
BODY = json.dumps({"model": "claude-haiku-4-5", "max_tokens": 10, "messages": [MESSAGE]})
PRICE = '[prices."claude-haiku-4-5"]\ninput = 1000\noutput = 0\n'
"""Makes a call cost $1."""
CALL = (
    """curl -fsS -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' """
    f"-d '{BODY}' https://api.anthropic.com/v1/messages"
)


@pytest.fixture(autouse=True)
def project(user):
    user.commit({"f": "old\n"})


@pytest.fixture
def api(user):
    (user.root / "api").mkdir()
    with ModelApi(user.root / "api") as api:
        user.env |= api.keys
        yield api
        user.leave()


def states(run):
    return [lane["state"] for lane in run["lanes"]]


async def test_cheap_lanes_go_first_and_one_that_was_not_needed_can_be_started(user, front):
    agents = {"dear": "echo good dear > f", "plain": "echo good > f", "cheap": "echo bad > f"}
    tables = "".join(f'[agents.{name}]\ncommand = "{command}"\n' for name, command in agents.items())
    user.configure(f'[tiers]\nfast = ["cheap"]\nfrontier = ["dear"]\n{tables}')
    run = user.run(options=(*(word for name in agents for word in ("-a", name)), *GOOD, "--until-pass"))
    assert states(run) == ["cancelled", "done", "done"]
    assert run["lanes"][0]["headline"] == "not started · lane B has evidence"
    compared = user.fanlane("compare", "last", "--json")
    assert compared["pick"] == "B" and "stopped early" not in str(compared["notes"])

    assert "start it" in (await front.refused("fork", run="1", lane="A", text="More")).ways
    assert "has started already" in (await front.refused("startLane", run="1", lane="B")).text
    assert "Lane A starts" in (await front.done("startLane", run="1", lane="A")).text
    lane = (await asyncio.to_thread(user.status, "--wait"))["lanes"][0]
    assert (lane["state"], lane["turn"], lane["check"]["state"]) == ("done", 1, "passed")


def test_lanes_that_wait_survive_a_cancel_and_a_dead_runner(user):
    commands = ("sleep 600", "sleep 600", "echo good B > f", "echo good C > f", "echo good D > f")
    user.run(*commands, options=(*GOOD, "--until-pass", "--parallel", 2, "--detach"))
    run = user.wait_for(lambda lanes: [lane["state"] for lane in lanes[:2]] == ["running"] * 2)
    assert states(run)[2:] == ["queued"] * 3
    user.fanlane("cancel", "last", "C")
    psutil.Process(run["runner_pid"]).kill()
    run = user.status("--wait")
    assert states(run) == ["interrupted"] * 2 + ["cancelled"] * 3
    assert [lane["reason"] for lane in run["lanes"][2:4]] == [
        "not started: you cancelled it",
        "not started: its runner died",
    ]

    run = user.fanlane("start", "last", "--json")
    assert states(run)[2:] == ["done", "done", "cancelled"]
    assert user.fanlane("stats", "--json")["agents"][0]["lanes"] == 4


def test_no_lane_is_paid_for_that_nothing_could_judge(user):
    for option in ("--until-pass", "--retry"):
        assert "no test command" in user.fanlane("run", "task", "--command", "true", option, status=2)
    assert "judge a plan" in user.fanlane("run", "task", "--command", "true", "--until-pass", "--plan", status=2)
    run = user.run("echo good > f", "echo good > f", options=("--check", "no-such-program", "--until-pass"))
    assert states(run) == ["done", "cancelled"] and "cannot run on the base" in run["lanes"][1]["reason"]


def test_a_lane_that_breaks_tests_hears_of_it_once(user):
    test = "import unittest\nclass T(unittest.TestCase):\n def test_{0}(self):\n  assert '{0}' in open('f').read()\n"
    user.commit({"test_old.py": test.format("old"), "test_good.py": test.format("good")})
    learning = 'case "$FANLANE_TASK" in "a task"*break*test_old*) echo old >> f;; *) echo good > f;; esac'
    user.configure("retry = true\n")
    run = user.run(
        "echo good > f", "true", learning, "true", options=("--check", "python3 -m unittest", "--until-pass")
    )
    assert [(lane["state"], lane["turn"]) for lane in run["lanes"]] == [
        ("done", 2),
        ("done", 1),
        ("done", 2),
        ("cancelled", 1),
    ]


async def test_the_total_budget_binds_every_runner_until_it_is_raised(user, api, open_front_end):
    front = await open_front_end()
    user.configure(f"total_budget = 2.5\n{PRICE}{api.config}")
    spender = f'[ "$FANLANE_TASK" != spend ] || while {CALL}; do :; done'
    user.run(spender, options=("-n", 2, "--credential", "anthropic"))
    await asyncio.gather(*(front.attempt("followUp", run="1", lane=lane, text="spend") for lane in "AB"))
    run = await asyncio.to_thread(user.status, "--wait")
    assert (len(api.requests), sum(lane["cost"] for lane in run["lanes"])) == (3, 3.0)
    assert "$3.00 of $2.50" in run["summary"]

    user.fanlane("discard", "1", "B", "--yes")
    assert "total budget of run 1 is spent" in (await front.refused("fork", run="1", lane="A", text="spend")).text
    assert "is not a budget" in (await front.refused("budget", run="1", amount="lots")).text
    assert "Spent $3.00 of the total budget of $4.00" in (await front.done("budget", run="1", amount=" $4 ")).text
    await front.attempt("fork", run="1", lane="A", text="spend")
    run = await asyncio.to_thread(user.status, "--wait")
    assert len(api.requests) == 4 and "total budget of $4.00 is spent" in run["lanes"][-1]["reason"]


async def test_past_runs_give_an_estimate_and_suggest_agents(user, api, open_editor):
    with_a_past(user, api.config)
    editor = await open_editor(plugin=True)

    async def likely(**choice):
        rows = (await editor.do("plan", task="a task", check="true", **choice))["rows"]
        return next((row["value"] for row in rows if row["label"] == "Likely cost"), None)

    assert await likely(agents=["new"]) is None
    assert await likely(agents=["keen"], count=2) == "about $6.00 ($2.00 to $10.00), going by 5 past lanes of yours"
    assert (await likely(agents=["keen"], budget=2)).startswith("about $1.80 ($1.00 to $2.00)")
    assert (await likely(agents=["keen", "idle"], until_pass=True)).startswith("about $3.00 if no further lane")
    assert (await likely(agents=["keen", "new"])).endswith("That leaves out new, with no past cost")

    user.configure(f"{PRICE}[agents.new]\n{PAID}command = {json.dumps(CALL)}\n{api.config}")
    user.run(options=("-a", "new"))
    for _ in ("while its run is there", "and once that is discarded"):
        assert await likely(agents=["new"]) == "about $1.00; a rough guess, from only 1 past lane of yours"
        user.fanlane("discard", "last", "--yes", status=None)

    (offer,) = (await editor.do("stats"))["actions"]
    assert (await editor.perform(offer))["draft"]["choice"]["agents"] == ["keen"]
    assert "fanlane run TASK --agent keen\n" in user.fanlane("stats")


def test_a_place_is_earned_against_others_and_over_several_runs():
    def places(*runs):
        """In each run, a letter is a lane of that agent, and a capital one was kept."""
        lanes = [
            LaneStats(agent.lower(), None, 1, agent.isupper(), 1, 1, str(number))
            for number, run in enumerate(runs, 1)
            for agent in run
        ]
        return [each.agent for each in earned(by_agent(lanes))]

    assert places(*["Abc"] * 3, *["aBc"] * 2) == ["a", "b"]
    assert places(*["Ab"] * 4, "ab", "A", "Aa") == []
    assert places(*["Aaab"] * 3, *["aaaB"] * 2) == ["b"]
