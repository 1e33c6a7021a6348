"""Placing costs as much as its input. The work is counted as lines diffed, and calls made."""

import sys
from collections import Counter

import pytest

from fanlane.review import lines as arithmetic
from fanlane.review.accept import accept
from fanlane.review.document import ReviewedText
from fanlane.review.draft import Draft
from fanlane.review.place import Placement
from tests.support.reviewing import Review


def source(count, indent="    ", name="f{}"):
    return "".join(f"def {name.format(n)}(a):\n{indent}x = a\n{indent}return x\n\n" for n in range(count)).encode()


def work_of(review, monkeypatch):
    work, diff = 0, arithmetic.diff

    def counting(old, new):
        nonlocal work
        work += len(old) + len(new)
        return diff(old, new)

    def called(*_):
        nonlocal work
        work += 1

    with monkeypatch.context() as patched:
        patched.setattr(arithmetic, "diff", counting)
        sys.setprofile(called)
        try:
            placed = review.placed()
        finally:
            sys.setprofile(None)
    return work + sum(each.old_text.count("\n") + each.new_text.count("\n") for each in placed), placed


EDITS = {
    "one line": lambda base, text: text.replace(b"  return x\n", b"  return None\n", 1),
    "one accept undone": lambda base, text: text.replace(b"  x = a\n  return x\n", b"    x = a\n    return x\n", 1),
    "half undone": lambda base, text: base[: len(base) // 2] + text[len(text) // 2 :],
    "reformatted again": lambda base, text: text.replace(b"  x =", b"\tx ="),
    "reversed": lambda base, text: b"".join(reversed(text.splitlines(True))),
}


@pytest.mark.parametrize("name", ["f{}", "same"])
@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_after_accepting_a_reformat(edit, name, monkeypatch):
    works = []
    for count in (150, 600):
        base, text = source(count, name=name), source(count, "  ", name).replace(b"(a)", b"(b)")
        review = Review({"f": base}, {"A": {"f": text}})
        review.accept("A")
        review.tree["f"] = EDITS[edit](base, text)
        works.append(work_of(review, monkeypatch)[0])
    assert works[1] < 5 * works[0]


@pytest.mark.parametrize("name", ["f{}", "same"])
def test_of_many_accepts_only_those_that_were_undone_are_open_again(name):
    base, text = source(300, name=name), source(300, "  ", name)
    review = Review({"f": base}, {"A": {"f": text}})
    review.accept("A")
    before, after = base.splitlines(True), text.splitlines(True)
    review.tree["f"] = b"".join([b"# typed\n", *after[:400], *before[400:800], *after[800:]])
    assert review.states() == ["accepted"] * 100 + ["pending"] * 100 + ["accepted"] * 100
    assert review.accept("A") == b"# typed\n" + text


def test_hunks_that_all_meet_one_rewrite_say_what_they_leave_out(monkeypatch):
    works = []
    for count in (300, 1200):
        rewritten = b"".join(b"new %d\n" % number for number in range(count))
        review = Review({"f": source(count)}, {"A": {"f": source(count, "  ")}}, {"f": rewritten})
        work, placed = work_of(review, monkeypatch)
        works.append(work)
    assert works[1] < 5 * works[0]
    assert {each.state for each in placed} == {"conflict"}
    assert (placed[0].left_out, placed[-1].left_out) == (0, 4 * count - 2)
    assert review.accept(placed[-1].id, theirs=True).endswith(b"def f1199(a):\n  x = a\n  return x\n\n")


def test_an_accept_places_each_hunk_once():
    base = {"f": source(20), "g": source(30)}
    review = Review(base, {"A": {"f": source(20, "  "), "g": source(30, "  ")}})
    placement, calls = Placement(review.offers.values(), Draft(review, review.blobs)), Counter()
    sys.setprofile(lambda frame, event, _: calls.update([frame.f_code] * (event == "call")))
    try:
        steps = accept(placement, {each.id for each in placement.place("A")})
    finally:
        sys.setprofile(None)
    assert sum(len(step.taken) for step in steps) == 50
    assert (calls[ReviewedText.__init__.__code__], calls[ReviewedText.land.__code__]) == (2, 50)
