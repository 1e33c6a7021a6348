"""Spending more on a run: starts the lanes that it did without, and changes its total budget."""

from dataclasses import replace

from fanlane.broker.shared_budget import SharedBudget
from fanlane.fs.errors import explained
from fanlane.model.errors import FanlaneError, instead
from fanlane.model.lane import Lane
from fanlane.model.quantities import amount, dollars
from fanlane.model.run import Run
from fanlane.service.context import Context
from fanlane.service.lanes.follow_ups import current_specs
from fanlane.service.runs import find_run
from fanlane.service.start.starting import handed_to_runner


def start_lanes(context: Context, run: Run, name: str | None) -> tuple[Run, list[str]]:
    """Starts one lane, or goes on in turn until one more has evidence. Returns those lanes, the first one first."""
    lanes = _startable(run, name)
    specs, secrets, _ = current_specs(context, run, lanes, None, "")
    with handed_to_runner(context, run.id, secrets) as lease:
        now = context.store.runs.get(run.id) or run
        for lane, spec in zip(lanes, specs, strict=True):
            (current,) = _startable(now, lane.id)
            context.store.runs.put_lane(run.id, replace(current, spec=spec, runner=lease.token).waiting_its_turn())
        context.store.runs.update(run.id, evidence=None)
    return find_run(context, run.id), sorted((lane.id for lane in lanes), key=run.facts.spending.order.index)


def _startable(run: Run, name: str | None) -> list[Lane]:
    chosen = run.chosen(name)
    if lanes := [lane for lane in chosen if lane.unstarted and not lane.is_busy]:
        return lanes
    if waiting := [lane.id for lane in chosen if lane.unstarted]:
        raise FanlaneError(f"Lane {waiting[0]} waits its turn. To start it now, cancel it first.")
    who = f"Lane {chosen[0].id}" if len(chosen) == 1 else f"Every lane of run {run.id}"
    raise FanlaneError(
        f"{who} has started already.", instead("Give it more to do", "followUp", run=run.id, lane=name, text=...)
    )


def set_total_budget(context: Context, run: Run, typed: str) -> Run:
    """Lanes that are at work are held to it from their next call on."""
    total = dollars(amount(typed))
    require_total_budget(run)
    with context.store.database.transaction(), explained("The total budget cannot be changed"):
        context.store.runs.change(
            run.id, lambda facts: replace(facts, spending=replace(facts.spending, total_budget=total))
        )
        SharedBudget(context.home.budget(run.id)).set_limit(total)
    return find_run(context, run.id)


def require_total_budget(run: Run) -> None:
    if run.facts.spending.total_budget is None:
        raise FanlaneError(f"Run {run.id} has no total budget. A run gets one only as it starts.")
