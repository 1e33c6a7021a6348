"""Adjusting a hunk through both front ends, and taking decisions back one by one in an editor."""

import re
from pathlib import Path

from tests.support.front_ends import Terminal, Window
from tests.support.user import NUMBERS

KEY = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1Cd"


def with_lines(**after):
    """The numbers, with some words after the lines that are named, as in `at3="x y"`."""
    return re.sub(
        r"line (\d+)\n",
        lambda row: row[0] + "".join(f"{word}\n" for word in after.get(f"at{row[1]}", "").split()),
        NUMBERS,
    )


def ids(user, *texts):
    hunks = user.hunks()
    return [next(each["id"] for each in hunks if each["new_text"].startswith(text)) for text in texts]


async def adjust(front, hunk, **how):
    """A terminal counts lines from 1, and has a flag for the text."""
    if not isinstance(front, Terminal):
        return await front.attempt("adjust", hunk=hunk, **how)
    words = ["adjust", "last", "--hunk", hunk]
    for name, value in how.items():
        value = ",".join(str(row + 1) for row in value) if isinstance(value, list) else value
        words += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
    return await front.type(words)


async def test_each_adjustment_is_one_accept_that_outlasts_a_follow_up(user, front):
    user.commit({"f": NUMBERS})
    work = "sed -i -e '3a x\\ny\\nz' -e '9a nine' -e '20a ours' f"
    user.run('eval "$FANLANE_TASK"', "sed -i '20a theirs' f", task=work)
    three, nine, ours, theirs = ids(user, "x", "nine", "ours", "theirs")

    assert "Would accept part of 1 hunk" in (await adjust(front, three, added=[0], dry_run=True)).text
    assert "stays on offer" in (await adjust(front, three, added=[0])).text
    assert "1 edited hunk from lane A" in (await adjust(front, nine, text="mine")).text
    await front.done("accept", run="last", hunks=[ours])
    refusal = await front.refused("accept", run="last", hunks=[theirs])
    assert (await refusal.take("keep both")).is_done
    assert user.read("f") == with_lines(at3="x", at9="mine", at20="ours theirs")

    user.fanlane("follow-up", "last", "A", "echo more >> f")
    assert [each["new_text"] for each in user.hunks() if each["state"] != "accepted"] == ["y\nz\n", "more\n"]
    assert [lane["open_hunks"] for lane in user.status()["lanes"]] == [2, 0]
    for left in ({"at9": "mine", "at20": "ours"}, {"at9": "mine"}, {}):
        await front.done("undo")
        assert user.read("f") == with_lines(at3="x", **left)
    await front.done("reject", run="last", hunks=[three])
    await front.done("undo")
    assert (user.read("f"), user.hunk("x\ny\nz")["state"]) == (NUMBERS, "pending")


async def test_the_secret_guard_reads_what_is_written(user, front):
    user.commit({"f": NUMBERS})
    user.run(f"sed -i -e '3a safe\\nkey = {KEY}' -e '9a nine' f")
    flagged, nine = ids(user, "safe", "nine")
    assert (await adjust(front, flagged, added=[0])).is_done
    for hunk, how in ((flagged, {"added": [0]}), (nine, {"text": KEY})):
        refusal = await adjust(front, hunk, **how)
        assert "secret" in refusal.text and user.read("f") == with_lines(at3="safe")
    assert (await refusal.take("accept it all the same")).is_done
    assert user.read("f") == with_lines(at3="safe", at9=KEY)
    assert "in one way" in (await adjust(front, flagged, text="x", both=True)).text


def test_a_terminal_edits_in_the_users_editor_and_keeps_text_that_cannot_go_in(user):
    user.commit({"f": NUMBERS})
    user.run("sed -i '3a three' f; echo new > new.py")
    user.env["EDITOR"] = "sed -i s/new/better/"
    user.fanlane("adjust", "last", "--hunk", user.hunk("new")["id"], "--edit")
    assert user.read("new.py") == "better\n"

    user.env["EDITOR"] = "sed -i '3a meanwhile' f; echo typed >"
    refusal = user.fanlane("adjust", "last", "--hunk", user.hunk("three")["id"], "--edit", status=1)
    assert "things have changed" in refusal and user.read("f") == with_lines(at3="meanwhile")
    assert Path(re.search(r"kept in (\S+)\. ", refusal)[1]).read_text() == "typed\n"
    assert "such as 1,3-5" in user.fanlane("adjust", "last", "--hunk", "abcd", "--added", "0", status=2)


async def test_a_conflict_is_edited_in_the_buffer_but_never_over_newer_typing(user, open_editor):
    user.commit({"f": "a\r\nb\r\nc\r\n"})
    user.run("sed -i s/b/B/ f")
    editor, name = await open_editor(plugin=True), user.hunk("B")["id"]
    editor.open("f", "a\r\nmine\r\nc\r\n")
    hunk = await editor.do("hunk", hunk=name)
    assert (hunk["state"], hunk["old_text"], hunk["new_text"]) == ("conflict", "mine\r\n", "B\r\n")
    shown = (await editor.do("adjust", hunk=name, text=hunk["new_text"], dry_run=True))["shown"]

    editor.before_edit = lambda: editor.type("f", "a\r\nnewer\r\nc\r\n")
    assert "things have changed" in (await Window(editor).refused("adjust", hunk=name, text="B\nmine")).text
    editor.before_edit = None
    await Window(editor).refused("adjust", hunk=name, text="B\nmine", shown=shown)
    editor.type("f", "top\r\na\r\nmine\r\nc\r\n")
    await editor.do("adjust", hunk=name, text="B\nmine", shown=shown)
    assert (editor.text("f"), user.read("f")) == ("top\r\na\r\nB\r\nmine\r\nc\r\n", "a\r\nb\r\nc\r\n")
    assert (await editor.do("hunk", hunk=name))["state"] == "accepted"


async def test_decisions_are_undone_in_their_order_from_any_window(user, open_editor):
    user.commit({"f": NUMBERS, "g": NUMBERS})
    user.run("sed -i -e '3a x\\ny' -e '9a nine' -e '20a twenty' f; sed -i '1a one' g", "sed -i '9a nine' f")
    three, nine, twenty, one = ids(user, "x", "nine", "twenty", "one")
    first, second, steps = await open_editor(plugin=True), await open_editor(plugin=True), []

    async def look():
        hunks = [await second.do("hunk", hunk=each) for each in (three, nine, twenty)]
        return user.read("f"), [(each["state"], each["new_text"]) for each in hunks]

    for verb, arguments, go_to in (
        ("reject", {"hunks": [nine]}, nine),
        ("adjust", {"hunk": three, "added": [0]}, three),
        ("reject", {"lane": "A"}, three),
        ("restore", {"hunks": [twenty]}, None),
        ("accept", {"hunks": [twenty]}, twenty),
    ):
        steps.append((await look(), go_to))
        await first.do(verb, **arguments)
    first.open("g")
    await first.do("accept", hunks=[one])

    assert "unsaved in another window" in (await Window(second).refused("undoDecision")).text
    first.type("g", NUMBERS)
    before, go_to = steps.pop()
    reply = await first.do("undoDecision")
    assert (user.read("f"), reply["go_to"]) == (before[0], go_to) and "Passed over 1 later accept" in reply["lines"][-1]
    await first.stop()
    for before, go_to in reversed(steps):
        assert (await second.do("undoDecision"))["go_to"] == go_to
        assert await look() == before
    assert "no decision to undo" in (await Window(second).refused("undoDecision")).text
