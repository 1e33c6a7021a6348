"""A refusal changes nothing, and damaged or full state loses no work."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from fanlane.model.files import blob_id
from tests.support.front_ends import Window
from tests.support.user import NUMBERS


@pytest.fixture
def small_disk(user):
    folder = Path(os.environ["FANLANE_TEST_SMALL"], user.root.name)
    user.env["XDG_STATE_HOME"], user.state = str(folder), folder / "fanlane"
    yield folder
    user.leave()
    user.sh(f"chmod -R u+rwX '{folder}'; rm -rf '{folder}'")


def fill(folder):
    script = "for size in 1M 1k 1k; do dd if=/dev/zero of=filler$size bs=$size oflag=append conv=notrunc,fsync; done"
    assert subprocess.run(["sh", "-c", script], cwd=folder, capture_output=True).stderr.count(b"No space left") >= 2


async def test_consent_to_a_discard_covers_only_the_work_that_was_named(user, open_editor):
    window = Window(await open_editor(plugin=True))
    user.commit({"f": "x\n"})
    user.run("echo y > f", "sleep 600", options=["--detach"])
    user.wait_for(lambda lanes: [lane["state"] for lane in lanes] == ["done", "running"])
    await window.done("accept", lane="A")
    question = await window.refused("discard")
    assert "Lane A" not in question.text
    await window.done("undo")
    question = await question.take("discard")
    assert not question.is_done and "Lane A has 1 hunk" in question.text
    assert user.status()["lanes"][1]["state"] == "running"
    await window.done("cancel")
    assert (await question.take("discard")).is_done


async def test_a_discard_that_a_check_keeps_out_cancels_no_lane(user, front):
    user.commit({"f": "x\n"})
    user.run("sleep 600", options=["--detach"])
    user.wait_for(lambda lanes: lanes[0]["state"] == "running")
    command = [user.program, "check", "last", "--check", "sleep 600"]
    with subprocess.Popen(command, cwd=user.project, env=user.env) as check:
        try:
            user.wait_for(lambda _: len(list(user.state.glob("runs/1/leases/*/broker"))) == 2)
            assert "in use" in (await front.refused("discard", run="1", yes=True)).text
            assert user.status()["lanes"][0]["state"] == "running"
        finally:
            check.kill()
    await front.done("discard", run="1", yes=True)


async def test_gc_names_and_keeps_the_folders_of_a_lost_database(user, front):
    user.commit({"f": "x\n"})
    user.run("echo paid > new")
    backup = user.database()
    user.replace_database(b"")
    assert f"{user.state}/runs/1" in (await front.done("gc", dry_run=True)).text
    assert "still in" in (await front.refused("discard", run="1", yes=True)).text
    assert user.run("true")["id"] == "2" and user.hunks() == []
    await front.done("gc")

    user.replace_database(backup)
    await front.done("export", run="1", lane="A", to="../kept")
    assert (user.home / "kept/f").read_text() + (user.home / "kept/new").read_text() == "x\npaid\n"
    assert user.run("true")["id"] == "3"


async def test_damaged_contents_are_stored_again(user, open_front_end):
    user.commit({"f": NUMBERS, "gone": "old\n"})
    user.run("echo paid > new; rm gone; ln -s f link; sed -i 5d f")
    for number, file in enumerate(user.state.glob("runs/1/objects/*/*")):
        file.write_bytes(b"") if number % 2 else file.unlink()
    front = await open_front_end()
    await front.done("accept", run="1", lane="A")
    assert (user.read("new"), user.read("link")) == ("paid\n", NUMBERS.replace("line 5\n", ""))
    for file in user.state.glob("undo/*/objects/*/*"):
        file.write_bytes(b"")
    await front.done("undo")
    assert user.sh("git status --porcelain") == ""


def test_a_content_that_is_lost_for_good_blocks_only_its_file(user):
    user.commit({"f": "x\n"})
    user.run("echo paid > new; echo y > f", "echo z > f")
    oid = blob_id(b"paid\n")
    for file in (user.state / "runs/1/objects" / oid[:2] / oid[2:], *user.state.glob("runs/1/lanes/A/**/new")):
        file.unlink()
    assert {hunk["path"]: hunk["state"] for hunk in user.hunks("A")} == {"f": "pending", "new": "conflict"}
    assert "+y" in user.fanlane("diff", "1", "A", status=1)
    assert len(user.fanlane("compare", "1", "--json")["order"]) == 2
    assert "stored copy of new is damaged" in user.fanlane("accept", "1", "A", status=1)
    user.fanlane("accept", "1", "A", "--file", "f")
    assert user.read("f") == "y\n"


async def test_accept_and_undo_break_no_hard_link(user, front):
    user.commit({"f": "x\n"})
    user.run("echo y > f")
    user.sh("ln f ../twin")
    assert "hard links" in (await front.refused("accept", run="1")).text
    user.sh("rm ../twin")
    await front.done("accept", run="1")
    user.sh("ln f ../twin")
    assert "hard links" in (await front.refused("undo")).text
    assert (user.home / "twin").samefile(user.project / "f") and user.read("f") == "y\n"


@pytest.mark.xdist_group("small disk")
async def test_discard_and_gc_free_a_full_disk(user, small_disk, open_front_end):
    user.commit({"f": "x\n"})
    user.run("head -c 2M /dev/urandom > big; sleep 600", "true", options=["--detach"])
    user.wait_for(lambda lanes: lanes[0]["files"])
    user.run("true")
    fill(small_disk)
    front = await open_front_end()
    await front.done("gc")
    assert [path.name for path in user.state.glob("runs/*")] == ["1"]
    fill(small_disk)
    await front.done("discard", run="1", yes=True)
    assert not any(user.state.glob("runs/*")) and shutil.disk_usage(small_disk).free > 2 << 20


@pytest.mark.xdist_group("small disk")
def test_a_full_disk_is_freed_with_no_reserve_and_no_open_connection(user, small_disk):
    user.commit({"f": "x\n"})
    user.run("head -c 2M /dev/urandom > big")
    (user.state / "state.reserve").unlink()
    fill(small_disk)
    assert "1 hunk" in user.fanlane("discard", "1", status=1)
    user.fanlane("gc", "--all", "--yes")
    assert not any(user.state.glob("runs/*"))


@pytest.mark.xdist_group("small disk")
@pytest.mark.parametrize("writer", ["lane", "check"])
def test_a_sandbox_is_stopped_with_room_to_spare(user, small_disk, writer):
    user.commit({"f": "x\n", ".gitignore": "log\n"})
    flood = "while head -c 1M /dev/zero >> log; do sleep 0.02; done"
    if writer == "lane":
        (lane,) = user.run(f"echo y > f; {flood}", status=1)["lanes"]
        assert lane["state"] == "failed" and "nearly full" in lane["reason"]
    else:
        (lane,) = user.run("echo y > f", options=["--check", f"grep -q x f || {flood}"])["lanes"]
        assert "nearly full" in str(lane["check"])
    assert shutil.disk_usage(small_disk).free >= 64 << 20
    assert user.hunk("y")["path"] == "f"
