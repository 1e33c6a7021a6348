"""Which agents and models the user's kept hunks came from, and at what cost."""

from collections import defaultdict
from dataclasses import dataclass

from fanlane.model.lane import Lane
from fanlane.model.run import LaneStats, Run, Tally
from fanlane.service.context import Context
from fanlane.service.runs import list_runs


@dataclass(frozen=True)
class AgentStats:
    agent: str
    model: str | None
    lanes: int
    lanes_kept: int
    """Those of which anything was kept."""
    offered: int
    kept: int
    seconds: float
    cost: float | None


def stats_of(run: Run, lane: Lane) -> LaneStats:
    """A lane that became a branch or a folder was kept whole."""
    tally = run.tallies.get(lane.id, Tally())
    offered = tally.offered + lane.absorbed
    kept = offered if lane.kept else tally.accepted + lane.absorbed
    return LaneStats(lane.spec.agent, lane.spec.model, offered, kept, lane.seconds, lane.usage.cost)


def statistics(context: Context) -> list[AgentStats]:
    """Over all projects, discarded runs included. The most kept comes first."""
    runs = list_runs(context, everywhere=True)
    present = [stats_of(run, lane) for run in runs for lane in run.lanes if lane.has_ended and lane.spec.installed]
    groups = defaultdict(list)
    for each in (*context.store.lane_stats(), *present):
        groups[each.agent, each.model].append(each)
    records = [
        AgentStats(
            agent,
            model,
            lanes=len(group),
            lanes_kept=sum(each.kept > 0 for each in group),
            offered=sum(each.offered for each in group),
            kept=sum(each.kept for each in group),
            seconds=sum(each.seconds for each in group),
            cost=None if any(each.cost is None for each in group) else sum(each.cost or 0 for each in group),
        )
        for (agent, model), group in groups.items()
    ]
    return sorted(records, key=lambda record: (-record.kept, record.agent, record.model or ""))
