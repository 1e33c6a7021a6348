"""What a lane has changed since the user last looked at its work."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Change, Entry
from fanlane.model.hunk import Offer
from fanlane.model.run import Run
from fanlane.review.lines import TEXT_LIMIT, apply, diff, is_text, split
from fanlane.review.quoting import gist
from fanlane.service.context import Context
from fanlane.store.lane_records import Look
from fanlane.workspace.snapshot.store import SnapshotFiles


def note_look(context: Context, run: Run, lanes: Collection[str], *, if_first: bool = False) -> None:
    """The user has been shown these lanes' work. What their next turns change counts as new."""
    store, offers = context.store, None
    # Reading must go on working on a full disk.
    with suppress(FanlaneError, OSError):
        for lane in (each for each in run.lanes if each.id in lanes and each.spec.installed):
            before, changes = store.lane_records.look(run.id, lane.id, "looked"), store.hunks.result(run.id, lane.id)
            has_result = lane.elsewhere is not None and not lane.uncollected
            if (has_result or changes) and not (before and (if_first or before.changes == changes)):
                offers = store.hunks.offers(run.id) if offers is None else offers
                hunks = {each.hunk.id: gist(each.hunk) for each in offers if lane.id in each.lanes}
                store.lane_records.put_look(run.id, lane.id, Look(changes, hunks))


def new_hunks(context: Context, run: Run, offers: Sequence[Offer], lane: str | None) -> frozenset[str]:
    """Without a lane, a hunk is new if it is so in each lane that proposes it."""
    new = {each.id: _new_in(context, run, offers, each.id) for each in run.chosen(lane) if each.turn > 1}
    if not any(new.values()):
        return frozenset()
    return frozenset(
        offer.hunk.id
        for offer in offers
        if offer.lanes and all(offer.hunk.id in new.get(name, ()) for name in ([lane] if lane else offer.lanes))
    )


def _new_in(context: Context, run: Run, offers: Sequence[Offer], lane: str) -> set[str]:
    if (seen := context.store.lane_records.look(run.id, lane, "seen")) is None:
        return set()
    own = {each.hunk.id: each.hunk for each in offers if lane in each.lanes}
    # After a refresh the same hunks have other ids.
    gone, new = Counter(digest for name, digest in seen.hunks.items() if name not in own), set()
    for name in (name for name in own if name not in seen.hunks):
        gone[digest := gist(own[name])] -= 1
        if gone[digest] < 0:
            new.add(name)
    return new


def changes_since(context: Context, run: Run, lane: str, now: Sequence[Change]) -> list[Change]:
    """What turns the lane's result as the user saw it into `now`. All of it, if they saw none before its turn."""
    seen = context.store.lane_records.look(run.id, lane, "seen")
    changes = {change.path: change for change in now}
    changes |= {change.path: change for change in _since(context, run, seen.changes if seen else (), changes)}
    return [change for change in changes.values() if change.old != change.new]


def _since(context: Context, run: Run, seen: Sequence[Change], now: dict[str, Change]) -> Iterator[Change]:
    blobs, files = context.home.objects(run.id), SnapshotFiles(run.facts.snapshot)
    for then in seen:
        if (change := now.get(then.path)) is None:
            base = files.entry(then.path)
            if base and base != then.old and base != then.new:
                blobs.put(files.read(then.path) or b"")
            change = Change(then.path, base, base)
        yield Change(then.path, then.new if then.old == change.old else _moved(then, change.old, blobs), change.new)


def _moved(then: Change, base: Entry | None, blobs: Blobs) -> Entry | None:
    """The seen version on the base that a refresh has given the lane, so that the user's edits are not the lane's."""
    if not (then.old and then.new and base) or max(then.old.size, then.new.size, base.size) > TEXT_LIMIT:
        return base
    contents = [blobs.read(each.oid) for each in (then.old, then.new, base)]
    if not all(map(is_text, contents)):
        return base
    old, seen, moved = map(split, contents)
    users = diff(old, moved)
    lanes = [edit for edit in diff(old, seen) if not any(map(edit.collides, users))]
    content = b"".join(apply(old, [*users, *lanes]))
    return Entry(then.new.mode, blobs.put(content), len(content))
