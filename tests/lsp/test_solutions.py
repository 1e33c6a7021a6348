"""One lane at a time, and hunks that need each other."""

import json
import sqlite3
from contextlib import closing

from lsprotocol import types

from tests.lsp.test_hunk_changes import spliced
from tests.support.editor import until
from tests.support.user import NUMBERS

GAP = "".join(f"# {number}\n" for number in range(9))
FILES = {"app.py": f"import sys\n{GAP}def show(s):\n    return '😀' + s\n", "text.py": f"import os\n{GAP}"}
TIDIES = (
    "printf 'def tidy(s):\\n    return s.strip()\\n' >> text.py; "
    "sed -i 's/+ s$/+ tidy(s)/; 1a from text import tidy' app.py"
)
RIVALS = (
    "sed -i 's/^line 5$/five/; 20a from A' f; echo a > g; echo Renamed five.",
    "sed -i 's/^line 5$/FIVE/; s/^line 10$/ten/; 20a from B' f",
)


def hunks(editor):
    """All that a plugin holds, in the order of its keys."""
    held = {}
    for message in editor.heard["fanlane/hunkChanges"]:
        held[message["uri"]] = spliced(held.get(message["uri"], []), message["splices"])
    return [hunk for uri in state(editor)["files"] for hunk in held[uri]]


def state(editor):
    return editor.heard["fanlane/review"][-1]


def numbered(editor):
    return [(each["number"], "".join(each["lanes"])) for each in hunks(editor)]


async def menu(editor, hunk):
    return {each["title"]: each for each in (await editor.do("actions", hunk=hunk["id"]))["actions"]}


async def test_a_review_asks_for_a_lane_and_keeps_its_numbers_and_its_choice(user, open_editor):
    user.commit({"f": NUMBERS})
    user.run(*RIVALS)
    editor = await open_editor(plugin=True, hunkChanges=True)
    choice = await editor.do("review", best=True)
    assert choice["is_choice"] and state(editor)["run"] is None
    (first,) = [each for each in choice["actions"] if each["title"].startswith("Lane A (command) · not tested")]
    assert [each["id"] for each in choice["actions"]] == ["review-lane", "review-lane", "review-all"]

    await editor.perform(first)
    assert (numbered(editor), state(editor)["total"]) == ([(1, "A"), (2, "A"), (3, "A")], 3)
    assert [each["hidden_alternatives"] for each in hunks(editor)] == [1, 1, 0]
    assert state(editor)["about"][0] == {"label": "Summary", "value": "Renamed five."}

    await editor.do("review", lane="A", alternatives=True)
    assert numbered(editor) == [(1, "A"), (1, "B"), (2, "B"), (3, "A"), (3, "B"), (4, "A")]
    await editor.do("accept", hunks=[hunks(editor)[2]["id"]])
    assert numbered(editor) == [(1, "B"), (1, "A"), (3, "B"), (3, "A"), (4, "A")]
    assert [each["id"] for each in state(editor)["last_steps"]] == ["check", "commit", "undo-decision", "stop-review"]

    again = await open_editor(plugin=True, hunkChanges=True)
    await until(lambda: again.heard["fanlane/review"] and state(again)["run"])
    assert (hunks(again), state(again)["alternatives"]) == (hunks(editor), True)
    await again.do("review", best=True)
    assert state(again)["lane"] == "B"

    await editor.perform((await menu(editor, hunks(editor)[3]))["Keep both this and the hunk from lane B"])
    assert {"from A", "from B"} < set(user.read("f").split("\n"))
    await editor.perform((await menu(editor, hunks(editor)[0]))["Take this file from lane A (command)"])
    assert user.read("f") == NUMBERS.replace("line 5\n", "five\n").replace("line 20\n", "line 20\nfrom A\n")


async def test_a_review_opens_on_the_pick_and_a_choice_stored_without_alternatives_loads(user, open_editor):
    user.commit({"f": NUMBERS})
    user.run(*RIVALS, options=["--check", "grep -q ten f"], status=None)
    editor = await open_editor(plugin=True, hunkChanges=True)
    (review,) = [each for each in (await editor.do("actions", run="1"))["actions"] if each["id"] == "review"]
    await editor.perform(review)
    assert state(editor)["headline"] == "Lane B (command) · the pick, ranked 1 of 2 · tests: passed"
    assert [each["label"] for each in state(editor)["about"]] == ["Tests", "Rank"]

    with closing(sqlite3.connect(user.state / "state.db")) as database, database:
        database.execute("UPDATE projects SET value = ? WHERE key = 'under-review'", [json.dumps(["1", "A"])])
    again = await open_editor(plugin=True)
    await until(lambda: again.heard["fanlane/review"] and state(again)["lane"] == "A")


async def test_a_client_with_no_plugin_is_asked_too_and_sees_both_sides_of_a_conflict(user, editor):
    user.commit({"f": NUMBERS})
    user.run(*RIVALS)
    editor.open("f")
    editor.answer = "Review all lanes"
    await editor.do("review", best=True)
    titles = [title for _, title in await editor.lenses("f")]
    assert len(set(titles)) == len(titles) == 12
    assert "Keep both · #3 from lane A, with that from lane B" in titles

    editor.type("f", NUMBERS.replace("line 5\n", "mine\n").replace("line 28\n", "elsewhere\n"))
    text = (await editor.execute(await editor.action("f", 4, "Show hunk from lane A")))["document"]["text"]
    yours, theirs = text.split("# THEIRS, from lane A")
    assert "-line 5\n+mine\n" in yours and "-line 5\n+five\n" in theirs and "elsewhere" not in text


async def test_a_need_is_pointed_out_at_its_use_until_it_is_met(user, open_editor):
    def warned(editor):
        found = [each for each in editor.diagnostics("app.py") if each.code == "needs"]
        assert all(each.severity == types.DiagnosticSeverity.Warning for each in found)
        return {(each.range.start.line, each.range.start.character, each.range.end.character) for each in found}

    user.commit(FILES)
    user.run(TIDIES)
    call, imported = user.hunk("+ tidy"), user.hunk("import tidy")
    assert imported["id"] in call["needs"] and call["scope"] == "show"
    assert f"\\ Needs {imported['id']}: tidy" in user.fanlane("hunks", "last")
    editor = await open_editor(plugin=True, hunkChanges=True)
    editor.open("app.py")
    await editor.do("review", best=True)
    assert {"hunk": imported["id"], "names": ["tidy"], "path": "app.py"} in hunks(editor)[1]["links"]
    assert "Needs tidy (#1)" in await editor.hover("app.py", 11)

    await editor.do("accept", hunks=[call["id"]])
    accepted = editor.text("app.py")
    assert warned(editor) == {(11, 18, 22)} and state(editor)["lacks"][0]["hunk"] == imported["id"]
    for text, wanted in (
        ("\n" + accepted, {(12, 18, 22)}),
        ("tidy = str.strip\n" + accepted, set()),
        (accepted, {(11, 18, 22)}),
        (FILES["app.py"], set()),
        (accepted, {(11, 18, 22)}),
    ):
        editor.type("app.py", text)
        await until(lambda wanted=wanted: warned(editor) == wanted, text)
    editor.save("app.py")
    await editor.do("reject", hunks=[imported["id"]])

    bare = await open_editor()
    bare.open("app.py")
    await until(lambda: warned(bare))
    assert any("which you have rejected" in each.message for each in bare.diagnostics("app.py"))
    await bare.execute(await bare.action("app.py", 11, "Accept what it needs"))
    assert not warned(bare) and "import tidy" in bare.text("app.py") and "def tidy" in user.read("text.py")
