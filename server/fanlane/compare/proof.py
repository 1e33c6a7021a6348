"""Whether one lane, with no other to compare it to, has shown enough that no further lane need be paid for."""

from dataclasses import replace

from fanlane.compare.ranking import Contender, rank
from fanlane.compare.votes import count
from fanlane.model.check import Check, Evidence
from fanlane.model.files import Blobs


def can_show_anything(base: Check) -> bool:
    """Against a base with no verdict, nothing is seen to be fixed or unbroken. One with no tests yet can get some."""
    return base.state != "error" or (base.passed, base.failed) == (0, 0)


def has_real_evidence(lane: Contender, evidence: Evidence, blobs: Blobs) -> bool:
    """Whether it fixes a failing test or has a new test that the base fails, and breaks nothing.

    What `evidence` says of other lanes is ignored.
    """
    found = evidence.lanes.get(lane.id)
    if found is None or found.flags or found.reach == "tests" or not can_show_anything(evidence.base):
        return False
    cells = tuple(cell for cell in evidence.grid if cell.author == lane.id and cell.target in (None, lane.id))
    # Only several lanes can agree that an old expectation is wrong.
    alone = Evidence(evidence.base, {lane.id: replace(found, changed_behaviour=())}, cells)
    if not rank([lane], alone, blobs)[0].is_pick:
        return False
    shown = [(author, test) for author, test in count(alone, {})[lane.id].shown if test not in found.check.flaky]
    if found.check.state == "passed":
        return bool(shown)
    # A test that cannot load on the base shows only that a name is new. That is all that a new feature can show, but
    # it is too little beside tests that still fail, which may be the task.
    failing = {test for cell in cells if cell.target is None for test in cell.failing}
    return any(not author or test in failing for author, test in shown)
