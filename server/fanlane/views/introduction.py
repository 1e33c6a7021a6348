"""A lane as one solution: the choice among them, and what is shown of the one under review."""

from collections.abc import Iterator, Mapping

from fanlane.model.check import Cell
from fanlane.model.lane import Lane
from fanlane.model.run import Run, Tally
from fanlane.model.text import one_line, without_colour
from fanlane.protocol import wire
from fanlane.service.review.comparing import Ranking
from fanlane.service.review.opening import Introduction, LaneChoice
from fanlane.views import comparison, referee, unneeded, words
from fanlane.views.actions import action


def choice_of_lanes(run: Run, choice: LaneChoice, tallies: Mapping[str, Tally], *, alternatives: bool) -> wire.Reply:
    reasons, lines = {each.id: each.reason for each in choice.ranking.order}, []
    for name in choice.lanes:
        lane, tally = run.lane(name), tallies[name]
        decided = words.decision(lane, tally) if tally.open < tally.offered else ""
        lines.append(
            words.joined(_named(lane), one_line(reasons.get(name) or referee.found_by(run, lane), 300), decided)
        )
    beside = {"alternatives": True} if alternatives else {}
    actions = [
        action("review-lane", line, "review", None, confirm=False, run=run.id, lane=name, **beside)
        for name, line in zip(choice.lanes, lines, strict=True)
    ]
    return wire.Reply(
        message=f"Run {run.id}: Which lane do you want to review? {comparison.headline(run, choice.ranking)}",
        lines=lines,
        actions=[*actions, action("review-all", "Review all lanes", "review", run=run.id)],
        is_choice=True,
    )


def headline(run: Run, name: str, ranking: Ranking) -> str:
    lane = run.lane(name)
    if lane.is_referee:
        return words.joined(_named(lane), "tests to go with any lane")
    failed = [cell.author for cell in _on_others_tests(run, name) if cell.state == "failed"]
    return words.joined(
        _named(lane),
        words.state(lane) if lane.state != "done" else "",
        _rank(run, name, ranking),
        f"tests: {words.tests(lane.check)}" if lane.check else "not tested",
        f"fails new tests of {words.listed(failed, 4)}" if failed else "",
    )


def about(run: Run, name: str, introduction: Introduction) -> list[wire.Row]:
    lane, ranking = run.lane(name), introduction.ranking
    if lane.is_referee:
        said = {"Its tests": referee.found_by(run, lane), "Opinion": introduction.summary}
        return [wire.Row(label=label, value=value) for label, value in said.items() if value]
    rank = _rank(run, name, ranking)
    reason = next(each.reason for each in ranking.order if each.id == name)
    rows = {
        "Summary": introduction.summary,
        "State": words.joined(words.state(lane), words.reason(lane)) if lane.state != "done" else "",
        "Tests": one_line(words.verdict(lane.check), 600) if lane.check else "not tested",
        "Cross-tests": "; ".join(_cross_tests(run, name)),
        "Hunks": unneeded.summary(name, lane.findings) if lane.findings else "",
        "Rank": rank and f"{rank}: {one_line(reason, 600)}",
        "Pick": comparison.headline(run, ranking) if rank and ranking.pick != name else "",
    }
    return [wire.Row(label=label, value=value) for label, value in rows.items() if value]


def what_it_did(run: Run, lane: Lane, introduction: Introduction, last_output: str) -> list[wire.Row]:
    """For a lane's page. If it stopped early, the cause comes first."""
    rows = {row.label: row.value for row in about(run, lane.id, introduction)}
    changes = "nothing" if lane.is_empty and lane.has_ended else words.size(lane)
    first = {"State": rows.pop("State", ""), "Last output": last_output}
    summary = without_colour(rows.pop("Summary", ""))
    is_told = last_output and summary.split("\n")[-1] == last_output.split("\n")[-1]
    rows = {**first, "Summary": "" if is_told else summary, "Changed": changes, **rows}
    return [wire.Row(label=label, value=value) for label, value in rows.items() if value]


def _named(lane: Lane) -> str:
    return f"Lane {lane.id} ({words.agent(lane)})"


def _rank(run: Run, name: str, ranking: Ranking) -> str:
    if len(run.attempts) < 2:
        return ""
    place = f"ranked {[each.id for each in ranking.order].index(name) + 1} of {len(run.attempts)}"
    return f"the pick, {place}" if ranking.pick == name else place + " so far" * (not ranking.is_complete)


def _on_others_tests(run: Run, name: str) -> list[Cell]:
    grid = run.facts.evidence.grid if run.facts.evidence else ()
    return [cell for cell in grid if cell.target == name != cell.author]


def _cross_tests(run: Run, name: str) -> Iterator[str]:
    for cell in _on_others_tests(run, name):
        yield f"the new tests of {cell.author} {_outcome(cell)} on it"
    for cell in run.facts.evidence.grid if run.facts.evidence else ():
        if cell.author == name and cell.target is None:
            yield f"its own new tests {_outcome(cell)} on the base"


def _outcome(cell: Cell) -> str:
    if cell.state == "error":
        return "cannot run"
    if cell.state == "passed":
        return "pass" + f" ({len(cell.unloaded):,} cannot run)" * bool(cell.unloaded)
    return f"fail ({cell.failed:,} of {cell.failed + (cell.passed or 0):,})" if cell.failed else "fail"
