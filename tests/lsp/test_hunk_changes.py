"""What a plugin is sent about hunks, and how little of it follows a keystroke."""

import json
import random
from types import SimpleNamespace

from fanlane.lsp.hunk_changes import MOST_HUNKS, splices
from fanlane.review import marks
from fanlane.views.hunks import shown_hunks
from tests.support.editor import until
from tests.support.reviewing import reviewing

FUNCTIONS = 600
SOURCE = "".join(f"def f{number}():\n    return {number}\n\n" for number in range(FUNCTIONS))
REFORMATS = ("sed -i 's/^    /  /' f", r"sed -i 's/^    /\t/' f")


def spliced(before, changes):
    hunks = []
    for each in changes:
        for hunk in before[each["first"] : each["first"] + each["count"]]:
            moved = {"start": each["lines"], "end": each["lines"], "place": each["places"]}
            hunks.append(hunk | {name: hunk[name] + by for name, by in moved.items()})
        hunks += each["hunks"]
    return hunks


def test_splices_always_give_the_whole_list():
    chance, words = random.Random(1), [f"w{number}" for number in range(40)]
    lanes = {lane: " ".join(word + lane * (chance.random() < 0.3) for word in words) for lane in "AB"}
    review, before, held = reviewing(" ".join(words), lanes), [], []
    for _ in range(60):
        words, at = review.tree["f"].decode().split(), chance.randrange(30)
        words[at : at + chance.randrange(2)] = ["typed"] * chance.randrange(3)
        review.type(" ".join(words))
        if pending := [each.id for each in review.placed() if each.state == "pending" and chance.random() < 0.02]:
            review.accept(pending[0])
        shown = SimpleNamespace(lanes=[]), [each for each in review.placed() if each.is_open], review.blobs
        now, afresh = shown_hunks(*shown, before), shown_hunks(*shown)
        assert [each.view() for each in now] == [each.look for each in afresh]
        held, before = spliced(held, [each.model_dump() for each in splices(before, now)]), now
        assert held == [each.inline().model_dump() for each in afresh]


def test_words_are_compared_once_however_often_a_hunk_moves(monkeypatch):
    compared, before = [], []
    monkeypatch.setattr(marks, "word_changes", lambda *texts: compared.append(texts) or [])
    review = reviewing("a b c d", {"A": "a B c D"})
    for count in range(3):
        review.type("typed " * count + "a b c d")
        now = shown_hunks(SimpleNamespace(lanes=[]), review.placed(), review.blobs, before)
        assert splices(before, now)
        before = now
    assert compared == [("b\n", "B\n"), ("d\n", "D\n")]


async def test_a_keystroke_sends_only_what_changed_and_other_clients_get_a_bounded_list(user, open_editor):
    user.commit({"f": SOURCE})
    run = user.run(*REFORMATS)
    editors = new, old, bare = (
        await open_editor(plugin=True, hunkChanges=True),
        await open_editor(plugin=True),
        await open_editor(),
    )
    for editor in editors:
        editor.open("f")
        await editor.do("review", run=run["id"])
    held = []
    for message in new.heard["fanlane/hunkChanges"]:
        held = spliced(held, message["splices"])
    new.heard.clear()
    for editor in editors:
        editor.type("f", "typed\n" + SOURCE)

    (message,) = await until(lambda: new.heard["fanlane/hunkChanges"])
    await new.do("status")
    assert len(json.dumps(new.heard)) < 1000 and message["is_alone"] and not new.diagnostics("f")
    assert [hunk["start"] for hunk in spliced(held, message["splices"])[::2]] == list(range(2, 3 * FUNCTIONS, 3))

    await until(lambda: old.heard["fanlane/hunks"][-1]["version"] == 2)
    message = old.heard["fanlane/hunks"][-1]
    assert (len(message["hunks"]), message["more"]) == (MOST_HUNKS, 2 * FUNCTIONS - MOST_HUNKS)

    await until(lambda: bare.diagnostics("f")[0].range.start.line == 2)
    assert len(bare.diagnostics("f")) == MOST_HUNKS + 1 and "700 more hunks" in bare.diagnostics("f")[-1].message
    assert f"+  return {FUNCTIONS - 1}" in await bare.hover("f", 3 * FUNCTIONS - 1)
