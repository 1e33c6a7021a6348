"""Any project, as it is."""

import os

import pytest

from fanlane.fs.remove import remove_tree
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.snapshot import Project
from fanlane.workspace.project import find_project
from fanlane.workspace.snapshot.store import prune_snapshots, read_file, snapshot_tree
from tests.support.projects import SHAPES
from tests.workspace.site import BOTH_METHODS, contents, untouched

STATUS = "git status --porcelain --untracked-files=all --branch --no-ahead-behind | sed 's/[.][.][.].*//'"
USERS_STATUS = "export GIT_OPTIONAL_LOCKS=0; " + STATUS.replace("git ", "git -c core.fsmonitor=false ", 1)


@pytest.mark.parametrize("method", BOTH_METHODS)
@pytest.mark.parametrize("shape", SHAPES)
def test_a_lane_gets_what_the_user_sees_and_leaves_no_trace(site, shape, method):
    site.shape(shape)
    status = site.sh(USERS_STATUS) if shape != "no-git" else ""
    before, seen = untouched(site.user), contents(site.root)
    lane = site.lane(method=method)
    kept = {path: file for path, file in seen.items() if path not in lane.snapshot.ignored}
    assert contents(snapshot_tree(lane.snapshot)) == kept
    assert lane.snapshot.files == len(kept)

    assert lane.run("pwd; " + (STATUS if status else ":")) == f"{site.start}\n{status}"
    assert lane.collect().changes == ()
    assert lane.notes() == ""

    commit = "git add -A; git commit -qm work; git log -1 --format=%s" if status else "echo work"
    assert lane.run(f"echo four >> notes.txt; {commit}").endswith("work\n")
    assert lane.changed() == {os.path.join(lane.snapshot.project.folder, "notes.txt"): "one\ntwo\nthree\nfour\n"}

    site.release()
    remove_tree(lane.folder)
    prune_snapshots(site.home, set())
    assert list(site.home.iterdir()) == []
    assert not lane.folder.exists()
    assert untouched(site.user) == before


def test_a_lanes_git_is_its_own(site):
    site.shape("dirty").sh("git remote add origin https://user:token@example.test/x; git branch other")
    before, snapshot = untouched(site.root), site.snapshot()
    first, second = site.lane(snapshot), site.lane(snapshot)
    first.run("git config core.hooksPath x; git commit -qam more; git branch -f other; git gc -q --prune=now")
    assert first.run("git config core.hooksPath; git log --format=%s other") == "x\nmore\nstart\n"
    assert second.run("git config core.hooksPath || git log --format=%s other; git stash list") == "start\n"
    assert "token" not in second.run("git config --list")
    assert second.attempt("touch /run/git-objects/0/x")[0] != 0
    assert untouched(site.root) == before


def test_the_diff_is_against_the_frozen_start_whatever_the_user_does_next(site):
    lane = site.shape("dirty").lane()
    lane.run("echo A > a; git add a; git commit -qm A; echo B > unstaged")
    site.sh("echo C > c; echo later > unstaged; commit C; rm -rf .git")
    assert lane.run("cat untracked; test ! -e c") == "untracked\n"
    assert lane.changed() == {"a": "A\n", "unstaged": "B\n"}
    assert site.blobs.read(lane.collect().changes[1].old.oid) == b"unstaged\n"


def test_a_merge_can_be_finished_in_the_lane(site):
    lane = site.shape("merging").lane()
    assert len(lane.run("echo both > clash; git commit -qam merged; git log -1 --format=%p").split()) == 2
    assert lane.changed() == {"clash": "both\n"}


@pytest.mark.parametrize("method", BOTH_METHODS)
def test_nested_repositories_have_their_own_history_and_ignore_rules(site, method):
    lane = site.shape("nested-repositories").lane(method=method)
    for folder in ("library", "clone"):
        script = f"cd {folder}; echo x | tee new.log > new.tmp; git add -A; git commit -qm x; git log --format=%s"
        assert lane.run(script) == "x\nlibrary\n"
    lane.run("echo x | tee top.log > top.tmp")
    assert lane.changed().keys() == {"library/new.log", "clone/new.log", "top.tmp"}


def test_a_broken_nested_git_leaves_its_files_in(site):
    snapshot = site.project("mkdir old; echo 'gitdir: /gone' > old/.git; echo x > old/file").snapshot()
    assert read_file(snapshot, "old/file")[1] == b"x\n"
    assert "old/.git" in snapshot.notes[0]


def test_a_broken_git_at_the_root_is_refused_because_its_ignore_rules_are_unknown(site):
    site.project("echo '[' >> .git/config")
    with pytest.raises(FanlaneError, match="bad config"):
        site.snapshot()


def test_no_lfs_pointer_replaces_content(site):
    lane = site.shape("lfs").lane()
    assert lane.run("cat data.bin") == "large\0content"
    assert "git-lfs" in lane.run("rm data.bin; git checkout -q -- data.bin; cat data.bin")
    assert lane.changed() == {}
    assert "pointers, so not offered: data.bin" in lane.notes()


def test_an_edit_outside_the_starting_folder_is_offered(site):
    lane = site.shape("monorepo-subfolder").lane()
    lane.run("echo edited > ../b/file")
    assert lane.changed() == {"packages/b/file": "edited\n"}


def test_lanes_can_start_in_an_ignored_folder(site):
    site.project("echo out/ > .gitignore; mkdir -p out/deep").start /= "out/deep"
    lane = site.lane()
    assert lane.run("pwd") == f"{site.start}\n"
    assert "out/deep" in lane.snapshot.notes[0]


def test_the_git_variables_of_a_hook_do_not_mislead(site, monkeypatch):
    site.shape("tracked-but-ignored")
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    monkeypatch.setenv("GIT_INDEX_FILE", "/nowhere")
    assert read_file(site.snapshot(), "kept.log")


def test_the_home_folder_is_no_project_even_with_a_repository_of_dotfiles(site):
    site.project("rm -rf .git; cd ..; git init -q")
    assert find_project(site.start) == Project(site.start)
    for folder in (site.user, site.folder, site.folder.parents[-1]):
        with pytest.raises(UsageError, match=r"home folder.*Run fanlane in your project"):
            find_project(folder)


def test_state_inside_the_project_is_refused_before_anything_is_written(site):
    site.project().home = site.start / "state"
    with pytest.raises(UsageError, match="XDG_STATE_HOME"):
        site.snapshot()
    assert not site.home.exists()
