"""One undo is one accept, or a refusal that loses nothing, through both front ends."""

import asyncio
import re
from pathlib import Path

import pytest

from tests.support.user import NUMBERS, tree

GIT = "git -c user.name=u -c user.email=u@example.test"
HELPER = "def helper():\n    return call('a', 1)\n"
WITH_HELPER = NUMBERS.replace("line 4\n", HELPER + "line 4\n")


@pytest.fixture
def two_lanes(user):
    """Lane A's work is accepted and committed. Lane B adds a function to `f`, and a file."""
    user.commit({"f": NUMBERS, "g": "old\n"})
    user.write({"../helper": HELPER})
    user.run("echo wanted > g", """sed -i "3a def helper():\\\\n    return call('a', 1)" f; echo new > new""")
    user.fanlane("accept", "last", "A")
    user.sh(f"{GIT} commit -qam wanted")


@pytest.mark.parametrize(
    ("hide", "bring_back"),
    [
        (f"{GIT} stash -uq", "git stash pop -q"),
        (f"{GIT} stash -q", "git stash pop -q"),
        ("cp f ../f; sed -i 4,5d f; cat ../helper >> f", "cp ../f f"),
    ],
    ids=["stashed", "partly stashed", "moved"],
)
async def test_an_accept_that_is_out_of_sight_stays_in_the_log(user, two_lanes, front, hide, bring_back):
    await front.done("accept", run="last", lane="B")
    user.sh(hide)
    before = tree(user.project)
    for _ in range(2):
        await front.refused("undo")
    assert tree(user.project) == before
    user.sh(bring_back)
    await front.done("undo")
    assert (user.read("f"), user.read("g"), (user.project / "new").exists()) == (NUMBERS, "wanted\n", False)


async def test_half_an_accept_in_one_file_is_not_undone_as_the_whole(user, front):
    user.commit({"f": NUMBERS})
    user.run("sed -i -e '3a one' -e '9a two' f")
    await front.done("accept", run="last", lane="A")
    user.sh("sed -i /two/d f")
    refusal = await front.refused("undo")
    assert "one" in user.read("f") and (await refusal.take("undo the rest")).is_done
    assert user.read("f") == NUMBERS


async def test_a_formatters_layout_does_not_stand_in_the_way(user, two_lanes, front):
    await front.done("accept", run="last", lane="B")
    user.write({"new": "new;\n\n"})
    user.write({"f": "mine\n" + WITH_HELPER.replace("call('a', 1)", 'call(\n        "a",\n        1,\n    )')})
    before = {name: user.read(name) for name in ("f", "new")}
    outcome = await front.done("undo")
    assert user.read("f") == "mine\n" + NUMBERS and not (user.project / "new").exists()
    # The same change could have been the user's own.
    copies = Path(re.search(r"saves a copy in (.+)\.$", outcome.text, re.MULTILINE)[1])
    assert {each.name: each.read_text() for each in copies.iterdir()} == before


async def test_an_edited_accept_hides_no_older_one(user, two_lanes, front):
    await front.done("accept", run="last", lane="B")
    edited = WITH_HELPER.replace("'a', 1", "'a', 2")
    user.write({"f": edited})
    refusal = await front.refused("undo")
    assert "would destroy later edits to f" in refusal.text
    assert (await refusal.take("undo the one before it")).is_done
    assert (user.read("f"), user.read("g")) == (edited, "old\n")
    assert "2: 2 hunks from lane B" in (await front.done("undo", log=True)).text
    assert not (await refusal.take("undo the one before it")).is_done

    assert "f stays" in (await refusal.take("undo the rest")).text
    assert (user.read("f"), (user.project / "new").exists()) == (edited, False)
    assert "no accept" in (await front.refused("undo")).text


async def test_an_accept_that_is_unsaved_in_another_window_is_left_to_it(user, two_lanes, front, open_editor):
    other = await open_editor(plugin=True)
    other.open("f")
    await other.do("accept", lane="B", files=["f"])
    assert "unsaved in another window" in (await front.refused("undo")).text
    await other.do("undo")
    assert (other.text("f"), user.read("g")) == (NUMBERS, "wanted\n")


async def test_an_undo_waits_for_an_accept_that_is_still_landing(user, two_lanes, front, open_editor):
    other = await open_editor(plugin=True)
    other.open("f")
    other.confirms, undoing = False, []  # The server now waits seconds for the new text.
    other.before_edit = lambda: undoing.append(asyncio.ensure_future(front.attempt("undo")))
    await other.do("accept", lane="B", files=["f"])
    assert not (await undoing[0]).is_done
    assert user.read("g") == "wanted\n"


async def test_a_window_undoes_its_last_accept_whichever_of_its_projects_got_it(user, open_editor):
    user.commit({"f": "x\n", ".gitignore": "inner/\n"})
    user.sh("git worktree add -q inner")
    outer = user.project
    for folder in (outer / "inner", outer):
        user.project = folder
        user.run("echo y > f")
    editor = await open_editor(plugin=True)
    await editor.do("accept", run="2", lane="A")
    await editor.do("accept", run="1", lane="A")
    assert len((await editor.do("undo", log=True))["lines"]) == 2
    for left in (("y\n", "x\n"), ("x\n", "x\n")):
        await editor.do("undo")
        assert (user.read("f"), user.read("inner/f")) == left


def test_a_direct_lane_cannot_lock_its_work_away_from_undo(user):
    user.commit({"f": "x\n", "d/g": "x\n", "same": "x\n"})
    before = tree(user.project)
    user.run("echo y | tee f d/g; chmod 000 f d/g d same", options=["--direct"])
    user.fanlane("undo")
    assert tree(user.project) == before
