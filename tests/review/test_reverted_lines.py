"""A lane's own edits to a text, and those that undo the user's."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fanlane.review.lines import apply, split
from fanlane.review.reverted_lines import part_lines
from tests.support.reviewing import lines


def accepted(committed, yours, theirs, reset=None):
    """The text once the lane is accepted. A comma stands for a space within a line."""
    parting = part_lines(*(split(lines(each)) for each in (committed, yours, theirs)), reset)
    return " ".join(b"".join(apply(split(lines(yours)), parting.own)).decode().split())


@pytest.mark.parametrize(
    ("committed", "yours", "theirs", "reset", "expected"),
    [
        pytest.param("a b c d", "a mine b c d", "a b c D", None, "a mine b c D", id="apart"),
        pytest.param("a b c", "a mine b c", "a B c", None, "a mine B c", id="above the lane's"),
        pytest.param("a b c", "a b mine c", "a B c", None, "a B mine c", id="below the lane's"),
        pytest.param("a b c d", "a mine c d", "a b C d", None, "a mine C d", id="a changed line beside it"),
        pytest.param("a b c", "a c", "a b C", None, "a C", id="a deleted line comes back"),
        pytest.param("a b", "a", "a b fix", None, "a fix", id="a deleted line comes back at the lane's"),
        pytest.param("a b c", "one a b c two", "one a b c", None, "one a b c two", id="one edit of two"),
        pytest.param("a b c d", "a one two d", "a b two d", None, "a one two d", id="one line of two"),
        pytest.param("a b c d e", "c d e a b", "a b c d e fix", "known", "c d e a b fix", id="lines that were moved"),
        pytest.param("a", "a mine", "a fix", "known", "a mine fix", id="both add at the end"),
        pytest.param("a b", "one a b two", "a b fix", None, "one a b two fix", id="the other edit shows the reset"),
        pytest.param("a b c", "a mine too c", "a fix c", "known", "a mine too c", id="both change one line"),
    ],
)
def test_a_revert_is_held_back(committed, yours, theirs, reset, expected):
    assert accepted(committed, yours, theirs, reset) == expected


@pytest.mark.parametrize(
    ("committed", "yours", "theirs", "reset"),
    [
        pytest.param("a", "a mine", "a better", None, id="it rewrites my line"),
        pytest.param("a", "a x,=,mine(1)", "a x,=,mine(2)", "likely", id="it mends my line, and reverts another file"),
        pytest.param("a", "a one bug two", "a one two", None, id="it deletes one of my lines"),
        pytest.param("a b", "a mine b", ",a ,mine b", None, id="it indents my line and its neighbour"),
        pytest.param("a b c d", "mine too a b c d", "a b c d mine too", None, id="it moves my lines"),
        pytest.param("a } b", "a } mine } b", "a } mine } fix } b", None, id="it adds alike lines beside mine"),
        pytest.param("a b c d", "a b mine c d", "a d", None, id="it deletes a block with my line in it"),
        pytest.param("a b", "one a b two", "one a b better", "known", id="it put my work back after a reset"),
    ],
)
def test_work_on_my_lines_is_the_lanes_own(committed, yours, theirs, reset):
    assert accepted(committed, yours, theirs, reset) == theirs


texts = st.builds(
    lambda words, is_bare: split(lines(" ".join(words))[: -1 if is_bare else None]),
    st.lists(st.sampled_from("abcdef}"), max_size=8),
    st.booleans(),
)


@settings(max_examples=600)
@given(texts, texts, texts, st.sampled_from([None, "likely", "known"]))
def test_all_the_parts_give_the_lanes_text(committed, yours, theirs, reset):
    parting = part_lines(committed, yours, theirs, reset)
    edits = [*parting.own, *parting.reverts, *parting.mixed]
    assert apply(yours, edits) == theirs
    assert not any(one.collides(other) for one, other in combinations(edits, 2))
    assert split(b"".join(own := apply(yours, parting.own))) == own
