"""Earlier runs, and what the editor is told of a lane."""

from tests.support.editor import until
from tests.support.history import LONG, copy_first_run, in_database


async def test_an_old_run_is_found_opened_and_still_reviewed_after_a_restart(user, open_editor):
    user.commit({"f": "x\n"})
    user.run("echo y > f", task=LONG + "Billing")
    copy_first_run(user, 21)
    editor = await open_editor(plugin=True)
    assert "1" not in (await until(lambda: editor.heard["fanlane/overview"]))[-1]["runs"]
    listed = await editor.do("runs", limit=5)
    assert (len(listed["runs"]), listed["more"]) == (5, 17)
    assert [each["id"] for each in (await editor.do("runs", query=" billing RETRIES command"))["runs"]] == ["1"]
    assert [each["id"] for each in user.fanlane("status", "--search", "billing", "--json")["runs"]] == ["1"]

    await editor.do("open", run="1")
    assert editor.heard["fanlane/overview"][-1]["runs"][-1] == "1"
    assert (await editor.do("actions", run="1"))["title"] == "Run 1: Add retries…Billing"
    assert not editor.heard["fanlane/attention"]
    await editor.do("review", run="1")
    await editor.stop()
    editor = await open_editor(plugin=True)
    await until(lambda: any(each["run"] == "1" for each in editor.heard["fanlane/review"]))


async def test_a_run_is_started_again_as_it_was_asked_for(user, open_editor):
    user.commit({"f": "x\n"})
    options = ["-n", "3", "--check", "true", "--allow-host", "docs.example.test"]
    commands = ['echo "$FANLANE_TASK" > f', "true"]
    user.run(*commands, options=options, task="first")
    editor = await open_editor(plugin=True)
    action = next(each for each in (await editor.do("actions", run="1"))["actions"] if each["id"] == "again")
    for _ in ("with its request", "stored without it"):
        draft = (await editor.perform(action))["draft"]
        choice = draft["choice"]
        assert (draft["task"], choice["commands"], choice["count"], choice["check"]) == ("first", commands, 3, "true")
        plan = await editor.do("plan", task="x", folder=draft["folder"], **choice, **draft["more"])
        assert plan["lanes"] == 3
        assert {"label": "Network", "value": "docs.example.test"} in plan["rows"]
        in_database(user, "UPDATE runs SET facts = json_remove(facts, '$.request')")

    assert len(user.fanlane("again", "1", "second", "--lane", "A", "--json")["lanes"]) == 1
    assert user.hunk("second")


async def test_lanes_say_how_they_stand_what_they_were_denied_and_why_they_crashed(user, open_editor):
    check = r"""grep -q good f || { printf '\033[31m*bad*\033[0m a/t.py:2: no\n  File "%s/a/t.py", line 3\n' "$PWD"
        echo /etc/passwd:1 gone.py:1; exit 1; }"""
    user.commit({"f": "x\n", "a/t.py": "1\n2\n3\n", "check.sh": check})
    editor = await open_editor(plugin=True)
    await until(lambda: editor.heard["fanlane/overview"])
    commands = [
        "echo good > f",
        "echo bad > f",
        "curl -s http://one.example.test; curl -s http://two.example.test; true",
        r"printf '\033[31mno such module: left-pad\033[0m\n  at main.js:1\nNode.js v22\n' >&2; exit 3",
    ]
    await editor.finish(await editor.do("run", task="a task", commands=commands, check="sh check.sh"))
    await until(lambda: editor.heard["fanlane/run"][-1]["comparison"]["pick"])
    lanes = editor.heard["fanlane/run"][-1]["run"]["lanes"]
    assert [each["standing"] for each in lanes] == ["pick", "failed", "unchanged", None]

    denials = [each for each in editor.heard["fanlane/attention"] if "was denied" in each["message"]]
    assert [each["actions"][0]["title"] for each in denials] == ["Allow one.example.test", "Allow two.example.test"]
    await editor.perform(denials[1]["actions"][0])
    assert user.status()["lanes"][2]["denied_hosts"] == ["one.example.test"]

    state, output, *rest = (await editor.do("inspect", lane="D"))["about"]
    assert "status 3" in state["value"]
    assert output["value"] == "no such module: left-pad\n  at main.js:1\nNode.js v22"
    assert "Summary" not in [each["label"] for each in rest]

    document = (await editor.do("log", lane="B", check=True))["document"]
    lines = document["text"].split("\n")
    assert document["language"] == "text"
    assert "*bad* a/t.py:2: no" in lines
    assert {(lines[it["row"]][it["start"] : it["end"]], it["uri"], it["line"]) for it in document["links"]} == {
        ("a/t.py:2", editor.uri("a/t.py"), 1),
        (f'{user.project}/a/t.py", line 3', editor.uri("a/t.py"), 2),
    }
