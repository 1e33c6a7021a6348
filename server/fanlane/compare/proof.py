"""Whether one lane, with no other to compare it to, has shown enough that no further lane need be paid for."""

import asyncio
from dataclasses import replace

from fanlane.compare.blocks import defined_in, words_in
from fanlane.compare.execution import Work
from fanlane.compare.judge import Judge
from fanlane.compare.lines import text_of
from fanlane.compare.ranking import Contender, rank
from fanlane.compare.roles import role
from fanlane.compare.votes import count
from fanlane.model.check import Check, Evidence
from fanlane.model.files import Blobs


def can_show_anything(base: Check) -> bool:
    """Against a base with no verdict, nothing is seen to be fixed or unbroken. One with no tests yet can get some."""
    return base.state != "error" or (base.passed, base.failed) == (0, 0)


async def is_proven(judge: Judge, lane: Contender, work: Work, blobs: Blobs) -> bool:
    """Whether it has real evidence twice over. A flaky test can fail on the base and pass in the lane by chance."""
    for each in (judge, judge.afresh()):
        evidence = await each.evidence({lane.id: work}, always_cross=True)
        if not await asyncio.to_thread(has_real_evidence, lane, evidence, blobs):
            return False
    return True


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
    failing = {test for cell in cells if cell.target is None for test in cell.failing}
    if any(not author or test in failing for author, test in shown):
        return True
    if not shown or found.check.state != "passed":
        return False
    # A test that cannot load on the base shows only that a name is new. That is all that a new feature can show, but
    # it is too little beside tests that still fail, which may be the task, or if the name is a private helper's.
    names = _new_names_in_tests(lane, blobs)
    return not names or not all(name.startswith("_") and not name.endswith("__") for name in names)


def _new_names_in_tests(lane: Contender, blobs: Blobs) -> set[str]:
    defined, known, used = set[str](), set[str](), set[str]()
    for change in lane.changes:
        if role(change.path) == "code":
            defined.update(defined_in(text_of(change.new, blobs)))
            known |= words_in(text_of(change.old, blobs))
        else:
            used |= words_in(text_of(change.new, blobs))
    return (defined - known) & used
