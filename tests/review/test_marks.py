"""Changed words. In the examples, what is marked stands between « and »."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fanlane.review.marks import line_edits, marks, word_changes


def marked(text, spans):
    lines = text.split("\n")
    for row, start, end in reversed(spans):
        lines[row] = f"{lines[row][:start]}«{lines[row][start:end]}»{lines[row][end:]}"
    return "\n".join(lines)


def edited(old, edits):
    lines = old.split("\n")
    for (row, start, end), text in reversed(edits):
        lines[row] = lines[row][:start] + text + lines[row][end:]
    return "\n".join(lines)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("send(«verify»=True)\n", "send(«verify_ssl»=True)\n"),
        ("    return s\n", "    return «tidy(»s«)»\n"),
        ("if a «==» b:\n", "if a «!=» b:\n"),
        ('version = "«2.31.0»"\n', 'version = "«2.32.3»"\n'),
        ("say('😀', «e\u0301te\u0301»)\n", "say('😀', «hiver»)\n"),
        ("  x = call(first)\n", "  «  »x = call(first)\n"),
        ("x = call(first, second)\n", "x = call(\n    first,\n    second«,»\n    «third,»\n)\n"),
        (
            "total = «old[a] + tax - b» * shipping_rate * count\n",
            "total = «fresh.c + cost.of» * shipping_rate * count\n",
        ),
        ("self.name = «name»\n", "self.open()\nself.count += 1\nself.log(x)\nself.name = «title»\n"),
        ("self.close(stream)\n", "if self.is_open(path) and force:\n"),
        ("return s\n", "import os\n"),
        ("# the first of them\n", "# see the docs for all the rest\n"),
    ],
)
def test_changed_words_are_marked_and_unrelated_lines_are_not(old, new):
    before, after = (text.replace("«", "").replace("»", "") for text in (old, new))
    removed, added = marks(before, after, word_changes(before, after))
    assert (marked(before, removed), marked(after, added)) == (old, new)


@pytest.mark.parametrize(
    ("old", "new", "is_in_line"),
    [
        ("send(verify=True)\n", "send(verify=False)\n", True),
        ("a = one(1)\nb = 2\nc = three(3)\n", "a = one(4)\nb = 2\nc = three()\n", True),
        ("value = one(1)\n" * 4, "value = one(2)\n" * 4, False),
        ("value = one(1)\n", "value = one(2)\nmore\n", False),
        ("import os\n", "import os, sys, itertools\n", False),
        ("value = one(1)\n", "  value = one(2)\n", False),
        ("value = one(1)\n", "value=one(2)\n", False),
        ("value = one(1)\n", "value = one(2)", False),
    ],
)
def test_only_a_small_edit_that_can_be_seen_goes_inside_its_line(old, new, is_in_line):
    assert bool(line_edits(old, new)) == is_in_line


PIECES = st.sampled_from(["value", "self", "a", "1.5", " ", " ", "\t", "\n", "(", ")", ",", "=", "😀", "語", "\r"])


@given(st.lists(PIECES | PIECES | PIECES | st.tuples(PIECES | st.just(""), PIECES | st.just("")), max_size=30))
def test_the_changes_and_the_edits_give_exactly_the_new_text(pieces):
    old, new = ("".join(each if isinstance(each, str) else each[side] for each in pieces) for side in (0, 1))
    if edits := line_edits(old, new):
        assert edited(old, edits) == new
    if changes := word_changes(old, new):
        text = old
        for start, end, new_start, new_end in reversed(changes):
            text = text[:start] + new[new_start:new_end] + text[end:]
        assert text == new
    for side, spans in zip((old, new), marks(old, new, changes), strict=True):
        assert all(0 <= start < end <= len(side.split("\n")[row]) for row, start, end in spans)


def test_the_cost_of_a_long_line_grows_no_faster_than_the_line_and_has_a_bound():
    def calls(count):
        old, new = (",".join(f"{letter}{n}" for n in range(count)) for letter in "ab")
        made = []
        sys.setprofile(lambda *_: made.append(None))
        try:
            word_changes(old, new)
        finally:
            sys.setprofile(None)
        return len(made)

    assert calls(2000) < 6 * calls(500) and calls(120) < calls(2000) and calls(100_000) < 100
