"""The disk that fanlane uses, and giving it back."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fanlane.fs.remove import remove_tree
from fanlane.fs.space import disk_used
from fanlane.model.errors import FanlaneError
from fanlane.model.run import Run
from fanlane.model.text import shown_path
from fanlane.service.admin.unrecorded import collect_unrecorded_turns, unrecorded_lanes
from fanlane.service.confirming import NOT_ASKED, GoAhead, fingerprint
from fanlane.service.context import Context
from fanlane.service.lanes.discarding import clear, possible_losses, prune_unused, remove
from fanlane.service.runs import list_runs
from fanlane.store.folders import discard_mark
from fanlane.workspace.outside.build_caches import prune_generations


@dataclass(frozen=True)
class SizedRun:
    run: Run
    size: int
    losses: list[str]
    goes: bool
    why: str


@dataclass(frozen=True)
class Unrecorded:
    """The folder of a run that the database does not know. It always stays."""

    folder: Path
    project: Path | None
    size: int


@dataclass(frozen=True)
class Survey:
    runs: list[SizedRun]
    shared: dict[str, int]
    total: int
    unrecorded: list[Unrecorded]

    @property
    def fingerprint(self) -> str:
        return fingerprint([(each.run.id, each.run.revision, each.losses) for each in self.runs if each.goes])


def survey(context: Context, *, everything: bool = False) -> Survey:
    """With `everything`, unreviewed runs go too. One that is in use, or has a lane with no record, never does."""
    home = context.home
    runs = [_weigh(context, run, everything) for run in list_runs(context, everywhere=True)]
    unrecorded = [
        Unrecorded(home.run(name), origin.project if origin else None, disk_used([home.run(name)]))
        for name, origin in context.store.runs.unrecorded().items()
    ]
    if unrecorded:
        context.warn(
            f"{shown_path(str(home.database))} has no record of these folders in {shown_path(str(home.runs))}: "
            f"{', '.join(each.folder.name for each in unrecorded)}. They may hold lanes' work, so they stay, with "
            "their snapshots. Restore the database from a backup, or take what you need and delete them."
        )
    folders = {
        "snapshots": home.snapshots,
        "build caches": home.all_builds,
        "undo logs": home.undo,
        "providers' images": home.providers,
    }
    shared = {name: disk_used([folder]) for name, folder in folders.items()}
    return Survey(runs, shared, disk_used([home.state]), unrecorded)


def _weigh(context: Context, run: Run, everything: bool) -> SizedRun:
    size = disk_used([context.home.run(run.id)])
    if run.leases:
        return SizedRun(run, size, [], False, "in use")
    if strays := unrecorded_lanes(context.store, run):
        return SizedRun(run, size, [], False, f"the database has no record of lane {', '.join(strays)}")
    with suppress(FanlaneError, OSError):  # `possible_losses` meets the same error, and tells of it.
        run = collect_unrecorded_turns(context.store, run)
    lost = possible_losses(context, run, None)
    return SizedRun(
        run, size, lost, everything or not lost, "has unreviewed work" if lost else "nothing left to review"
    )


def collect_garbage(context: Context, found: Survey, go: GoAhead = NOT_ASKED) -> int:
    """Returns the bytes still in use. A run that has changed since the survey stays."""
    from fanlane.runner.checks.prewarm import clear_abandoned

    if unreviewed := [each.run.id for each in found.runs if each.goes and each.losses]:
        lines = [f"Run {name} has work that you have not reviewed." for name in unreviewed]
        go.require(found.fingerprint, "Discard that all the same", lines)
    else:
        go.check(found.fingerprint)
    store, home = context.store, context.home
    for each in found.runs:
        if each.goes:
            try:
                remove(context, each.run, None, partial(_check_unchanged, context, each))
            except (FanlaneError, OSError) as error:
                context.warn(f"Run {each.run.id} was not removed. {error}")
    if not home.database.exists():
        return disk_used([home.state])
    clear_abandoned(store)
    _clear_leftovers(context)
    prune_unused(context, *{*store.accepts.projects(), *(each.run.root for each in found.runs)})
    in_use = {home.builds(project) for project in store.runs.projects()}
    for cache in home.all_builds.glob("*/*"):
        prune_generations(cache, keep_newest=cache.parent in in_use)
    return disk_used([home.state])


def _check_unchanged(context: Context, surveyed: SizedRun, now: Run) -> None:
    # The project's files have no revision, and a stash or a checkout takes accepted work out of them.
    if now.revision != surveyed.run.revision or not set(possible_losses(context, now, None)) <= set(surveyed.losses):
        raise FanlaneError("It has changed meanwhile, and may have new work.")


def _clear_leftovers(context: Context) -> None:
    """Removes what was left by discards and starts that were killed."""
    store, home = context.store, context.home
    with store.database.transaction():  # No run starts or is discarded meanwhile.
        runs = [store.runs.get(name) for name in store.runs.revisions(store.runs.projects())]
        recorded = {home.run(run.id) for run in runs if run}
        recorded |= {home.lane(run.id, lane.id).folder for run in runs if run for lane in run.lanes}
        unused = [home.run(name) for name in store.folders.runs() if store.folders.is_unused(name)]
        for folder in (*store.folders.discarded(), *unused):
            try:
                if folder in recorded:
                    discard_mark(folder).unlink(missing_ok=True)
                else:
                    clear(folder)
            except FanlaneError as error:
                context.warn(str(error))
        if not store.runs.leases():
            for images in (*home.providers.glob("*/images"), *home.providers.glob("named/*/*/images")):
                remove_tree(images)
