"""Turns a lane's own work into what it offers on its run's snapshot, when the two have come apart."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Change
from fanlane.model.own_work import OwnWork
from fanlane.model.run import Run
from fanlane.model.snapshot import Snapshot
from fanlane.review.carried import with_conflicts
from fanlane.review.cut import Cut, cut
from fanlane.review.merge import Merged, merge
from fanlane.review.renames import find_renames
from fanlane.store.store import Store
from fanlane.workspace.git.attributes import marked_generated
from fanlane.workspace.lane.layout import find_lane
from fanlane.workspace.snapshot.stored_tree import StoredTree


def snapshot_named(run: Run, name: str | None) -> Snapshot:
    """Without a name, the run's first."""
    known = (*run.facts.earlier, run.facts.snapshot)
    if found := next((each for each in reversed(known) if each.id == name), None) if name else known[0]:
        return found
    raise FanlaneError(
        "The lane's files lie on a snapshot of which the database has no record. Restore a later backup."
    )


def lane_snapshot(store: Store, run: Run, lane: str) -> Snapshot:
    """The one that a lane's files lie on, or that they will when they are made."""
    folder = find_lane(store.home.lane(run.id, lane).workspace)
    if folder is None or folder.snapshot == run.facts.snapshot.id:
        return run.facts.snapshot
    return snapshot_named(store.runs.get(run.id) or run, folder.snapshot)


class _Target(StoredTree):
    def __init__(self, snapshot: Snapshot, blobs: Blobs, since: Snapshot, taken: OwnWork | None = None) -> None:
        super().__init__(snapshot, blobs, taken.taken.get(snapshot.id) if taken else None)
        self._since = since

    def renames(self, gone: Sequence[Change], taken: Collection[str]) -> Mapping[str, str]:
        olds = {each.path: each.old for each in gone if each.old}
        new = self.new_since(self._since, olds, taken) if olds else ()
        changes = [Change(path, old, None) for path, old in olds.items()]
        changes += (Change(path, None, entry) for path in new if (entry := self.entry(path)))
        return {before.path: after.path for before, after in find_renames(changes, self._blobs)}


def merged_onto(onto: Snapshot, run: Run, work: OwnWork, blobs: Blobs) -> Merged:
    own = snapshot_named(run, work.snapshot)
    changes, before = {each.path: each for each in work.changes}, StoredTree(own, blobs)
    for path, taken in work.taken.get(own.id, {}).items():
        changes[path] = Change(path, taken, changes[path].new if path in changes else before.entry(path))
    target = _Target(onto, blobs, own)
    return merge(list(changes.values()), target, blobs, unsettled=work.unsettled, is_marked=work.is_marked)


def with_taken(run: Run, work: OwnWork, changes: Sequence[Change], since: Snapshot, blobs: Blobs) -> OwnWork:
    """Counts `changes` to the files of `since` as something that the lane and the project have in common."""
    if not changes:
        return work
    own, paths = snapshot_named(run, work.snapshot), {each.path for each in work.changes}
    merged = merge(changes, _Target(own, blobs, since, work), blobs)
    added = {each.path: each.new for each in merged.changes if each.path in paths or each.path not in merged.whole}
    return replace(work, taken={**work.taken, own.id: {**work.taken.get(own.id, {}), **added}})


def cut_merged(merged: Merged, snapshot: Snapshot, blobs: Blobs) -> Cut:
    marked = marked_generated(snapshot, [each.path for each in merged.changes if each.old and each.new])
    offered = cut(merged.changes, blobs, snapshot.project.folder, marked=marked)
    if merged.clean == merged.changes:
        return offered
    return with_conflicts(offered, cut(merged.clean, blobs, snapshot.project.folder, marked=marked))
