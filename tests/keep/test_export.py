import shutil
from dataclasses import replace

import pytest

from fanlane.keep.export import export, plan_export, plan_worktree
from fanlane.model.errors import FanlaneError
from tests.keep.repositories import Repository, git
from tests.keep.trees import EVERY_AFTER, EVERY_BEFORE, Link, Script, look, permissions, plant

either_plan = pytest.mark.parametrize("planned", [plan_export, plan_worktree])


@either_plan
def test_every_kind_of_change_is_exported(tmp_path, planned):
    user = Repository(tmp_path, EVERY_BEFORE)
    box = export(planned(user.root, user.lane(becomes=EVERY_AFTER)))
    assert (look(box), look(user.root)) == (EVERY_AFTER, EVERY_BEFORE)
    assert {path.name for path in tmp_path.iterdir()} == {"my proj é", "my proj é-box1", "objects", "snapshot"}


def test_folder_is_the_next_free_box_and_holds_what_the_plan_says(tmp_path):
    user = Repository(tmp_path, {"f": b"a", "gone": b"a"})
    plant(tmp_path, {"my proj é-box1": None, "my proj é-box2": Link(b"nowhere")})
    plant(user.root, {".env": b"private", "hollow": None})
    lane, start, box = user.lane({"f": b"b", "gone": None}), user.everything(), tmp_path / "my proj é-box3"
    plant(lane.tree, {".git/config": b"the snapshot's own"})
    (lane.tree / ".env").chmod(0o400)

    plan = plan_export(user.root, replace(lane, private=[".env"]))
    assert not box.exists()
    assert plan.lines == (
        f"Create {box} with the 3 files that the lane started from.",
        "That includes what git ignores: .env.",
        *("Make the lane's changes there, 2 files:", "  modify f", "  delete gone"),
    )
    assert export(plan) == box
    assert look(box) == {"f": b"b", ".env": b"private", "hollow": None}
    assert (permissions(box)[".env"], (box / ".git").exists(), user.everything()) == (0o600, False, start)


@either_plan
def test_export_of_a_private_project_is_private(tmp_path, planned):
    user = Repository(tmp_path, {"f": b"a"})
    user.root.chmod(0o700)
    assert export(planned(user.root, user.lane({}))).stat().st_mode & 0o777 == 0o700


def test_worktree_is_clean_on_its_own_branch_and_runs_no_hook(tmp_path):
    user, ran = Repository(tmp_path, {"f": b"a"}), tmp_path / "ran"
    user.git("branch", "my-proj-é-box1")
    user.git("config", "worktree.useRelativePaths", "true")
    plant(user.root, {"dirty": b"x", ".git/hooks/post-checkout": Script(f"#!/bin/sh\ntouch {ran}\n".encode())})
    start = user.everything()
    plan = plan_worktree(user.root, user.lane({"f": b"b"}))
    assert user.everything() == start
    assert plan.lines[-1] == "Register that folder as a worktree with my-proj-é-box1-2 checked out."
    box = export(plan)
    assert git(box, "status", "--porcelain", "--branch") == "## my-proj-é-box1-2"
    assert (look(box), ran.exists()) == ({"f": b"b", "dirty": b"x"}, False)
    assert all("-box1" in path for path in user.written_since(start))
    user.git("worktree", "remove", box)
    assert not box.exists()


def test_worktree_leaves_other_worktrees_alone(tmp_path):
    original, user = Repository(tmp_path, {"f": b"a"}, "original"), Repository(tmp_path, name="copy")
    original.git("worktree", "add", "-q", tmp_path / "linked")
    shutil.copytree(original.root, user.root, dirs_exist_ok=True)
    link = (tmp_path / "linked/.git").read_text()
    export(plan_worktree(user.root, user.lane({"f": b"b"})))
    assert (tmp_path / "linked/.git").read_text() == link


def test_worktree_of_a_sparse_checkout_shows_no_deletions(tmp_path):
    user = Repository(tmp_path, {"in/f": b"a", "out/f": b"a"})
    user.git("sparse-checkout", "set", "--sparse-index", "in")
    box = export(plan_worktree(user.root, user.lane({"in/f": b"b"})))
    assert (look(box), git(box, "status", "--porcelain")) == ({"in/f": b"b"}, "")


def test_worktree_has_the_content_of_lfs_files_and_submodules(tmp_path):
    user, library = Repository(tmp_path), Repository(tmp_path, {"code": b"a"}, "library")
    user.git("lfs", "install", "--local", "--skip-repo")
    user.git("submodule", "-q", "add", library.root, "sub")
    user.commit({".gitattributes": b"*.bin filter=lfs -text\n", "a.bin": b"old"})
    box = export(plan_worktree(user.root, user.lane({"a.bin": b"new"})))
    assert (look(box), git(box, "status", "--porcelain")) == (look(user.root) | {"a.bin": b"new"}, "")


@either_plan
def test_folder_that_appears_after_the_plan_is_not_replaced(tmp_path, planned):
    user = Repository(tmp_path, {"f": b"a"})
    plan, start = planned(user.root, user.lane({"f": b"b"})), user.everything()
    plan.destination.mkdir()
    with pytest.raises(FanlaneError, match="File exists"):
        export(plan)
    assert (look(plan.destination), user.written_since(start), list(tmp_path.glob(".fanlane-*"))) == ({}, set(), [])


@either_plan
def test_export_that_fails_midway_leaves_nothing(tmp_path, planned):
    user = Repository(tmp_path, {"f": b"a"})
    plan, start = planned(user.root, user.lane({"f": b"b"})), user.everything()
    user.blobs.retain(())
    with pytest.raises(FanlaneError, match="is damaged"):
        export(plan)
    assert (plan.destination.exists(), user.written_since(start), list(tmp_path.glob(".fanlane-*"))) == (
        False,
        set(),
        [],
    )


def test_destination_may_be_chosen_but_not_anywhere(tmp_path):
    user = Repository(tmp_path, {"f": b"a"})
    (tmp_path / "alias").symlink_to(user.root)
    lane = user.lane({})
    for name, why in {"snapshot": "already exists", "alias/box": "inside the project", "no/box": "missing"}.items():
        with pytest.raises(FanlaneError, match=why):
            plan_export(user.root, lane, destination=tmp_path / name)
    assert export(plan_export(user.root, lane, destination=tmp_path / "box")) == tmp_path / "box"


@either_plan
@pytest.mark.parametrize("path", ["../outside/f", ".GIT/config", "link/f", "link/deep/f"])
def test_export_writes_nowhere_else(tmp_path, planned, path):
    outside = plant(tmp_path / "outside", {})
    user = Repository(tmp_path, {"link": Link(bytes(outside))})
    with pytest.raises(FanlaneError):
        export(planned(user.root, user.lane({path: b"x"})))
    assert look(outside) == {}


def test_worktree_keeps_a_hidden_edit_hidden_and_a_private_folder_private(tmp_path):
    user = Repository(tmp_path, {"shut/settings": b"public"})
    user.git("update-index", "--skip-worktree", "shut/settings")
    plant(user.root, {"shut/settings": b"mine"})
    (user.root / "shut").chmod(0o700)
    box = export(plan_worktree(user.root, user.lane({})))
    assert (look(box), git(box, "status", "--porcelain")) == ({"shut/settings": b"mine"}, "")
    assert (box / "shut").stat().st_mode & 0o777 == 0o700
