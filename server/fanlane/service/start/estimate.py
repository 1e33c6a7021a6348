"""What a run is likely to cost, going by what the same agents and models have cost this user."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from fanlane.model.lane import LaneSpec, lane_id
from fanlane.model.run import Settings
from fanlane.model.spending import Spending
from fanlane.service.context import Context

_RECENT = 20


@dataclass(frozen=True)
class Estimate:
    """In USD, for the lanes whose agents have a past. Budgets bound each figure."""

    usual: float
    least: float
    most: float
    """If every lane cost what its agent's dearest did."""
    first: float | None
    """With lanes in turn, the usual cost of those that start at once."""
    samples: int
    fewest: int
    """The past lanes of the agent that has the fewest."""
    unknown: tuple[str, ...]
    """The agents that are paid for, and have no past."""


def estimate(context: Context, lanes: Sequence[LaneSpec], settings: Settings, spending: Spending) -> Estimate | None:
    """`None` where there is nothing to go by. A plan costs less than a task, and no two commands are alike."""
    paid = {lane_id(place): lane for place, lane in enumerate(lanes) if lane.policy.credentials}
    agents = {(lane.agent, lane.model) for lane in paid.values() if lane.agent != "command" and not settings.plan}
    past = {agent: found for agent in agents if (found := context.store.past_costs(*agent, _RECENT))}
    if not past:
        return None
    costs = {
        name: [min(cost, lane.policy.budget or cost) for cost in past[lane.agent, lane.model]]
        for name, lane in paid.items()
        if (lane.agent, lane.model) in past
    }

    def total(each: Sequence[float]) -> float:
        return min(sum(each), spending.total_budget or sum(each))

    first = [name for name in spending.order[: spending.at_once] if name in paid]
    has_first = spending.at_once and spending.at_once < len(lanes) and costs.keys() >= set(first)
    return Estimate(
        usual=total([fmean(each) for each in costs.values()]),
        least=total([min(each) for each in costs.values()]),
        most=total([max(each) for each in costs.values()]),
        first=total([fmean(costs[name]) for name in first]) if has_first else None,
        samples=sum(map(len, past.values())),
        fewest=min(map(len, past.values())),
        unknown=tuple(dict.fromkeys(lane.label for name, lane in paid.items() if name not in costs)),
    )
