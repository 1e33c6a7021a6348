"""Hunks in an editor's buffers, while the user goes on typing."""

from pathlib import Path

import pytest

from tests.support.editor import JsonRpcException, plain, until
from tests.support.user import NUMBERS, tree

FIVE = "sed -i 's/^line 5$/five/' f"


def rows(editor, name="f"):
    return [each.range.start.line for each in editor.diagnostics(name)]


@pytest.fixture(autouse=True)
def project(user):
    user.commit({"f": NUMBERS})


async def test_an_action_that_was_fetched_before_typing_still_lands_in_its_place(editor):
    editor.open("f")
    await editor.reviewing(FIVE)
    accept = await editor.action("f", 4, "Accept hunk")
    editor.type("f", "\n\n" + NUMBERS)
    await until(lambda: rows(editor) == [6])
    await editor.execute(accept)
    await editor.execute(accept)
    assert editor.text("f") == "\n\n" + NUMBERS.replace("line 5\n", "five\n")
    assert len(editor.edits) == 1


async def test_a_keystroke_that_races_the_edit_makes_it_be_worked_out_again(user, editor):
    editor.open("f")
    await editor.reviewing(FIVE)

    def race():
        editor.before_edit = None
        editor.type("f", "typed\n" + NUMBERS)

    editor.before_edit = race
    await editor.do("accept", lane="A")
    assert editor.text("f") == "typed\n" + NUMBERS.replace("line 5\n", "five\n")
    await editor.do("undo")
    assert editor.text("f") == "typed\n" + NUMBERS


async def test_an_accept_that_the_editor_keeps_refusing_is_taken_out_of_every_file(user, editor):
    user.write({"g": "old\n"})
    editor.open("f")
    editor.open("g")
    await editor.reviewing(f"{FIVE}; echo new | tee g > new")

    def race():
        if editor.edits[-1].document_changes[0].text_document.uri == editor.uri("g"):
            editor.type("g", "typed\n" + editor.text("g"))

    editor.before_edit = race
    with pytest.raises(JsonRpcException, match="Try again"):
        await editor.do("accept", lane="A")
    assert (editor.text("f"), editor.text("g"), sorted(tree(user.project))) == (
        NUMBERS,
        "typed\n" * 3 + "old\n",
        ["f", "g"],
    )
    assert {hunk["state"] for hunk in user.hunks()} == {"pending"}


async def test_the_editors_undo_and_closing_unsaved_each_offer_the_hunk_again(editor):
    editor.open("f")
    await editor.reviewing(FIVE)
    for take_back in (lambda: editor.type("f", NUMBERS), lambda: editor.close("f")):
        await editor.do("accept", lane="A")
        assert rows(editor) == []
        take_back()
        await until(lambda: rows(editor) == [4])
        assert (await editor.do("status"))["lanes"][0]["open_hunks"] == 1


async def test_a_conflict_comes_with_its_choices(editor):
    editor.open("f")
    await editor.reviewing(FIVE)
    mine = NUMBERS.replace("line 5\n", "mine\n")
    editor.type("f", mine)
    with pytest.raises(JsonRpcException, match="have changed since the snapshot") as refusal:
        await editor.do("accept", lane="A")
    assert [action["title"] for action in plain(refusal.value.data)["actions"]] == ["Take the lane's side", "Keep mine"]

    editor.answer = "Cancel"
    await editor.execute(await editor.action("f", 4, "Accept hunk"))
    assert editor.text("f") == mine
    editor.answer = "Go ahead"
    await editor.execute(await editor.action("f", 4, "Accept hunk"))
    assert editor.text("f") == NUMBERS.replace("line 5\n", "five\n")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("a😀\x0cb\u2028c\nlast😀\n", "a😀\x0cb\u2028c\nLAST\n"),
        ("a😀\nb😀", "a😀\nb😀\nc"),
        ("a\r\nb\r\n", "a\r\nb\r\nc\r\n"),
        ("a\r\nb\r\n", "a\r\n"),
        ("\ufeffa\nb\n", "\ufeffA\nb\n"),
        ("a\nb", "a\nb\n"),
        ("a\nb\n", "a\nb"),
        ("a\n", ""),
        ("", "a\n"),
    ],
)
async def test_an_edit_gives_the_lanes_text(user, editor, before, after):
    user.write({"f": before, "wanted": after})
    editor.open("f")
    await editor.reviewing("cp wanted f")
    await editor.do("accept", lane="A")
    assert (editor.text("f"), user.read("f")) == (after.removeprefix("\ufeff"), before)
    assert rows(editor) == []


async def test_what_a_buffer_cannot_hold_goes_to_disk_but_never_beneath_unsaved_work(user, editor):
    user.write({"latin": b"a\ncaf\xe9\n"})
    editor.open("latin", "a\ncaf\ufffd\n")
    await editor.reviewing("LC_ALL=C sed -i 1s/a/A/ latin; mkdir new; printf '\\0' > new/image; rm f")
    editor.type("latin", "typed\na\ncaf\ufffd\n")
    before = tree(user.project)
    with pytest.raises(JsonRpcException, match="Save the file"):
        await editor.do("accept", lane="A")
    assert tree(user.project) == before

    editor.type("latin", "a\ncaf\ufffd\n")
    assert "latin was changed on disk, because it is not UTF-8" in (await editor.do("accept", lane="A"))["lines"][0]
    assert tree(user.project) == {"latin": (False, b"A\ncaf\xe9\n"), "new": None, "new/image": (False, b"\0")}
    assert editor.edits == []


async def test_unsaved_buffers_reach_the_lanes_and_the_check_and_are_no_change_of_theirs(user, editor):
    editor.open("f")
    editor.type("f", "unsaved\n" + NUMBERS)
    editor.open("never-saved", "new\n")
    run = await editor.reviewing("head -qn1 f never-saved > seen", check="grep -q unsaved f")
    assert run["snapshot"]["unsaved"] == ["f", "never-saved"]
    assert [(hunk["path"], hunk["new_text"]) for hunk in user.hunks()] == [("seen", "unsaved\nnew\n")]
    assert sorted(tree(user.project)) == ["f"] and user.read("f") == NUMBERS
    assert "passed" in (await editor.do("check"))["message"]
    editor.type("f", "other\n" + NUMBERS)
    assert "failed" in (await editor.do("check"))["message"]


async def test_an_editor_that_adds_a_final_newline_is_reported_and_the_hunk_stays_accepted(user, editor):
    user.write({"f": "a\nb\nc"})
    editor.open("f")
    await editor.reviewing("sed -i s/a/A/ f")
    await editor.do("accept", lane="A")
    editor.save("f", "A\nb\nc\n")
    await until(lambda: any("added a final newline" in message for message in editor.messages()))
    assert (await editor.actions("f", 0)) == {}


async def test_a_project_that_is_opened_through_a_link_gets_no_second_buffer(user, open_editor):
    (user.home / "link").symlink_to(user.project)
    user.project = user.home / "link"
    editor = await open_editor()
    await editor.reviewing(FIVE)
    assert rows(editor) == [4]
    editor.open("f")
    await editor.do("accept", files=[editor.uri("f")])
    assert editor.text("f") == NUMBERS.replace("line 5\n", "five\n")


async def test_a_closed_file_is_written_to_disk_and_a_refusal_is_shown_as_a_message_too(user, editor):
    await editor.reviewing(FIVE)
    with pytest.raises(JsonRpcException, match="No hunk or file is named"):
        await editor.do("accept", hunks=[])
    assert "No hunk or file is named" in editor.messages()[-1]
    assert (await editor.do("accept"))["message"].startswith("Accepted")
    assert (editor.edits, user.read("f")) == ([], NUMBERS.replace("line 5\n", "five\n"))


async def test_no_edit_follows_one_that_the_editor_has_not_confirmed(user, editor):
    editor.open("f")
    await editor.reviewing("sed -i 's/^line 5$/five\\nmore/; s/^line 20$/twenty/' f")
    editor.confirms = False
    assert "not confirmed" in (await editor.do("accept", hunks=[user.hunk("five")["id"]]))["message"]
    with pytest.raises(JsonRpcException, match="has not sent its text"):
        await editor.do("accept", hunks=[user.hunk("twenty")["id"]])

    editor.confirms = True
    editor.type("f", NUMBERS.replace("line 5\n", "five\nmore\n"))
    await editor.do("accept")
    assert editor.text("f") == NUMBERS.replace("line 5\n", "five\nmore\n").replace("line 20\n", "twenty\n")


@pytest.mark.parametrize("begin_save", [lambda file: file.write_text(""), Path.unlink], ids=["emptied", "moved away"])
async def test_hunks_keep_their_places_through_a_save_but_not_once_the_text_stays_away(user, editor, begin_save):
    editor.open("f")
    await editor.reviewing(FIVE)
    before = await editor.lenses("f")

    async def lenses_in_a_save():
        begin_save(user.project / "f")
        during = await editor.lenses("f")
        editor.save("f", "")  # The word of an earlier save can arrive in the middle of this one.
        late = await editor.lenses("f")
        editor.save("f")
        assert await editor.lenses("f") == before
        return during, late

    # A busy machine can make one save outlast the server's patience.
    assert (before, before) in [await lenses_in_a_save() for _ in range(5)]
    begin_save(user.project / "f")
    await until(lambda: rows(editor) == [0])


async def test_a_burst_of_typing_is_placed_together_and_a_request_sees_its_end(open_editor):
    editor = await open_editor(plugin=True)
    editor.open("f")
    await editor.reviewing(FIVE)
    editor.heard.clear()
    for count in range(1, 51):
        editor.type("f", "typed\n" * count + NUMBERS)
    assert "+five" in await editor.hover("f", 54)
    assert len(editor.heard["fanlane/hunks"]) < 25 and editor.heard["fanlane/hunks"][-1]["version"] == 51


async def test_hunks_follow_checkouts_that_remove_and_bring_back_their_folder(user, editor):
    user.commit({"deep/er/g": NUMBERS})
    await editor.reviewing("sed -i 's/^line 5$/five/' deep/er/g")
    user.sh("git checkout -qb without; git rm -qr deep")
    user.commit({})
    await until(lambda: rows(editor, "deep/er/g") == [0])
    user.sh("git checkout -q -")
    await until(lambda: rows(editor, "deep/er/g") == [4])
    user.write({"deep/er/g": "new\n" + NUMBERS})
    await until(lambda: rows(editor, "deep/er/g") == [5])
