"""Decisions that are sent faster than the server answers, as by keys that are typed ahead."""

import asyncio

import pytest

from tests.support.editor import JsonRpcException, hanging, until
from tests.support.user import NUMBERS

ROWS = range(2, 30, 3)


@pytest.fixture
async def hunks(user, editor):
    """The id of the hunk at each row."""
    user.commit({"f": NUMBERS})
    editor.open("f")
    await editor.reviewing("sed -i " + " ".join(f"-e '{row}s/.*/new {row}!/'" for row in ROWS) + " f")
    return {row: next(each["id"] for each in user.hunks() if f"new {row}!" in each["new_text"]) for row in ROWS}


async def test_accepts_reach_the_buffer_in_the_order_of_their_keys(editor, hunks):
    await asyncio.gather(*(editor.do("accept", hunks=[hunk]) for hunk in hunks.values()))
    made = [edit.document_changes[0].edits[0].new_text for edit in editor.edits]
    assert made == [f"new {row}!\n" for row in ROWS]


async def test_an_undo_takes_back_the_decision_that_was_sent_just_before_it(user, editor, hunks):
    for kept, mistaken in zip(ROWS[::2], ROWS[1::2], strict=True):
        *_, undone = await asyncio.gather(
            editor.do("accept", hunks=[hunks[kept]]),
            editor.do("reject", hunks=[hunks[mistaken]]),
            editor.do("undoDecision"),
        )
        assert undone["message"] == "Undid a reject: 1 hunk on offer again."
    editor.save("f")
    assert [each["state"] for each in user.hunks()] == ["accepted", "pending"] * 5


async def test_a_check_sees_the_accept_that_was_sent_just_before_it(editor, hunks):
    _, checked = await asyncio.gather(
        editor.do("accept", hunks=[hunks[2]]), editor.do("check", check="grep 'line 2$' f")
    )
    assert "as it is now: failed" in checked["message"]


async def test_a_reject_and_a_check_do_not_wait_for_the_setup_of_a_refresh(user, editor):
    user.commit({"f": "old\n"})
    await editor.reviewing("echo new > f", setup="[ ! -e slow ] || sleep 600")
    user.write({"slow": ""})
    refreshing = asyncio.create_task(editor.do("refresh"))
    (setup,) = await until(lambda: hanging(editor), "the setup runs")
    assert "Rejected 1 hunk" in (await editor.do("reject", lane="A"))["message"]
    assert "passed" in (await editor.do("check", check="grep old f"))["message"]
    setup.kill()
    with pytest.raises(JsonRpcException, match="not refreshed"):
        await refreshing
