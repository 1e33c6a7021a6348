"""The check that a mix gets by itself, and accepts that wait unsaved."""

import pytest

from tests.support.editor import JsonRpcException, hanging, until
from tests.support.user import NUMBERS

LANES = "sed -i 's/^line 5$/five/; s/^line 20$/twenty/' f", "sed -i 's/^line 9$/nine/' f"
FAILS_IF_MIXED = "! { grep -q five f && grep -q nine f; }"
HANGS_IF_MIXED = f"{FAILS_IF_MIXED} || sleep 600"


@pytest.fixture(autouse=True)
def project(user):
    user.commit({"f": NUMBERS})


def review(editor):
    return (editor.heard["fanlane/review"] or [{}])[-1]


async def shows(editor, text):
    await until(lambda: (review(editor).get("mix") or {}).get("text") == text, f"the status is {text}")
    return review(editor)["mix"]


async def take(editor, *texts):
    hunks = {each["new_text"]: each["id"] for each in editor.heard["fanlane/hunks"][-1]["hunks"]}
    await editor.do("accept", hunks=[hunks[f"{text}\n"] for text in texts])


async def test_a_mix_is_checked_with_its_buffers_and_the_result_never_outlives_it(user, open_editor):
    editor = await open_editor(plugin=True)
    editor.open("f")
    await editor.reviewing(*LANES, check=FAILS_IF_MIXED)
    await take(editor, "five")
    one_lane = editor.text("f")
    await take(editor, "nine")
    assert (await shows(editor, "mix: failed"))["tone"] == "bad"
    assert user.read("f") == NUMBERS and (await editor.do("status"))["mix"] == "failed"

    editor.type("f", editor.text("f") + "mine\n")
    assert (await shows(editor, "mix: failed before your edits"))["tone"] == "muted"
    editor.type("f", one_lane)
    await shows(editor, None)
    await until(lambda: editor.heard["fanlane/run"][-1]["run"]["mix"] == "untested")

    await editor.do("review", stop=True)
    await until(lambda: editor.heard["fanlane/overview"][-1]["status"].endswith("mix: passed"))


async def test_the_check_gives_way_to_a_decision_a_discard_and_the_servers_end(user, open_editor):
    editor = await open_editor(plugin=True)
    await editor.reviewing(*LANES, check=HANGS_IF_MIXED)
    await take(editor, "five", "nine")
    await shows(editor, "mix: checking")
    (first,) = await until(lambda: hanging(editor))
    other = await open_editor(plugin=True)
    await shows(other, "mix: checking")
    assert not hanging(other)
    await other.stop()

    await take(editor, "twenty")
    await until(lambda: not first.is_running())
    (second,) = await until(lambda: hanging(editor))
    editor.process.kill()
    await until(lambda: not (second.is_running() or any(user.state.glob("runs/*/leases/*"))))

    editor = await open_editor(plugin=True)
    await shows(editor, "mix: checking")
    await editor.do("discard", run="1", yes=True)
    assert not (user.state / "runs/1").exists()


async def test_a_second_window_is_told_of_an_unsaved_accept_until_it_is_gone(user, open_editor):
    first, second = await open_editor(plugin=True), await open_editor(plugin=True)
    first.open("f")
    await first.reviewing(LANES[0])
    await second.do("review")
    note = "An accept waits unsaved in another window, in f. Save it there."

    async def accept_five():
        await until(lambda: review(first)["open"] == 2)
        await take(first, "five")
        assert (review(first)["unsaved"], review(first)["notes"]) == ([first.uri("f")], [])
        await until(lambda: review(second)["notes"] == [note])

    await accept_five()
    assert note in user.fanlane("hunks", "last")
    assert "accepted in another window" in user.fanlane("accept", "last", status=1)
    with pytest.raises(JsonRpcException, match="accepted in another window"):
        await take(second, "five")
    assert user.read("f") == NUMBERS

    first.type("f", NUMBERS + "mine\n")
    await until(lambda: review(second)["notes"] == review(first)["unsaved"] == [])
    await accept_five()
    first.close("f")
    await until(lambda: review(second)["notes"] == [])
    first.open("f")
    await accept_five()
    first.save("f")
    await until(lambda: review(second)["notes"] == review(first)["unsaved"] == [])

    await take(first, "twenty")
    await until(lambda: review(second)["notes"] == [note])
    first.process.kill()
    await first.process.wait()
    await take(second, "twenty")
    await until(lambda: review(second)["notes"] == [])
    assert "twenty" in user.read("f")
