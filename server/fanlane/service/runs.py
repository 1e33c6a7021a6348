"""Finding runs. Whoever looks also clears up after any process that has died."""

import time
from collections.abc import Callable, Iterator

from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.run import Run
from fanlane.model.text import one_line
from fanlane.runner.lease import abandoned
from fanlane.service.context import Context

_POLL_SECONDS = 0.02


def recover_runs(context: Context) -> None:
    for lease in context.store.runs.leases():
        with abandoned(context.store, lease) as is_dead:
            if is_dead:
                from fanlane.runner.recovery import recover

                recover(context.store, lease)


def run_ids(context: Context, *, everywhere: bool = False) -> list[str]:
    """Those of the current project, newest first."""
    projects = context.store.runs.projects()
    if not everywhere:
        projects = list(filter(None, [context.project_among(projects)]))
    return list(context.store.runs.revisions(projects))


def list_runs(context: Context, *, everywhere: bool = False) -> list[Run]:
    recover_runs(context)
    return list(filter(None, (_load(context, name) for name in run_ids(context, everywhere=everywhere))))


def find_run(context: Context, name: str) -> Run:
    """`name` is an id, or `last`."""
    recover_runs(context)
    if name == "last":
        if run := next(filter(None, (_load(context, each) for each in run_ids(context))), None):
            return run
        raise FanlaneError('This project has no runs. Start one with: fanlane run "TASK"')
    if name.isascii() and name.isdigit() and (run := _load(context, name)):
        return run
    raise UsageError(f"There is no run '{one_line(name, 40)}'. Give `last`, or an id that `fanlane status` lists.")


def _load(context: Context, name: str) -> Run | None:
    run = context.store.runs.get(name)
    if run is None or not any(lane.uncollected for lane in run.lanes):
        return run
    from fanlane.runner.recovery import collect_again

    collect_again(context.store, run)
    return context.store.runs.get(name)


def follow(context: Context, run: Run, until: Callable[[Run], bool] = lambda run: not run.is_running) -> Iterator[Run]:
    """Yields the run as it is now, many times a second, and ends once `until` holds."""
    while True:
        yield run
        if until(run):
            return
        time.sleep(_POLL_SECONDS)
        recover_runs(context)
        if context.store.runs.revision(run.id) != run.revision:
            if (now := context.store.runs.get(run.id)) is None:
                raise FanlaneError(f"Run {run.id} has been discarded meanwhile.")
            run = now
            time.sleep(len(run.lanes) * _POLL_SECONDS / 10)


def wait(context: Context, run: Run, until: Callable[[Run], bool] = lambda run: not run.is_running) -> Run:
    return next(now for now in follow(context, run, until) if until(now))
