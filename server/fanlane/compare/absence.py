"""Finds the tests that pass on the base, and that a lane skips or no longer has."""

from collections.abc import Collection
from dataclasses import dataclass

from fanlane.compare.outcome import Outcome
from fanlane.compare.parts import Parts
from fanlane.compare.scope import in_question, named


@dataclass(frozen=True, slots=True)
class Absence:
    count: int = 0
    names: tuple[str, ...] = ()
    is_unexplained: bool = False
    """Whether the lane left some of them as they were, so that it is its code that keeps them from running."""


def absence(own: Outcome, base: Outcome, lane: Parts | None = None, regressions: Collection[str] = ()) -> Absence:
    """`own` is the outcome of a lane's code: under that lane's tests, or the base's if `lane` is not given."""
    before, now = base.report, own.report
    if own.state == "error" or (own.state == "failed" and not now.cases):
        return Absence()
    edits = lane.edits if lane else ()
    edited = in_question(edits, before)
    if not (before.complete and now.complete):
        if before.passed is None or now.passed is None or now.unloaded(""):
            return Absence()
        count = max(before.passed + (before.failed or 0) - now.passed - (now.failed or 0), 0) if before.passed else 0
        return Absence(count, (), count > 0 and edited == {})
    passing = [name for name, case in before.cases.items() if case.verdict == "passed" and name not in regressions]
    skipped = [name for name in passing if own.verdict(name) == "skipped"]
    gone = [name for name in passing if name not in now.cases]
    # A name can hold a parameter, or a module's name. One that goes while another comes is the same test.
    come = {name: case for name, case in now.cases.items() if case.verdict != "skipped" and name not in before.cases}
    added = named((name for edit in edits for name in edit.added), come)
    unexplained = 0
    if edited is not None:
        unexplained = len(set(skipped) - edited.keys()) + max(
            len(set(gone) - edited.keys()) - len(come) + len(added), 0
        )
    count = max(len(skipped) + max(len(gone) - len(come), 0), unexplained)
    return Absence(count, (*skipped, *(gone if count > len(skipped) else ())), unexplained > 0)
