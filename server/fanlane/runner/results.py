"""Turns what a lane left into its hunks, and stores them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fanlane.keep.journal import locked
from fanlane.keep.worktree import Worktree
from fanlane.model.files import Change
from fanlane.model.hunk import FileHunk
from fanlane.model.run import Accept, Run
from fanlane.model.snapshot import Collected
from fanlane.model.text import shown_path
from fanlane.review.cut import Cut, cut
from fanlane.review.lines import TEXT_LIMIT
from fanlane.review.reversals import with_reversals
from fanlane.store.store import Store
from fanlane.workspace.diff.changes import collect
from fanlane.workspace.diff.committed import find_committed
from fanlane.workspace.diff.git_work import find_git_work
from fanlane.workspace.git.attributes import marked_generated
from fanlane.workspace.lane.direct import direct_receipt, restore_access
from fanlane.workspace.snapshot.notes import listed
from fanlane.workspace.snapshot.store import SnapshotFiles


def collect_lane(store: Store, run: Run, lane: str, ended_at: float | None = None) -> tuple[Change, ...]:
    """Returns the lane's changes as they are offered. `ended_at` is for a lane that is collected long after."""
    folder = store.home.lane(run.id, lane).workspace
    collected = collect(run.facts.snapshot, folder, store.home.objects(run.id))
    if run.facts.settings.plan:
        edited = [change.path for change in collected.changes]
        notes = [listed("It was to plan only, so its edits are left out, in", edited)] if edited else []
        collected = Collected((), tuple(notes))
    if run.facts.settings.direct and collected.left_behind and ended_at is None:
        restore_access(run.facts.snapshot)
        collected = collect(run.facts.snapshot, folder, store.home.objects(run.id))
    if run.facts.settings.direct and ended_at is not None:
        collected = _without_later_edits(run, collected, ended_at)
    offered = propose(store, run, lane, collected.changes, collected)
    if run.facts.settings.direct and collected.changes:
        _log_for_undo(store, run, collected.changes, offered)
    return offered.changes


def propose(store: Store, run: Run, lane: str, changes: Sequence[Change], collected: Collected | None = None) -> Cut:
    """A lane that came from a patch has no files, and so nothing that was `collected`."""
    blobs, snapshot, collected = store.home.objects(run.id), run.facts.snapshot, collected or Collected(())
    # What a direct lane reverted is gone from the project already, so nothing can be held back.
    folder = store.home.lane(run.id, lane).workspace
    committed = {} if run.facts.settings.direct else find_committed(snapshot, folder, changes, TEXT_LIMIT)
    marked = marked_generated(snapshot, [change.path for change in changes if change.old and change.new])
    offered = cut(changes, blobs, snapshot.project.folder, committed, marked)
    elsewhere = find_git_work(snapshot, folder, collected, offered.changes, blobs)
    hunks = with_reversals(
        lane, offered, store.hunks.offers(run.id, accepted_only=True), SnapshotFiles(snapshot), blobs
    )
    with store.database.transaction():
        if store.hunks.result(run.id, lane) != offered.changes:
            store.runs.update_lane(run.id, lane, check=None)
            if run.facts.settings.check:
                store.runs.update(run.id, evidence=None)
        store.hunks.propose(run.id, lane, offered.changes, hunks)
        sizes = {"added": offered.added, "removed": offered.removed, "files": len(offered.changes)}
        reverts = {"reverts": len(offered.reverts), "mixed_reverts": offered.mixed_reverts}
        notes = (*_about_elsewhere(elsewhere), *_about_reverts(offered), *collected.notes, *offered.notes)
        store.runs.update_lane(run.id, lane, **sizes, **reverts, elsewhere=elsewhere, uncollected=False, notes=notes)
    return offered


def _about_elsewhere(locations: Sequence[str]) -> Iterator[str]:
    if locations:
        yield (
            f"It has work that is not in its diff, in {', '.join(locations)}. "
            "To review that, bring it into the lane's files with a follow-up or in its shell."
        )


def _about_reverts(offered: Cut) -> Iterator[str]:
    if paths := {hunk.path for hunk in offered.reverts}:
        yield (
            listed("It reverted your uncommitted work in", paths)
            + " Those hunks go in only if you name them, and are not in its check, diff, branch or export."
        )
    if paths := {hunk.path for hunk in offered.reverts if hunk.id in offered.mixed_reverts}:
        yield listed("Some of them also hold an edit of its own, which it made without your work", paths)


def _without_later_edits(run: Run, collected: Collected, ended_at: float) -> Collected:
    """What changed after a direct lane died is the user's, and must not be undone as the lane's."""
    present = Worktree(run.root)
    later = {
        each.path for each in collected.changes if (found := present.status(each.path)) and found.st_ctime > ended_at
    }
    notes = [f"{shown_path(path)} changed after the lane had ended, so undo leaves it alone" for path in sorted(later)]
    return Collected(
        tuple(each for each in collected.changes if each.path not in later), (*collected.notes, *notes[:20])
    )


def _log_for_undo(store: Store, run: Run, changes: tuple[Change, ...], offered: Cut) -> None:
    """A direct lane's changes are in the project already, as if they had been accepted."""
    objects, taken = store.home.objects(run.id), tuple(hunk.id for hunk in offered.hunks)
    receipt = direct_receipt(run.facts.snapshot, changes).to_json()
    with locked(store.home.journal(run.root)):
        for oid in {entry.oid for change in changes for entry in (change.old, change.new) if entry}:
            store.home.undo_contents(run.root).copy_from(objects, oid)
        with store.database.transaction():
            entry = Accept(run.id, f"what run {run.id} wrote directly", changes, taken, {}, receipt)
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
        changes += store.lane_records.changes_seen(run_id)
        changes += run.facts.surroundings.files if run.facts.surroundings else ()
        entries = [entry for change in changes for entry in (change.old, change.new) if entry]
        entries += [hunk.base for hunk in hunks if not isinstance(hunk, FileHunk)]
        store.home.objects(run_id).retain({entry.oid for entry in entries})
