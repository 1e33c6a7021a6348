"""What Claude Code's and Codex's models are sent when the user talks to their lanes."""

import json

import pytest

from tests.support.user import eventually

pytestmark = pytest.mark.timeout(600)


def sent(api, agent):
    """The latest request for the model's next move."""
    return next(each.text for each in reversed(api.requests) if each.agent == agent and "Spell" in each.text)


def as_sent(text):
    return json.dumps(text)[1:-1]


@pytest.mark.parametrize("agent", ["claude", "codex"])
def test_an_agent_hears_comments_and_decisions_once_and_can_be_steered(numbers, api, agent):
    user, key = numbers, api.keys["OPENAI_API_KEY"]
    user.configure(f'{api.config}[agents.claude.env]\nCLAUDE_CODE_ENABLE_TODO_TOOLS = "1"\n')
    edits = "s/^line 2$/two/; s/^line 9$/nine/; s/^line 20$/twenty/; s/^line 30$/thirty/"
    user.fanlane("run", f"Spell. <<run sed -i '{edits}' f>> <<say I changed `./f:2`.>>", "--agent", agent)
    assert "I changed `./f:2`." in user.fanlane("compare", "last")
    ids = {hunk["new_text"].strip(): hunk["id"] for hunk in user.hunks()}
    user.fanlane("accept", "last", "--hunk", ids["two"])
    user.fanlane("reject", "last", "--hunk", ids["nine"])
    user.fanlane("adjust", "last", "--hunk", ids["twenty"], "--text", f"20 {key}", "--allow-secrets")
    user.fanlane("comment", "last", "A", "--hunk", ids["thirty"], "Use digits")

    wait = "<<run touch begun; until [ -e go ]; do sleep 0.1; done; rm begun go>>"
    user.fanlane("follow-up", "last", "A", wait, "--detach")
    begun = eventually(lambda: next(user.state.glob("runs/1/lanes/A/workspace/**/begun"), None), "the command", 300)
    for words in (
        "Comment on your change to f, near line 30:\n    -line 30\n    +thirty\nUse digits",
        "Accepted your change to f, near line 2:\n    -line 2\n    +two",
        "Rejected your change to f, near line 9:\n    -line 9\n    +nine",
        "+twenty\nThe user's version:\n    20 withheld-openai-key",
    ):
        assert as_sent(words) in sent(api, agent)

    said = user.fanlane("follow-up", "last", "A", "Change course. <<say Steered.>>", "--steer", "--detach")
    assert "reached lane A in mid-turn" in said
    begun.with_name("go").touch()
    (lane,) = user.status("--wait")["lanes"]
    assert (lane["turn"], lane["state"], lane["summary"], lane["waiting"]) == (2, "done", "Steered.", [])

    user.fanlane("follow-up", "last", "A", "<<claude: plan Read Edit>> <<say Nothing more.>>")
    assert sent(api, agent).count("Rejected your change") == sent(api, agent).count("Change course") == 1
    entries = user.fanlane("conversation", "last", "A", "--json")["entries"]
    assert [each["turn"] for each in entries if each["kind"] == "user"] == [1, 2, 2, 3]
    plans = [each["text"] for each in entries if each["kind"] == "plan"]
    assert plans == ["- [ ] Read\n- [ ] Edit"] * (agent == "claude"), entries[-4:]
    first = next(each for each in entries if each["kind"] == "message")
    assert [(link["path"], link["line"]) for link in first["links"]] == [("f", 1)]
