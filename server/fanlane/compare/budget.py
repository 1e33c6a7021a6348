"""Bounds how many extra test runs are spent on comparing lanes."""

from collections.abc import Iterable
from fractions import Fraction

from fanlane.compare.parts import Variant
from fanlane.model.text import counted

_NARROWED = Fraction(1, 5)


class ExecutionBudget:
    """Counts in runs of the whole suite. The `free` trees have been run already."""

    def __init__(self, most: int, free: Iterable[Variant]) -> None:
        self._left, self._paid = Fraction(most), set(free)
        self.excuse = f"that would pass the bound of {counted(most, 'extra execution')}"

    def affords(self, trees: Iterable[Variant], *, is_narrowed: bool, times: int = 1) -> bool:
        """Pays for all of `trees` or none, so that every lane is compared on the same tests."""
        unpaid = set(trees) - self._paid
        cost = len(unpaid) * times * (_NARROWED if is_narrowed else 1)
        if cost > self._left:
            return False
        self._left -= cost
        self._paid |= unpaid
        return True
