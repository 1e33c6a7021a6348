"""Holds lanes to their run's total budget."""

from dataclasses import replace

from fanlane.broker.shared_budget import SharedBudget
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.store.paths import Paths


def within_total(home: Paths, run: Run, lane: Lane) -> Lane:
    """The lane as its turn is to be driven. It is never stored so, since the state's folder may move."""
    if run.facts.spending.total_budget is None:
        return lane
    policy = replace(lane.spec.policy, shared_budget=home.budget(run.id))
    return replace(lane, spec=replace(lane.spec, policy=policy))


def is_total_spent(home: Paths, run: Run) -> bool:
    try:
        return run.facts.spending.total_budget is not None and SharedBudget(home.budget(run.id)).is_spent
    except (OSError, ValueError):  # The broker would refuse every call.
        return True
