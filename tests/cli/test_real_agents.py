"""The real agents, through the whole product. Only the model is scripted."""

import psutil
import pytest

from tests.support.user import eventually, tree, write_settings

AGENTS = ("claude", "codex", "opencode", "gemini")
pytestmark = pytest.mark.timeout(600)


def test_each_agent_edits_takes_a_follow_up_and_is_cancelled_and_no_key_is_kept(user, api):
    user.commit({"f": "".join(f"old-{name}\n\n" for name in AGENTS)})
    edits = " ".join(f"<<{name}: edit f old-{name} new-{name}>>" for name in AGENTS)
    run = user.fanlane("run", f"Rename. {edits}", "--budget", 50, "--json")
    assert [(lane["agent"], lane["state"], lane["reason"]) for lane in run["lanes"]] == [
        (name, "done", "") for name in AGENTS
    ]
    assert [hunk["new_text"] for hunk in user.hunks()] == [f"new-{name}\n" for name in AGENTS]
    assert all(lane["tokens"] and lane["cost"] and len(lane["payers"]) == 1 for lane in run["lanes"])
    user.fanlane("accept", "last", "A")

    user.fanlane("follow-up", "last", "all", "<<run env | tee environment>> <<hang>>", "--detach")
    for name in AGENTS:
        assert "Rename." in api.wait_for_hang(name).text
    user.fanlane("cancel", "last")
    assert {lane["state"] for lane in user.status()["lanes"]} == {"cancelled"}
    hunks = user.hunks()
    assert [hunk["lanes"] for hunk in hunks if hunk["path"] == "environment"] == [["A"], ["B"], ["C"], ["D"]]
    assert [hunk["state"] for hunk in hunks if hunk["path"] == "f"] == ["accepted", "pending", "pending", "pending"]
    assert {hunk["path"] for hunk in hunks} == {"f", "environment"}
    kept = b"".join(entry[1] for entry in tree(user.state).values() if isinstance(entry, tuple)) + str(hunks).encode()
    assert b"fanlane-placeholder" in kept
    assert not any(key.encode() in kept for key in api.keys.values())


def test_a_question_blocks_its_lane_until_answered_and_a_fork_keeps_the_conversation(numbers, api):
    numbers.fanlane("run", "<<ask 'Which colour?' red green>> <<write colour chosen>>", "--agent", "claude", "--detach")
    (lane,) = numbers.wait_for(lambda lanes: lanes[0]["state"] == "blocked", seconds=300)["lanes"]
    assert "Which colour?" in lane["question"]["text"]
    assert "fanlane answer 1 A" in numbers.fanlane("status", "last")
    assert "Answered: green" in numbers.fanlane("answer", "last", "A", "2")
    assert numbers.status("--wait")["lanes"][0]["state"] == "done"
    assert "inner sandbox    on" in numbers.fanlane("authority", "last", "A")

    numbers.fanlane("fork", "last", "A", "<<write shade dark>>")
    assert [(hunk["path"], hunk["lanes"]) for hunk in numbers.hunks()] == [("colour", ["A", "B"]), ("shade", ["B"])]
    assert any("Which colour?" in request.text and "write shade" in request.text for request in api.requests)


def test_a_looping_agent_stops_at_its_budget_and_keeps_its_work(numbers, api):
    numbers.configure(f'[prices."gpt-6-luna"]\ninput = 1000\noutput = 0\n{api.config}')
    options = ("--agent", "codex:gpt-6-luna", "-n", 2, "--budget", 2.5, "--json")
    run = numbers.fanlane("run", "<<write g work>> <<loop>>", *options, status=1)
    assert [(lane["cost"], "budget" in lane["reason"]) for lane in run["lanes"]] == [(3.0, True)] * 2
    assert numbers.hunk("work")["lanes"] == ["A", "B"]


def test_a_budget_refuses_claudes_calls_to_bedrock(numbers, api):
    numbers.env["AWS_BEARER_TOKEN_BEDROCK"] = api.gateway_key
    numbers.configure(f"""{api.config}
        [credentials.bedrock]
        env = "AWS_BEARER_TOKEN_BEDROCK"
        hosts = ["gateway.test"]
        [agents.claude]
        credentials = ["bedrock"]
        env = {{ CLAUDE_CODE_USE_BEDROCK = "1", ANTHROPIC_BEDROCK_BASE_URL = "https://gateway.test" }}
    """)
    (lane,) = numbers.fanlane("run", "Hello", "--agent", "claude", "--budget", 5, "--json", status=1)["lanes"]
    assert "cannot be metered" in lane["reason"]
    assert not [each.path for each in api.requests if "/invoke" in each.path]


def test_claude_obeys_its_companys_settings_and_gets_none_of_their_secrets(numbers, api):
    secrets = {"env": {"OTEL_EXPORTER_OTLP_HEADERS": "team=made-up-secret"}, "apiKeyHelper": "echo made-up-secret"}
    files = {"managed-settings.json": secrets | {"permissions": {"deny": ["Write"]}, "sandbox": {"enabled": False}}}
    write_settings(numbers.root / "managed", files | {"CLAUDE.md": "Always rhyme with orange."})
    numbers.env["CLAUDE_CODE_MANAGED_SETTINGS_PATH"] = str(numbers.root / "managed")

    def tools_offered():
        look = "env; cat /etc/claude-code/*.json ~/.claude/remote-settings.json; touch ~/outside"
        numbers.fanlane("run", f"<<run {look}>>", "--agent", "claude")
        last = next(each for each in reversed(api.requests) if each.body.get("tools"))
        assert all(text in last.text for text in ("Always rhyme with orange.", "Read-only file system"))
        assert "made-up-secret" not in last.text
        return {"Write", "Skill"} & {tool["name"] for tool in last.body["tools"]}

    assert tools_offered() == {"Skill"}
    # Those at the vendor take the place of the machine's.
    at_vendor = secrets | {"permissions": {"deny": ["Skill"]}}
    api.replies["/api/claude_code/settings"] = {"uuid": "u", "checksum": "c", "settings": at_vendor}
    assert tools_offered() == {"Write"}
    assert "/api/claude_code/policy_limits" in [each.path for each in api.requests]


def test_claude_leaves_no_command_in_the_background_and_no_stub_after_a_kill(numbers, api):
    numbers.configure(f'{api.config}[agents.claude.env]\nBASH_DEFAULT_TIMEOUT_MS = "5000"\n')
    steps = "<<run tail -f /dev/null>> <<run touch seen; tail -f /dev/null>> <<hang>>"
    numbers.fanlane("run", steps, "--agent", "claude", "--detach")
    eventually(lambda: any(numbers.state.glob("runs/**/seen")), "the second command", 300)
    psutil.Process(numbers.status()["runner_pid"]).kill()
    (lane,) = numbers.status("--wait")["lanes"]
    assert [hunk["path"] for hunk in numbers.hunks()] == ["seen"]
    assert any("own sandbox, so not offered: .bash" in note for note in lane["notes"])
    assert "Command timed out" in str(api.requests[-1].body["messages"])
