from hypothesis import given, settings
from hypothesis import strategies as st

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Mode
from tests.support.reviewing import Review

# Few distinct lines, so that diffs are as ambiguous as they can be.
awkward = st.lists(st.sampled_from([b"a\n", b"b\n", b"\n", b"}\n", b"c", b"\xc3\xa9\x0c\n", b"\r"]), max_size=14).map(
    b"".join
)
contents = awkward.filter(lambda content: b"\r\n" not in content) | st.sampled_from([b"\0\1", b"caf\xe9\n", b"a\r\n"])
files = contents | st.tuples(st.sampled_from([Mode.EXECUTABLE, Mode.SYMLINK]), contents)
trees = st.dictionaries(st.sampled_from(["f", "F", "g", "d/f", "é b", "\udcff"]), files, max_size=4)


@settings(max_examples=400)
@given(trees, trees, st.randoms())
def test_any_order_gives_the_lanes_tree_and_undo_walks_back(base, lane, random):
    review = Review(base, {"A": lane})
    ids = [each.id for each in review.placed()]
    assert set(review.states()) <= {"pending"}
    random.shuffle(ids)
    before = []
    for chosen in ids:
        before.append(dict(review.tree))
        review.accept(chosen)
    assert review.tree == lane
    assert set(review.states()) <= {"accepted"}
    while before:
        review.undo()
        assert review.tree == before.pop()
    assert set(review.states()) <= {"pending"}


def edited(data, rows, author):
    """Replaces a few ranges with lines that say who wrote them."""
    rows = list(rows)
    for turn in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(rows)))
        new = [f"{author}.{turn}.{number}\n".encode() for number in range(data.draw(st.integers(0, 2)))]
        rows[start : start + data.draw(st.integers(0, 2))] = new
    return rows


@settings(max_examples=400)
@given(st.data())
def test_no_hunk_is_misplaced_and_no_typing_is_lost(data):
    base = [b"base %d\n" % number for number in range(12)]
    lanes = {lane: edited(data, base, lane) for lane in "AB"}
    review = Review({"f": b"".join(base)}, {lane: {"f": b"".join(rows)} for lane, rows in lanes.items()})
    for turn in range(8):
        before = review.tree["f"].splitlines(keepends=True)
        action = data.draw(st.sampled_from(["type", "accept", "accept", "undo"]))
        pending = [each for each in review.placed() if each.state == "pending"]
        if action == "type":
            review.tree["f"] = b"".join(edited(data, before, f"user{turn}"))
        elif action == "undo" and review.history:
            try:
                after = review.undo().splitlines(keepends=True)
            except FanlaneError:
                assert review.tree["f"] == b"".join(before)
            else:
                assert [row for row in after if b"user" in row] == [row for row in before if b"user" in row]
        elif pending:
            placed = data.draw(st.sampled_from(pending))
            hunk = placed.offer.hunk
            after = review.accept(placed.id).splitlines(keepends=True)
            old, new = base[hunk.start : hunk.end], hunk.text.encode().splitlines(keepends=True)
            assert before[placed.start : placed.end] == old
            assert after == before[: placed.start] + new + before[placed.end :]
            assert not set(after[: placed.start]) & set(base[hunk.start :])
            assert not set(after[placed.start + len(new) :]) & set(base[: hunk.end])


@settings(max_examples=300)
@given(awkward, awkward, awkward, awkward)
def test_the_lanes_side_does_what_was_shown_and_can_be_undone(base, one, other, mine):
    review = Review({"f": base}, {"A": {"f": one}, "B": {"f": other}}, now={"f": mine})
    if b"\r\n" in base + one + other + mine:
        return
    before = []
    for chosen in [each.id for each in review.placed()]:
        (placed,) = [each for each in review.placed() if each.id == chosen]
        before.append(review.tree["f"])
        rows = [row + b"\n" for row in before[-1].split(b"\n")]
        rows[-1] = rows[-1][:-1]
        if placed.state != "accepted":
            assert b"".join(rows[placed.start : placed.end]) == placed.old_text.encode()
            rows[placed.start : placed.end] = [placed.new_text.encode()]
        assert review.accept(chosen, theirs=True) == b"".join(rows)
    while before:
        assert review.undo() == before.pop()


@settings(max_examples=600)
@given(trees, st.lists(trees, min_size=2, max_size=3))
def test_accepting_all_of_each_turn_gives_that_turns_tree(base, turns):
    review = Review(base, {})
    for turn in turns:
        review.propose("A", turn)
        review.accept("A", theirs=True)
        assert review.tree == turn
