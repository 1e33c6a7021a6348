"""Finds runs and waits for them. Each look-up first recovers the lanes of any process that has died."""

import time
from collections.abc import Callable, Iterator

from fanlane.model.errors import FanlaneError, UsageError, instead
from fanlane.model.run import Lease, Run
from fanlane.model.text import one_line, shown_path
from fanlane.runner.liveness.stalls import Silences, is_gone, is_stopped
from fanlane.service.context import Context
from fanlane.service.lanes.recovering import collect_again, recover_runs
from fanlane.store.changes import store_changes

_LEASE_SECONDS = 0.25
"""A process that dies or hangs changes nothing in the store, so a wait ends this often to look at the leases."""
_GATHER_SECONDS = 0.02
_RELOAD_SECONDS = 0.002
"""The pause after reading a run again, for each of its lanes, so that a busy run does not keep its reader busy."""
_STOPPED_SECONDS, _HUNG_SECONDS = 1, 8


def run_ids(context: Context, *, everywhere: bool = False) -> list[str]:
    """Those of the current project, newest first."""
    projects = context.store.runs.projects()
    if not everywhere:
        projects = list(filter(None, [context.project_among(projects)]))
    return list(context.store.runs.revisions(projects))


def list_runs(context: Context, *, everywhere: bool = False) -> list[Run]:
    recover_runs(context)
    runs = (_load(context, name, fetches=False) for name in run_ids(context, everywhere=everywhere))
    return list(filter(None, runs))


def find_run(context: Context, name: str) -> Run:
    """`name` is an id, or `last`."""
    recover_runs(context)
    if name == "last":
        if run := next(filter(None, (_load(context, each) for each in run_ids(context))), None):
            return run
        raise FanlaneError("This project has no runs.", instead("Start one", "run", task=...))
    if name.isascii() and name.isdigit() and (run := _load(context, name)):
        return run
    if name in context.store.runs.unrecorded():
        raise UsageError(
            f"The database has no record of run {name}, but its lanes' files are still in "
            f"{shown_path(str(context.home.run(name)))}. Restore the database from a backup, or take them from there."
        )
    raise UsageError(f"There is no run '{one_line(name, 40)}'. Give `last`, or an id that `fanlane status` lists.")


def _load(context: Context, name: str, *, fetches: bool = True) -> Run | None:
    run = context.store.runs.get(name)
    if run is None or not any(lane.uncollected for lane in run.lanes):
        return run
    collect_again(context, run, fetches=fetches)
    return context.store.runs.get(name)


class StallWatch:
    """Warns the user, once, of a process that holds lanes and has stopped sending its heartbeat."""

    def __init__(self, context: Context, *, is_quiet: bool = False) -> None:
        self._context, self._is_quiet, self._silences = context, is_quiet, Silences(context.store)
        self._warned: set[str] = set()

    def look(self, run: Run) -> list[Lease]:
        """Returns the leases of the run's stalled processes."""
        stalled, busy = [], {lane.runner for lane in run.lanes if lane.is_busy}
        for lease in run.leases:
            silence = self._silences.of(lease) if lease.drives or lease.token in busy else 0
            stopped = silence > _STOPPED_SECONDS and is_stopped(lease)
            if silence > _HUNG_SECONDS and is_gone(lease):
                self._warn(lease, f"A process of run {run.id} has died. Waiting for its work to be saved.")
            elif stopped or silence > _HUNG_SECONDS:
                stalled.append(lease)
                self._warn(
                    lease,
                    f"Waiting for the {'runner' if lease.drives else 'sandbox'} of run {run.id} (process {lease.pid}), "
                    f"which {'has been stopped' if stopped else 'does not answer'}. "
                    "Cancelling ends its lanes and keeps their work.",
                )
        return stalled

    def _warn(self, lease: Lease, text: str) -> None:
        if not self._is_quiet and lease.token not in self._warned:
            self._warned.add(lease.token)
            self._context.warn(text)


def follow(
    context: Context,
    run: Run,
    until: Callable[[Run], bool] = lambda run: not run.is_running,
    stalls: StallWatch | None = None,
) -> Iterator[Run]:
    """Yields the run whenever it changes, and a few times a second besides. Ends once `until` holds."""
    yield run
    if until(run):
        return
    stalls = stalls or StallWatch(context)
    with store_changes(context.home, _GATHER_SECONDS) as changes:
        while True:
            recover_runs(context, is_asked=False)
            stalls.look(run)
            has_changed = context.store.runs.revision(run.id) != run.revision
            if has_changed:
                if (now := context.store.runs.get(run.id)) is None:
                    raise FanlaneError(f"Run {run.id} has been discarded meanwhile.")
                run = now
            yield run
            if until(run):
                return
            if has_changed:
                time.sleep(len(run.lanes) * _RELOAD_SECONDS)
            changes.wait(_LEASE_SECONDS)


def wait(context: Context, run: Run, until: Callable[[Run], bool] = lambda run: not run.is_running) -> Run:
    return next(now for now in follow(context, run, until) if until(now))
