"""The ways out of a conflict between a lane and the user's newer work."""

from fanlane.model.errors import NextStep, instead
from fanlane.model.lane import Lane
from fanlane.model.run import Run


def ways_to_settle(run: Run, lane: Lane) -> list[NextStep]:
    named = {"run": run.id, "lane": lane.id}
    review = instead(f"Settle the conflicts of lane {lane.id} yourself", "review", **named)
    if lane.spec.installed is None:
        return [review]
    if lane.is_behind:
        return [instead(f"Give lane {lane.id} your newer work", "refresh", **named), review]
    return [instead(f"Have lane {lane.id} settle them", "followUp", **named, text="Resolve the conflicts."), review]
