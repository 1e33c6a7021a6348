"""The four invariants, through the real command line, on projects of every shape."""

import os
import shutil
import subprocess

import pytest

from tests.support.projects import SHAPES
from tests.support.user import NUMBERS, tree

LANE = (
    "sed -i s/two/TWO/ notes.txt; mkdir -p made/deep; echo marker-of-the-lane > made/deep/file; chmod +x made/deep/file"
)


def leftovers(user):
    """All that the state folder holds besides the database and what is known of the providers."""
    names = (path.relative_to(user.state) for path in user.state.rglob("*") if not path.is_dir())
    return [name for name in names if name.parts[0] not in ("providers", "undo") and not name.name.startswith("state.")]


@pytest.mark.parametrize("shape", SHAPES)
def test_invariants(user, shape):
    around = user.root / "work"
    around.mkdir()
    user.project = SHAPES[shape](around, user.env)
    before, twin = tree(around, with_git=True), user.root / "twin"
    shutil.copytree(around, twin, symlinks=True)
    user.sh(LANE, cwd=twin / user.project.relative_to(around))

    run = user.run(LANE, "true")
    assert (run["lanes"][1]["files"], run["lanes"][1]["reason"]) == (0, "changed nothing")
    assert tree(around, with_git=True) == before
    user.fanlane("accept", "last", "A")
    assert tree(around) == tree(twin)
    user.fanlane("undo")
    user.fanlane("discard", "last", "--yes")
    assert tree(around, with_git=True) == before
    assert leftovers(user) == []
    assert not any(b"marker-of-the-lane" in path.read_bytes() for path in user.state.glob("state.*"))
    assert list(user.state.glob("undo/*/objects/*/*")) == []


def test_dirty_work_reaches_every_lane_and_survives_a_cancel_and_a_discard(user):
    user.commit({"staged": "old\n", "unstaged": "old\n"})
    user.sh("echo one > staged; git add staged; echo two > unstaged; echo three > untracked")
    before = tree(user.project, with_git=True)
    user.run("cat staged unstaged untracked > seen; echo ready; sleep 600", options=("-n", 2, "--detach"))
    user.wait_for(lambda lanes: all(lane["action"] == "ready" for lane in lanes))
    user.fanlane("cancel", "last")
    assert [lane["state"] for lane in user.status()["lanes"]] == ["cancelled"] * 2
    assert user.hunk("one\ntwo\nthree\n")["lanes"] == ["A", "B"]
    assert "--yes" in user.fanlane("discard", "last", status=1)
    user.fanlane("discard", "last", "--yes")
    assert tree(user.project, with_git=True) == before
    assert leftovers(user) == []


@pytest.mark.parametrize("provider", ["bubblewrap", "podman"])
def test_every_kind_of_change_arrives_exactly(user, provider):
    files = {
        "crlf": b"a\r\nb\r\n",
        "bom": b"\xef\xbb\xbfa\nb\n",
        "latin": b"a\ncaf\xe9\n",
        "wide": "a\nb\n".encode("utf-16"),
        "unended": b"a\nb",
        "é b.txt": NUMBERS,
        os.fsdecode(b"odd-\xe9\n[*]"): "a\n",
        "notes.txt": NUMBERS + "notes\n",
        **dict.fromkeys(("gone", "emptied", "tool", "folder/file", "becomes-folder"), "x\n"),
    }
    lane = r"""LC_ALL=C sed -i s/a/A/ crlf bom latin wide unended odd-*; mv 'é b.txt' "it's (a) \$name;&.txt"
        mv notes.txt Notes.txt; echo more >> Notes.txt; rm gone becomes-folder; : > emptied; : > blank; chmod +x tool
        mkdir becomes-folder; echo y > becomes-folder/y; rm -r folder; echo z > folder; ln -sfn tool link
        printf '\211PNG\0\1' > image.png; printf '#!/bin/sh\n' > script; chmod 755 script"""
    user.write(files)
    user.sh("ln -s gone link")
    user.commit({})
    before, twin = tree(user.project), user.root / "twin"
    shutil.copytree(user.project, twin, symlinks=True)
    user.sh(lane, cwd=twin)

    user.run(lane, options=("--provider", provider))
    hunks = {hunk["path"]: hunk for hunk in user.hunks() if hunk["kind"] == "file"}
    assert {path for path, hunk in hunks.items() if hunk["new_text"] is None} == {
        *("latin", "wide", "image.png", "gone", "becomes-folder", "folder/file")
    }
    user.fanlane("accept", "last", "A")
    assert tree(user.project) == tree(twin)
    assert {hunk["state"] for hunk in user.hunks()} == {"accepted"}
    user.fanlane("undo")
    assert tree(user.project) == before

    patch = subprocess.run([user.program, "diff", "last", "A"], cwd=user.project, env=user.env, capture_output=True)
    subprocess.run(["git", "apply"], cwd=user.project, env=user.env, input=patch.stdout, check=True)
    assert tree(user.project) == tree(twin)


def test_a_subfolder_is_where_lanes_start_and_edits_outside_it_are_labelled(user):
    user.commit({"packages/a/file": "a\n", "packages/b/file": "b\n"})
    root, user.project = user.project, user.project / "packages/a"
    user.run("pwd > file; echo B > ../b/file")
    assert user.hunk(str(user.project))["flags"] == []
    assert user.hunk("B\n")["flags"] == ["outside-folder"]
    user.fanlane("accept", "last", "--file", "../b/file")
    user.fanlane("accept", "last", "--file", "packages/a", cwd=root)
    assert (user.read("file"), user.read("../b/file")) == (f"{user.project}\n", "B\n")


def test_from_starts_at_a_commit_and_its_hunks_still_land_in_todays_files(numbers):
    numbers.write({"f": "mine\n" + NUMBERS})
    numbers.run("head -1 f > first; sed -i 's/^line 9$/nine/' f", options=("--from", "HEAD"))
    numbers.fanlane("accept", "last", "A")
    assert (numbers.read("first"), numbers.read("f")) == ("line 1\n", "mine\n" + NUMBERS.replace("line 9\n", "nine\n"))


def test_ignored_files_come_only_by_choice_and_the_run_says_which_were_left_out(user):
    user.commit({".gitignore": ".env\n"})
    user.write({".env": "MODE=test\n"})
    said = user.fanlane("run", "a task", "--command", "cat .env > seen || true")
    assert "left out: .env" in said and "Each lane: copy" in said
    assert user.hunks()[0]["new_text"] == ""
    run = user.run("cat .env > seen", options=("--include", ".env"))
    assert run["snapshot"]["included"] == [".env"]
    assert user.hunk("MODE=test")["path"] == "seen"


def test_setup_runs_once_for_all_lanes_and_checks_and_is_cached(user):
    user.commit(
        {".gitignore": "node_modules/\n", "fanlane.toml": 'setup = "mkdir node_modules; date +%N > node_modules/made"'}
    )
    lane = "cp node_modules/made seen"
    run = user.run(lane, lane, options=("--check", "test -f node_modules/made"))
    (first,) = user.hunks()
    assert first["lanes"] == ["A", "B"] and run["lanes"][0]["check"]["state"] == "passed"
    user.run(lane)
    assert user.hunks()[0]["new_text"] == first["new_text"]
    assert not (user.project / "node_modules").exists()


def test_a_failed_setup_fails_the_lanes_with_its_last_words(numbers):
    run = numbers.run("true", options=("--setup", "echo no such package; exit 7"), status=1)
    assert "the setup exited with status 7: no such package" in run["lanes"][0]["reason"]


def test_bulk_output_is_one_hunk_and_the_real_edit_stays_reviewable(numbers):
    numbers.run(
        "mkdir out; seq 3000 | split -l 1 -a 4 - out/; head -c 30M /dev/zero > big; sed -i 's/^line 5$/five/' f"
    )
    hunks = numbers.hunks()
    assert [(hunk["path"], hunk["flags"]) for hunk in hunks] == [("big", []), ("f", []), ("out/", ["bulk"])]
    assert "3,000 new files" in hunks[2]["label"]
    numbers.fanlane("accept", "last", "--file", "f")
    assert sorted(tree(numbers.project)) == ["f"]


def test_discarding_follows_no_link_and_needs_no_permission(numbers):
    sentinel = numbers.root / "sentinel"
    sentinel.mkdir()
    (sentinel / "file").write_text("safe")
    mess = f"ln -s '{sentinel}' link; mkdir -p shut/in; touch shut/in/file; chmod 0 shut/in; chmod 555 shut"
    numbers.run(f"{mess}; cd; {mess}", "echo kept > f")
    numbers.fanlane("discard", "last", "A", "--yes")
    assert [lane["id"] for lane in numbers.status()["lanes"]] == ["B"]
    assert [path.name for path in numbers.state.glob("runs/*/lanes/*")] == ["B"]
    assert (sentinel / "file").read_text() == "safe"
    numbers.fanlane("accept", "last", "B")
    assert numbers.read("f") == "kept\n"


def test_gc_frees_reviewed_runs_and_keeps_unreviewed_ones_unless_asked(numbers):
    numbers.run("head -c 3M /dev/urandom > big")
    numbers.fanlane("reject", "last")
    numbers.run("echo new > f")
    (numbers.state / "runs/99").mkdir()
    assert "has unreviewed work" in numbers.fanlane("gc", "--dry-run")
    freed = numbers.fanlane("gc", "--json")
    assert [(run["id"], run["removed"]) for run in freed["runs"]] == [("2", False), ("1", True)]
    assert freed["bytes_before"] - freed["bytes"] > 6 << 20
    assert "--yes" in numbers.fanlane("gc", "--all", status=1)
    assert numbers.hunk("new")["state"] == "pending"
    numbers.fanlane("gc", "--all", "--yes")
    assert leftovers(numbers) == [] and not any(numbers.state.glob("runs/*"))


def test_work_that_could_not_be_collected_is_spared_and_collected_later(numbers):
    numbers.run('eval "$FANLANE_TASK"', task="true")
    objects = numbers.state / "runs/1/objects"
    objects.mkdir(exist_ok=True)
    objects.chmod(0o500)
    assert "could not be collected" in numbers.fanlane("follow-up", "last", "A", "echo new > f", status=1)
    numbers.fanlane("gc")
    objects.chmod(0o700)
    assert numbers.hunk("new")["lanes"] == ["A"]
