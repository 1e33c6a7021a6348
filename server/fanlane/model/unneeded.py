"""What came of testing a lane without some of its hunks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

type FindingState = Literal["unneeded", "needed", "unclear", "untried", "kept"]
"""`unclear`: the check gave no verdict without the hunk, or not the same twice. `kept` hunks are never left out."""


@dataclass(frozen=True, slots=True)
class Finding:
    state: FindingState
    reason: str
    """It reads on from the hunk: "test_tax does not pass without it". It is safe to print."""


@dataclass(frozen=True)
class Findings:
    """The lane without all of its `unneeded` hunks together passed every test that the whole lane passed."""

    hunks: Mapping[str, Finding]
    """For each of the lane's hunks, by id."""
    runs: int
    seconds: float
    """With `runs` of the check, what this has cost."""

    def having(self, state: FindingState) -> list[str]:
        return [hunk for hunk, finding in self.hunks.items() if finding.state == state]


@dataclass(frozen=True)
class Search:
    """A search for unneeded hunks, which is under way for as long as its lease lasts."""

    lease: str
    lane: str
    most: int
    runs: int = 0
    """How many of at `most` so many runs of the check it has begun."""


MOST_RUNS, FEWEST_RUNS = 60, 3
"""A search runs the whole lane once, and then twice without the hunks that it marks."""
