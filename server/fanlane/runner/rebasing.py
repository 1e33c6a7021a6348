"""Makes a newer snapshot a run's base. Every lane's result is carried onto it, and no lane's files are touched."""

import time
from collections.abc import Sequence
from dataclasses import replace

from fanlane.model.files import Blobs, Change
from fanlane.model.hunk import Offer
from fanlane.model.lane import Lane
from fanlane.model.own_work import OwnWork
from fanlane.model.run import Run, RunFacts, Surroundings
from fanlane.model.snapshot import Snapshot
from fanlane.review.carried import changes_of, is_taken, placed_in, successors, taken_form
from fanlane.review.cut import Cut
from fanlane.review.place import Placed
from fanlane.runner.absorbed import earlier_accepts, is_undone, save_accepts
from fanlane.runner.own_work import cut_merged, merged_onto, with_taken
from fanlane.runner.results import HELD_BACK, Result, record_result
from fanlane.store.accepts import UNDO_DEPTH
from fanlane.store.rejections import Mark
from fanlane.store.store import Store
from fanlane.workspace.snapshot.store import SnapshotFiles, record_of


def rebase(store: Store, run: Run, snapshot: Snapshot) -> bool:
    """All or nothing. Returns false, having changed nothing, if the run's hunks or decisions are no longer `run`'s."""
    blobs, files = store.home.objects(run.id), SnapshotFiles(snapshot)
    placed = placed_in(store.hunks.offers(run.id), files, blobs)
    accepts = earlier_accepts(store, run)
    undone = [_undone(store, run, placed_in(offers, files, blobs)) for offers in accepts]
    collected = store.hunks.lanes_with_results(run.id)
    carried = {it.id: _carry(store, run, it, snapshot, placed, undone) for it in run.lanes if it.id in collected}
    rejected = [mark for lane, each in carried.items() for mark in _rejected(lane, placed, each.offered, blobs)]
    absorbed = [each.offer for each in placed if is_taken(each) and each.offer.accepted]
    standing = [[each for each in offers if each not in gone] for offers, gone in zip(accepts, undone, strict=True)]
    with store.database.transaction():
        now = store.runs.get(run.id)
        if now is None or (now.review_revision, now.facts.decisions) != (run.review_revision, run.facts.decisions):
            return False
        save_accepts(store, run, len(accepts), absorbed)
        store.folders.add_snapshot(run.id, snapshot.id)
        store.hunks.forget_all_but(run.id, {hunk.id for each in carried.values() for hunk in each.offered.hunks})
        now = replace(now, facts=_on(now.facts, snapshot))
        store.runs.change(run.id, lambda _: now.facts)
        for lane in now.lanes:
            store.runs.update_lane(
                run.id,
                lane.id,
                check=None,
                is_behind=lane.footprint is not None or not lane.has_ended,
                notes=tuple(note for note in lane.notes if not note.startswith(HELD_BACK)),
                absorbed=sum(lane.id in each.lanes for offers in (*standing, absorbed) for each in offers),
            )
            if result := carried.get(lane.id):
                record_result(store, now, lane.id, result, result.offered.hunks)
        store.hunks.rejections.carry_over(run.id, rejected)
    for number, offers in enumerate(standing):  # Only now, as giving a hunk back twice does no harm.
        if undone[number]:
            save_accepts(store, run, number, offers)
    return True


def _on(facts: RunFacts, snapshot: Snapshot) -> RunFacts:
    # The user's builds are of the files on disk, which are not the snapshot's while a buffer is unsaved.
    built_before = (snapshot.location / "record.json").stat().st_mtime if snapshot.unsaved else time.time()
    surroundings = Surroundings(tuple(record_of(snapshot).dependencies), (), built_before)
    return replace(
        facts,
        snapshot=snapshot,
        earlier=(*facts.earlier, facts.snapshot),
        surroundings=surroundings,
        decisions=facts.decisions + 1,  # A check of the mix that is under way is then stale.
        evidence=None,
        mix=None,
        trouble=None,
        for_apps=facts.for_apps and replace(facts.for_apps, surroundings=surroundings),
    )


def own_work(store: Store, run: Run, lane: str) -> OwnWork:
    return store.own_work.get(run.id, lane) or OwnWork(run.facts.snapshot.id, store.hunks.result(run.id, lane))


def _carry(
    store: Store, run: Run, lane: Lane, onto: Snapshot, placed: Sequence[Placed], undone: Sequence[Sequence[Offer]]
) -> Result:
    blobs, work = store.home.objects(run.id), own_work(store, run, lane.id)
    # What an earlier refresh found accepted, and the user has taken out since, is the lane's again.
    for snapshot, offers in reversed(list(zip(run.facts.earlier, undone, strict=True))):
        own = [each for each in offers if _is_of(each, lane)]
        back = [Change(each.path, each.new, each.old) for each in changes_of(own, SnapshotFiles(snapshot), blobs)]
        work = with_taken(run, work, back, snapshot, blobs)
    taken = [each for each in placed if _is_of(each.offer, lane) and is_taken(each)]
    changes = changes_of(map(taken_form, taken), SnapshotFiles(run.facts.snapshot), blobs)
    work = with_taken(run, work, changes, run.facts.snapshot, blobs)
    merged = merged_onto(onto, run, work, blobs)
    return Result(cut_merged(merged, onto, blobs), work, merged)


def _undone(store: Store, run: Run, absorbed: Sequence[Placed]) -> list[Offer]:
    """The files cannot show the undoing of a hunk that revised an earlier one, but the undo log has a gap there."""
    log = {number for number, _ in store.accepts.log(run.root)} if absorbed else set()
    oldest = min(log) if len(log) > UNDO_DEPTH // 2 else 0  # A long log may have lost its oldest entries.
    return [
        each.offer
        for each in absorbed
        if is_undone(each) or (each.offer.accepted not in log and (each.offer.accepted or 0) > oldest)
    ]


def _is_of(offer: Offer, lane: Lane) -> bool:
    return lane.id in (offer.lanes if offer.accepted is None else (*offer.lanes, *offer.former_lanes))


def _rejected(lane: str, placed: Sequence[Placed], offered: Cut, blobs: Blobs) -> list[Mark]:
    own = [each for each in placed if lane in each.offer.lanes and each.offer.is_rejected(lane)]
    found = successors([each for each in own if each.state != "accepted"], offered.hunks, blobs)
    return [(hunk.id, None if before.offer.rejected else lane) for before, hunk in found]
