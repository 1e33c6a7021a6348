"""How far the new tests speak for each lane, when some of them may be wrong.

It is CodeT's rule (Chen et al., 2022), but an author's tests share one vote.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction

from fanlane.compare.votes import Votes


@dataclass(frozen=True, slots=True)
class Behaviour:
    score: Fraction = Fraction(0)
    """The square of: the proofs that it passes, times the root of how many lanes behave as it does."""
    belief: Fraction = Fraction(0)
    """The same, with each proof counted once for every witness that passes it."""
    alike: tuple[str, ...] = ()
    """The other witnesses that pass and fail the same tests. Empty if it fails none, and so needs no support."""


def behaviours(votes: Mapping[str, Votes], witnesses: Collection[str]) -> dict[str, Behaviour]:
    """`witnesses` are the lanes whose results are evidence: they worked alone, and are not known to be wrong."""
    results = {lane: (own.passes, own.fails) for lane, own in votes.items()}
    found = {}
    for lane, own in votes.items():
        group = [each for each in witnesses if results[each] == results[lane]]
        passed = sum(own.proofs.values(), Fraction(0))
        belief = sum(
            (share for test, share in own.proofs.items() for each in witnesses if test in votes[each].proofs),
            Fraction(0),
        )
        alike = tuple(each for each in group if each != lane) if passed and own.fails else ()
        size = max(len(group), 1)
        found[lane] = Behaviour(passed**2 * size, belief**2 * size, alike)
    return found
