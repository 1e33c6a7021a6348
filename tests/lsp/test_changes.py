"""Waiting for files, and for the store, to change."""

import shutil
import threading

from fanlane.store.changes import FileChanges, store_changes
from fanlane.store.paths import Paths
from fanlane.store.store import Store

LONG, BRIEF = 60, 0.05


def drain(changes):
    while changes.wait(BRIEF):
        pass


def test_a_commit_is_heard_from_before_the_store_exists_and_a_read_is_not(tmp_path):
    store = Store(home := Paths(tmp_path / "not/yet/made", tmp_path / "cache"))
    with store_changes(home) as changes:
        for value in ("first", "second"):
            store.remember(tmp_path, "last-choice", value)
            assert changes.wait(LONG)
            drain(changes)
        assert store.recall(tmp_path, "last-choice") == "second"
        store.remember(tmp_path, "under-review", None)
        assert not changes.wait(BRIEF)


def test_only_the_file_that_changed_is_reported_even_after_its_folder_was_replaced(tmp_path):
    one, other = tmp_path / "a/b/one", tmp_path / "other"
    one.parent.mkdir(parents=True)
    with FileChanges([one, other], tmp_path, 0.01) as changes:
        for replace in (shutil.rmtree, lambda folder: folder.rename(tmp_path / "moved")):
            replace(tmp_path / "a")
            one.parent.mkdir(parents=True)
            assert one in changes.wait(LONG)
            drain(changes)
            (tmp_path / "unwatched").touch()
            one.write_text("new")
            assert changes.wait(LONG) == {one}


def test_a_folder_that_cannot_be_watched_is_still_looked_at(tmp_path):
    file = tmp_path / "caf\udce9" / "file"
    file.parent.mkdir()
    with FileChanges([file], tmp_path, 0.01) as changes:
        file.touch()
        assert changes.wait(LONG) == {file}


def test_another_thread_can_end_the_wait(tmp_path):
    with FileChanges([tmp_path / "file"], tmp_path, 0.01) as changes:
        threading.Timer(BRIEF, changes.stop).start()
        assert not changes.wait(3600)
