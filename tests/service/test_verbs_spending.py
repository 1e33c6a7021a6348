"""Lanes in turn, a retry and a total budget, and what past runs say about cost."""

import asyncio
import json

import psutil
import pytest

from fanlane.model.run import LaneStats
from fanlane.service.admin.statistics import by_agent, earned
from tests.support.front_ends import Window
from tests.support.spending import PAID, with_a_past
from tests.support.user import on_a_terminal

A_TEST = "import unittest\nclass T(unittest.TestCase):\n def test_{0}(self):\n  assert '{0}' in open('f').read()\n"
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


def states(run):
    return [lane["state"] for lane in run["lanes"]]


async def test_cheap_lanes_go_first_with_one_retry_and_one_that_was_not_needed_can_be_started(user, open_editor):
    user.commit({"test_old.py": A_TEST.format("old"), "test_good.py": A_TEST.format("good")})
    agents = {
        "dear": "echo good >> f",
        "learning": 'case "$FANLANE_TASK" in "a task"*break*test_old*) echo old >> f;; *) echo good > f;; esac',
        "stubborn": "echo good > f",
    }
    tables = "".join(f"[agents.{name}]\ncommand = '{command}'\n" for name, command in agents.items())
    user.configure(f'retry = true\n[tiers]\nfast = ["stubborn"]\nfrontier = ["dear"]\n{tables}')
    chosen = (word for name in agents for word in ("-a", name))
    said = user.fanlane("run", "a task", *chosen, "--check", "python3 -m unittest", "--until-pass")
    assert "Pick: lane B" in said and "breaking tests, went to lanes B, C." in said and "fanlane start 1" in said
    lanes = user.status()["lanes"]
    assert [(lane["state"], lane["turn"]) for lane in lanes] == [("cancelled", 1), ("done", 2), ("done", 2)]
    assert lanes[0]["headline"] == "not started · lane B has evidence"

    front = Window(await open_editor(plugin=True))
    assert "nothing to open a shell in" in on_a_terminal(user, "shell", "1", "A")[1]
    assert "nothing to combine" in (await front.refused("combine", run="1", lanes=["B", "A"], text="Both")).text
    assert "nothing to rewind" in (await front.refused("rewind", run="1", lane="A", turn=1)).text
    assert "has started already" in (await front.refused("startLane", run="1", lane="B")).text
    refusal = await front.refused("fork", run="1", lane="A", text="More")
    assert "Lane A starts" in (await refusal.take("start it")).text
    lane = (await asyncio.to_thread(user.status, "--wait"))["lanes"][0]
    assert (lane["state"], lane["turn"], lane["check"]["state"]) == ("done", 1, "passed")


def test_no_further_lane_starts_after_a_cancel_a_dead_runner_or_a_check_that_cannot_run(user):
    for option in ("--until-pass", "--retry"):
        assert "no test command" in user.fanlane("run", "task", "--command", "true", option, status=2)
    assert "judge a plan" in user.fanlane("run", "task", "--command", "true", "--until-pass", "--plan", status=2)

    commands = ("sleep 600", "sleep 600", *["echo good > f"] * 3)
    user.run(*commands, options=("--check", "no-such-program", "--until-pass", "--parallel", 2, "--detach"))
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
    assert states(run)[2:] == ["done", "done", "cancelled"] and "cannot run on the base" in run["lanes"][4]["reason"]
    assert user.fanlane("stats", "--json")["agents"][0]["lanes"] == 4


def test_the_total_budget_binds_lanes_referees_and_forks_until_it_is_raised(user, api):
    user.configure(f"total_budget = 2.5\n{PRICE}{api.config}")
    endless = f"while {CALL}; do :; done"
    lane = f'echo good $FANLANE_LANE > f; if [ "$FANLANE_TASK" = spend ]; then {endless}; else {CALL}; fi'
    user.run(lane, options=("-n", 2, "--credential", "anthropic", "--check", "grep -q good f"))
    user.fanlane("referee", "1", "--command", endless, status=1)
    assert len(api.requests) == 3 and "$3.00 of $2.50" in user.status()["summary"]

    user.fanlane("discard", "1", "C", "--yes")
    assert "fanlane budget 1 AMOUNT" in user.fanlane("fork", "1", "A", "spend", status=1)
    assert "is not a budget" in user.fanlane("budget", "1", "lots", status=2)
    assert "Spent $3.00 of the total budget of $4.00" in user.fanlane("budget", "1", " $4 ")
    assert "total budget of $4.00 is spent" in user.fanlane("fork", "1", "A", "spend", status=1)
    assert len(api.requests) == 4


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
