from itertools import permutations, product

import pytest

from fanlane.model.errors import FanlaneError
from fanlane.review.lines import split, split_like
from tests.support.reviewing import Review, lines, reviewing


def test_hunk_follows_typing_above_it():
    review = reviewing(base="a b c", lanes={"A": "a b C"}, buffer="new a b c")
    assert review.accept("A") == lines("new a b C")


def test_typing_on_the_next_line_is_no_conflict():
    review = reviewing(base="a b c", lanes={"A": "a B c"}, buffer="a b mine")
    assert review.accept("A") == lines("a B mine")


def test_typing_on_its_lines_is_a_conflict_until_the_user_takes_a_side():
    review = reviewing(base="a b c d", lanes={"A": "a B c D"}, buffer="a mine c d")
    assert review.states() == ["conflict", "pending"]
    assert (review.placed()[0].old_text, review.placed()[0].new_text) == ("mine\n", "B\n")
    with pytest.raises(FanlaneError, match="f:2: these lines have changed"):
        review.accept("A")
    assert review.accept("A", theirs=True) == lines("a B c D")
    assert review.undo() == lines("a mine c d")


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_any_order_with_typing_midway_gives_one_text(order):
    review = reviewing(base="a b c d e f g", lanes={"A": "a B1 B2 c e f F2 g", "B": "a other c d e f g"})
    ids = [each.id for each in review.placed("A")]
    review.accept(ids[order[0]])
    review.tree["f"] = lines("1 2 3 4 5") + review.tree["f"]
    review.accept(ids[order[1]])
    assert review.accept(ids[order[2]]) == lines("1 2 3 4 5 a B1 B2 c e f F2 g")
    assert review.accept("A") == lines("1 2 3 4 5 a B1 B2 c e f F2 g")
    assert [each.reason for each in review.placed("B")] == ["it overlaps an accepted hunk of lane A"]


def test_lanes_that_agree_share_one_hunk():
    review = reviewing(base="a b c", lanes={"A": "a B c", "B": "a x c", "C": "a B c"})
    shared, other = sorted(review.placed(), key=lambda each: each.offer.lanes)
    assert (shared.offer.lanes, shared.rivals, other.rivals) == (("A", "C"), (other.id,), (shared.id,))


def test_alternatives_cannot_be_taken_together_but_one_can_replace_the_other():
    review = reviewing(base="a b c d", lanes={"A": "a X Y d", "B": "a b C d"})
    with pytest.raises(FanlaneError, match="alternatives"):
        review.accept("A", "B", theirs=True)
    review.accept("A")
    assert review.accept("B", theirs=True) == lines("a b C d")
    assert (review.states("A"), review.states("B")) == (["conflict"], ["accepted"])


def test_an_editors_undo_offers_the_hunk_again():
    review = reviewing(base="a b c d e", lanes={"A": "A b c d E"})
    review.accept("A")
    review.type("A b mine c d e")
    assert review.states() == ["accepted", "pending"]
    assert review.accept("A") == lines("A b mine c d E")


def test_touching_up_an_accepted_line_does_not_bring_the_hunk_back():
    review = reviewing(base="a b", lanes={"A": "a new b"})
    review.accept("A")
    review.type("a better b")
    assert review.states() == ["accepted"]


def test_a_change_that_the_user_made_too_is_not_made_twice():
    review = reviewing(base="a x x b", lanes={"A": "a x x x b"}, buffer="top a x x x b")
    assert review.states() == ["accepted"]
    assert review.accept("A") == lines("top a x x x b")


def test_a_deletion_among_equal_lines_is_not_guessed_at():
    review = reviewing(base="a x x x b", lanes={"A": "a Y x x b"}, buffer="a x x b")
    assert review.states() == ["conflict"]


def test_a_line_with_no_ending_is_never_glued_to_the_next():
    review = Review({"f": b"a\nb\n"}, {"A": {"f": b"a\nB"}}, now={"f": b"a\nb\nmine\n"})
    assert review.states() == ["conflict"]


def test_hunks_follow_a_change_of_line_ending():
    review = Review({"f": b"a\nb\n"}, {"A": {"f": b"a\nB\n"}}, now={"f": b"\xef\xbb\xbfa\r\nb\r\n"})
    assert review.accept("A") == b"\xef\xbb\xbfa\r\nB\r\n"


def test_a_later_turn_revises_its_own_accepted_hunk():
    review = reviewing(base="a b c d", lanes={"A": "a B c D", "B": "a other c d"})
    review.accept("A")
    review.propose("A", {"f": lines("a better c D")})
    assert (review.states("A"), review.states("B")) == (["pending", "accepted"], ["conflict"])
    assert review.accept("A") == lines("a better c D")


def test_undo_keeps_later_typing_and_refuses_to_destroy_it():
    review = reviewing(base="a b c", lanes={"A": "a B c"})
    review.accept("A")
    review.type("a mine c")
    with pytest.raises(FanlaneError, match="later edits to f"):
        review.undo()
    review.type("top a B c")
    assert review.undo() == lines("top a b c")
    assert review.states() == ["pending"]


def test_the_lanes_side_displaces_only_its_own_lines_of_a_rewritten_block():
    review = reviewing(base="one two three four", lanes={"A": "one two LANE four"}, buffer="one! new two! three! four!")
    assert review.states() == ["conflict"]
    assert review.accept("A", theirs=True) == lines("one! new two! LANE four!")
    assert review.states() == ["accepted"]


def test_what_a_later_turn_withdraws_is_offered_for_taking_out():
    review = reviewing(base="a b c d e", lanes={"A": "A b moved c d e"})
    review.accept("A")
    review.propose("A", {"f": lines("a b c d moved e")})
    assert review.states() == ["pending"] * 3
    assert review.accept("A") == lines("a b c d moved e")


LONG = [f"line{number}" for number in range(1000)]


def long_text(**changed):
    return " ".join(changed.get(word, word) for word in LONG)


@pytest.mark.parametrize("typed", ["line0", "line399", "line501", "line999"])
def test_in_a_long_file_an_accept_stands_beside_typing_until_it_is_taken_out(typed):
    accepted, mine = {"line500": "new", "line700": ""}, {typed: f"{typed} mine"}
    review = reviewing(base=long_text(), lanes={"A": long_text(**accepted), "B": long_text(line900="other")})
    review.accept("A")
    review.type(long_text(**accepted, **mine))
    assert review.states() == ["accepted", "accepted", "pending"]
    review.type(long_text(line500="new", **mine))
    assert review.states() == ["accepted", "pending", "pending"]
    review.type(long_text(**mine))
    assert review.accept("A", "B") == lines(long_text(**accepted, **mine, line900="other"))


def test_typing_in_a_long_run_of_equal_lines_meets_a_hunk_anywhere_in_it():
    review = reviewing(base="x " * 600, lanes={"A": "x " * 20 + "new " + "x " * 580}, buffer="x " * 599)
    assert review.states() == ["conflict"]


def test_splitting_with_the_lines_of_another_text_gives_the_same_lines():
    texts = [b"".join(parts) for size in range(5) for parts in product([b"a", b"\n", b"\r\n"], repeat=size)]
    for other, content in product(texts, texts):
        assert split_like(content, other, split(other)) == split(content)
