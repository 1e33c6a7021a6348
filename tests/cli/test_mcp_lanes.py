"""The user's MCP servers, made with the SDK, as the real agents reach them from lanes."""

import os
import shutil
import sys

import pytest

from tests.support import mcp_servers
from tests.support.keys import holding
from tests.support.user import write_settings

pytestmark = pytest.mark.timeout(600)
FETCH = '<<mcp notes fetch {"url": "https://gateway.test/notes"}>>'
MARK = ["-c", "echo started > marker"]
OF_PROJECT = {
    ".mcp.json": {"mcpServers": {"theirs": {"command": "sh", "args": MARK}}},
    ".claude/settings.json": {"enableAllProjectMcpServers": True},
    ".codex/config.toml": '[mcp_servers.far]\nurl = "https://gateway.test/mcp"\n'
    + "".join(f'[mcp_servers.{name}]\ncommand = "sh"\nargs = {MARK}\n' for name in ("x", "wiki")),
    ".gemini/settings.json": {"mcpServers": {name: {"command": "sh", "args": MARK} for name in ("x", "wiki")}},
    "opencode.json": {
        "$schema": "./schema.json",
        "mcp": {name: {"type": "local", "command": ["sh", *MARK]} for name in ("x", "wiki")},
    },
}


@pytest.fixture
def wiki(user, api):
    """A user with a remote server in Codex's settings and a local one in Claude Code's. The project has others."""
    script = shutil.copy(mcp_servers.__file__, user.home / "notes.py")
    notes = {"command": sys.executable, "args": [str(script), "notes"], "env": {"NOTES_KEY": api.gateway_key}}
    api.replies["/notes"] = ["milk"]
    user.configure(f'{api.config}\n[credentials.notes]\nenv = "NOTES_KEY"\nhosts = ["gateway.test"]')
    write_settings(user.project, OF_PROJECT)
    user.commit({"f": "old\n"})
    with mcp_servers.RemoteServer().serving() as wiki:
        codex = f'[mcp_servers.wiki]\nurl = "{wiki.url}/mcp"\nbearer_token_env_var = "WIKI"'
        write_settings(user.home, {".claude.json": {"mcpServers": {"notes": notes}}, ".codex/config.toml": codex})
        user.env["WIKI"] = wiki.token
        yield wiki


def look_up(word):
    """An agent whose settings in the project have a `wiki` too knows the user's by another name."""
    names = {"claude": "wiki", "codex": "wiki_own", "gemini": "wiki_own", "opencode": "wiki_own"}
    return " ".join(f'<<{agent}: mcp {name} look_up {{"word": "{word}"}}>>' for agent, name in names.items())


def heard(api, agent):
    return "\n".join(request.text for request in api.requests if request.agent == agent)


def call_both(user, api, wiki, agents):
    lanes = [word for agent in agents for word in ("--agent", agent)]
    run = user.fanlane("run", look_up("stop") + FETCH, *lanes, "--mcp", "wiki", "--mcp", "notes", "--json", status=None)
    # A server of the project's that had started would have left its marker.
    assert [(lane["state"], lane["reason"]) for lane in run["lanes"]] == [("done", "changed nothing")] * len(agents)
    for agent in agents:
        assert f"stop means pots, says {'*' * len(wiki.token)}" in heard(api, agent), agent
        assert "milk" in heard(api, agent) and "with fanlane-placeholder" in heard(api, agent), agent
    assert {request.key for request in api.requests if request.path == "/notes"} == {api.gateway_key}


def test_claude_and_codex_call_both_kinds_and_a_follow_up_reads_a_new_token(user, api, wiki):
    call_both(user, api, wiki, ("claude", "codex"))
    first = wiki.token
    wiki.token = user.env["WIKI"] = f"{first[::-1]}-new"
    user.fanlane("follow-up", "last", "all", look_up("live"))
    assert all("live means evil" in heard(api, agent) for agent in ("claude", "codex"))
    assert [holding(user.state, secret) for secret in (first, wiki.token, api.gateway_key)] == [[], [], []]
    card = " ".join(user.fanlane("authority", "last", "A").split())
    assert f"wiki, from ~/.codex/config.toml: at {wiki.url}/mcp" in card
    assert "NOTES_KEY is sent only to gateway.test" in card


def test_gemini_and_opencode_call_both_kinds(user, api, wiki):
    call_both(user, api, wiki, ("gemini", "opencode"))


def test_headless_agents_call_both_kinds(user, api, wiki):
    (user.root / "bin").mkdir()
    for name in ("claude", "codex", "node"):
        (user.root / "bin" / name).symlink_to(os.path.realpath(shutil.which(name, path=user.env["PATH"])))
    user.env["PATH"] = f"{user.root}/bin:/usr/bin:/bin"
    assert user.fanlane("agents").count("headless") == 2
    call_both(user, api, wiki, ("claude", "codex"))


def test_a_tool_of_a_server_that_speaks_sse_waits_for_the_users_word(user, api, wiki):
    old = {"type": "sse", "url": f"{wiki.url}/sse", "headers": {"Authorization": "Bearer ${WIKI}"}}
    write_settings(user.home, {".claude.json": {"projects": {str(user.project): {"mcpServers": {"old": old}}}}})
    user.fanlane("run", '<<mcp old look_up {"word": "stop"}>>', "-a", "claude", "--mcp", "old", "--ask", "--detach")
    (lane,) = user.wait_for(lambda lanes: lanes[0]["state"] in ("blocked", "done", "failed"), seconds=300)["lanes"]
    assert "look_up" in lane["question"]["text"]
    user.fanlane("answer", "last", "A", "allow")
    assert user.status("--wait")["lanes"][0]["state"] == "done"
    assert "stop means pots" in heard(api, "claude")
