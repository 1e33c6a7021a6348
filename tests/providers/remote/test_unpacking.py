"""What comes back from another machine is laid down exactly, or not at all."""

import io
import json
import os

import pytest

from fanlane_providers.api import Overlay
from fanlane_providers.common.records import Landing
from fanlane_providers.conformance import files
from fanlane_providers.guest.packing import pack
from fanlane_providers.sync.unpacking import unpack
from tests.support.user import tree

ROOM = 1 << 20
END = {"kind": "end", "left_out": []}


def file(name, text="x", **changes):
    return [{"kind": "file", "name": name, "mode": 0o644, "time": 0, "size": len(text), **changes}, text]


def folder(name, *entries, opaque=False):
    return [{"kind": "folder", "name": name, "mode": 0o755, "opaque": opaque}, *sum(entries, []), END]  # noqa: RUF017


def link(name, target):
    return [{"kind": "link", "name": name, "target": str(target)}]


def gone(name):
    return [{"kind": "gone", "name": name}]


def stream(*entries):
    parts = [part for entry in (*entries, [END]) for part in entry]
    return io.BytesIO("".join(each if isinstance(each, str) else json.dumps(each) + "\n" for each in parts).encode())


@pytest.fixture
def place(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").write_text("private")
    (tmp_path / "place").mkdir()
    yield tmp_path / "place"
    assert files.tree(tmp_path / "outside") == {"file": "private"}


@pytest.mark.parametrize(
    "bad",
    [
        *(file(name) for name in ("../outside/file", "..", ".", "", "a/b", "nul\0", "x" * 4000)),
        folder("..", folder("outside", file("file"))),
        file("negative", size=-1),
        file("large", "x" * ROOM),
        file("short", size=1000),
        file("untyped", mode="644"),
        [{"kind": "device", "name": "disk"}],
        link("nul", "a\0b"),
        ["[" * 60_000 + "\n"],
        gone("many") * 300,
    ],
    ids=lambda bad: str(bad)[:40],
)
def test_a_bad_stream_changes_nothing(place, bad):
    with pytest.raises(ValueError):
        unpack(stream(file("good"), bad), Landing(str(place)), ROOM)
    assert tree(place) == {}
    unpack(stream(file("good")), Landing(str(place)), ROOM)
    assert files.tree(place) == {"good": "x"}


def test_no_link_is_written_through(place):
    outside = place.parent / "outside"
    (place / "old").symlink_to(outside)
    planted = [link("a", outside), folder("a", file("file")), link("b", outside / "file"), file("b")]
    unpack(stream(*planted, folder("old", gone("file"))), Landing(str(place)), ROOM)
    assert files.tree(place) == {"a/file": "x", "b": "x"}


def test_what_another_mount_covers_stays_and_no_special_bit_arrives(place):
    (place / ".git").mkdir()
    entries = folder(".git", file("config")), file("program", mode=0o6111)
    unpack(stream(*entries), Landing(str(place), covered=("/.git",)), ROOM)
    assert files.tree(place) == {"program": "+x x"}
    assert (place / "program").stat().st_mode & 0o7777 == 0o511


def test_layers_add_up_in_an_upper_folder_and_can_be_laid_twice(place):
    lower = place.with_name("lower")
    for name in ("deleted", "kept", "back/old", "merged/old", "merged/deleted"):
        (lower / name).parent.mkdir(parents=True, exist_ok=True)
        (lower / name).write_text("old")
    first = gone("deleted"), gone("back"), file("passing"), folder("merged", gone("deleted"))
    second = gone("passing"), folder("back", file("new"), opaque=True), folder("merged", file("new"))
    for layer in (first, second, second):
        unpack(stream(*layer), Landing(str(place), str(lower)), ROOM)
    seen = files.tree(Overlay(lower, place, place, place))
    assert seen == {"kept": "old", "back/new": "x", "merged/old": "old", "merged/new": "x"}
    # A mark with nothing under it would show in a listing.
    assert not os.path.lexists(place / "passing")


def test_the_largest_files_are_left_out_and_named(place):
    far = place.with_name("far")
    (far / "deep").mkdir(parents=True)
    for name, size in {"a": ROOM // 2 + 1, "deep/b": ROOM // 2, "z": 1}.items():
        (far / name).write_text("x" * size)
    os.mkfifo(far / "fifo")
    assert unpack(io.BytesIO(b"".join(pack(str(far), ROOM))), Landing(str(place)), ROOM) == ["a"]
    assert sorted(files.tree(place)) == ["deep/b", "z"]


def test_where_case_is_ignored_a_rename_comes_back_and_no_twin_overwrites_another(place, tmp_path, monkeypatch):
    def folding(call):
        def folded(path, *arguments, **options):
            folder, name = os.path.split(path)
            twins = (
                [each for each in os.listdir(folder) if each.lower() == name.lower()] if folder == str(place) else []
            )
            return call(os.path.join(folder, *twins or [name]), *arguments, **options)

        return folded

    upper = tmp_path / "upper"
    upper.mkdir()
    for name, text in {"Notes": "renamed", "Twin": "new"}.items():
        (upper / name).write_text(text)
    os.mkfifo(upper / "notes")  # It travels as a deletion.
    for name in ("notes", "twin"):
        (place / name).write_text("old")
    with monkeypatch.context() as patched:
        for name in ("lstat", "unlink"):
            patched.setattr(os, name, folding(getattr(os, name)))
        for _ in range(2):
            assert unpack(io.BytesIO(b"".join(pack(str(upper), ROOM))), Landing(str(place)), ROOM) == ["Twin"]
    assert files.tree(place) == {"Notes": "renamed", "twin": "old"}
