"""Keeps every other sandbox and verb away from a lane's files while a refresh or a rewind swaps them."""

from collections.abc import Iterator
from contextlib import contextmanager

from fanlane.model.errors import FanlaneError, instead
from fanlane.model.lane import Lane
from fanlane.model.run import Lease, Run
from fanlane.runner.launch import Secrets
from fanlane.runner.previews.leases import start_photographer
from fanlane.service.context import Context
from fanlane.service.lanes.recovering import check_files_here
from fanlane.service.start.starting import handed_to_runner


def latest(context: Context, run: Run) -> Run:
    if now := context.store.runs.get(run.id):
        return now
    raise FanlaneError(f"Run {run.id} has been discarded meanwhile.")


def is_free(lane: Lane) -> bool:
    return not (lane.is_busy or lane.next_up)


def check_free(context: Context, run: Run, lane: Lane) -> None:
    if not is_free(lane):
        state = "in use" if lane.is_held else "about to start a follow-up" if lane.has_ended else lane.state
        raise FanlaneError(
            f"Lane {lane.id} is still {state}, so its files cannot be changed under it.",
            instead("Wait for it", "status", run=run.id, wait=True),
            instead("Stop it, and keep its work so far", "cancel", run=run.id, lane=lane.id),
        )
    check_files_here(context, run, lane)


@contextmanager
def held(context: Context, run: Run, name: str, lease: Lease) -> Iterator[tuple[Run, Lane]]:
    """Gives both as they are now. If the body raises, the lane is released when its lease is recovered."""
    store = context.store
    with store.database.transaction():
        run = latest(context, run)
        check_free(context, run, lane := run.lane(name))
        store.runs.update_lane(run.id, lane.id, runner=lease.token, is_held=True)
    yield run, lane
    store.runs.change_lane(run.id, lane.id, Lane.without_sandbox)


def check_again(context: Context, run: Run, secrets: Secrets) -> None:
    """Starts a runner that checks the lanes which have no verdict. Pictures that are outdated are taken again."""
    run = latest(context, run)
    if run.facts.settings.check and (run.facts.evidence is None or run.has_unchecked_work):
        with handed_to_runner(context, run.id, secrets):
            context.store.runs.update(run.id, activity="checking the lanes")
    elif run.facts.previews:
        start_photographer(context.store, run.id, secrets)
