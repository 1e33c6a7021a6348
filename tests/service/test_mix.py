"""Which accepts call for a check that nobody asked for."""

import pytest

from fanlane.model.hunk import LinesHunk, Offer
from fanlane.service.review.mix import TakenFile, mix_of

LANES = {"a": "A", "b": "A", "shared": "AB", "c": "B"}


@pytest.mark.parametrize(
    ("taken", "rejected", "kind"),
    [
        ("", "", "tested"),
        ("a b shared", "", "tested"),
        ("a shared", "", "unfinished"),
        ("a shared", "b", "mixed"),
        ("a c", "", "mixed"),
        ("c", "shared", "tested"),
        ("a b", "shared", "mixed"),
        ("a* shared", "", "unfinished"),
        ("a* b shared", "", "mixed"),
    ],
)
def test_kinds_of_mix(taken, rejected, kind):
    """A star marks a hunk that was edited before it went in. Lane B has passed without the shared one."""
    offers = [
        Offer(LinesHunk(name, "f", None, 0, 0, ""), tuple(lanes), rejected=name in rejected.split())
        for name, lanes in LANES.items()
    ]
    hunks = {name.rstrip("*"): "as edited" * name.endswith("*") for name in taken.split()}
    assert mix_of(offers, [TakenFile({}, hunks, frozenset(), frozenset(), ())], {"B": {"shared"}}).kind == kind
