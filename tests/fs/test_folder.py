"""The directory handle and what is built on it, with and without the system call that opens a whole path at once."""

import os
import stat

import pytest

from fanlane.fs import syscalls
from fanlane.fs.folder import Folder
from fanlane.fs.overlay import hidden_paths, hide, is_whiteout
from fanlane.fs.remove import remove_tree
from fanlane.fs.tree_reader import TreeReader
from tests.keep.trees import Link, look, permissions, plant


@pytest.fixture(autouse=True, params=["in one call", "name by name"])
def either_way(request, monkeypatch):
    if request.param == "name by name":
        monkeypatch.setattr(syscalls, "open_beneath", lambda *_: None)
    before = os.listdir("/proc/self/fd")
    yield
    assert len(os.listdir("/proc/self/fd")) <= len(before)


@pytest.mark.parametrize("make", [False, True])
@pytest.mark.parametrize("path", ["link", "link/inner", "link/new", "real/back/real"])
def test_no_link_is_followed_on_the_way_to_a_folder(tmp_path, path, make):
    tree = {"real/inner": None, "link": Link(b"real"), "real/back": Link(b"..")}
    with Folder.at(plant(tmp_path, tree)) as top:
        with pytest.raises(NotADirectoryError):
            top.below(path, make=make)
        with top.below("real/inner", make=make) as inner:
            assert os.path.samestat(inner.stat(), (tmp_path / "real/inner").stat())
    assert look(tmp_path) == tree


def test_only_a_regular_file_is_opened(tmp_path):
    os.mkfifo(plant(tmp_path, {"file": b"x", "link": Link(b"file"), "folder": None}) / "fifo")
    with Folder.at(tmp_path) as top:
        for name in ("link", "folder", "fifo"):
            with pytest.raises(OSError, match=r"no longer a file|symbolic links"):
                top.open(name)
        with top.open("file") as file:
            assert file.read() == b"x"


def test_folders_beyond_the_longest_path_are_made_and_removed(tmp_path):
    deep = "/".join(["deep"] * 1100)
    with Folder.at(tmp_path) as top, top.below(deep, make=True) as bottom:
        bottom.create("f", 0o600).close()
    with Folder.at(tmp_path, deep) as bottom:
        assert bottom.names() == ["f"]
    remove_tree(tmp_path / "deep")
    assert look(tmp_path) == {}


def test_a_tree_whose_root_is_a_link_is_not_read(tmp_path):
    plant(tmp_path, {"real/f": b"x", "link": Link(b"real")})
    for unlock in (False, True):
        with (
            TreeReader(tmp_path / "link", unlock=unlock) as linked,
            TreeReader(tmp_path / "real", unlock=unlock) as real,
        ):
            assert (list(dict(linked.walk())), list(dict(real.walk()))) == ([], ["f"])


@pytest.mark.parametrize("bits", [0, stat.S_IRUSR, stat.S_IXUSR])
def test_what_a_lane_locked_is_read_and_locked_again(tmp_path, bits):
    root = plant(tmp_path / "lane", {"a/b/f": b"x"})
    locked = [root / "a/b/f", root / "a/b", root / "a", root]
    for path in locked:
        path.chmod(bits)
    with TreeReader(root, unlock=False) as files:
        assert "a/b/f" not in dict(files.walk())
    with TreeReader(root, unlock=True) as files:
        assert list(dict(files.walk())) == ["a", "a/b", "a/b/f"]
        with files.open("a/b/f") as file:
            assert file.read() == b"x"
    for path in reversed(locked):
        assert stat.S_IMODE(path.stat().st_mode) == bits
        path.chmod(0o700)


def test_hiding_replaces_what_is_there_and_passes_through_no_link(tmp_path):
    outside = plant(tmp_path / "outside", {"f": b"mine"})
    upper = plant(tmp_path / "upper", {"folder/f": b"x", "link": Link(b"../outside")})
    for path in ("folder", "folder/f", "new/deep/f", "link/f"):
        hide(upper, path)
    assert [path for path in sorted(permissions(upper)) if is_whiteout((upper / path).lstat())] == [
        "folder",
        "new/deep/f",
    ]
    assert look(outside) == {"f": b"mine"}


def test_an_opaque_folder_hides_all_below_it_that_it_lacks(tmp_path):
    lower = plant(tmp_path / "lower", dict.fromkeys(["gone", "merged/f", "remade/f", "remade/g", "remade/in/f"], b""))
    upper = plant(tmp_path / "upper", {"merged": None, "remade/g": b"", "remade/in": None})
    os.setxattr(upper / "remade", "user.overlay.opaque", b"y")
    hide(upper, "gone")
    with TreeReader(upper, unlock=True) as files:
        assert sorted(hidden_paths(files, "", dict(files.walk()), lower)) == ["gone", "remade/f", "remade/in/f"]
