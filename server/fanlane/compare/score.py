"""All that is known of one lane, and the order that follows from it."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from fanlane.compare.agreement import Footprint
from fanlane.compare.behaviour import Behaviour
from fanlane.compare.votes import Votes
from fanlane.model.check import Check, LaneEvidence
from fanlane.model.files import Change

type Key = tuple[float | Fraction, ...]
"""Less is better."""


@dataclass(frozen=True, slots=True)
class Contender:
    id: str
    state: str
    """The lane's state. Any but `done` counts as unfinished."""
    changes: Sequence[Change]
    added: int
    removed: int
    check: Check | None = None
    """Used while there is no evidence about this lane."""
    reverts: bool = False
    """Whether it reverted the user's uncommitted work. That is not among its changes, and moves it in no order."""
    has_work_elsewhere: bool = False
    conflicts: Sequence[str] = ()
    """The files in which it is in conflict with the user's newer work. With any, it counts as unfinished."""
    read: Sequence[str] = ()
    """The lanes whose work it has seen."""
    kin: Sequence[str] = ()
    """For a fork, the earlier lanes that have some of their work in common with it."""


@dataclass(frozen=True)
class LaneScore:
    lane: Contender
    evidence: LaneEvidence | None
    votes: Votes
    behaviour: Collection[str]
    """The old expectations that most lanes change."""
    twins: Sequence[str]
    footprint: Footprint
    support: Fraction
    copies: int = 0
    """How many of `twins` came to that result independently."""
    in_tests: Behaviour = field(default_factory=Behaviour)

    @property
    def check(self) -> Check | None:
        """The lane's result under the base's tests if there is one, because no lane can have weakened those."""
        return (self.evidence.original or self.evidence.check) if self.evidence else None

    @cached_property
    def harm(self) -> float:
        """How many tests that pass on the base it fails, or keeps from running."""
        if not (check := self.check):
            return 0
        if check.regressed and not check.regressions:
            return math.inf
        removed = len(self.evidence.changed_behaviour) if self.evidence and check == self.evidence.check else 0
        return sum(name not in self.behaviour for name in check.regressions) + max(check.not_run - removed, 0)

    @cached_property
    def fails_its_own(self) -> bool:
        """Whether its own check has a failure that the base does not explain."""
        own = self.evidence.check if self.evidence else None
        if own is None or own.state == "passed":
            return False
        return not own.failures or any(failure.name not in own.already_failing for failure in own.failures)

    @cached_property
    def keeps_old_behaviour(self) -> bool:
        if not self.evidence or not self.behaviour or self.evidence.changed_behaviour:
            return False
        return not self.evidence.check.regressed

    @cached_property
    def by_facts(self) -> Key:
        """What the base's tests and the user say. No lane wrote either."""
        check = self.check
        fixed, unloaded, still_failing = 0, math.inf, math.inf
        if check and not check.unbuilt and (check.state == "passed" or check.failures):
            # A lane must not gain by turning many failures into one file that does not load.
            fixed, unloaded = len(check.fixed), sum(failure.unloaded for failure in check.failures)
            still_failing = math.inf if unloaded and check.ran_nothing else len(check.already_failing)
        return (
            not self.lane.changes,
            self.lane.state != "done" or bool(self.lane.conflicts),
            self.harm,
            unloaded == math.inf,
            -fixed,
            unloaded,
            still_failing,
            len(self.votes.overruled),
        )

    @cached_property
    def by_tests(self) -> Key:
        found = self.evidence
        return (
            *self.by_facts,
            bool(self.votes.missed_proofs),
            bool(self.votes.missed_proofs or self.votes.missed_guards),
            -self.in_tests.score,
            -self.in_tests.belief,
            self.votes.missed_proofs,
            self.votes.missed_guards,
            self.fails_its_own and not (found and found.changed_behaviour),
            self.keeps_old_behaviour,
            self.fails_its_own,
            not self.votes.shown,
            bool(found and found.reach in ("tests", "comments")),
            bool(found and found.flags),
        )

    @property
    def key(self) -> Key:
        size = (self.lane.added + self.lane.removed, len(self.lane.changes))
        return (*self.by_tests, -self.support, not self.votes.wrote_a_proof, -self.copies, *size)
