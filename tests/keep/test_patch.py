import random

import pytest
from hypothesis import given, settings

from fanlane.keep import patch as patches
from fanlane.keep.patch import patch
from fanlane.store.objects import Objects
from tests.keep.repositories import Repository, git
from tests.keep.trees import EVERY_AFTER, EVERY_BEFORE, changes_between, look, plant, random_trees


def patch_between(folder, before, after, **options):
    blobs = Objects(folder / "objects")
    return b"".join(patch(changes_between(before, after, blobs), blobs, **options))


def applied(folder, before, after):
    root = plant(folder / "project", before)
    git(root, "apply", "--allow-empty", "--whitespace=nowarn", feed=patch_between(folder, before, after))
    return look(root)


def test_git_applies_every_kind_of_change(tmp_path):
    assert applied(tmp_path, EVERY_BEFORE, EVERY_AFTER) == EVERY_AFTER


def test_git_applies_it_to_the_index_too(tmp_path):
    user = Repository(tmp_path, EVERY_BEFORE)
    user.git("apply", "--index", "--whitespace=nowarn", feed=patch_between(tmp_path, EVERY_BEFORE, EVERY_AFTER))
    assert user.committed(user.git("write-tree")) == EVERY_AFTER


@settings(max_examples=60)
@given(random_trees(), random_trees())
def test_git_turns_any_tree_into_any_other(tmp_path_factory, before, after):
    assert applied(tmp_path_factory.mktemp("any"), before, after) == after


def test_text_that_looks_like_a_patch_is_only_text(tmp_path):
    before = {"f": b"-- a/f\n@@ -1 +1 @@\n\\ No newline at end of file\n\r\x0c"}
    after = {"f": b"++ b/f\ndiff --git a/x b/x\n@@ -1 +1 @@\n\r"}
    assert applied(tmp_path, before, after) == after


@pytest.mark.parametrize("size", [1, 40, 41, 42, 93, (1 << 20) + 1])
def test_binary_file_of_any_length_applies_and_reverses(tmp_path, size):
    before, after = {"f": b"text\n"}, {"f": b"\0" + random.Random(size).randbytes(size - 1)}
    assert applied(tmp_path, before, after) == after
    git(tmp_path / "project", "apply", "--reverse", feed=patch_between(tmp_path, before, after))
    assert look(tmp_path / "project") == before


def test_huge_text_is_streamed_as_binary(tmp_path, monkeypatch):
    monkeypatch.setattr(patches, "LARGEST_TEXT", 10)
    after = {"f": b"line\n" * 3}
    assert b"GIT binary patch" in patch_between(tmp_path, {}, after)
    assert applied(tmp_path, {}, after) == after


def test_patch_for_reading_is_what_git_diff_prints(tmp_path):
    before = {"a b": b"1\n2\n3\n4\n5\n", "png": b"\0a", "é": b"x"}
    after = {"a b": b"1\n2\n3\n4\nfive\n", "png": b"\0b", "new": b""}
    user = Repository(tmp_path, before)
    user.git("rm", "-q", "é")
    user.commit(after)
    expected = user.git("diff", "--full-index", "--no-renames", "HEAD^") + "\n"
    assert patch_between(tmp_path, before, after, binary=False).decode() == expected
