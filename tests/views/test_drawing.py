"""What a plugin gets to draw a hunk with."""

from types import SimpleNamespace

import pytest

from fanlane.views.hunks import shown_hunks
from fanlane.views.viewpoint import Viewpoint
from tests.support.reviewing import Review, reviewing


def drawn(review, viewpoint=Viewpoint()):  # noqa: B008
    placed = review.placed()
    shown, others = ([each for each in placed if viewpoint.shows(each) == wanted] for wanted in (True, False))
    return [
        each.inline() for each in shown_hunks(SimpleNamespace(lanes=[]), shown, review.blobs, (), viewpoint, others)
    ]


def one(old, new):
    (hunk,) = drawn(Review({"f": old.encode()}, {"A": {"f": new.encode()}}))
    return hunk


@pytest.mark.parametrize(
    ("old", "new", "sample"),
    [
        ("send(verify=verify)\n", "send(verify_ssl=verify_ssl)\n", "verify → verify_ssl"),
        ("return s\n", "return tidy(s)\n", "s → tidy(s)"),
        ("a\n", "a\n\n# Tidies.\n@cache\ndef tidy(s):\n    pass\n", "+ def tidy(s):"),
        ("a\nimport os\n", "a\n", "- import os"),
        ("from x import one\n", "from x import one, two\n", "+ two"),
        ("if size < most:\n", "if size <= most:\n", "size < most → size <= most"),
        ("for (prefix, adapter) in all:\n", "for prefix, adapter in all:\n", "(prefix, adapter) → prefix, adapter"),
        ("def go() -> t.Iterator[int]:\n", "def go() -> abc.Iterator[int]:\n", "t.Iterator → abc.Iterator"),
        ("a\n", "a\n\n\n", "+ 2 blank lines"),
        ("  pass\n", "    pass\n", "whitespace: pass"),
        ("line 5\n", "five\n", "line 5 → five"),
        ("check(admin, user)\n", "check(ad\u200bmin, user)\n", r"admin → ad\u200bmin"),
    ],
)
def test_a_sample_names_the_change(old, new, sample):
    assert one(old, new).sample == sample


def test_columns_are_those_of_the_users_line_and_of_the_line_as_it_is_shown():
    hunk = one("\ufeffsay('😀\u200b', first)\r\n", "\ufeffsay('😀\u200b', second)\r\n")
    ((removed,), (added,)) = hunk.removed_marks, hunk.added_marks
    assert "say('😀\u200b', first)"[removed.start : removed.end] == "first"
    assert (hunk.added[0][added.start : added.end], hunk.in_line) == ("second", [])
    (edit,) = one("say(first, last)\r\n", "say(second, last)\r\n").in_line
    assert (edit.start, edit.end, edit.text) == (4, 9, "second")


def test_lines_that_the_user_no_longer_has_are_not_marked():
    (hunk,) = drawn(Review({"f": b"say(first, last)\n"}, {"A": {"f": b"say(second, last)\n"}}, now={}))
    assert (hunk.state, hunk.removed_marks, hunk.in_line) == ("conflict", [], []) and hunk.added_marks


def test_no_hunk_is_cut_short():
    lines = ["x" * 3000, *map(str, range(3000))]
    hunk = one("a\n", "\n".join(lines) + "\n")
    assert (hunk.added, hunk.remarks) == (lines, [])


def test_a_whole_file_says_what_it_is():
    tree = {"a.PNG": b"\0", "b.ipynb": b"{}\n", "c.svg": b"<svg/>\n", "d": b"\0"}
    assert [(each.file_action, each.shown_as) for each in drawn(Review({"e": b"gone\n"}, {"A": tree}))] == [
        *(("create", shown_as) for shown_as in ("image", "notebook", "text", "binary")),
        ("delete", "text"),
    ]


def test_alternatives_start_with_the_lane_that_is_being_taken_and_then_the_one_in_view():
    review = reviewing("a b", {"A": "a one b", "B": "a two b", "C": "a three b", "D": "a three b"})
    assert [each.lanes for each in drawn(review)] == [["C", "D"], ["A"], ["B"]]
    beside = drawn(review, Viewpoint("A", alternatives=True, taken="B"))
    assert [(each.lanes, each.can_keep_both) for each in beside] == [(["B"], True), (["A"], True), (["C", "D"], True)]
    (alone,) = drawn(review, Viewpoint("A"))
    assert (alone.hidden_alternatives, alone.can_keep_both) == (2, False)
    review.accept("B")
    assert drawn(review, Viewpoint("A"))[0].can_keep_both
