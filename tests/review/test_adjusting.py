"""Accepting a hunk in part, edited, or together with its rival."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Mode
from fanlane.review.some_lines import some_lines
from tests.review.test_properties import awkward, edited
from tests.support.reviewing import Review, lines, reviewing


def offered(review, lane=None):
    """Each open hunk as its first line, and the words of its two sides."""
    return [
        (each.start, " ".join(each.old_text.split()), " ".join(each.new_text.split()))
        for each in review.placed(lane)
        if each.state == "pending"
    ]


@pytest.mark.parametrize(
    ("old", "new", "added", "removed", "result"),
    [
        ("one two", "one1 zzz two2", [0], None, "one1 two"),
        ("one two", "one1 zzz two2", [1], None, "one zzz two"),
        ("one two", "one1 zzz two2", None, [1], "one two2"),
        ("one two six", "one1 zzz two2 six6", None, [0, 1], "one1 zzz two2 six"),
        ("one two", "one1 two2 zzz", None, [0, 1], "one1 two2 zzz"),
        ("one gone two six", "one1 two2 six6", [0, 1], None, "one1 two2 six"),
        ("one two", "one1 two2", [0, 1], [], "one two one1 two2"),
        ("one two", "one1 two2", [], [0], "two"),
        ("a b c", "x", [0], None, "x"),
        ("a b c", "", None, [1], "a c"),
        ("a b c", "", [], None, "a b c"),
    ],
)
def test_the_lines_of_one_side_bring_those_that_they_stand_for(old, new, added, removed, result):
    old, new = (lines(each).splitlines(keepends=True) for each in (old, new))
    assert b"".join(some_lines(old, new, added, removed)) == lines(result)


def test_the_lines_not_taken_stay_on_offer():
    review = reviewing(base="a b c", lanes={"A": "a x y z b C"}, buffer="top a b c")
    assert review.adjust("A", added=[0]) == lines("top a x b c")
    assert offered(review) == [(3, "", "y z"), (4, "c", "C")]
    assert review.adjust("A", added=[1]) == lines("top a x z b c")
    assert offered(review) == [(3, "", "y"), (5, "c", "C")]
    assert review.accept("A") == lines("top a x y z b C")
    assert [(each.state, each.adjustment) for each in review.placed()] == [("accepted", None)] * 2


@pytest.mark.parametrize("by_editor", [True, False])
def test_undo_walks_back_through_the_parts(by_editor):
    review = reviewing(base="a b", lanes={"A": "a x y z b"})
    review.adjust("A", added=[0])
    review.adjust("A", added=[0])
    review.accept("A")
    for text, rest in (("a x y b", (3, "", "z")), ("a x b", (2, "", "y z")), ("a b", (1, "", "x y z"))):
        review.type(text) if by_editor else review.undo()
        assert (review.tree["f"], offered(review)) == (lines(text), [rest])


def test_touching_up_the_lines_taken_leaves_the_rest_clear():
    review = reviewing(base="a b", lanes={"A": "a w x y z b"})
    review.adjust("A", added=[0, 1])
    review.type("a mine x b")
    assert review.accept("A") == lines("a mine x y z b")


def test_an_edited_hunk_is_accepted_and_its_neighbours_stay_exact():
    review = reviewing(base="a b c d", lanes={"A": "a B c D", "B": "a b next c d", "C": "a rival c d"})
    assert review.adjust("A", text="p\nq\nr") == lines("a p q r c d")
    assert (review.states("A"), review.placed("A")[0].adjustment.how) == (["accepted", "pending"], "edited")
    assert [(each.reason, each.has_lost) for each in review.placed("C")] == [
        ("it overlaps an accepted hunk of lane A", True)
    ]
    assert review.accept("A", "B") == lines("a p q r next c D")
    review.type("a b next c D")
    assert offered(review, "A") == [(1, "b", "B")]


def test_the_text_for_a_conflict_replaces_the_users_lines_until_an_editor_undoes_it():
    review = reviewing(base="a b c", lanes={"A": "a B c"}, buffer="a mine c")
    assert review.adjust("A", text="merged\n") == lines("a merged c")
    assert review.states() == ["accepted"]
    review.type("a mine c")
    assert [(each.state, each.old_text, each.new_text) for each in review.placed()] == [("conflict", "mine\n", "B\n")]


def test_an_editors_undo_is_seen_beside_a_typed_line():
    review = reviewing(base="a b", lanes={"A": "a x b"}, buffer="a mine b")
    assert review.adjust("A", text="mine\nedited") == lines("a mine edited b")
    review.type("a mine b")
    assert review.states() == ["conflict"]


def test_no_rest_stays_that_would_overwrite_the_users_lines():
    review = reviewing(base="a b c", lanes={"A": "a x y c"}, buffer="a mine c")
    assert review.adjust("A", added=[0], removed=[]) == lines("a mine x c")
    assert review.accept("A") == lines("a mine x c")


def test_a_later_turn_revises_a_part_but_does_not_overwrite_an_edit():
    review = reviewing(base="a b c", lanes={"A": "x y b C"})
    first, second = (each.id for each in review.placed())
    review.adjust(first, added=[0])
    review.adjust(second, text="mine")
    review.propose("A", {"f": lines("x y b C more")})
    assert offered(review) == [(1, "", "y")]
    assert review.placed()[1].reason == "you edited these lines when you accepted them"
    review.propose("A", {"f": lines("better b c")})
    assert review.states() == ["pending", "conflict"]
    assert review.accept("A", theirs=True) == lines("better b c")


@pytest.mark.parametrize(("first", "named", "result"), [("", "B", "y x"), ("A", "B", "x y"), ("A", "A", "x y")])
@pytest.mark.parametrize("by_editor", [True, False])
def test_both_additions_are_kept(first, named, result, by_editor):
    review = reviewing(base="a b c", lanes={"A": "a x b C", "B": "a y b c"})
    if first:
        review.accept(review.placed(first)[0].id)
    before = review.tree["f"], review.placed()
    assert review.keep_both(named) == lines(f"a {result} b c")
    assert review.states() == ["accepted", "accepted", "pending"]
    assert offered(review) == [(4, "c", "C")]
    review.tree["f"] = before[0] if by_editor else review.undo()
    assert [each[1:] for each in review.placed()] == [each[1:] for each in before[1]]


def test_a_third_addition_joins_two_or_takes_the_place_of_both():
    review = reviewing(base="a b", lanes={"A": "a x b", "B": "a y b", "C": "a z b"})
    with pytest.raises(FanlaneError, match="Choose one") as refusal:
        review.keep_both("A")
    assert [way.title for way in refusal.value.ways] == ["Keep it with lane B's", "Keep it with lane C's"]
    assert review.keep_both("A", refusal.value.ways[1].arguments["rival"]) == lines("a x z b")
    assert (review.keep_both("B"), review.states()) == (lines("a x z y b"), ["accepted"] * 3)
    review.undo()
    assert review.accept("B", theirs=True) == lines("a y b")
    assert [review.states(lane) for lane in "ABC"] == [["conflict"], ["accepted"], ["conflict"]]


def test_both_are_kept_only_of_pure_additions():
    review = reviewing(base="a b", lanes={"A": "a x", "B": "a y"})
    with pytest.raises(FanlaneError, match="add lines and remove none"):
        review.keep_both("A")


def test_the_first_of_both_is_given_its_missing_newline():
    review = Review({"f": b"a\r\n"}, {"A": {"f": b"a\r\nx"}, "B": {"f": b"a\r\ny"}})
    assert (review.keep_both("A"), review.states()) == (b"a\r\nx\r\ny", ["accepted"] * 2)


@pytest.mark.parametrize(
    ("base", "lane", "now", "form", "result"),
    [
        ("a\r\nb\r\n", "a\r\nB\r\n", None, {"text": "p\n🙂"}, "a\r\np\r\n🙂\r\n"),
        ("a\nb\n", "a\nB\n", None, {"text": "p\r\n"}, "a\np\n"),
        ("a\nb\n", "a\nB\n", "\ufeffa\r\nb\r\n", {"text": "p\nq"}, "\ufeffa\r\np\r\nq\r\n"),
        ("a\nb\r\nc\n", "a\nB\r\nx\nc\n", None, {"text": "p\nx\n"}, "a\np\r\nx\nc\n"),
        ("a\nb", "a\nB", None, {"text": "p"}, "a\np"),
        ("a\nb", "a\nx\ny", None, {"added": [1], "removed": []}, "a\nb\ny"),
        ("\ufeffa\nb\n", "\ufeffA\nb\n", None, {"text": "p"}, "\ufeffp\nb\n"),
        ("\ufeffa\nb\n", "\ufeffA\nb\n", None, {"text": ""}, "\ufeffb\n"),
        ("\ufeffa\n", "\ufeffx\ny\na\n", None, {"added": [1]}, "\ufeffy\na\n"),
    ],
)
def test_the_file_keeps_its_endings_and_its_mark(base, lane, now, form, result):
    review = Review({"f": base.encode()}, {"A": {"f": lane.encode()}}, now and {"f": now.encode()})
    assert review.adjust("A", **form) == result.encode()
    assert review.states() == ["accepted" if "text" in form else "pending"]


def test_a_new_file_is_edited_also_over_one_of_the_users():
    review = Review({}, {"A": {"f": (Mode.EXECUTABLE, b"x\r\ny\r\n")}})
    assert review.adjust("A", added=[1]) == (Mode.EXECUTABLE, b"y\r\n")
    assert review.states() == ["accepted"]
    assert (review.undo(), review.states()) == (None, ["pending"])
    review.type("mine")
    assert (review.adjust("A", text="mine\r\nx"), review.states()) == ((Mode.EXECUTABLE, b"mine\nx\n"), ["accepted"])
    review.type("mine")
    assert review.states() == ["conflict"]


@pytest.mark.parametrize(
    ("lane", "now", "form", "cause"),
    [
        ({"f": b"B\n"}, None, {"added": [1]}, "adds 1 line, and"),
        ({"f": b"B\n"}, None, {"removed": [-1]}, "removes 1 line, and"),
        ({"f": b"B\n"}, None, {"text": "b"}, "leave the file as it is"),
        ({"f": b"B\n"}, {}, {"text": "p"}, "has been deleted"),
        ({"f": b"\0"}, None, {"text": "p"}, "no lines to adjust"),
        ({}, None, {"text": "p"}, "no lines to adjust"),
    ],
)
def test_what_cannot_be_adjusted_is_refused(lane, now, form, cause):
    with pytest.raises(FanlaneError, match=cause):
        Review({"f": b"b\n"}, {"A": lane}, now).adjust("A", **form)


def some_of(data, text):
    rows = range(text.count("\n") + (not text.endswith("\n") and bool(text)))
    return data.draw(st.sets(st.sampled_from(rows))) if rows else set()


@settings(max_examples=150, derandomize=True)
@given(awkward, awkward, st.data())
def test_any_parts_and_then_the_rest_give_the_lanes_file(base, lane, data):
    if b"\r" in base + lane:
        return
    review, before = Review({"f": base}, {"A": {"f": lane}}), []
    for _ in range(4):
        if pending := [each for each in review.placed() if each.is_open]:
            placed, text = data.draw(st.sampled_from(pending)), review.tree["f"]
            sides = {"added": some_of(data, placed.new_text), "removed": some_of(data, placed.old_text)}
            sides.pop(data.draw(st.sampled_from([*sides, ""])), None)
            try:
                review.adjust(placed.id, **sides)
                before.append(text)
            except FanlaneError as error:
                assert "as it is" in str(error)
    assert review.accept("A") == lane
    review.undo()
    while before:
        assert review.undo() == before.pop()
    assert set(review.states()) <= {"pending"}


@settings(max_examples=200, derandomize=True)
@given(st.data())
def test_an_adjustment_does_what_was_asked_moves_no_neighbour_and_can_be_undone(data):
    base = [b"base %d\n" % number for number in range(10)]
    review = Review({"f": b"".join(base)}, {lane: {"f": b"".join(edited(data, base, lane))} for lane in "AB"})
    for turn in range(4):
        if data.draw(st.integers(0, 2)) == 0:
            review.tree["f"] = b"".join(edited(data, review.tree["f"].splitlines(keepends=True), f"user{turn}"))
        before, was = review.tree["f"], {each.id: each for each in review.placed()}
        if not (waiting := [each for each in was.values() if each.is_open]):
            break
        placed, rows = data.draw(st.sampled_from(waiting)), before.splitlines(keepends=True)
        own = (placed.old_text + placed.new_text).encode().splitlines(keepends=True)
        typed = [b"edit %d\n" % turn, *(row for row in dict.fromkeys(own) if data.draw(st.booleans()))]
        after = review.adjust(placed.id, text=b"".join(typed).decode())
        assert after == b"".join([*rows[: placed.start], *typed, *rows[placed.end :]])
        now = {each.id: each for each in review.placed()}
        assert now[placed.id].state == "accepted"
        for other in was.values() if placed.state == "pending" else ():
            if other.state == "pending" and other is not placed and other.id not in placed.rivals:
                shift = (len(typed) - (placed.end - placed.start)) * (other.start >= placed.end)
                assert (now[other.id].state, now[other.id].start) == ("pending", other.start + shift)
        # A rival that gave way leaves lines that count as typing, and those may be just what this hunk wants.
        if data.draw(st.booleans()) and not placed.has_lost:
            review.tree["f"] = before
            assert next(each for each in review.placed() if each.id == placed.id).is_open
            review.tree["f"] = after
            assert (review.undo(), review.placed()) == (before, list(was.values()))
