"""Turns what a lane left into its hunks, and stores them."""

from collections.abc import Sequence
from dataclasses import replace

from fanlane.model.files import Change
from fanlane.model.hunk import FileHunk
from fanlane.model.run import Accept, Run
from fanlane.review.cut import Cut, cut
from fanlane.store.store import Store
from fanlane.workspace.changes import collect
from fanlane.workspace.keep.journal import locked


def collect_lane(store: Store, run: Run, lane: str) -> tuple[Change, ...]:
    """Returns the lane's changes as they are offered."""
    folder = store.home.lane(run.id, lane).workspace
    collected = collect(run.facts.snapshot, folder, store.home.objects(run.id))
    offered = propose(store, run, lane, collected.changes, collected.notes)
    if run.facts.settings.direct and collected.changes:
        _log_for_undo(store, run, collected.changes, offered)
    return offered.changes


def propose(store: Store, run: Run, lane: str, changes: Sequence[Change], notes: Sequence[str] = ()) -> Cut:
    offered = cut(changes, store.home.objects(run.id), run.facts.snapshot.project.folder)
    with store.database.transaction():
        if store.hunks.result(run.id, lane) != offered.changes:
            store.runs.update_lane(run.id, lane, check=None)
            if run.facts.settings.check:
                store.runs.update(run.id, evidence=None)
        store.hunks.propose(run.id, lane, offered.changes, offered.hunks)
        sizes = {"added": offered.added, "removed": offered.removed, "files": len(offered.changes)}
        store.runs.update_lane(run.id, lane, **sizes, notes=(*notes, *offered.notes))
    return offered


def _log_for_undo(store: Store, run: Run, changes: tuple[Change, ...], offered: Cut) -> None:
    """A direct lane's changes are in the project already, as if they had been accepted."""
    objects, taken = store.home.objects(run.id), tuple(hunk.id for hunk in offered.hunks)
    with locked(store.home.journal(run.root)):
        for oid in {entry.oid for change in changes for entry in (change.old, change.new) if entry}:
            store.home.kept(run.root).copy_from(objects, oid)
        with store.database.transaction():
            entry = Accept(run.id, f"what run {run.id} wrote directly", changes, taken, {})
            store.hunks.set_accepted(run.id, dict.fromkeys(taken, store.accepts.push(run.root, entry)))
            store.runs.change(run.id, lambda facts: replace(facts, decisions=facts.decisions + 1))


def prune_contents(store: Store, run_id: str) -> None:
    """Drops what no lane and no hunk refers to, unless some process may be about to."""
    with store.database.transaction():
        run = store.runs.get(run_id)
        if run is None or run.leases:
            return
        hunks = [offer.hunk for offer in store.hunks.offers(run_id)]
        changes = [change for lane in run.lanes for change in store.hunks.result(run_id, lane.id)]
        changes += [change for hunk in hunks if isinstance(hunk, FileHunk) for change in hunk.changes]
        entries = [entry for change in changes for entry in (change.old, change.new) if entry]
        entries += [hunk.base for hunk in hunks if not isinstance(hunk, FileHunk)]
        store.home.objects(run_id).keep_only({entry.oid for entry in entries})
