"""Fits the executions that evidence needs into a bound."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from fanlane.compare.parts import Parts, Tree, crossed
from fanlane.model.text import counted


@dataclass(frozen=True, slots=True)
class Plan:
    rechecked: Sequence[str]
    """Lanes whose code is run under the original tests."""
    authors: Sequence[str]
    """Lanes whose tests are run on the base and on every lane."""
    left_out: Sequence[str]


def plan(parts: Mapping[str, Parts], suspects: Sequence[str], authors: Sequence[str], most: int) -> Plan:
    """Takes the suspects and then the authors, in order. The base and the lanes have been run, so they are free."""
    paid: set[Tree] = {frozenset(), *(lane.whole for lane in parts.values())}
    left = most

    def affords(trees: Iterable[Tree], times: int) -> bool:
        """All or none, so that no lane is compared on tests that another was spared."""
        nonlocal left
        unpaid = set(trees) - paid
        if len(unpaid) * times > left:
            return False
        left -= len(unpaid) * times
        paid.update(unpaid)
        return True

    # A check that fails is run a second time.
    rechecked = [lane for lane in suspects if affords([frozenset(parts[lane].code)], 2)]
    rows = [lane for lane in authors if affords((crossed(parts[lane], each) for each in (None, *parts.values())), 1)]
    why = f"that would pass the bound of {counted(most, 'extra execution')}"
    left_out = [
        f"{lane} was not checked against the original tests: {why}." for lane in suspects if lane not in rechecked
    ]
    left_out += [f"{lane}'s tests were not run on the other lanes: {why}." for lane in authors if lane not in rows]
    return Plan(rechecked, rows, left_out)
