"""Several windows, reloads, and what a plugin is told."""

import sys
from pathlib import Path

import psutil
import pytest

from fanlane.lsp.commands import HANDLERS
from fanlane.protocol.commands import COMMANDS
from tests.support.editor import JsonRpcException, until
from tests.support.user import NUMBERS

TWO_HUNKS = "sed -i 's/^line 5$/five/; s/^line 9$/nine/' f"


@pytest.fixture(autouse=True)
def project(user):
    user.commit({"f": NUMBERS})


def latest(editor, topic):
    return (editor.heard[f"fanlane/{topic}"] or [None])[-1]


async def test_lanes_outlive_their_window_and_a_new_one_finds_the_review_where_it_was(user, open_editor):
    first = await open_editor()
    run = await first.do("run", task="a task", commands=[TWO_HUNKS, "echo ready; sleep 600"])
    await until(lambda: [each.code for each in first.diagnostics(first.page(run))] == ["done", "running"])
    await first.do("review", lane="A")
    await first.execute(await first.action("f", 4, "Reject hunk"))
    server = psutil.Process(first.process.pid)
    for process in (*server.children(recursive=True), server):
        process.kill()
    await first.process.wait()

    second = await open_editor()
    await until(lambda: [each.range.start.line for each in second.diagnostics("f")] == [8])
    await until(lambda: [each.code for each in second.diagnostics(second.page(run))] == ["done", "running"])
    assert user.read("f") == NUMBERS

    user.fanlane("accept", "last", "A")
    await until(lambda: second.diagnostics("f") == [])
    await second.do("discard", run=run["id"], yes=True)
    assert second.diagnostics(second.page(run)) == [] and not second.page(run).parent.exists()


async def test_each_window_sees_the_runs_of_its_own_folders(user, open_editor):
    namesake = user.home / "elsewhere" / user.project.name
    namesake.mkdir(parents=True)
    (namesake / "g").write_text("g\n")
    mine, both = await open_editor(plugin=True), await open_editor(plugin=True, folders=[user.project, namesake])
    await both.finish(await both.do("run", task="there", commands=["echo G > g"], folder=(namesake / "g").as_uri()))
    await mine.finish(await mine.do("run", task="here", commands=[TWO_HUNKS]))
    await until(lambda: latest(both, "overview")["runs"] == ["2", "1"])
    assert latest(mine, "overview") == {"runs": ["2"], "status": "1 lane to review", "level": "ready"}
    await both.do("accept", run="1")
    assert (namesake / "g").read_text() == "G\n"


async def test_a_plugin_is_given_a_plan_the_lineage_alternatives_and_one_call_for_attention(user, open_editor):
    user.write({"fanlane.toml": '[network]\nallow = ["docs.example.test"]\n'})
    editor = await open_editor(plugin=True)
    choice = {
        "commands": [TWO_HUNKS, "sed -i 's/^line 5$/other/' f", "sed -i 's/^line 5$/other/' f"],
        "time_limit": "5m",
    }
    plan = await editor.do("plan", task="a task", **choice)
    assert {row["label"]: row["value"] for row in plan["rows"]}["Network"] == "none"
    (trust,) = plan["actions"]
    preview = await editor.perform(trust, dry_run=True)
    assert preview["lines"] == ['network.allow = ["docs.example.test"]']
    user.sh("echo '# since' >> fanlane.toml")
    with pytest.raises(JsonRpcException, match="asks for"):
        await editor.perform(trust, shown=preview["shown"])
    await editor.perform(trust, shown=(await editor.perform(trust, dry_run=True))["shown"])

    selection = {"uri": editor.uri("f"), "start": 4, "text": "line 5\n"}
    run = await editor.reviewing(*choice["commands"], time_limit="5m", selection=selection)
    assert "in f from line 5:\n```\nline 5\n```" in run["task"]
    assert choice.items() <= (await editor.do("options"))["choice"].items()
    assert [(hunk["new_text"], hunk["place"], hunk["lanes"]) for hunk in latest(editor, "hunks")["hunks"]] == [
        ("other\n", 0, ["B", "C"]),
        ("five\n", 0, ["A"]),
        ("nine\n", 1, ["A"]),
    ]
    edges = {edge["label"] for edge in latest(editor, "run")["lineage"]["edges"]}
    assert edges == {"frozen project", "read-only snapshot", "brokered HTTPS", "proposed diff"}
    assert sum("has finished" in news["message"] for news in editor.heard["fanlane/attention"]) == 1
    assert editor.client.shown_documents == [] and editor.messages() == []


async def test_every_action_that_is_offered_can_be_carried_out(user, open_editor):
    editor = await open_editor(plugin=True)
    run = await editor.reviewing(TWO_HUNKS, "sed -i 's/^line 5$/five/' f", check="true")
    await editor.do("reject", hunks=[user.hunk("nine")["id"]])
    patch = user.home / "outside.patch"
    patch.write_text(user.fanlane("diff", "last", "A"))
    answers = {"name": "kept", "text": "more", "patch": str(patch), "lanes": ["A", "B"]}

    async def menu(scope):
        return {action["id"]: action for action in (await editor.do("actions", **scope))["actions"]}

    scopes = ({"run": "1", "lane": "A"}, {"run": "1"}, {})
    offered = [(scope, id) for scope in scopes for id in await menu(scope) if id != "verify"]
    late = ("reject", "restore", "accept", "agreed", "undo", "discard", "gc")
    for scope, id in sorted(offered, key=lambda each: late.index(each[1]) if each[1] in late else -1):
        action = (await menu(scope))[id]
        ask = action["input"]
        given = {ask["argument"]: answers.get(ask["argument"]) or ask["options"][0]} if ask else {}
        if action["confirm"]:
            preview = await editor.perform(action, **given, dry_run=True)
            assert preview["message"], action
            given["shown"] = preview["shown"]
        assert any((await editor.perform(action, **given)).values()), action
        if action["id"] in ("follow-up", "fork"):
            await editor.finish(run)
    assert len(offered) > 25
    assert [each["id"] for each in user.fanlane("status", "--json")["runs"]] == ["2"]


async def test_failing_tests_are_diagnostics_of_the_lane_under_review(user, open_editor):
    user.env["PATH"] = f"{Path(sys.executable).parent}:{user.env['PATH']}"
    user.write({"test_f.py": "def test_f():\n    assert 'line 5' in open('f').read()\n"})
    editor = await open_editor()
    await editor.reviewing(TWO_HUNKS, "echo more >> f", check="python3 -m pytest --disable-plugin-autoload")
    ((line, message),) = [(each.range.start.line, each.message) for each in editor.diagnostics("test_f.py")]
    assert line <= 1 and message.startswith("Lane A fails test_f.py::test_f")
    await editor.do("review", lane="B")
    assert editor.diagnostics("test_f.py") == []


async def test_bad_arguments_and_a_flooding_lane_leave_the_server_answering(editor):
    for verb, argument, words in (
        ("run", {"task": "", "commands": ["true"]}, "task is empty"),
        ("run", {"task": "a task", "agent": "claude"}, "Its fields are"),
        ("run", {"task": "a task", "count": "many"}, "`count`"),
        ("status", {"run": 12}, "no run '12'"),
        ("undo", {}, "no accept"),
    ):
        with pytest.raises(JsonRpcException, match=words):
            await editor.do(verb, **argument)
    flood = "cat; head -c 5M /dev/zero | tr '\\0' '\\377'; yes Content-Length: 1 | head -c 20M >&2; echo new > f"
    assert (await editor.reviewing(flood))["lanes"][0]["state"] == "done"
    assert len(editor.diagnostics("f")) == 1


def test_every_command_has_a_handler():
    assert HANDLERS.keys() == COMMANDS.keys()


async def test_a_plugin_is_told_to_draw_while_nothing_but_the_clock_moves(open_editor):
    editor = await open_editor(plugin=True)
    await editor.do("run", task="a task", commands=["sleep 600"])
    await until(lambda: sum(each["status"] == "1 running" for each in editor.heard["fanlane/overview"]) > 2)
