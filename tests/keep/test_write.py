import os
import random
import stat
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fanlane.fs import syscalls
from fanlane.keep.swap import Swap
from fanlane.keep.worktree import Worktree
from fanlane.keep.write import settle
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change, Entry, Mode
from fanlane.store.objects import Objects
from tests.keep.trees import KINDS, Link, Project, Script, look, permissions, plant, random_trees


@pytest.mark.parametrize("kind", KINDS)
def test_change_lands_and_is_taken_back(tmp_path, kind):
    before, after = KINDS[kind]
    project = Project(tmp_path, before)
    receipt = project.become(after)
    assert project.look() == after
    project.take_back(receipt)
    assert project.look() == before
    assert project.recover() == ()


@settings(max_examples=100)
@given(random_trees(), random_trees(), st.integers(0, 999))
def test_any_tree_becomes_any_other_and_comes_back(tmp_path_factory, before, after, seed):
    project, chance = Project(tmp_path_factory.mktemp("any"), before), random.Random(seed)
    for path in [project.root / name for name in sorted(permissions(project.root))]:
        if not path.is_symlink():
            path.chmod(path.stat().st_mode & 0o700 | chance.choice([0, 0o040, 0o066]))
            if path.is_dir() and chance.random() < 0.3:
                (path / "hollow").mkdir(0o750)
    start = project.look(), permissions(project.root)
    receipt = project.become(after)
    assert {path: item for path, item in project.look().items() if not path.endswith("hollow")} == after
    project.take_back(receipt)
    assert (project.look(), permissions(project.root)) == start


def test_taking_back_removes_only_the_folders_that_the_write_made(tmp_path):
    project = Project(tmp_path, {"mine": None})
    receipt = project.become({"mine/f": b"x", "made/deep/f": b"x", "shared/f": b"x"})
    plant(project.root, {"shared/later": b"mine"})
    project.take_back(receipt)
    assert project.look() == {"mine": None, "shared/later": b"mine"}


def test_folder_with_an_ignored_file_outlives_its_last_tracked_one(tmp_path):
    project = Project(tmp_path, {"d/f": b"x"})
    plant(project.root, {"d/.env": b"mine"})
    project.become({})
    assert project.look() == {"d/.env": b"mine"}


def test_folder_that_the_user_stands_in_is_not_removed(tmp_path, monkeypatch):
    project = Project(tmp_path, {"d/f": b"x"})
    monkeypatch.chdir(project.root / "d")
    project.become({})
    assert project.look() == {"d": None}


MEDDLING = {
    "edited": lambda root: (root / "edit").write_bytes(b"OLD"),
    "deleted": lambda root: (root / "edit").unlink(),
    "made executable": lambda root: (root / "edit").chmod(0o755),
    "edited before its deletion": lambda root: (root / "delete").write_bytes(b"OLD"),
    "name taken": lambda root: (root / "new").write_bytes(b"mine"),
    "name taken by a dangling link": lambda root: (root / "new").symlink_to("nowhere"),
    "name taken by a folder": lambda root: plant(root, {"new/f": b"mine"}),
    "folder's name taken": lambda root: (root / "sub").write_bytes(b"mine"),
}


@pytest.mark.parametrize("how", MEDDLING)
def test_write_is_refused_when_a_file_changed_since_it_was_read(tmp_path, how):
    project = Project(tmp_path, {"a": b"old", "edit": b"old", "delete": b"old"})
    MEDDLING[how](project.root)
    start = project.look()
    with pytest.raises(FanlaneError, match=r"(edit|delete|new|sub/f) .*Nothing was"):
        project.become({"a": b"new", "edit": b"new", "new": b"new", "sub/f": b"new"})
    assert project.look() == start
    assert project.recover() == ()


def test_taking_back_is_refused_after_a_later_edit(tmp_path):
    project = Project(tmp_path, {"a": b"old", "b": b"old"})
    receipt = project.become({"a": b"new", "b": b"new"})
    plant(project.root, {"b": b"mine"})
    with pytest.raises(FanlaneError, match="later edits to b"):
        project.take_back(receipt)
    assert project.look() == {"a": b"new", "b": b"mine"}


def test_of_writers_that_read_the_same_file_one_wins(tmp_path):
    project = Project(tmp_path, {"a": b"old", "b": b"old"})
    trees = [{"a": b"%d" % number, "b": b"%d" % number} for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        attempts = [pool.submit(project.write, project.changes_to(tree)) for tree in trees]
    assert [tree for tree, each in zip(trees, attempts, strict=True) if not each.exception()] == [project.look()]


@pytest.mark.parametrize(
    "path",
    [
        *("../outside/f", "a/../../outside/f", "{outside}/f", "", ".", "./f", "a//f", "f/", "nul\0", "\ud800"),
        *(".git", ".git/hooks/x", "sub/.git/config", ".GIT/x", ".gIt", ".git./x", ".git /x", "GIT~1/x"),
        *(".g\u200cit/x", "\ufeff.git/x", ".git::$INDEX_ALLOCATION/x", ".git\\x", "link/f", "link/a/f", "inner/f"),
        *("n" * 256, "new/" + "n" * 256),
    ],
)
def test_path_is_refused(tmp_path, path):
    outside = plant(tmp_path / "outside", {"sentinel": b"x"})
    project = Project(tmp_path, {"link": Link(b"../outside"), "inner": Link(b".git"), "a": None})
    (project.root / ".git").mkdir()
    with pytest.raises(FanlaneError, match="cannot be written"):
        project.become(project.tree | {"fine": b"x", path.format(outside=outside): b"x"})
    assert (project.look(), look(project.root / ".git"), look(outside)) == (project.tree, {}, {"sentinel": b"x"})


def test_names_that_only_resemble_those_are_written(tmp_path):
    project, after = Project(tmp_path, {}), dict.fromkeys([".gitignore", ".github/x", "a.git/x", "..a", "git~2"], b"x")
    project.become(after)
    assert project.look() == after


def test_write_cannot_pass_through_a_link_of_its_own(tmp_path):
    outside, project = plant(tmp_path / "outside", {}), Project(tmp_path, {})
    with pytest.raises(FanlaneError, match="both a file and its folder"):
        project.become({"link": Link(b"../outside"), "link/f": b"x"})
    assert project.look() == look(outside) == {}


def test_nothing_is_read_or_deleted_through_a_link(tmp_path):
    outside = plant(tmp_path / "outside", {"f": b"x"})
    project = Project(tmp_path, {"link": Link(b"../outside"), "d/f": b"x"})
    present = Worktree(project.root)
    assert [present.read(path) for path in ("d/f", "link", "link/f", "../outside/f")] == [
        b"x",
        b"../outside",
        None,
        None,
    ]
    with pytest.raises(FanlaneError, match="is a symlink"):
        project.write([Change("link/f", present.entry("d/f"), None)])
    assert look(outside) == {"f": b"x"}


def test_fifo_is_neither_opened_nor_replaced(tmp_path):
    project = Project(tmp_path, {})
    os.mkfifo(project.root / "pipe")
    assert Worktree(project.root).read("pipe") is None
    with pytest.raises(FanlaneError, match="fifo"):
        project.become({"pipe": b"x"})
    assert (project.root / "pipe").is_fifo()


def test_folder_with_a_repository_is_not_replaced_by_a_file(tmp_path):
    project = Project(tmp_path, {"clone/f": b"x"})
    (project.root / "clone/.git").mkdir()
    with pytest.raises(FanlaneError, match=r"holds clone/\.git"):
        project.become({"clone": b"x"})
    assert project.look() == project.tree


def test_permissions_are_kept_and_new_files_follow_the_umask(tmp_path):
    project = Project(tmp_path, {"private": b"a", "shared": b"a", "locked": b"a", "up": b"a", "down": Script(b"a")})
    start = {"private": 0o600, "shared": 0o666, "locked": 0o444, "up": 0o640, "down": 0o775}
    for name, bits in start.items():
        (project.root / name).chmod(bits)
    after = dict.fromkeys(["private", "shared", "locked", "down", "d/new"], b"b")
    umask = os.umask(0o027)
    try:
        receipt = project.become(after | {"up": Script(b"a"), "d/tool": Script(b"b")})
    finally:
        os.umask(umask)
    changed = {"up": 0o750, "down": 0o664, "d": 0o750, "d/new": 0o640, "d/tool": 0o750}
    assert permissions(project.root) == start | changed
    project.take_back(receipt)
    assert permissions(project.root) == start


def test_new_content_keeps_extended_attributes_but_not_set_id_bits(tmp_path):
    project = Project(tmp_path, {"f": Script(b"old")})
    file = project.root / "f"
    os.setxattr(file, "user.tag", b"red")
    file.chmod(0o4755)
    receipt = project.become({"f": Script(b"new")})
    assert (os.getxattr(file, "user.tag"), stat.S_IMODE(file.stat().st_mode)) == (b"red", 0o755)
    project.take_back(receipt)
    assert (os.getxattr(file, "user.tag"), stat.S_IMODE(file.stat().st_mode)) == (b"red", 0o4755)


@pytest.mark.parametrize(
    "after", [{"f": b"new"}, {"f": Script(b"old")}, {"g": b"old"}, {}], ids=["edit", "mode", "rename", "delete"]
)
def test_file_with_another_hard_link_stops_the_whole_write(tmp_path, after):
    project, twin = Project(tmp_path, {"a": b"old", "f": b"old"}), tmp_path / "twin"
    twin.hardlink_to(project.root / "f")
    with pytest.raises(FanlaneError, match="one of 2 hard links"):
        project.become(after)
    assert project.look() == project.tree and twin.samefile(project.root / "f")
    twin.unlink()
    project.become(after)
    assert project.look() == after


@pytest.mark.parametrize("files", [2, 100], ids=["one by one", "the whole volume"])
def test_what_undo_needs_is_on_the_disk_before_any_file_is_replaced(tmp_path, monkeypatch, files):
    project = Project(tmp_path, {f"f{number}": b"old %d" % number for number in range(files)})
    project.kept, synced, unsynced = Objects(project.journal / "objects", durable=True), set(), []
    changes, advance = project.changes_to(dict.fromkeys(project.tree, b"new")), Swap.advance

    def stored():
        return {path.stat().st_ino for path in (project.journal, project.kept.folder, *project.kept.folder.rglob("*"))}

    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.add(os.fstat(descriptor).st_ino))
    monkeypatch.setattr(syscalls, "sync_volume", lambda path: path == project.journal and synced.update(stored()))
    monkeypatch.setattr(Swap, "advance", lambda swap: (unsynced.append(stored() - synced), advance(swap)))
    project.write(changes)
    assert unsynced == [set()] * files and len(stored()) > files


@pytest.mark.parametrize("last", [{"z/f": b"new"}, {}, {"z/f": b"old", "z/g": b"new"}], ids=["edit", "delete", "add"])
def test_read_only_folder_stops_the_whole_write(tmp_path, last):
    project, after = Project(tmp_path, {"a": b"old", "zz": b"old", "z/f": b"old"}), {"a": b"new", "b/c": b"new"} | last
    (project.root / "z").chmod(0o555)
    with pytest.raises(FanlaneError, match=r"z/. cannot be written \(Permission denied\)"):
        project.become(after)
    assert project.look() == project.tree
    (project.root / "z").chmod(0o755)
    project.become(after)
    assert project.look() == after


def fill_the_disk(folder, root):
    project = Project(folder, {"a": b"old", "gone": b"old"}, root)
    with pytest.raises(FanlaneError, match=r"z cannot be written \(No space left"):
        project.become({"a": b"new", "d/f": b"new", "z": bytes(2 << 20)})
    assert project.look() == project.tree
    project.become({"z": bytes(200_000)})
    assert project.look() == {"z": bytes(200_000)}


def test_full_disk_stops_the_whole_write(tmp_path):
    small = plant(tmp_path / "small", {})
    code = f"from {__name__} import *; import pathlib; fill_the_disk(*map(pathlib.Path, sys.argv[1:]))"
    mounted = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"', small]
    subprocess.run([*mounted, sys.executable, "-c", code, tmp_path, small], check=True)


def test_damaged_content_is_not_written(tmp_path):
    project = Project(tmp_path, {"a": b"old"})
    changes = project.changes_to({"a": b"new", "z": b"right"})
    wrong, right = project.blobs.put(b"wrong"), project.blobs.put(b"right")
    (project.blobs.folder / wrong[:2] / wrong[2:]).replace(project.blobs.folder / right[:2] / right[2:])
    with pytest.raises(FanlaneError, match="damaged"):
        project.write(changes)
    assert project.look() == project.tree


def test_write_is_reported_until_it_is_settled(tmp_path):
    project = Project(tmp_path, {})
    receipt = project.write(project.changes_to({"f": b"x"}))
    assert [(each.token, each.landed, each.receipt) for each in project.recover()] == [("accept", True, receipt)]
    settle(project.journal, "accept")
    assert project.recover() == ()


def test_large_file_is_written_and_taken_back_in_bounded_memory(tmp_path):
    project, size = Project(tmp_path, {"big": b"old"}), 64 << 20
    with open("/dev/zero", "rb") as zeros:
        big = Entry(Mode.FILE, project.blobs.put_file(zeros, size), size)
    tracemalloc.start()
    try:
        receipt = project.write([Change("big", Worktree(project.root).entry("big"), big)])
        assert Worktree(project.root).entry("big") == big
        project.take_back(receipt)
        assert tracemalloc.get_traced_memory()[1] < size // 4
    finally:
        tracemalloc.stop()
    assert project.look() == project.tree


def write_many(folder):
    project = Project(folder, {})
    entry = Entry(Mode.FILE, project.blobs.put(b"x"), 1)
    project.write([Change(f"out/{number % 50}/{number}", None, entry) for number in range(20_000)])


def test_20_000_files_are_written_with_little_memory_and_few_descriptors(tmp_path):
    code = f"from {__name__} import *; import pathlib; write_many(pathlib.Path(sys.argv[1]))"
    subprocess.run(["prlimit", "--nofile=32", f"--data={150 << 20}", sys.executable, "-c", code, tmp_path], check=True)
    assert sum(len(files) for _, _, files in os.walk(tmp_path / "my proj é")) == 20_000
