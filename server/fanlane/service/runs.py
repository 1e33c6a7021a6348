"""Finds runs and waits for them. Each look-up first recovers the lanes of any process that has died."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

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


@dataclass(frozen=True)
class Found:
    runs: list[Run]
    """Newest first."""
    more: int


def _projects(context: Context, everywhere: bool) -> list[Path]:
    known = context.store.runs.projects()
    return known if everywhere else list(filter(None, [context.project_among(known)]))


def projects_in(context: Context, folders: Sequence[Path]) -> set[Path]:
    """The projects with runs that an editor's folders hold, or are in."""
    known = context.store.runs.projects()
    inside = {root for root in known for folder in folders if root.is_relative_to(folder)}
    return inside.union(filter(None, (replace(context, cwd=folder).project_among(known) for folder in folders)))


def run_ids(context: Context, *, everywhere: bool = False) -> list[str]:
    """Those of the current project, newest first."""
    return list(context.store.runs.revisions(_projects(context, everywhere)))


def list_runs(context: Context, *, everywhere: bool = False, query: str = "") -> list[Run]:
    return search_runs(context, _projects(context, everywhere), query).runs


def search_runs(context: Context, projects: Collection[Path], query: str, limit: int | None = None) -> Found:
    """Each word of `query` has to be the run's id, or to be in its task or in the name of an agent or a model."""
    recover_runs(context)
    wanted = [word.strip("\"'") for word in query.casefold().split()]
    names = [
        name
        for name, text in context.store.runs.descriptions(projects).items()
        if all(word.strip("#:") == name or word in text.casefold() for word in wanted)
    ]
    shown = names if limit is None else names[: max(limit, 0)]
    return Found(list(filter(None, (_load(context, name, fetches=False) for name in shown))), len(names) - len(shown))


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
