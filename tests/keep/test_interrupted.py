"""Something happens just before each operation of a write that changes the disk, one operation at a time."""

import errno
import os
from contextlib import suppress
from itertools import count

import pytest

from fanlane.fs import syscalls
from fanlane.model.errors import FanlaneError
from tests.keep.moments import happening, killed
from tests.keep.trees import Link, Project, Script, look, permissions, plant

BEFORE = {"edit": b"old", "gone": b"deleted", "file": Script(b"was a file"), "folder/f": b"was in a folder"}
AFTER = {"edit": Script(b"new"), "file/f": b"is in a folder", "folder": b"is a file", "link": Link(b"edit")}


@pytest.fixture(params=["with rename flags", "without"])
def either_volume(request, monkeypatch):
    """NFS and FUSE cannot exchange two names, or rename without replacing."""
    if request.param == "without":
        monkeypatch.setattr(syscalls, "rename", lambda *_: False)


@pytest.fixture
def projects(tmp_path, monkeypatch):
    """Yields a fresh project and its changes for each moment. The test leaves the loop when the moments run out."""
    # The page cache outlives a process, so a real sync would only cost time.
    monkeypatch.setattr(os, "fsync", lambda _: None)
    stores = Project(tmp_path, BEFORE)
    changes = stores.changes_to(AFTER)
    stores.take_back(stores.write(changes))

    def each():
        for moment in count():
            project = Project(tmp_path / str(next(folders)), BEFORE)
            project.blobs, project.kept = stores.blobs, stores.kept
            yield moment, project, changes

    folders = count()
    return each


def landed(project):
    return any(outcome.landed for outcome in project.recover())


def visible(project):
    return {path: item for path, item in project.look().items() if ".fanlane-" not in path}


def test_kill_leaves_all_or_nothing(projects, either_volume):
    seen = set()
    for moment, project, changes in projects():
        start = permissions(project.root)
        if not killed(moment, project.write, changes):
            break
        mixed = visible(project) not in (BEFORE, AFTER)
        outcomes = project.recover()
        seen.add((mixed, landed(project)))
        if landed(project):
            assert project.look() == AFTER
            project.take_back(outcomes[0].receipt)
        assert (project.look(), permissions(project.root)) == (BEFORE, start)
    assert seen == {(False, False), (True, False), (False, True)}


def test_recovery_can_itself_be_killed(projects, either_volume):
    for last_swap, project, changes in projects():
        assert killed(last_swap, project.write, changes)
        if visible(project) == AFTER:
            break
    for moment, project, changes in projects():
        killed(last_swap, project.write, changes)
        if not killed(moment, project.recover):
            break
        assert (landed(project), project.look()) == (False, BEFORE)
    assert moment > len(changes)


def test_edits_made_after_a_kill_survive_and_so_do_the_earlier_versions(projects):
    rescued = set()
    for moment, project, changes in projects():
        if not killed(moment, project.write, changes):
            break
        paths = ["edit", "gone", "folder/f" if (project.root / "folder").is_dir() else "folder"]
        paths += ["file/mine"] if (project.root / "file").is_dir() else []
        mine = {path: f"my {path}".encode() for path in paths}
        overwritten = {item for path, item in visible(project).items() if path in mine}
        plant(project.root, mine)
        mine = {path: project.look()[path] for path in mine}
        outcomes, tree = project.recover(), project.look()
        assert mine.items() <= tree.items()
        assert tree == visible(project)
        if outcomes and not outcomes[0].landed:
            assert "link" not in tree
            assert {"edit", "gone"} <= set(outcomes[0].edited)
            assert set(BEFORE.values()) - overwritten <= set(tree.values())
            assert tree.keys() - BEFORE.keys() - mine.keys() == set(outcomes[0].rescued)
            rescued |= {tree[path] for path in outcomes[0].rescued}
    assert rescued == set(BEFORE.values())


def test_temporary_files_may_be_swept_away_after_a_kill(projects, either_volume):
    for moment, project, changes in projects():
        if not killed(moment, project.write, changes):
            break
        for path in project.root.glob(".fanlane-*"):
            path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
        expected = AFTER if landed(project) else BEFORE
        assert project.look() == expected
    assert moment > len(changes)


def test_next_write_first_clears_up_after_a_killed_one(projects):
    for moment, project, changes in projects():
        assert killed(moment, project.write, changes)
        if visible(project) != BEFORE:
            break
    project.write(changes)
    assert project.look() == AFTER


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()], ids=repr)
def test_error_leaves_all_or_nothing(projects, error):
    def fail():
        raise error

    seen = set()
    for moment, project, changes in projects():
        with happening(moment, fail) as happened:
            try:
                project.write(changes)
                ending = AFTER
            except FanlaneError:
                ending = BEFORE
                assert project.look() == BEFORE
            except KeyboardInterrupt:
                ending = visible(project)
        if not happened:
            break
        seen.add(landed(project))
        assert project.look() == ending == (AFTER if landed(project) else BEFORE)
    assert seen == {True, False}


@pytest.mark.parametrize("how", ["by name", "through a descriptor opened earlier"])
def test_save_during_a_write_is_not_lost(projects, how):
    refused = set()
    for moment, project, changes in projects():
        file = project.root / "edit"
        with file.open("r+b", buffering=0) as early:

            def save(file=file, early=early):
                if how == "by name":
                    file.write_bytes(b"mine")
                elif os.fstat(early.fileno()).st_nlink and not list(file.parent.parent.glob("journal/*.committed")):
                    early.write(b"mine")
                else:
                    file.write_bytes(b"mine")

            with happening(moment, save) as happened:
                try:
                    project.write(changes)
                    refused.add(False)
                except FanlaneError:
                    refused.add(True)
                    assert project.look() == BEFORE | {"edit": b"mine"}
        if not happened:
            break
        assert {b"mine", Script(b"mine")} & set(visible(project).values())
    assert refused == {True, False}


def test_folder_that_becomes_a_link_during_a_write_is_not_followed(tmp_path):
    outside = plant(tmp_path / "outside", {"f": b"old"})
    for moment in count():
        project = Project(tmp_path / str(moment), {"d/f": b"old"})
        changes = project.changes_to({"d/f": b"new", "d/g": b"new"})

        def relink(folder=project.root / "d"):
            folder.rename(folder.with_name("moved"))
            folder.symlink_to(outside)

        with happening(moment, relink) as happened, suppress(FanlaneError):
            project.write(changes)
        if not happened:
            break
        assert look(outside) == {"f": b"old"}
    assert project.look() == {"d/f": b"new", "d/g": b"new"}


def test_damaged_record_is_named(tmp_path):
    project = Project(tmp_path, {})
    project.write(project.changes_to({"f": b"x"}))
    next(project.journal.glob("*.landed")).write_text("{")
    with pytest.raises(FanlaneError, match=r"\.landed, the record of an interrupted write, is damaged"):
        project.recover()
