"""The hunks that no test needs: what was found, what that does not mean, and what the user can do about it."""

from collections.abc import Iterator, Mapping

from fanlane.model.errors import NextStep, instead
from fanlane.model.lane import Lane
from fanlane.model.run import Run, Tally
from fanlane.model.text import counted, duration
from fanlane.model.unneeded import MOST_RUNS, Finding, Findings, Search
from fanlane.protocol import wire
from fanlane.service.confirming import stage
from fanlane.service.review.unneeded import obstacle

CAUTION = "That does not make a hunk useless: it may handle an error, or do what the lane's own tests do not look at."


def summary(lane: str, findings: Findings) -> str:
    unneeded, unclear, untried = (len(findings.having(state)) for state in ("unneeded", "unclear", "untried"))
    of_lane = f"the {counted(len(findings.hunks), 'hunk')} of lane {lane}"
    if unneeded:
        them = "it" if unneeded == 1 else "all of them"
        said = [f"No test needs {unneeded:,} of {of_lane}: with {them} left out, the same tests pass."]
        said.append(CAUTION)
    else:
        said = [f"Of {of_lane}, none was found that the tests can do without."]
    said += [f"Without {counted(unclear, 'hunk')}, the check proved nothing."] * bool(unclear)
    said += [f"The bound left {counted(untried, 'hunk')} untried."] * bool(untried)
    return " ".join(said)


def cost(findings: Findings) -> str:
    return f"That took {counted(findings.runs, 'run')} of the check, and {duration(findings.seconds)}."


def progress(search: Search) -> str:
    return f"Testing lane {search.lane} without some of its hunks: {search.runs} of at most {search.most} runs."


def by_hunk(run: Run, lane: str | None) -> dict[str, tuple[str, Finding]]:
    """Each hunk's finding, after the lane that it holds for: the one in view, or else the first that has one."""
    lanes = [each for each in reversed(run.lanes) if lane in (None, each.id)]
    return {hunk: (each.id, it) for each in lanes if each.findings for hunk, it in each.findings.hunks.items()}


def remark(lane: str, finding: Finding, *, is_shared: bool) -> str:
    """For a hunk's label. What holds in one lane need not in another that has the same hunk."""
    return "" if finding.state == "kept" else f"in lane {lane}, " * is_shared + finding.reason


def ways(run: Run, lane: Lane, tally: Tally) -> Iterator[NextStep]:
    findings, named = lane.findings, {"run": run.id, "lane": lane.id}
    unneeded = len(findings.having("unneeded")) if findings else 0
    if findings and unneeded and tally.open and not lane.is_busy:
        which = f"the {counted(unneeded, 'hunk')} that no test needs"
        if unneeded < len(findings.hunks):
            yield instead(f"Accept lane {lane.id} without {which}", "accept", **named, without_unneeded=True)
        yield instead(f"Reject {which} in lane {lane.id}", "reject", **named, unneeded=True)
    if not (run.search or obstacle(run, lane)):
        if findings is None:
            yield instead(f"Find the hunks of lane {lane.id} that no test needs", "unneeded", **named)
        elif untried := len(findings.having("untried")):
            yield instead(f"Try the {counted(untried, 'untried hunk')} of lane {lane.id}", "unneeded", **named)


def actions(run: Run, lane: Lane, tally: Tally) -> Iterator[wire.Action]:
    for way in ways(run, lane, tally):
        name = {"accept": "accept-without-unneeded", "reject": "reject-unneeded"}.get(way.verb or "", "unneeded")
        arguments = {**way.arguments, "offered_for": stage(run, lane.id, with_work=True)}
        command, confirm = f"fanlane.{way.verb}", way.verb == "accept"
        yield wire.Action(id=name, title=way.title, command=command, arguments=arguments, input=None, confirm=confirm)


def in_comparison(run: Run, pick: str | None, tallies: Mapping[str, Tally]) -> wire.Unneeded | None:
    """Of the lane that is being searched, or else the pick, or else the first that has been searched."""
    if search := run.search:
        return wire.Unneeded(lane=search.lane, text=progress(search), hunks=None, untried=[], actions=[])
    lane = run.lane(pick) if pick else next((each for each in run.lanes if each.findings), None)
    if lane is None:
        return None
    offered, findings = list(actions(run, lane, tallies.get(lane.id, Tally()))), lane.findings
    if findings:
        text, hunks, untried = summary(lane.id, findings), findings.having("unneeded"), findings.having("untried")
        return wire.Unneeded(lane=lane.id, text=text, hunks=hunks, untried=untried, actions=offered)
    if not offered or not tallies.get(lane.id, Tally()).open:
        return None
    text = f"Finding the hunks of lane {lane.id} that no test needs takes up to {MOST_RUNS} runs of the check."
    return wire.Unneeded(lane=lane.id, text=text, hunks=None, untried=[], actions=offered)
