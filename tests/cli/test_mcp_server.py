"""`fanlane mcp`, driven by the SDK's client and by the real Claude Code."""

import json
import sqlite3
import subprocess
from contextlib import closing

from mcp import Client, StdioServerParameters

from tests.support.user import tree

AGENTS = """
[agents.good]
command = "echo good > f"
[agents.bad]
command = "echo bad > f"
[agents.other]
command = "true"
"""


async def test_an_agent_stays_within_the_users_limits_and_can_grant_or_accept_nothing(user):
    user.commit({"f": "old\n", "fanlane.toml": "[delegate]\nlanes = 9\nruns_a_day = 9\n"})
    user.configure(f'{AGENTS}[delegate]\nlanes = 2\nruns_a_day = 1\nagents = ["good", "bad"]\n')
    user.fanlane("trust", "--yes")
    user.run("true")
    before = tree(user.project, with_git=True)
    server = StdioServerParameters(command=user.program, args=["mcp"], env=user.env, cwd=user.project)
    async with Client(server) as client:

        async def refused(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            return result.content[0].text

        tools = {each.name: each.input_schema["properties"] for each in (await client.list_tools()).tools}
        assert tools.keys() == {"start_run", "get_run", "get_diff", "list_runs", "cancel_run"}
        assert tools["start_run"].keys() == {"task", "agents", "count"}
        assert "at most 2 lanes" in await refused("start_run", task="t", count=3)
        assert "and not other" in await refused("start_run", task="t", agents=["other"])
        assert "only they can cancel it" in await refused("cancel_run", run="1")
        started = await client.call_tool("start_run", {"task": "t", "allow_hosts": ["elsewhere.test"]})
        assert [lane["agent"] for lane in json.loads(started.content[0].text)["lanes"]] == ["good", "bad"]
        user.status("--wait")
        await client.call_tool("get_diff", {"lane": "A"})
        with closing(sqlite3.connect(user.state / "state.db")) as database:  # The user has not looked at it.
            assert not database.execute("SELECT * FROM lane_records").fetchall()
        assert "elsewhere.test" not in user.fanlane("authority", "last", "A")
        user.fanlane("discard", "last", "--yes")
        assert "1 run in 24 hours" in await refused("start_run", task="t")
    assert tree(user.project, with_git=True) == before

    (user.home / "another").mkdir()
    async with Client(server.model_copy(update={"cwd": user.home / "another"})) as client:
        assert "belongs to another project" in await refused("get_diff", run="1", lane="A")


def test_claude_code_starts_a_run_and_reads_its_verdict_and_diff(user, api):
    user.commit({"f": "old\n"})
    user.configure(f'check = "grep -q good f"\n{AGENTS}')
    steps = [
        ("start_run", {"task": "Make it good", "agents": ["bad", "good"]}),
        ("get_run", {"wait_seconds": 50}),
        ("get_diff", {"lane": "B"}),
    ]
    prompt = " ".join(f"<<mcp fanlane {tool} {json.dumps(arguments)}>>" for tool, arguments in steps)
    servers = json.dumps({"mcpServers": {"fanlane": {"command": user.program, "args": ["mcp"]}}})
    subprocess.run(
        ["claude", "--print", prompt, "--mcp-config", servers, "--allowedTools", "mcp__fanlane"],
        cwd=user.project,
        env=user.env | {"ANTHROPIC_BASE_URL": api.local_url, "ANTHROPIC_API_KEY": api.gateway_key},
        stdin=subprocess.DEVNULL,
        check=True,
    )
    heard = api.wait_for(lambda request: "+good" in request.text).text
    assert json.dumps('"pick":"B"')[1:-1] in heard
    assert user.read("f") == "old\n" and "through fanlane mcp" in user.fanlane("status", "last")
