"""Writes on a volume that ignores letter case, as macOS's does.

The volume is simulated, since making a real one takes root and a kernel option or FUSE: every call that takes a folder
and a name reaches the entry of that name in any case, and a new entry keeps the case that it was given.
"""

import os

import pytest
from hypothesis import given, settings

from fanlane.fs import syscalls
from fanlane.fs.folder import Folder
from fanlane.keep.entries import read_entry
from fanlane.keep.worktree import Worktree
from fanlane.model.errors import FanlaneError
from tests.keep.moments import killed
from tests.keep.trees import KINDS, Project, plant, random_trees


def stored_name(folder, name):
    wanted = os.fsdecode(name).casefold()
    found = next((each for each in os.listdir(folder) if each.casefold() == wanted), name)
    return os.fsencode(found) if isinstance(name, bytes) else found


@pytest.fixture(autouse=True)
def folding(monkeypatch):
    def folded(call, position):
        def folded_call(*arguments, dir_fd=None, **options):
            if dir_fd is not None:
                arguments = (
                    *arguments[:position],
                    stored_name(dir_fd, arguments[position]),
                    *arguments[position + 1 :],
                )
            return call(*arguments, dir_fd=dir_fd, **options)

        return folded_call

    for name in ("open", "lstat", "access", "readlink", "mkdir", "rmdir", "unlink", "symlink"):
        monkeypatch.setattr(os, name, folded(getattr(os, name), 1 if name == "symlink" else 0))
    rename = syscalls.rename
    monkeypatch.setattr(
        syscalls, "rename", lambda a, b, c, d, flag: rename(a, stored_name(a, b), c, stored_name(c, d), flag)
    )


def test_volume_folds_case_but_the_project_is_read_exactly(tmp_path):
    root = plant(tmp_path, {"notes.txt": b"a"})
    with Folder.at(root) as folder:
        assert read_entry(folder, "NOTES.txt") == Worktree(root).entry("notes.txt") is not None
    assert Worktree(root).entry("NOTES.txt") is None


def test_rename_by_case_alone_leaves_one_file_with_the_new_name(tmp_path):
    before, after = KINDS["renamed by case"]
    project = Project(tmp_path, before)
    receipt = project.become(after)
    assert project.look() == after
    project.take_back(receipt)
    assert project.look() == before


def test_kill_during_such_a_rename_leaves_all_or_nothing(tmp_path):
    before, after = KINDS["renamed by case"]
    for moment in range(1000):
        project = Project(tmp_path / str(moment), before)
        was_killed = killed(moment, project.write, project.changes_to(after))
        expected = after if any(outcome.landed for outcome in project.recover()) else before
        assert project.look() == expected
        if not was_killed:
            break
    assert expected == after


@pytest.mark.parametrize(
    "added", [["Notes.txt"], ["DOCS/new"], ["Docs"], ["twin", "Twin"], ["twins/a", "Twins/b"]], ids=" and ".join
)
def test_name_that_another_file_has_is_refused(tmp_path, added):
    project = Project(tmp_path, {"a": b"old", "notes.txt": b"mine", "docs/f": b"mine"})
    with pytest.raises(FanlaneError, match="letter case"):
        project.become(project.tree | {"a": b"new"} | dict.fromkeys(added, b"lane"))
    assert project.look() == project.tree


@settings(max_examples=50)
@given(random_trees(("a", "B", "c")), random_trees(("A", "b", "c")))
def test_any_tree_becomes_any_other_and_comes_back(tmp_path_factory, before, after):
    project = Project(tmp_path_factory.mktemp("any"), before)
    receipt = project.become(after)
    assert project.look() == after
    project.take_back(receipt)
    assert project.look() == before
