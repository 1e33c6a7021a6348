"""Taking accepted hunks out again, so that another lane's can take their place."""

import random

import pytest

from fanlane.model.files import Mode
from fanlane.review.draft import Draft
from fanlane.review.place import Placement
from fanlane.review.take_out import take_out
from tests.support.reviewing import Review, lines, reviewing

TEXT = lines("a b c d e f g h i j")


def taken_out(review, *, force=False):
    """All that is accepted. Returns the hunks that the user has edited."""
    draft = Draft(review, review.blobs)
    ids = {name for name, offer in review.offers.items() if offer.accepted}
    done = take_out(Placement(review.offers.values(), draft), ids, force=force)
    review._write(draft)
    return done.edited


def test_typing_stays():
    review = reviewing("a b c d e", {"A": "A b new c e"})
    review.accept("A")
    review.type("top A b new c e end")
    assert not taken_out(review) and review.tree["f"] == lines("top a b c d e end")


@pytest.mark.parametrize(("force", "left"), [(False, "a x mine z c d e"), (True, "a b c d e")])
def test_an_edited_hunk_goes_only_by_force(force, left):
    review = reviewing("a b c d e", {"A": "a x y z c d E"})
    review.accept("A")
    review.type("a x mine z c d E")
    (edited,) = taken_out(review, force=force)
    assert (edited.old_text, review.tree["f"]) == ("x\nmine\nz\n", lines(left))


@pytest.mark.parametrize(
    ("base", "lane"),
    [
        ({"f": TEXT}, {}),
        ({}, {"f": TEXT}),
        ({"f": TEXT}, {"g": (Mode.EXECUTABLE, TEXT + b"k\n")}),
        ({"f": b"\0a"}, {"f": (Mode.EXECUTABLE, b"\0b")}),
        ({"f": TEXT}, {"f": (Mode.SYMLINK, b"g")}),
        ({"f": TEXT}, {"f": b"\xef\xbb\xbf" + TEXT.replace(b"\n", b"\r\n").replace(b"c", b"C")}),
        ({"f": b"a\r\nb\nc\n"}, {"f": b"a\nb\nC\n"}),
        ({"uv.lock": TEXT}, {"uv.lock": TEXT.replace(b"a", b"A").replace(b"h", b"H")}),
        ({"f": b"a\nb"}, {"f": b"A\nb\nc"}),
    ],
)
def test_every_kind_of_change_comes_out(base, lane):
    review = Review(base, {"A": lane})
    review.accept("A")
    assert review.tree == lane and not taken_out(review) and review.tree == base


def test_a_new_file_that_was_edited_stays():
    review = Review({}, {"A": {"f": TEXT}})
    review.accept("A")
    review.type("a b mine")
    assert taken_out(review) and review.tree == {"f": lines("a b mine")}


@pytest.mark.parametrize("seed", range(4))
def test_any_mix_of_lanes_comes_out(seed):
    chance = random.Random(seed)

    def edited(words):
        return " ".join(chance.choice([word, word, "", "x", f"{word} y"]) for word in words)

    for _ in range(50):
        base = chance.choices("abcx", k=8)
        review = reviewing(" ".join(base), {"A": edited(base), "B": edited(base)})
        for name in chance.sample(list(review.offers), len(review.offers)):
            review.accept(name, theirs=True)
        assert not taken_out(review) and review.tree["f"] == lines(" ".join(base))
