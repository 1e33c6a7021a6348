"""Watching a browser lane, and saying who acts in it."""

import time
from contextlib import suppress

from fanlane.model.control import Control
from fanlane.model.errors import FanlaneError, instead
from fanlane.model.lane import Hand, Lane
from fanlane.model.run import Run
from fanlane.service.context import Context
from fanlane.service.lanes.steering import give_order
from fanlane.service.runs import follow

_QUIET_SECONDS, _START_SECONDS = 4, 120


def address(context: Context, run: Run, lane_name: str) -> str:
    """That of the lane's page. It holds the token, so it is for the user alone."""
    lane = _with_desktop(context, run, lane_name)
    with suppress(FileNotFoundError):
        return context.home.page_address(run.id, lane.runner, lane.id).read_text()
    raise _ended(run, lane)


def hand(context: Context, run: Run, lane_name: str, control: Control) -> Lane:
    """In force when it returns."""
    lane = _with_desktop(context, run, lane_name)
    run = give_order(context, run, lane, Hand(control), lambda now: now.lane(lane.id).control in (control, None))
    if run.lane(lane.id).control is None:
        raise _ended(run, lane)
    return run.lane(lane.id)


def _with_desktop(context: Context, run: Run, name: str) -> Lane:
    """Waits for the desktop of a lane that is starting."""
    lane = run.lane(name)
    if not run.facts.settings.browser:
        raise FanlaneError(
            f"Run {run.id} was started without --browser, so lane {lane.id} has no desktop to watch or to pause.",
            instead("Read what it does", "log", run=run.id, lane=lane.id),
        )

    def is_known(now: Run) -> bool:
        return (it := now.lane(name)).control is not None or it.has_ended or it.state == "checking"

    started, has_spoken = time.monotonic(), False
    for now in follow(context, run, is_known):
        lane, waited = now.lane(name), 0 if is_known(now) else time.monotonic() - started
        if waited > _START_SECONDS:
            raise FanlaneError(f"Lane {lane.id} is still {lane.state}, and has no desktop yet. Try again later.")
        if waited > _QUIET_SECONDS and not has_spoken:
            context.warn(f"Waiting for the desktop of lane {lane.id} to start.")
            has_spoken = True
    if lane.control is None:
        raise _ended(run, lane)
    return lane


def _ended(run: Run, lane: Lane) -> FanlaneError:
    return FanlaneError(
        f"The turn of lane {lane.id} has ended, and its browser with it.",
        instead("Give it another turn", "followUp", run=run.id, lane=lane.id, text=...),
    )
