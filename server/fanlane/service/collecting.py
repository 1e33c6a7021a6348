"""The disk that fanlane uses, and giving it back."""

from dataclasses import dataclass

from fanlane.model.run import Run
from fanlane.service.confirming import NOT_ASKED, GoAhead, fingerprint
from fanlane.service.context import Context
from fanlane.service.discarding import remove
from fanlane.service.ledger import prune_undo
from fanlane.service.losses import losses
from fanlane.service.runs import list_runs
from fanlane.service.starting import forget_snapshots
from fanlane.workspace.build_caches import prune_generations
from fanlane.workspace.remove import remove_tree
from fanlane.workspace.usage import disk_used


@dataclass(frozen=True)
class Weighed:
    run: Run
    size: int
    unreviewed: bool
    goes: bool
    why: str


@dataclass(frozen=True)
class Survey:
    runs: list[Weighed]
    shared: dict[str, int]
    total: int

    @property
    def fingerprint(self) -> str:
        return fingerprint([(each.run.id, each.run.revision) for each in self.runs if each.goes])


def survey(context: Context, *, everything: bool = False) -> Survey:
    """With `everything`, unreviewed runs go too. One that is in use never does."""
    home, runs = context.home, []
    for run in list_runs(context, everywhere=True):
        unreviewed = bool(losses(context, run, None))
        why = "in use" if run.leases else "has unreviewed work" if unreviewed else "nothing left to review"
        goes = not run.leases and (everything or not unreviewed)
        runs.append(Weighed(run, disk_used([home.run(run.id)]), unreviewed, goes, why))
    folders = {
        "snapshots": home.snapshots,
        "build caches": home.all_builds,
        "undo logs": home.undo,
        "providers' images": home.providers,
    }
    return Survey(runs, {name: disk_used([folder]) for name, folder in folders.items()}, disk_used([home.state]))


def collect_garbage(context: Context, found: Survey, go: GoAhead = NOT_ASKED) -> int:
    """Returns the bytes still in use."""
    from fanlane.runner.early import EARLY, clear_abandoned

    if unreviewed := [each.run.id for each in found.runs if each.goes and each.unreviewed]:
        lines = [f"Run {name} has work that you have not reviewed." for name in unreviewed]
        go.require(found.fingerprint, "Discard that all the same", lines)
    else:
        go.check(found.fingerprint)
    store, home = context.store, context.home
    for each in found.runs:
        # One that has changed since it was shown may have new work.
        if each.goes and store.runs.revision(each.run.id) == each.run.revision:
            remove(context, each.run, None)
    if not home.database.exists():
        return disk_used([home.state])
    clear_abandoned(store)
    with store.database.transaction():  # No run starts meanwhile.
        for folder in home.runs.glob("*"):
            if store.runs.revision(folder.name) is None and not folder.name.startswith(EARLY):
                remove_tree(folder)
        if not store.runs.leases():
            for images in (*home.providers.glob("*/images"), *home.providers.glob("named/*/*/images")):
                remove_tree(images)
    forget_snapshots(context)
    in_use = {home.builds(run.root) for run in list_runs(context, everywhere=True)}
    for cache in home.all_builds.glob("*/*"):
        prune_generations(cache, keep_newest=cache.parent in in_use)
    for project in store.accepts.projects():
        prune_undo(context, project)
    return disk_used([home.state])
