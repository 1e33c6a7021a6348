"""How real agents' turns end when the API or the user says no. Lanes run side by side, as they mostly wait to retry."""

import asyncio
from collections import Counter

import pytest

from tests.support.model_script import Fail
from tests.support.user import write_settings

AGENTS = ("claude", "codex", "opencode", "gemini:flash", "claude-headless", "codex-headless")


@pytest.mark.timeout(600)
@pytest.mark.parametrize(
    ("ending", "cause"),
    [
        ("fail 429", "rate limited"),
        ("fail 401", "the key was refused"),
        ("refuse", "the model refused"),
        ("overflow", "the model reached its token limit"),
    ],
)
async def test_trouble_after_one_edit_is_named_and_the_edit_is_kept(bench, ending, cause):
    lanes = {agent: bench.lane(agent) for agent in AGENTS}
    # As a user can, who does not want them to wait out a rate limit.
    write_settings(bench.user_home, {".gemini/settings.json": {"general": {"maxAttempts": 3}}})
    for agent in ("claude", "claude-headless"):
        lanes[agent].set_env(CLAUDE_CODE_RETRY_WATCHDOG_MAX_WAIT_MS="3000")
    outcomes = await asyncio.gather(*(lane.turn(f"<<edit a.txt one ONE>> <<{ending}>>") for lane in lanes.values()))
    ends = {
        agent: (outcome.ok, outcome.reason.partition(":")[0]) for agent, outcome in zip(lanes, outcomes, strict=True)
    }
    assert ends == dict.fromkeys(AGENTS, (False, cause))
    assert [lane.files for lane in lanes.values()] == [{"a.txt": "ONE\ntwo\nthree\n"}] * len(AGENTS)
    tries = Counter(request.agent for request in bench.api.requests if isinstance(request.move, Fail))
    assert max(tries.values(), default=0) <= 30
    if ending == "fail 429":
        assert "! Retrying after status 429." in lanes["claude"].log


@pytest.mark.parametrize("agent", ["claude", "opencode", "gemini:flash"])
async def test_the_user_allows_one_edit_and_denies_the_next(bench, agent):
    lane = bench.lane(agent)
    outcome = await lane.turn("<<edit a.txt one ONE>> <<write b.txt new>>", ["allow", "deny"], unattended=False)
    assert lane.files == {"a.txt": "ONE\ntwo\nthree\n"}
    assert [question.options for question in lane.questions] == [("allow", "deny")] * 2
    assert not outcome.ok
    assert outcome.reason.startswith("an edit was denied: ")
    assert "b.txt" in outcome.reason


@pytest.mark.parametrize("agent", ["claude", "codex", "claude-headless", "codex-headless"])
async def test_an_edit_outside_the_agents_sandbox_is_not_offered_and_is_no_success(bench, agent):
    lane = bench.lane(agent)
    outcome = await lane.turn("<<write /home/lane/outside new>>", unattended=False)
    assert not (lane.home / "outside").exists()
    assert lane.questions == []
    assert not outcome.ok
    assert "edit" in outcome.reason


@pytest.mark.parametrize("agent", ["claude", "codex"])
async def test_a_question_waits_for_the_user_even_when_unattended(bench, agent):
    lane = bench.lane(agent)

    async def slowly():
        # Codex does not wait for its answer. This one comes when it has finished.
        await lane.logged("Done." if agent == "codex" else "Asked: ")
        return "mauve, please"

    assert (await lane.turn("<<ask 'Which colour?' red blue>>", [slowly()])).ok
    (question,) = lane.questions
    assert question.text.startswith("Which colour?")
    assert question.options[:2] == ("red", "blue")
    assert "mauve, please" in bench.api.requests[-1].text


async def test_an_agent_that_loops_can_be_cancelled(bench):
    lane = bench.lane("claude")
    await lane.cancel_turn("<<edit a.txt one ONE>> <<loop>>", when=lane.logged("  | round 5\n"))
    assert lane.files == {"a.txt": "ONE\ntwo\nthree\n"}


async def test_codex_is_given_an_answer_while_it_works(bench):
    lane = bench.lane("codex")
    script = "<<ask 'Which colour?' red blue>> <<run while test ! -e go; do sleep 0.05; done>> <<run true>>"
    turn = asyncio.create_task(lane.turn(script, ["2"]))
    await lane.logged("! Answered: blue")
    (lane.project / "go").touch()
    assert (await turn).ok
    assert bench.api.requests[-1].text.count("My answer: blue") == 1
