"""Hunks of different lanes that write the same files, though they are about different paths."""

import pytest

from fanlane.model.errors import FanlaneError
from fanlane.review.accept import Conflict
from tests.support.reviewing import Review


def mass(content, folder="out", numbers=range(500)):
    return {f"{folder}/{number}.js": content + b"%d" % number for number in numbers}


RIVALS = {
    "the same folder": mass(b"B"),
    "one file in common": mass(b"B", numbers=range(499, 1000)),
    "a folder around it": mass(b"B", numbers=range(250)) | mass(b"B", "more", range(250)),
    "a file of its own": mass(b"B", numbers=[7]),
}


@pytest.mark.parametrize("theirs", [False, True])
@pytest.mark.parametrize("rival", RIVALS)
def test_rivals_are_refused_together(rival, theirs):
    review = Review({}, {"A": mass(b"A"), "B": RIVALS[rival]})
    one, other = review.placed()
    assert (one.rivals, other.rivals) == ((other.id,), (one.id,))
    with pytest.raises(FanlaneError, match="are alternatives"):
        review.accept(one.id, other.id, theirs=theirs)
    assert review.tree == {}


@pytest.mark.parametrize("order", ["AB", "BA"])
@pytest.mark.parametrize("rival", RIVALS)
def test_the_later_accept_is_a_conflict(rival, order):
    lanes, (first, second) = {"A": mass(b"A"), "B": RIVALS[rival]}, order
    review = Review({}, lanes)
    review.accept(first)
    with pytest.raises(Conflict):
        review.accept(second)
    assert review.tree == lanes[first]

    review.accept(second, theirs=True)
    assert review.tree == lanes[first] | lanes[second]
    review.undo()
    assert review.tree == lanes[first] and review.states(first) == ["accepted"]


def test_a_batch_that_has_lost_says_so_until_the_winner_is_taken_out():
    review = Review({}, {"A": mass(b"A"), "B": mass(b"B")})
    review.accept("A")
    assert [each.has_lost for each in review.placed("B")] == [True]
    review.tree.clear()
    assert [(each.state, each.has_lost) for each in review.placed("B")] == [("pending", False)]


def test_batches_that_share_no_file_or_agree_on_it_go_in_together():
    lanes = {"A": mass(b"A"), "B": mass(b"B", numbers=range(500, 1000)) | mass(b"A", numbers=[7])}
    review = Review({}, lanes)
    review.accept("A", "B")
    assert review.tree == lanes["A"] | lanes["B"]
