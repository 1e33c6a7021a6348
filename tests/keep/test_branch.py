import subprocess
from dataclasses import replace

import pytest

from fanlane.keep.branch import make_branch, plan_branch
from fanlane.model.errors import FanlaneError, UsageError
from tests.keep.repositories import Repository, git
from tests.keep.trees import EVERY_AFTER, EVERY_BEFORE, Script, look, plant

THE_BRANCH = {"refs/heads/try-a", "logs/refs/heads/try-a"}


def test_every_kind_of_change_is_committed(tmp_path):
    user = Repository(tmp_path, EVERY_BEFORE)
    start = user.everything()
    user.branch(user.lane(becomes=EVERY_AFTER))
    assert user.committed("try-a") == EVERY_AFTER
    assert user.git("rev-parse", "try-a^") == user.git("rev-parse", "HEAD")
    assert user.written_since(start) == THE_BRANCH
    user.git("fsck", "--no-dangling")


def test_every_kind_of_uncommitted_work_is_committed(tmp_path):
    user = Repository(tmp_path, EVERY_BEFORE)
    user.git("rm", "-rq", ".")
    plant(user.root, EVERY_AFTER)
    user.branch(user.lane({}))
    assert user.committed("try-a") == EVERY_AFTER


def test_dirty_start_gets_a_commit_of_its_own_as_the_plan_says(tmp_path):
    user = Repository(tmp_path, {"staged": b"a", "unstaged": b"a", "removed": b"a", "same": b"a", "f": b"a"})
    plant(user.root, {"staged": b"b", "unstaged": b"b", "untracked": b"b"})
    user.git("add", "staged")
    (user.root / "removed").unlink()
    lane, snapshot = user.lane({"f": b"lane", "same": None, "new\n\x1b": b"lane"}), look(user.root)
    plant(user.root, {"unstaged": b"typed later"})
    start = user.everything()

    plan = plan_branch(user.root, "try-a", lane, message="Fix the login")
    assert user.everything() == start
    assert plan.lines == (
        f"Create the branch try-a in {user.root}, on top of {lane.head[:12]}.",
        "Commit your uncommitted work, 4 files:",
        *("  add untracked", "  modify staged", "  modify unstaged", "  delete removed"),
        "Commit the lane's changes, 3 files:",
        *("  modify f", "  add new\\n\\x1b", "  delete same"),
    )
    make_branch(plan, user.blobs)
    assert user.committed("try-a^") == snapshot
    assert (
        user.git("show", "--format=%s", "--name-status", "try-a") == 'Fix the login\n\nM\tf\nA\t"new\\n\\033"\nD\tsame'
    )
    assert user.written_since(start) == THE_BRANCH


def test_bulk_is_folded_and_counted_in_the_plan(tmp_path):
    user = Repository(tmp_path, {})
    plan = user.branch(user.lane({f"out/{number}": b"" for number in range(1200)}))
    assert (plan.lines[1], plan.lines[-1]) == ("Commit the lane's changes, 1,200 files:", "  and 1,000 more")
    assert len(user.git("ls-tree", "-r", "try-a").splitlines()) == 1200


def test_branch_starts_where_the_lane_did(tmp_path):
    user = Repository(tmp_path, {"f": b"a"})
    lane = user.lane({"f": b"b"})
    user.commit({"later": b"x"})
    user.branch(lane)
    assert (user.git("rev-parse", "try-a^"), user.committed("try-a")) == (lane.head, {"f": b"b"})


def test_branch_is_made_when_that_commit_has_been_pruned(tmp_path):
    user = Repository(tmp_path, {"f": b"a", "g": b"a"})
    lane = replace(user.lane({"f": b"b"}), head="1" * 40)
    user.commit({"g": b"later"})
    assert "is gone" in user.branch(lane).warnings[0]
    assert user.committed("try-a") == {"f": b"b", "g": b"a"}


def test_repository_with_no_commit(tmp_path):
    user = Repository(tmp_path)
    plant(user.root, {"f": b"a"})
    lane, start = user.lane({"g": b"b"}), user.everything()
    with pytest.raises(FanlaneError, match="already exists"):
        user.branch(lane, "main")
    user.branch(lane)
    assert (user.committed("try-a^"), user.committed("try-a")) == ({"f": b"a"}, {"f": b"a", "g": b"b"})
    assert user.written_since(start) == THE_BRANCH


def test_merge_in_progress_is_left_as_it_is(tmp_path):
    user = Repository(tmp_path, {"f": b"a\n"})
    user.git("switch", "-qc", "other")
    user.commit({"f": b"b\n"})
    user.git("switch", "-q", "main")
    user.commit({"f": b"c\n"})
    with pytest.raises(subprocess.CalledProcessError):
        user.git("merge", "other")
    start = user.everything()
    user.branch(user.lane({"f": b"resolved\n"}))
    assert user.committed("try-a") == {"f": b"resolved\n"}
    assert user.written_since(start) == THE_BRANCH


def test_no_hook_or_signer_runs_whatever_the_settings(tmp_path):
    user, ran = Repository(tmp_path, {"f": b"a"}), tmp_path / "ran"
    tattler = Script(f"#!/bin/sh\ntouch {ran}\nexit 1\n".encode())
    hooks = ["pre-commit", "post-commit", "reference-transaction", "post-index-change", "program"]
    program = plant(user.root / ".git/hooks", dict.fromkeys(hooks, tattler)) / "program"
    plant(user.root, {"dirty": b"x"})
    lane = user.lane({"f": b"b"})
    settings = dict.fromkeys(["gpg.program", "core.fsmonitor", "core.editor", "core.pager", "hook.x.command"], program)
    settings |= dict.fromkeys(["commit.gpgSign", "core.splitIndex", "core.ignoreStat", "feature.manyFiles"], "true")
    settings |= {"color.ui": "always", "i18n.commitEncoding": "latin1", "hook.x.event": "reference-transaction"}
    for key, value in settings.items():
        user.git("config", key, value)
    start = user.everything()
    user.branch(lane)
    assert not ran.exists()
    assert user.written_since(start) == THE_BRANCH
    assert user.committed("try-a") == {"f": b"b", "dirty": b"x"}
    with pytest.raises(subprocess.CalledProcessError):
        user.git("branch", "control")
    assert ran.exists()


def test_variables_of_an_enclosing_git_command_are_ignored(tmp_path, monkeypatch):
    user, other = Repository(tmp_path, {"f": b"a"}), Repository(tmp_path, {}, "other")
    lane, start = user.lane({"f": b"b"}), other.everything()
    with monkeypatch.context() as patch:
        patch.setenv("GIT_DIR", str(other.root / ".git"))
        patch.setenv("GIT_INDEX_FILE", str(other.root / ".git/index"))
        make_branch(plan_branch(user.root, "try-a", lane), user.blobs)
    assert (user.committed("try-a"), other.everything()) == ({"f": b"b"}, start)


def test_author_is_the_user_or_else_fanlane(tmp_path):
    user = Repository(tmp_path, {})
    user.branch(user.lane({"f": b"b"}), "anonymous")
    user.git("config", "user.name", "User")
    user.git("config", "user.email", "user@example.test")
    user.branch(user.lane({"f": b"b"}), "named")
    authors = [user.git("log", "-1", "--format=%an %ce", name) for name in ("anonymous", "named")]
    assert authors == ["fanlane fanlane@localhost", "User user@example.test"]


@pytest.mark.parametrize("how", ["autocrlf", "attributes"])
def test_line_endings_are_stored_as_git_add_would(tmp_path, how):
    user = Repository(tmp_path)
    if how == "autocrlf":
        user.git("config", "core.autocrlf", "true")
    user.commit({"f": b"a\r\n", "idle": b"a\r\n", ".gitattributes": b"* eol=crlf\n" * (how == "attributes")})
    assert not user.branch(user.lane({"f": b"a\r\nb\r\n", "d/new": b"c\r\n"})).uncommitted
    assert user.committed("try-a") == user.committed("HEAD") | {"f": b"a\nb\n", "d/new": b"c\n"}


def test_mode_on_the_disk_is_ignored_where_git_ignores_it(tmp_path):
    user = Repository(tmp_path, {"f": b"a", "idle": b"a", "tool": b"a"})
    user.git("config", "core.fileMode", "false")
    plant(user.root, {"f": Script(b"a"), "idle": Script(b"a")})
    user.branch(user.lane({"f": Script(b"b"), "tool": Script(b"a")}))
    assert user.committed("try-a") == {"f": b"b", "idle": b"a", "tool": Script(b"a")}


def test_lfs_files_become_pointers_whose_content_is_stored(tmp_path):
    user = Repository(tmp_path)
    user.git("lfs", "install", "--local", "--skip-repo")
    user.commit({".gitattributes": b"*.bin filter=lfs -text\n", "a.bin": b"old", "idle.bin": b"idle", "d.bin": b"old"})
    plant(user.root, {"d.bin": b"dirty"})
    lane, start = user.lane({"a.bin": b"new", "sub/é b.bin": b"added"}), user.everything()
    plan = plan_branch(user.root, "try-a", lane)
    assert (user.everything(), plan.uncommitted.modified) == (start, ("d.bin",))
    make_branch(plan, user.blobs)
    assert {path for path in user.written_since(start) if not path.startswith("lfs/")} == THE_BRANCH
    assert user.committed("try-a")["a.bin"].startswith(b"version https://git-lfs")
    user.git("switch", "-qf", "try-a")
    assert look(user.root) == look(lane.tree) | {"a.bin": b"new", "sub/é b.bin": b"added"}


def test_filter_is_neither_chosen_nor_supplied_by_the_lane(tmp_path):
    user = Repository(tmp_path)
    user.git("config", "filter.shout.clean", "sh ./filter")
    user.commit({".gitattributes": b"*.txt filter=shout\n", "filter": b"tr a-z A-Z\n"})
    edits = {".gitattributes": b"*.md filter=shout\n", "filter": b"echo lane\n", "a.txt": b"a", "b.md": b"b"}
    user.branch(user.lane(edits))
    assert user.committed("try-a") == edits | {"a.txt": b"A"}


def test_failing_filter_makes_no_branch(tmp_path):
    user = Repository(tmp_path, {".gitattributes": b"*.key filter=crypt\n"})
    user.git("config", "filter.crypt.clean", "false")
    with pytest.raises(FanlaneError, match="filter"):
        user.branch(user.lane({"a.key": b"plain"}))
    assert user.git("branch", "--list", "try-a") == ""


def test_submodule_and_nested_clone_stay_out_and_are_named(tmp_path):
    user, library = Repository(tmp_path, {"f": b"a"}), Repository(tmp_path, {"code": b"a"}, "library")
    for name in ("sub", "absent"):
        user.git("submodule", "-q", "add", library.root, name)
    user.commit({})
    user.git("submodule", "-q", "deinit", "absent")
    user.git("clone", "-q", library.root, "clone")
    start = user.everything()
    plan = user.branch(user.lane({"f": b"b", "sub/code": b"b", "clone/code": b"b"}))
    assert user.committed("try-a") == user.committed("HEAD") | {"f": b"b"}
    assert [line.partition(",")[0] for line in plan.warnings] == [
        "Not in the branch: clone/code",
        "Not in the branch: sub/code",
    ]
    assert user.written_since(start) == THE_BRANCH


def test_submodule_that_is_only_staged_is_committed(tmp_path):
    user, library = Repository(tmp_path, {}), Repository(tmp_path, {"code": b"a"}, "library")
    user.git("submodule", "-q", "add", library.root, "sub")
    user.branch(user.lane({}))
    assert user.committed("try-a")["sub"] == library.git("rev-parse", "HEAD")


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_sparse_checkout_deletes_nothing(tmp_path, index):
    user = Repository(tmp_path, {"in/f": b"a", "out/f": b"a"})
    user.git("sparse-checkout", "set", index, "in")
    start = user.everything()
    user.branch(user.lane({"in/f": b"b"}))
    assert user.committed("try-a") == {"in/f": b"b", "out/f": b"a"}
    assert user.written_since(start) == THE_BRANCH


def test_ignored_files_and_hidden_edits_are_not_committed(tmp_path):
    user = Repository(tmp_path, {".gitignore": b".env\ndata/\n", "settings": b"public"})
    user.git("update-index", "--skip-worktree", "settings")
    plant(user.root, {".env": b"private", "data/x": b"private", "settings": b"private"})
    plan = user.branch(user.lane({".env": b"edited", "f": b"b"}, private=[".env", "data/"]))
    assert user.committed("try-a") == user.committed("HEAD") | {"f": b"b"}
    assert plan.warnings == ("Not in the branch: .env, which git ignores.",)


def test_project_that_is_a_linked_worktree(tmp_path):
    user = Repository(tmp_path, {"f": b"a"})
    user.git("worktree", "add", "-q", tmp_path / "linked")
    start = user.everything()
    make_branch(plan_branch(tmp_path / "linked", "try-a", user.lane({"f": b"b"})), user.blobs)
    assert git(tmp_path / "linked", "show", "try-a:f") == "b"
    assert user.written_since(start) == THE_BRANCH


def test_bad_and_taken_names_are_refused(tmp_path):
    user = Repository(tmp_path, {})
    user.git("branch", "lanes/a")
    lane, start = user.lane({"f": b"b"}), user.everything()
    for name in ["", "a b", "a..b", "-f", "HEAD", "@", "@{-1}", "a.lock", "a/", "../x", "a\nb", "\0", "caf\udce9"]:
        with pytest.raises(UsageError, match="not a valid branch name"):
            user.branch(lane, name)
    for name, why in {"main": "already exists", "lanes": "beside lanes/a", "main/x": "beside main"}.items():
        with pytest.raises(FanlaneError, match=why):
            user.branch(lane, name)
    assert user.everything() == start


def test_branch_that_appears_after_the_plan_is_not_moved(tmp_path):
    user = Repository(tmp_path, {})
    plan = plan_branch(user.root, "try-a", user.lane({"f": b"b"}))
    user.git("branch", "try-a")
    with pytest.raises(FanlaneError, match="already exists"):
        make_branch(plan, user.blobs)
    assert user.committed("try-a") == {}


def test_folder_that_is_not_a_repository_is_told_what_to_do(tmp_path):
    user = Repository(tmp_path, {"inner/f": b"a"})
    for root in (plant(tmp_path / "plain", {}), user.root / "inner"):
        with pytest.raises(FanlaneError, match="Run git init there"):
            plan_branch(root, "try-a", user.lane({}))


@pytest.mark.parametrize("option", ["--skip-worktree", "--assume-unchanged"])
def test_hidden_edit_is_taken_out_of_the_lanes_change(tmp_path, option):
    public, mine = b"a\nb\nc\nd\n", b"mine\nb\nc\nd\n"
    user = Repository(tmp_path, dict.fromkeys(("apart", "touching", "moved"), public))
    user.git("update-index", option, "apart", "touching", "moved")
    plant(user.root, {"apart": mine, "touching": mine, "moved": mine, "id_rsa": b"private"})
    lane = user.lane({"apart": mine + b"e\n", "touching": b"mine too\nb\nc\nd\n", "moved": None, "there": mine})
    plan = user.branch(replace(lane, sources={"there": next(each for each in lane.changes if not each.new)}))
    assert user.committed("try-a") == {"apart": public + b"e\n", "touching": public, "there": public}
    assert [line.split(",")[0] for line in plan.warnings] == [
        "Not in the branch: id_rsa",
        "Not in the branch: touching",
    ]
