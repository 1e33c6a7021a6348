"""What to say of a referee's tests in an accept. They make no mix, so no check may follow that would show it."""

from collections.abc import Iterator, Sequence

from fanlane.compare.belief import finding
from fanlane.compare.wording import listed
from fanlane.model.run import Run
from fanlane.review.place import Placed


def doubted_tests(run: Run, wanted: Sequence[Placed]) -> Iterator[str]:
    if not run.referees:
        return
    evidence, now = run.facts.evidence, {lane for each in wanted for lane in each.offer.lanes}
    taken = now.union(lane for lane, tally in run.tallies.items() if tally.accepted)
    lanes = taken - run.referees
    for referee in sorted(taken & run.referees):
        found = finding(evidence, referee) if evidence and referee in evidence.referees else None
        if referee in now and not found:
            yield f"Referee {referee}'s tests have not been run on the lanes."
        if referee in now and found and (tests := found.passed_by_none):
            yield f"No lane passes referee {referee}'s {listed([test or 'tests' for test in tests])}. It may be wrong."
        if found and lanes and lanes.issubset(found.failing):
            yield f"Not all of referee {referee}'s tests pass with lane {listed(sorted(lanes))}."
