"""Turns what a lane left into its hunks, and stores them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fanlane.keep.journal import locked
from fanlane.keep.worktree import Worktree
from fanlane.model.files import Blobs, Change
from fanlane.model.hunk import FileHunk, Hunk
from fanlane.model.own_work import OwnWork
from fanlane.model.run import Accept, Run
from fanlane.model.snapshot import Collected
from fanlane.model.text import shown_path
from fanlane.review.cut import Cut, cut
from fanlane.review.lines import TEXT_LIMIT
from fanlane.review.merge import Merged
from fanlane.review.merge_lines import has_markers
from fanlane.review.reversals import with_reversals
from fanlane.runner.absorbed import earlier_accepts
from fanlane.runner.own_work import cut_merged, lane_snapshot, merged_onto
from fanlane.store.store import Store
from fanlane.workspace.diff.changes import collect
from fanlane.workspace.diff.committed import find_committed
from fanlane.workspace.diff.git_work import find_git_work
from fanlane.workspace.git.attributes import marked_generated
from fanlane.workspace.lane.direct import direct_receipt, restore_access
from fanlane.workspace.lane.layout import find_lane
from fanlane.workspace.snapshot.notes import listed
from fanlane.workspace.snapshot.store import SnapshotFiles

HELD_BACK = ("It reverted your uncommitted work", "Some of them also hold an edit")
"""How the notes on a lane's reverts begin."""


@dataclass(frozen=True)
class Result:
    offered: Cut
    """It starts from the run's snapshot."""
    work: OwnWork
    merged: Merged | None = None
    """Only after a refresh."""


def collect_lane(store: Store, run: Run, lane: str, ended_at: float | None = None) -> tuple[Change, ...]:
    """Returns the lane's changes as they are offered. `ended_at` is for a lane that is collected long after."""
    folder = store.home.lane(run.id, lane).workspace
    collected = collect(lane_snapshot(store, run, lane), folder, store.home.objects(run.id))
    if run.facts.settings.plan:
        edited = [change.path for change in collected.changes]
        notes = [listed("It was to plan only, so its edits are left out, in", edited)] if edited else []
        collected = Collected((), tuple(notes))
    if run.facts.settings.direct and collected.left_behind and ended_at is None:
        restore_access(run.facts.snapshot)
        collected = collect(run.facts.snapshot, folder, store.home.objects(run.id))
    if run.facts.settings.direct and ended_at is not None:
        collected = _without_later_edits(run, collected, ended_at)
    if lane in (now := store.runs.get(run.id) or run).referees:
        collected = _of_a_referee(store, now, collected)
    offered = propose(store, run, lane, collected.changes, collected)
    if run.facts.settings.direct and collected.changes:
        _log_for_undo(store, run, collected.changes, offered)
    return offered.changes


def _of_a_referee(store: Store, run: Run, collected: Collected) -> Collected:
    from fanlane.compare.referee import only_tests

    rivals = [change for lane in run.attempts for change in store.hunks.result(run.id, lane.id)]
    tests = only_tests(collected.changes, rivals, store.home.objects(run.id), run.facts.settings.check or "")
    edited = sorted(change.path for change in set(collected.changes).difference(tests))
    notes = [listed("A referee only adds tests, so its other edits are left out, in", edited)] if edited else []
    return replace(collected, changes=tuple(tests), notes=(*collected.notes, *notes))


def propose(store: Store, run: Run, lane: str, changes: Sequence[Change], collected: Collected | None = None) -> Cut:
    """A lane that came from a patch has no files, and so nothing that was `collected`."""
    blobs, collected = store.home.objects(run.id), collected or Collected(())
    own, folder = own_cut(store, run, lane, changes, blobs), store.home.lane(run.id, lane).workspace
    elsewhere = find_git_work(lane_snapshot(store, run, lane), folder, collected, own.changes, blobs)
    while True:
        run = store.runs.get(run.id) or run
        result, accepted = result_of(store, run, lane, own, blobs), store.hunks.offers(run.id, accepted_only=True)
        hunks = with_reversals(lane, result.offered, accepted, SnapshotFiles(run.facts.snapshot), blobs)
        with store.database.transaction():
            if store.runs.refreshes(run.id) in (None, len(run.facts.earlier)):  # Or else its base has just moved on.
                record_result(store, run, lane, result, hunks)
                notes = (*_about_elsewhere(elsewhere), *_about_reverts(result.offered), *collected.notes, *own.notes)
                if own.reverts and not result.offered.reverts:
                    notes += (f"{HELD_BACK[0]} in its own, earlier files. Those hunks are left out.",)
                store.runs.update_lane(run.id, lane, elsewhere=elsewhere, uncollected=False, notes=notes)
                return result.offered


def own_cut(store: Store, run: Run, lane: str, changes: Sequence[Change], blobs: Blobs) -> Cut:
    """Cuts a lane's changes against the snapshot that its files lie on."""
    snapshot, folder = lane_snapshot(store, run, lane), store.home.lane(run.id, lane).workspace
    # What a direct lane reverted is gone from the project already, so nothing can be held back.
    committed = {} if run.facts.settings.direct else find_committed(snapshot, folder, changes, TEXT_LIMIT)
    if committed and run.facts.earlier and (made := find_lane(folder)):
        # A conflict holds the lines that the user's replaced, which is no revert of theirs.
        texts = (it for it in changes if made.is_marked and it.path in committed)
        marked_up = {
            it.path for it in texts if it.new and it.new.size <= TEXT_LIMIT and has_markers(blobs.read(it.new.oid))
        }
        committed = {path: it for path, it in committed.items() if path not in (*marked_up, *made.unsettled)}
    marked = marked_generated(snapshot, [change.path for change in changes if change.old and change.new])
    return cut(changes, blobs, snapshot.project.folder, committed, marked)


def result_of(store: Store, run: Run, lane: str, own: Cut, blobs: Blobs) -> Result:
    work = OwnWork(lane_snapshot(store, run, lane).id, own.changes)
    if not run.facts.earlier:
        return Result(own, work)
    if folder := find_lane(store.home.lane(run.id, lane).workspace):
        now = {each.path: each.new.oid if each.new else "" for each in own.changes}
        unsettled = tuple(path for path, oid in folder.unsettled.items() if now.get(path) == oid)
        work = replace(work, unsettled=unsettled, is_marked=folder.is_marked)
    if before := store.own_work.get(run.id, lane):
        work = replace(work, taken=before.taken)
    merged, is_behind = merged_onto(run.facts.snapshot, run, work, blobs), work.snapshot != run.facts.snapshot.id
    if not is_behind and own.changes == merged.changes == merged.clean:
        return Result(own, work, merged)
    offered = cut_merged(merged, run.facts.snapshot, blobs)
    if not is_behind:
        offered = replace(offered, hunks=(*offered.hunks, *own.reverts), mixed_reverts=own.mixed_reverts)
    return Result(offered, work, merged)


def record_result(store: Store, run: Run, name: str, result: Result, hunks: Sequence[Hunk]) -> None:
    """Call it in a transaction."""
    offered, merged, work = result.offered, result.merged, result.work
    is_marked = bool(merged and merged.marked and work.is_marked)
    was_marked = any(lane.has_markers for lane in run.lanes if lane.id == name)
    if store.hunks.result(run.id, name) != offered.changes or is_marked != was_marked:
        store.runs.update_lane(run.id, name, check=None)
        if name in run.referees:  # What is known of the other lanes still holds.
            store.runs.change(run.id, lambda now: replace(now, evidence=now.evidence and now.evidence.without(name)))
        elif run.facts.settings.check:
            store.runs.update(run.id, evidence=None)
    store.hunks.propose(run.id, name, offered.changes, hunks)
    sizes = {"added": offered.added, "removed": offered.removed, "files": len(offered.changes)}
    store.runs.update_lane(run.id, name, **sizes, reverts=len(offered.reverts), mixed_reverts=offered.mixed_reverts)
    if merged:
        store.own_work.put(run.id, name, work)
        is_behind = work.snapshot != run.facts.snapshot.id and bool(find_lane(store.home.lane(run.id, name).workspace))
        conflicts = tuple(sorted({*merged.marked, *merged.whole}))
        store.runs.update_lane(run.id, name, is_behind=is_behind, conflicts=conflicts, has_markers=is_marked)


def _about_elsewhere(locations: Sequence[str]) -> Iterator[str]:
    if locations:
        yield (
            f"It has work that is not in its diff, in {', '.join(locations)}. "
            "To review that, bring it into the lane's files with a follow-up or in its shell."
        )


def _about_reverts(offered: Cut) -> Iterator[str]:
    if paths := {hunk.path for hunk in offered.reverts}:
        yield (
            listed(f"{HELD_BACK[0]} in", paths)
            + " Those hunks go in only if you name them, and are not in its check, diff, branch or export."
        )
    if paths := {hunk.path for hunk in offered.reverts if hunk.id in offered.mixed_reverts}:
        yield listed(f"{HELD_BACK[1]} of its own, which it made without your work", paths)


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
        hunks += (offer.hunk for offers in earlier_accepts(store, run) for offer in offers)
        works = [work for lane in run.lanes if (work := store.own_work.get(run_id, lane.id))]
        changes = [change for lane in run.lanes for change in store.hunks.result(run_id, lane.id)]
        changes += (change for work in works for change in work.changes)
        changes += [change for hunk in hunks if isinstance(hunk, FileHunk) for change in hunk.changes]
        changes += store.lane_records.changes_seen(run_id)
        changes += run.facts.surroundings.files if run.facts.surroundings else ()
        changes += run.facts.for_apps.surroundings.files if run.facts.for_apps else ()
        entries = [entry for change in changes for entry in (change.old, change.new) if entry]
        entries += [hunk.base for hunk in hunks if not isinstance(hunk, FileHunk)]
        entries += (entry for work in works for files in work.taken.values() for entry in files.values() if entry)
        store.home.objects(run_id).retain({entry.oid for entry in entries})
