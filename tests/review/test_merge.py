"""Carrying a lane's changes onto the user's newer files."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanlane.model.files import Change, Entry, Mode
from fanlane.review.lines import BOM
from fanlane.review.merge import merge
from fanlane.review.merge_lines import has_markers, merge_again, merge_text, sides
from fanlane.review.renames import find_renames
from tests.support.reviewing import MemoryBlobs, lines

TEN = "a b c d e f g h i j"


@pytest.mark.parametrize(
    ("base", "lane", "project", "merged"),
    [
        ("a b c", "A b c", "a b C", "A b C"),
        ("a b c", "A b c", "a B c", "A B c"),
        ("a b c", "A b C", "A b c", "A b C"),
        ("a b c", "a c", "a c d", "a c d"),
        ("a b c", "a b new c", "a B c", "a B new c"),
        ("a x x b", "a x b", "a x b z", "a x b z"),
    ],
)
def test_edits_apart_are_both_made_and_the_same_edit_once(base, lane, project, merged):
    assert merge_text(lines(base), lines(lane), lines(project)) == lines(merged)


def test_a_line_that_both_sides_added_next_to_an_edit_is_not_doubled():
    assert sides(merge_text(lines("a b c"), lines("a b new c"), lines("a B new c"))).project == lines("a B new c")


def test_a_conflict_shows_all_three_in_the_files_own_endings():
    merged = merge_text(b"a\nb\nc\n", b"a\nlane\nc\nd\n", BOM + b"a\r\nmine\r\nc\r\n")
    marked = "a|<<<<<<< lane|lane|!!!!!!! before|b|=======|mine|>>>>>>> project|c|d|"
    assert merged == BOM + marked.replace("|", "\r\n").replace("!", "|").encode()
    assert sides(merged) == (BOM + b"a\r\nlane\r\nc\r\nd\r\n", BOM + b"a\r\nmine\r\nc\r\nd\r\n")


def test_a_heading_is_no_marker_and_half_a_conflict_leaves_none():
    assert sides(merge_text(b"x\n", b"Title\n=======\n", b"y\n")) == (b"Title\n=======\n", b"y\n")
    assert sides(b"<<<<<<< lane\nboth\n") == (b"both\n", None)


def test_a_conflict_whose_lines_the_project_changes_again_is_still_one_conflict():
    marked = merge_text(lines("a b c"), lines("a lane c"), lines("a mine c"))
    again = merge_again(lines("a mine c"), marked, lines("a later c"))
    assert sides(again) == (lines("a lane c"), lines("a later c"))
    assert sides(merge_again(lines("a mine c"), marked, lines("a new mine c d"))) == (
        lines("a lane c d"),
        lines("a new mine c d"),
    )


TEXTS = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\n", b"\n", b"d\n"]), max_size=8).map(b"".join)


@given(TEXTS, TEXTS, TEXTS)
def test_a_side_that_changed_nothing_gives_way_and_markers_always_read_back(base, lane, project):
    assert (merge_text(base, lane, base), merge_text(base, base, project)) == (lane, project)
    assert merge_text(base, lane, lane) == lane
    own, theirs = sides(merge_text(base, lane, project))
    assert theirs is not None and not has_markers(own + theirs)
    assert set(lane.split()) - set(base.split()) <= set(own.split())
    assert set(project.split()) - set(base.split()) <= set(theirs.split())


class Tree:
    def __init__(self, files, blobs, earlier=()):
        self.files, self.blobs, self.earlier = files, blobs, earlier

    def entry(self, path):
        file = self.files.get(path)
        mode, content = file if isinstance(file, tuple) else (Mode.FILE, file)
        content = lines(content) if isinstance(content, str) else content
        return None if file is None else Entry(mode, self.blobs.put(content), len(content))

    def files_below(self, folder):
        return [path for path in self.files if path.startswith(f"{folder}/")]

    def renames(self, gone, taken):
        new = [Change(path, None, self.entry(path)) for path in self.files if path not in (*self.earlier, *taken)]
        found = find_renames([*(Change(each.path, each.old, None) for each in gone), *new], self.blobs)
        return {old.path: new.path for old, new in found}


@pytest.mark.parametrize(
    ("base", "lane", "project", "result", "conflicts"),
    [
        ({"f": TEN}, {"f": f"{TEN} k"}, {"g": f"z {TEN}"}, {"g": f"z {TEN} k"}, ""),
        ({"f": TEN}, {"g": f"{TEN} k"}, {"f": f"z {TEN}"}, {"g": f"z {TEN} k"}, ""),
        ({"f": TEN}, {"g": f"{TEN} k"}, {"g": TEN}, {"g": f"{TEN} k"}, ""),
        ({"f": TEN}, {"g": TEN}, {"h": TEN}, {"g": TEN}, "g h"),
        ({"f": TEN}, {"g": TEN}, {}, {"g": TEN}, "g"),
        ({"f": TEN}, {}, {"g": TEN}, {}, "g"),
        ({"f": "a"}, {}, {}, {}, ""),
        ({"f": "a"}, {}, {"f": "b"}, {}, "f"),
        ({"f": "a"}, {"f": "b"}, {}, {"f": "b"}, "f"),
        ({}, {"f": "lane"}, {"f": "mine"}, {"f": "lane"}, "f"),
        ({"f": b"\0a"}, {"f": b"\0b"}, {"f": b"\0c"}, {"f": b"\0b"}, "f"),
        ({"f": b"\0a"}, {"f": (Mode.EXECUTABLE, b"\0a")}, {"f": b"\0c"}, {"f": (Mode.EXECUTABLE, b"\0c")}, ""),
        ({"f": "a b c"}, {"f": "A b c"}, {"f": (Mode.EXECUTABLE, "a b C")}, {"f": (Mode.EXECUTABLE, "A b C")}, ""),
        ({"f": b"\xe9\nb\nc\n"}, {"f": b"\xe9\nB\nc\n"}, {"f": b"\xe8\nb\nc\n"}, {"f": b"\xe8\nB\nc\n"}, ""),
        ({"f": "a"}, {"f": "b"}, {"f": (Mode.SYMLINK, b"g")}, {"f": "b"}, "f"),
        ({}, {"d/f": "a"}, {"d": "b"}, {"d/f": "a"}, "d d/f"),
        ({}, {"d": "a"}, {"d/f": "b"}, {"d": "a"}, "d d/f"),
    ],
)
def test_whole_files(base, lane, project, result, conflicts):
    blobs = MemoryBlobs()
    before, after, onto = Tree(base, blobs), Tree(lane, blobs), Tree(project, blobs, base)
    merged = merge([Change(path, before.entry(path), after.entry(path)) for path in {*base, *lane}], onto, blobs)
    offered = {path: onto.entry(path) for path in project} | {each.path: each.new for each in merged.changes}
    assert {path: entry for path, entry in offered.items() if entry} == {
        path: Tree(result, blobs).entry(path) for path in result
    }
    assert sorted((*merged.whole, *merged.marked)) == conflicts.split()
    assert not {each.path for each in merged.clean} & {*conflicts.split()}
