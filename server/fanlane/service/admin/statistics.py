"""Which agents and models the user's kept hunks came from, at what cost, and which have earned their place."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from fanlane.model.lane import Lane
from fanlane.model.run import LaneStats, Run, Tally
from fanlane.service.context import Context
from fanlane.service.runs import list_runs

FEWEST_CONTESTS = 5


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
    contests: int
    """The runs in which it met another agent or model, and of which the user kept something."""
    wins: int
    """Those in which some of its own work was kept."""
    has_earned_its_place: bool

    @property
    def label(self) -> str:
        return f"{self.agent}:{self.model}" if self.model else self.agent


def is_counted(lane: Lane) -> bool:
    return lane.spec.installed is not None and not lane.unstarted and not lane.is_referee


def stats_of(run: Run, lane: Lane) -> LaneStats:
    """A lane that became a branch or a folder was kept whole."""
    tally = run.tallies.get(lane.id, Tally())
    offered = tally.offered + lane.absorbed
    kept = offered if lane.kept else tally.accepted + lane.absorbed
    is_typical = lane.state == "done" and lane.parent is None and not run.facts.settings.plan
    spec = lane.spec
    return LaneStats(spec.agent, spec.model, offered, kept, lane.seconds, lane.usage.cost, run.id, is_typical)


def statistics(context: Context) -> list[AgentStats]:
    """Over all projects, discarded runs included."""
    runs = list_runs(context, everywhere=True)
    present = [stats_of(run, lane) for run in runs for lane in run.lanes if lane.has_ended and is_counted(lane)]
    return by_agent([*context.store.lane_stats(), *present])


def by_agent(lanes: Sequence[LaneStats]) -> list[AgentStats]:
    """The most kept comes first."""
    groups, runs = defaultdict(list), defaultdict(list)
    for each in lanes:
        groups[each.agent, each.model].append(each)
        runs[each.run].append(each)
    contests = {
        run: rivals
        for run, rivals in runs.items()
        if run and any(each.kept for each in rivals) and len({(each.agent, each.model) for each in rivals}) > 1
    }
    records = []
    for (agent, model), group in groups.items():
        entered = [each for each in group if each.run in contests]
        met, wins = len({each.run for each in entered}), len({each.run for each in entered if each.kept})
        # What it would win if the user kept one lane of each run at random.
        by_chance = sum(Fraction(1, len(contests[each.run])) for each in entered)
        records.append(
            AgentStats(
                agent,
                model,
                lanes=len(group),
                lanes_kept=sum(each.kept > 0 for each in group),
                offered=sum(each.offered for each in group),
                kept=sum(each.kept for each in group),
                seconds=sum(each.seconds for each in group),
                cost=None if any(each.cost is None for each in group) else sum(each.cost or 0 for each in group),
                contests=met,
                wins=wins,
                has_earned_its_place=agent != "command" and met >= FEWEST_CONTESTS and wins >= by_chance,
            )
        )
    return sorted(records, key=lambda record: (-record.kept, record.agent, record.model or ""))


def earned(records: Sequence[AgentStats]) -> list[AgentStats]:
    """The one that wins most often comes first."""
    return sorted((each for each in records if each.has_earned_its_place), key=lambda each: -each.wins / each.contests)
