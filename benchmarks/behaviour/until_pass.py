"""What `--until-pass` saves and loses, by fanlane's own rule for when to stop."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from benchmarks.behaviour.pools import Pool
from fanlane.compare.proof import has_real_evidence
from fanlane.compare.ranking import Contender, rank
from fanlane.model.check import Evidence


def figures(made: Pool, evidence: Evidence, correct: Mapping[str, bool]) -> dict[str, float | None]:
    """The lanes of a pool come in no order of cost, so each goes first once. The labels only mark the result."""
    enough = {lane.id for lane in made.lanes if has_real_evidence(lane, evidence, made.blobs)}
    count, started, in_turn, at_once, stops = len(made.lanes), [], [], [], []
    for first in range(count):
        order = [*made.lanes[first:], *made.lanes[:first]]
        needed = next((place for place, lane in enumerate(order, 1) if lane.id in enough), count)
        started.append(needed / count)
        in_turn.append(correct[_first(made, order[:needed], evidence)])
        at_once.append(correct[_first(made, order, evidence)])
        stops += [correct[order[needed - 1].id]] * bool(enough)
    return {
        "until-pass: lanes saved": 1 - fmean(started),
        "until-pass: correct": fmean(in_turn),
        "until-pass: against all lanes": fmean(in_turn) - fmean(at_once),
        "until-pass: pools with evidence": bool(enough),
        "until-pass: its lane is correct": fmean(stops) if stops else None,
    }


def _first(made: Pool, lanes: Sequence[Contender], evidence: Evidence) -> str:
    """A lane that never started wrote no tests."""
    names = {lane.id for lane in lanes}
    known = replace(
        evidence,
        lanes={name: found for name, found in evidence.lanes.items() if name in names},
        grid=tuple(cell for cell in evidence.grid if cell.author in names and cell.target in (None, *names)),
    )
    return rank(lanes, known, made.blobs)[0].id
