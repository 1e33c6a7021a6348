"""What a run may spend, is likely to spend and has spent, and the agents that are worth their cost."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fanlane.model.lane import LaneSpec, lane_id
from fanlane.model.run import Run
from fanlane.model.spending import Spending
from fanlane.model.text import counted, one_line
from fanlane.views import words

if TYPE_CHECKING:
    from fanlane.service.admin.statistics import AgentStats
    from fanlane.service.start.estimate import Estimate

_FEW = 5


def planned(lanes: Sequence[LaneSpec], spending: Spending, estimate: "Estimate | None") -> list[tuple[str, str]]:
    """Rows of a run's confirmation."""
    labels = {lane_id(place): lane.label for place, lane in enumerate(lanes)}
    order = words.listed(f"{name} ({labels[name]})" for name in spending.order)
    rows = [
        ("In turn", order and f"{spending.at_once} at a time, until one has evidence: {order}"),
        ("Retry", "one more turn for a lane that breaks tests" * spending.retry),
        ("Total budget", words.money(spending.total_budget) if spending.total_budget else ""),
        ("Likely cost", _likely(estimate) if estimate else ""),
    ]
    return [row for row in rows if row[1]]


def _likely(found: "Estimate") -> str:
    least, most, text = words.money(found.least), words.money(found.most), f"about {words.money(found.usual)}"
    text += f" ({least} to {most})" * (least != most)
    if found.first is not None:
        text = f"about {words.money(found.first)} if no further lane is needed, and {text} if all are"
    past = f"{counted(found.samples, 'past lane')} of yours"
    text += f"; a rough guess, from only {past}" if found.fewest < _FEW else f", going by {past}"
    return text + f". That leaves out {words.listed(found.unknown)}, with no past cost" * bool(found.unknown)


def total(run: Run) -> str:
    limit = run.facts.spending.total_budget
    return f"Spent {words.money(run.spent)} of the total budget of {words.money(limit)}." if limit else ""


def started(lanes: Sequence[str]) -> str:
    rest = f" Until one has evidence, next: {words.listed(lanes[1:])}." * (len(lanes) > 1)
    return f"Lane {lanes[0]} starts.{rest}"


def suggestion(records: Sequence["AgentStats"]) -> str:
    from fanlane.service.admin.statistics import FEWEST_CONTESTS, earned

    if best := earned(records):
        named = ", ".join(f"{one_line(each.label, 80)} (kept in {each.wins} of {each.contests})" for each in best)
        return f"Earned a place, in runs against other agents: {named}."
    return (
        f"No agent has earned a place yet. That takes {FEWEST_CONTESTS} runs against other agents in which you "
        "keep something, and its fair share of them."
    )
