"""Says in a line why a lane stands where it does."""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction

from fanlane.compare.score import LaneScore
from fanlane.compare.wording import listed, not_built
from fanlane.model.check import Cell, LaneEvidence
from fanlane.model.text import counted, first_paths

_UNFINISHED = {
    "failed": "failed",
    "cancelled": "was cancelled",
    "timed_out": "ran out of time",
    "interrupted": "was interrupted",
}


def reason(score: LaneScore, referees: Collection[str] = ()) -> str:
    lane, found = score.lane, score.evidence
    notes = [] if lane.state == "done" else [_UNFINISHED.get(lane.state, "has not finished")]
    notes += [f"conflicts with your newer work in {first_paths(lane.conflicts)}"] if lane.conflicts else []
    notes += [f"combines {listed(lane.read, 4)}"] if lane.read else []
    aside = ["has work that is not in its diff"] * lane.has_work_elsewhere
    if not lane.changes:
        aside += ["only reverts your uncommitted work"] * lane.reverts
        return "; ".join([*notes, *(aside or ["changed nothing"])])
    aside += ["reverts your uncommitted work, which is held back"] * lane.reverts
    if found:
        notes += [flag.detail for flag in found.flags if flag.kind == "dependencies"]
        notes += [flag.detail for flag in found.flags if flag.kind != "dependencies"][:1]
        if found.changed_behaviour:
            notes.append(f"changes the expectations of {listed(found.changed_behaviour, 1)}, as most lanes do")
        elif score.keeps_old_behaviour:
            notes.append("keeps the behaviour that most lanes change")
        notes += ["changes only tests"] * (found.reach == "tests" and not found.flags)
        notes += _about_tests(found)
    else:
        notes.append("not tested")
    if score.votes.overruled:
        notes.append(f"goes against your answer on {listed(score.votes.overruled, 1)}")
    elif score.votes.agrees:
        notes.append(f"agrees with your answer on {listed(score.votes.agrees, 1)}")
    notes += _about_others(score, referees)
    if alike := [each for each in score.in_tests.alike if each not in score.twins]:
        notes.append(f"passes and fails the same new tests as {listed(alike, 4)}")
    if score.twins:
        notes.append(f"same result as {listed(score.twins, 4)}")
    elif score.support >= Fraction(1, 100):
        notes.append(f"{math.floor(score.support * 100)}% overlap with the other lanes")
    size = f"+{lane.added} -{lane.removed}" if lane.added or lane.removed else counted(len(lane.changes), "file")
    return "; ".join([*notes, *aside, size])


def _about_tests(found: LaneEvidence) -> list[str]:
    check, own = found.original or found.check, found.check
    differs = (check.state, check.regressions, check.already_failing) != (
        own.state,
        own.regressions,
        own.already_failing,
    )
    under = "with the original tests, " if differs else ""
    if check.regressions:
        return [f"{under}breaks {listed(check.regressions)}"]
    if check.state == "error":
        return [f"{under}no verdict ({check.reason})"]
    if check.state == "failed" and not check.failures:
        return [under + ("fails the check, which passes on the base" if check.regressed else "fails the check")]
    notes = [f"fixes {listed(check.fixed, 1)}"] if check.fixed else []
    if own.unbuilt:
        notes.append(not_built(own.unbuilt))
    if not_run := max(check.not_run, own.not_run):
        notes.append(f"does not run {not_run:,} of the tests that pass on the base")
    if check.already_failing:
        notes.append(f"{under}still fails {listed(check.already_failing, 1)}")
    if others := [failure.name for failure in own.failures if failure.name not in check.already_failing]:
        # Only the first failures are kept, so the rest cannot be counted.
        whose = "its own version of " * (others[0] in found.changed_behaviour)
        notes.append(f"fails {whose}{listed(others[:1])}" + " and others" * (len(others) > 1))
    elif own.state == "passed" and check.state == "passed":
        notes.append("passes the check" if own.passed is None else f"passes {counted(own.passed, 'test')}")
        notes[-1] += f", skips {own.skipped:,}" if own.skipped else ""
    elif own.state == "error":
        notes.append(f"no verdict with its own tests ({own.reason})")
    elif own.state != "passed" and not own.failures:
        notes.append("does not pass the check with its own tests")
    return notes


def _about_others(score: LaneScore, referees: Collection[str]) -> list[str]:
    def named(cells: Sequence[Cell]) -> list[Cell]:
        return [replace(cell, author=f"referee {cell.author}") if cell.author in referees else cell for cell in cells]

    votes = score.votes
    failed, unable, passed, unpinned = map(named, (votes.failed, votes.unable, votes.passed, votes.unpinned))
    notes = []
    if len(failed) == 1 and failed[0].failed:
        cell = failed[0]
        total = (cell.passed or 0) + (cell.failed or 0)
        which = "the new test" if total == 1 else f"{cell.failed} of {total} new tests"
        notes.append(f"fails {which} of {cell.author}")
    elif failed:
        notes.append(f"fails {_tests_of(failed, 'new tests')}")
    if unable:
        which = "the" if all(cell.state == "error" for cell in unable) else "some"
        notes.append(f"cannot run {which} new tests of {listed([cell.author for cell in unable], 4)}")
    if passed and not notes:
        # Of a referee's tests, it may fail those that do not count.
        which = "the deciding tests" if any(cell.author in referees for cell in votes.passed) else "the new tests"
        notes.append(f"passes {_tests_of(passed, which)}")
    if unpinned:
        authors = listed([cell.author for cell in unpinned], 4)
        notes.append(f"fails new tests of {authors} that pass on the base, and may only pin the old behaviour")
    return notes


def _tests_of(cells: Sequence[Cell], named: str) -> str:
    """Names whose tests these are. A cell without counts is about the whole command, not only the new tests."""
    what = "with the tests" if any(cell.passed is None for cell in cells) else named
    return f"{what} of {listed([cell.author for cell in cells], 4)}"
