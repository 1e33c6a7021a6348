"""What both front ends say, before a run, about where keys go."""

from tests.support.agents import agents_path


async def test_a_run_refuses_what_cannot_be_followed_or_paid(user, open_front_end):
    user.commit({"f": "one\n"})
    user.env |= {"PATH": agents_path(), "CLAUDE_CODE_USE_BEDROCK": "1", "CLAUDE_CODE_OAUTH_TOKEN": "made-up-token"}
    user.env["OPENAI_API_KEY"] = "made-up-key"
    front = await open_front_end()
    assert "$CLAUDE_CODE_USE_BEDROCK" in (await front.refused("run", task="t", agents=["claude"])).text
    refusal = await front.refused("run", task="t", agents=["opencode"], credentials=["claude-subscription"])
    assert "only for its vendor's own agent" in refusal.text
    assert user.fanlane("status", "--all", "--json")["runs"] == []


async def test_the_preview_shows_where_the_key_goes(user, open_editor):
    user.commit({"f": "one\n"})
    user.env |= {"OPENAI_BASE_URL": "https://gateway.test/v1", "OPENAI_API_KEY": "made-up-key"}
    plan = await (await open_editor(plugin=True)).do("plan", task="t", commands=["true"], credentials=["openai"])
    assert "$OPENAI_API_KEY, at https://gateway.test/v1" in str(plan["rows"])
    assert {"Key and code go to", "https://gateway.test/v1 (command)"} in [
        {*row.values()} - {"plain"} for row in plan["rows"]
    ]
    assert "api.openai.com" not in str(plan["rows"])
