"""Work in a known run's folder that the database does not know, as after it was restored from a backup."""

from fanlane.model.run import Run
from fanlane.runner.results import collect_lane
from fanlane.store.folders import discard_mark
from fanlane.store.store import Store


def owns_folder(store: Store, run: Run) -> bool:
    origin = store.folders.origin(run.id)
    return origin is None or origin.is_of(run.facts.created)


def unrecorded_lanes(store: Store, run: Run) -> list[str]:
    """The lanes that have a folder but no record, as those made after the backup do."""
    known = {lane.id for lane in run.lanes}
    found = (store.home.lane(run.id, name) for name in store.folders.lanes(run.id) if name not in known)
    unrecorded = [each.lane for each in found if not discard_mark(each.folder).exists() and each.folder.exists()]
    return unrecorded if unrecorded and owns_folder(store, run) else []


def collect_unrecorded_turns(store: Store, run: Run) -> Run:
    """Collects the lanes that have had a turn, or a shell, since the backup."""
    leases = {lease.token for lease in run.leases}
    idle = (lane for lane in run.lanes if lane.runner not in leases)
    behind = [lane for lane in idle if store.folders.runner(run.id, lane.id) not in (None, lane.runner)]
    if not behind or not owns_folder(store, run):
        return run
    for lane in behind:
        collect_lane(store, run, lane.id)
        store.folders.save_runner(run.id, lane.id, lane.runner)
    return store.runs.get(run.id) or run
