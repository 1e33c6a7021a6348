"""The comparison table, the ranking and the grid of cross-tests."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from fanlane.model.check import Cell, Evidence
from fanlane.model.lane import Lane
from fanlane.model.run import DIRECT_LABEL, Run, Tally
from fanlane.model.text import one_line
from fanlane.protocol import tones, wire
from fanlane.views import questions, referee, unneeded, words
from fanlane.views.base_failure import in_run
from fanlane.views.previews import previews
from fanlane.views.titles import agent_names

if TYPE_CHECKING:
    from fanlane.service.previews.gallery import Gallery
    from fanlane.service.review.comparing import Ranking

_STOPPED = ("cancelled", "interrupted", "timed_out")
_COLUMNS = ["Lane", "Agent", "Provider", "State", "Tests", "Diff", "Time", "Cost", "Decision", "Summary"]


def comparison(
    run: Run, ranking: "Ranking", tallies: Mapping[str, Tally], gallery: "Gallery | None"
) -> wire.Comparison:
    run = replace(run, tallies=tallies)
    order, evidence, now = [each.id for each in ranking.order], run.facts.evidence, time.time()
    # Rows keep their places while lanes work, and are ranked once there is something to rank.
    lanes = [run.lane(name) for name in order] if all(lane.has_ended for lane in run.attempts) else run.attempts
    names = agent_names(run)
    rows = [_row(lane.id, _cells(run, lane, names[lane.id], tallies.get(lane.id, Tally()), now)) for lane in lanes]
    return wire.Comparison(
        order=order,
        settled=run.is_settled,
        pick=ranking.pick,
        headline=headline(run, ranking),
        verdicts=[
            wire.Verdict(lane=each.id, reason=one_line(each.reason, 600), summary=run.lane(each.id).summary)
            for each in ranking.order
        ],
        same=[list(group) for group in ranking.same],
        table=wire.Table(columns=_COLUMNS, rows=rows),
        grid=_grid(evidence) if evidence and evidence.grid else None,
        previews=gallery and previews(run, gallery),
        question=questions.question(run, ranking),
        referees=referee.referees(run),
        referee_offer=referee.offer(run, ranking),
        unneeded=unneeded.in_comparison(run, ranking.pick, tallies),
        notes=[*map(questions.recalled, ranking.rulings), *filter(None, _notes(run))],
    )


def headline(run: Run, ranking: "Ranking") -> str:
    if not run.is_settled:
        waiting = [lane.id for lane in run.lanes if not lane.has_ended]
        what = f"waiting for {words.lanes_named(waiting)}" if waiting else run.facts.activity or "checking"
        return f"No pick yet: {what}. The order may change."
    if run.facts.settings.plan:
        return "No pick: no test can judge a plan. Read them, and fan one out."
    if missing := [lane.id for lane in run.lanes if lane.uncollected]:
        return f"No pick: the work of {words.lanes_named(missing)} is not collected."
    if not ranking.is_complete:
        return "No pick: the comparison was stopped before its end. To finish it, check the lanes again."
    if ranking.pick:
        return f"Pick: lane {ranking.pick} ({words.agent(run.lane(ranking.pick))})."
    return ranking.order[0].doubt if ranking.order else "No pick: the run has no lanes."


def _row(lane: str, cells: list[tuple[str, tones.Tone]]) -> wire.TableRow:
    """The first cell names the lane."""
    return wire.TableRow(
        lane=lane, cells=[lane, *(text for text, _ in cells)], tones=["plain", *(tone for _, tone in cells)]
    )


def _cells(run: Run, lane: Lane, name: str, tally: Tally, now: float) -> list[tuple[str, tones.Tone]]:
    direct = DIRECT_LABEL if run.facts.settings.direct else ""
    return [
        (name, "plain"),
        (words.place(lane), "plain"),
        (words.joined(words.state(lane), direct), words.state_tone(run, lane)),
        (words.tests(lane.check), words.tests_tone(run, lane)),
        (words.size(lane), tones.size(lane)),
        (words.elapsed(lane, now), "plain"),
        (words.cost(lane.usage), "plain"),
        (words.decision(lane, tally), tones.decision(tally)),
        (one_line(lane.summary, 80), "plain"),
    ]


def _grid(evidence: Evidence) -> wire.Table:
    targets = [None, *evidence.lanes]
    cells = {(cell.author, cell.target): cell for cell in evidence.grid}
    rows = [
        _row(author, [(_cell(cell := cells.get((author, target))), tones.verdict(cell)) for target in targets])
        for author in dict.fromkeys(cell.author for cell in evidence.grid)
    ]
    return wire.Table(columns=["New tests of", *(f"on {target or 'base'}" for target in targets)], rows=rows)


def _cell(cell: Cell | None) -> str:
    if cell is None or cell.state == "error":
        return "cannot run" if cell else ""
    verdict = "pass" if cell.state == "passed" else "FAIL"
    counts = "" if cell.passed is None else f" {cell.passed}/{cell.passed + (cell.failed or 0)}"
    return verdict + counts + f", {len(cell.unloaded):,} cannot run" * bool(cell.unloaded)


def _notes(run: Run) -> Iterator[str]:
    command, evidence = run.facts.settings.check, run.facts.evidence
    if run.facts.trouble:
        yield in_run(run.facts.trouble, run.id)
    if stopped := [lane.id for lane in run.attempts if lane.state in _STOPPED and not lane.unstarted]:
        yield f"The comparison lacks the finished work of {words.lanes_named(stopped)}, which stopped early."
    if command is None:
        yield "No check was run, so the order rests on agreement and size. Set one as `check` in fanlane.toml."
    else:
        yield f"Check: {one_line(command)}" + (f". On the base: {evidence.base.reason}." if evidence else "")
    if evidence:
        yield from evidence.notes
        for lane, found in evidence.lanes.items():
            yield from (one_line(f"Lane {lane} {flag.detail}.", 400) for flag in found.flags[:5])
        yield from evidence.left_out
    yield words.mix(run)
