"""Nothing is granted, discarded or answered but what the user was shown."""

import json
from pathlib import Path

import pytest

from tests.support.front_ends import Window
from tests.support.user import NUMBERS

WISH = '[network]\nallow = ["docs.example.test"]\n'
OBEY = 'eval "$FANLANE_TASK"'


@pytest.fixture
async def window(open_editor):
    return Window(await open_editor(plugin=True))


async def test_trust_is_never_assumed(user, front):
    user.commit({"fanlane.toml": WISH})
    refusal = await front.refused("trust")
    assert "docs.example.test" in refusal.text
    assert "docs.example.test" in (await front.refused("trust")).text
    assert (await refusal.take("grant that")).is_done
    assert "nothing to trust" in (await front.done("trust")).text


async def test_unreviewed_work_is_discarded_only_on_the_users_word(user, front):
    user.commit({"f": "x\n"})
    user.run("echo y > f", "sleep 600", options=["--detach"])
    user.wait_for(lambda lanes: [lane["state"] for lane in lanes] == ["done", "running"])
    refusal = await front.refused("discard", run="last")
    assert "Lane A has 1 hunk" in refusal.text and "Lane B is still running" in refusal.text
    await front.done("gc")
    assert [lane["state"] for lane in user.status()["lanes"]] == ["done", "running"]
    assert (await refusal.take("discard run 1")).is_done
    assert user.fanlane("status", "--json") == {"runs": []}


async def test_an_answer_is_for_the_question_that_was_asked(user, front):
    def asking(title):
        options = [
            {"optionId": name, "name": name, "kind": kind}
            for name, kind in (("yes", "allow_once"), ("no", "reject_once"))
        ]
        params = {"toolCall": {"toolCallId": title, "title": title}, "options": options}
        return [["request", "session/request_permission", params], ["receive"]]

    user.commit({"puppet.py": Path("tests/agents/puppet.py").read_text()})
    user.configure('[agents.puppet]\nacp = ["python3", "puppet.py", "{}"]\n')
    steps = json.dumps([*asking("Read a file"), *asking("Delete the tests")])
    user.fanlane("run", steps, "--agent", "puppet", "--ask", "--detach")
    user.wait_for(lambda lanes: lanes[0]["question"])
    first = user.fanlane("status", "last").partition("--question ")[2].split()[0]
    await front.done("answer", run="last", lane="A", text="allow", question=first)
    user.wait_for(lambda lanes: lanes[0]["question"] and "Delete" in lanes[0]["question"]["text"])
    stale = await front.refused("answer", run="last", lane="A", text="allow", question=first)
    assert "Delete the tests" in stale.text and user.status()["lanes"][0]["state"] == "blocked"


async def test_an_action_that_was_offered_for_an_earlier_turn_is_refused(user, window):
    user.commit({"f": NUMBERS})
    user.run(OBEY, task="sed -i 's/^line 5$/five/' f")
    old = [await window.offered(id, run="1", lane="A") for id in ("accept", "reject", "discard", "patch")]
    old.append(await window.offered("discard", run="1"))
    await window.done("review")
    in_file = (await window.editor.action("f", 4, "Accept all of lane A")).arguments[0]
    await window.done("accept", **in_file, dry_run=True)
    user.write({"f": NUMBERS.replace("line 5\n", "mine\n")})
    conflict = await window.refused("accept", lane="A")
    consent = await window.refused("discard")

    user.fanlane("follow-up", "last", "A", "sed -i 's/^line 9$/nine/' f")
    for action in old:
        assert "has moved on" in (await window.perform(action)).text
    assert "has moved on" in (await window.refused("accept", **in_file)).text
    assert "have changed" in (await conflict.take("take the lane's side")).text
    assert not (await consent.take("discard")).is_done
    assert sorted(hunk["state"] for hunk in user.hunks()) == ["conflict", "pending"]
    assert (await window.perform(await window.offered("reject", run="1", lane="A"))).is_done


async def test_what_starts_is_the_plan_that_was_shown(user, window, open_editor):
    user.commit({"f": "x\n"})
    request = {"task": "a task", "commands": ["cat f > seen"], "parallel": 1}
    shown = (await window.editor.do("plan", **request))["shown"]
    user.configure(WISH)
    assert "have changed" in (await window.refused("run", **request, shown=shown)).text
    assert user.fanlane("status", "--json") == {"runs": []}

    user.configure("")
    user.write({"f": "edited since\n"})
    other = await open_editor(plugin=True)
    await other.finish(await other.do("run", **request, shown=shown))
    assert user.hunk("edited since")["path"] == "seen"


async def test_a_range_of_lines_is_one_lanes(user, window):
    user.commit({"f": NUMBERS})
    user.run("sed -i '2s/.*/A/; 9s/.*/A/' f", "sed -i '5s/.*/B/' f")
    refusal = await window.refused("accept", hunks=[hunk["id"] for hunk in user.hunks()], swept=True)
    assert (await refusal.take("take lane A")).is_done
    assert (user.read("f").count("A"), user.read("f").count("B")) == (2, 0)


@pytest.mark.parametrize("text", ["a\0b", "a\ud800b"], ids=["NUL", "half a character"])
async def test_what_is_not_text_is_refused_with_the_cause(user, window, text):
    user.commit({"f": "x\n"})
    user.run("echo y > f")
    for verb, arguments in {
        "accept": {"files": [text]},
        "branch": {"lane": "A", "name": text},
        "export": {"lane": "A", "to": text},
        "import": {"patch": text},
        "options": {"folder": text},
        "plan": {"task": "a task", "commands": ["true"], "include": [text]},
    }.items():
        assert "Take that out" in (await window.refused(verb, **arguments)).text
