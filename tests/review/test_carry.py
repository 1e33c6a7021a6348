"""What a commit becomes when it takes the accepted hunks."""

import random
from dataclasses import replace

import pytest

from fanlane.review.carry import Carrier
from fanlane.review.draft import Draft
from fanlane.review.place import Placement
from tests.support.reviewing import Review, lines


def carried(review, head, start=None):
    """`None` if the hunks cannot be told from the user's own work."""
    head, start = (Review({"f": lines(each)}, {}) for each in (head, start or head))
    now = Draft(review, review.blobs)
    target = Draft(head, now)
    carrier = Carrier(now, target, start, 0)
    carrier.carry(Placement(review.offers.values(), now).review("f"))
    return None if carrier.entangled else " ".join(target.text("f").decode().split())


@pytest.mark.parametrize(
    ("start", "base", "lane", "head", "now", "expected"),
    [
        ("a b c", "a b c mine", "a B c mine", None, None, "a B c"),
        ("a b c", "a mine b c", "a mine B c", None, None, "a B c"),
        ("a b c", "a mine c", "a MINE c", None, None, None),
        ("a b c", "a mine c", "a c", None, None, None),
        ("a c", "a mine c", "a c new", None, None, "a c new"),
        ("a c", "a m1 m2 c", "a m1 new m2 c", None, None, None),
        ("a b c", "a b c", "a B c", "later a b c", "later a B c mine", "later a B c"),
        ("a b c", "a b c", "a B c", "a B c", "a B c mine", "a B c"),
        ("a b c", "a b c", "a B c", "a edited c", "a edited c mine", "a edited c"),
        ("a b c", "a b c", "a B c", "a theirs c", "a B c mine", "a B c"),
        ("a b c d", "a b c d", "A b c D", None, "a b c D", "a b c D"),
    ],
)
def test_a_commit_takes_the_accepted_lines_alone(start, base, lane, head, now, expected):
    review = Review({"f": lines(base)}, {"A": {"f": lines(lane)}})
    for each in review.placed():
        review.offers[each.id] = replace(each.offer, accepted=1)
    review.tree["f"] = lines(now or lane)
    assert carried(review, head or start, start) == expected


@pytest.mark.parametrize("seed", range(3))
def test_no_line_of_the_users_is_ever_committed_and_no_accepted_one_is_missed(seed):
    chance, done = random.Random(seed), 0

    def edited(words, who):
        ways = (lambda word: [word],) * 9 + (lambda _: [], lambda word: [who + word], lambda word: [word, who + word])
        return [each for word in words for each in chance.choice(ways)(word)]

    for _ in range(100):
        head = [f"{number}." for number in range(20)]
        base = edited(head, "mine")
        review = Review({"f": lines(" ".join(base))}, {"A": {"f": lines(" ".join(edited(base, "lane")))}})
        if not (chosen := [each for each in review.offers if chance.random() < 0.6]):
            continue
        now = review.accept(*chosen).decode().split()
        if (result := carried(review, " ".join(head))) is not None:
            done += 1
            removed = set(base) - set(now)
            assert set(result.split()) == (set(head) - removed) | {word for word in now if word.startswith("lane")}, (
                base,
                now,
            )
    assert done > 40
