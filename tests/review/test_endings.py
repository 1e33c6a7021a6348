from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fanlane.review.lines import BOM
from tests.support.reviewing import Review, lines


def crlf(words):
    return lines(words).replace(b"\n", b"\r\n")


def rows(review, lane=None):
    return [getattr(each.offer.hunk, "summary", each.new_text) for each in review.placed(lane)]


@pytest.mark.parametrize(
    ("base", "lane", "summary", "only_edits"),
    [
        (lines("a b c d"), crlf("A b c D"), "line endings become CRLF", lines("A b c D")),
        (crlf("a b c d"), lines("A b c D"), "line endings become LF", crlf("A b c D")),
        (lines("a b c d"), BOM + lines("A b c D"), "gains a byte order mark", lines("A b c D")),
        (
            BOM + crlf("a b c d"),
            lines("A b c D"),
            "line endings become LF, and loses its byte order mark",
            BOM + crlf("A b c D"),
        ),
        (b"a\r\nb\r\nc\nd\n", lines("A b c D"), "line endings become LF", b"A\r\nb\r\nc\nD\n"),
    ],
)
def test_a_conversion_is_one_decision_and_the_edits_are_others(base, lane, summary, only_edits):
    review = Review({"f": base}, {"A": {"f": lane}})
    conversion, *edits = [each.id for each in review.placed()]
    assert (rows(review)[0], review.cuts["A"].added, review.cuts["A"].removed) == (summary, 2, 2)
    assert review.accept(*edits) == only_edits
    assert review.states() == ["pending", "accepted", "accepted"]
    for order in permutations([conversion, *edits]):
        review = Review({"f": base}, {"A": {"f": lane}})
        assert [review.accept(each) for each in order][-1] == lane
        assert set(review.states()) == {"accepted"}
        assert [review.undo() for _ in order][-1] == base


def test_an_edit_is_shared_with_a_lane_that_did_not_convert_and_typing_is_kept():
    lanes = {"A": {"f": crlf("A b c d")}, "B": {"f": lines("A b c D")}}
    review = Review({"f": lines("a b c d")}, lanes, now={"f": lines("a b mine c d")})
    assert [each.offer.lanes for each in review.placed()] == [("A",), ("A", "B"), ("B",)]
    assert review.accept("A") == crlf("A b mine c d")
    assert review.accept("B") == crlf("A b mine c D")


def test_undoing_a_conversion_keeps_later_typing():
    review = Review({"f": lines("a b c")}, {"A": {"f": BOM + crlf("A b c")}})
    review.accept("A")
    review.tree["f"] = BOM + crlf("A b c mine")
    assert review.undo() == lines("a b c mine")


def test_an_edit_stands_apart_even_if_the_lane_leaves_the_file_mixed():
    lane = crlf("a b") + b"c\r\nadded\n"
    review = Review({"f": lines("a b c")}, {"A": {"f": lane}})
    assert rows(review) == ["a\r\nb\r\nc\r\n", "added\n"]
    assert [review.accept(each.id) for each in review.placed()][-1] == lane


def texts(letters):
    line = st.tuples(st.sampled_from(letters), st.sampled_from([b"\n", b"\r\n"])).map(b"".join)
    body = st.lists(line, max_size=7, unique_by=bytes.strip).map(sorted).map(b"".join)
    styled = body | body.map(lambda text: text.replace(b"\r\n", b"\n"))
    styled |= body.map(lambda text: text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    return st.tuples(st.sampled_from([b"", b"", BOM]), styled, st.sampled_from([b"", b"", b"z"])).map(b"".join)


@settings(max_examples=300)
@given(texts([b"a", b"c", b"e", b"g", b"i"]), texts([b"a", b"b", b"c", b"e", b"f", b"g", b"i"]), st.randoms())
def test_any_order_gives_the_lanes_bytes(base, lane, random):
    review = Review({"f": base}, {"A": {"f": lane}})
    ids = [each.id for each in review.placed()]
    assert set(review.states()) <= {"pending"}
    random.shuffle(ids)
    for chosen in ids:
        review.accept(chosen)
    offered = review.cuts["A"].changes  # Lines that are added to a CRLF file get its ending.
    assert review.tree["f"] == (review.blobs.read(offered[0].new.oid) if offered else base)
    assert set(review.states()) <= {"accepted"}
