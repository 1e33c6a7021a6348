"""Recovers a dead process's lanes, and collects again those that could not be collected.

Either can take long, as when another machine does not answer. A command waits, and says for what. A process that
serves many requests leaves the work to its `Background`.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from fanlane.fs.locks import QUIET_SECONDS
from fanlane.model.errors import FanlaneError, instead
from fanlane.model.lane import Lane
from fanlane.model.run import Lease, Run
from fanlane.runner.liveness.lease import abandoned
from fanlane.service.context import Context


def recover_runs(context: Context, *, is_asked: bool = True) -> None:
    """`is_asked` is false for a caller that only waits, so that a failed recovery is not retried at once."""
    for lease in context.store.runs.leases():
        with abandoned(context.store, lease) as is_dead:
            pass
        if is_dead:
            _run_or_schedule(context, lease.token, partial(_recover, context, lease), is_asked=is_asked)


def collect_again(context: Context, run: Run, *, is_asked: bool = True, fetches: bool = True) -> None:
    """Without `fetches`, changes on another machine are left there for now."""
    if lanes := [lane for lane in run.lanes if lane.uncollected and not lane.is_busy]:
        from fanlane.runner.collection import remote_sandbox
        from fanlane.runner.liveness.recovery import retry

        def work() -> None:
            names = ", ".join(lane.id for lane in lanes)
            with _warn_if_slow(context, f"Trying again to collect the changes of lane {names} of run {run.id}."):
                retry(context.store, run, lanes)

        if lanes := [lane for lane in lanes if fetches or not remote_sandbox(context.home.lane(run.id, lane.id))]:
            _run_or_schedule(context, run.id, work, is_asked=is_asked)


def check_started(run: Run, lane: Lane, verb: str) -> None:
    if lane.unstarted:
        ways = [] if lane.is_busy else [instead("Start it", "startLane", run=run.id, lane=lane.id)]
        raise FanlaneError(f"Lane {lane.id} has not started, so there is nothing to {verb}.", *ways)


def check_collected(run: Run, name: str | None) -> None:
    """Without a lane's name, it refuses only if no lane is collected."""
    if all(each.uncollected for each in run.chosen(name)) and run.lanes:
        lane = run.chosen(name)[0]
        raise FanlaneError(
            f"Lane {lane.id} is not collected, so what it changed is not known: "
            f"{(lane.reason or 'it is ' + lane.state).rstrip('.')}. Each look at the run tries again.",
            *([instead("End its sandbox", "cancel", run=run.id, lane=lane.id)] if lane.is_held else []),
        )


def check_files_here(context: Context, run: Run, lane: Lane) -> None:
    """Refuses if the lane's latest files are not on this machine, and so cannot be copied."""
    from fanlane.runner.collection import remote_sandbox

    check_collected(run, lane.id)
    if remote_sandbox(context.home.lane(run.id, lane.id)):
        raise FanlaneError(f"Lane {lane.id}'s changes are on another machine until it ends. Wait for it, or cancel it.")


def _run_or_schedule(context: Context, name: str, work: Callable[[], None], *, is_asked: bool) -> None:
    if context.background:
        context.background.start(name, work, is_asked=is_asked)
    else:
        work()


def _recover(context: Context, lease: Lease) -> None:
    from fanlane.runner.liveness.recovery import recover

    with abandoned(context.store, lease) as is_dead:
        if is_dead:
            with _warn_if_slow(
                context, f"A process of run {lease.run} has died. Ending its sandboxes and saving their work."
            ):
                recover(context.store, lease)


@contextmanager
def _warn_if_slow(context: Context, text: str) -> Iterator[None]:
    """Warns with this text if the body takes long."""
    timer = threading.Timer(QUIET_SECONDS, context.warn, [text])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
