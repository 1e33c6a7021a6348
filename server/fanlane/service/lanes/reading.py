"""What a lane did, for reading: its diff, its files and its network log."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from fanlane.broker.log import read_log
from fanlane.keep.patch import patch
from fanlane.model.errors import UsageError
from fanlane.model.files import Blobs, Change, Damaged, Entry, Mode
from fanlane.model.hunk import FileHunk
from fanlane.model.network import LogEntry
from fanlane.model.run import Run
from fanlane.model.text import counted, shown_path
from fanlane.review.bulk import fold
from fanlane.review.lines import TEXT_LIMIT, apply, is_text, split
from fanlane.review.place import edit_of
from fanlane.service.context import Context
from fanlane.service.lanes.live import is_away, is_live, live_changes
from fanlane.service.lanes.readable import readable
from fanlane.service.lanes.recovering import check_collected
from fanlane.service.review.choosing import find_offer
from fanlane.service.review.seen import changes_since, note_look

_LARGEST_BINARY = 16 << 20
_MOST_NAMED = 200


def lane_changes(context: Context, run: Run, lane: str) -> tuple[Change, ...]:
    check_collected(run, lane)
    return context.store.hunks.result(run.id, run.lane(lane).id)


@dataclass(frozen=True)
class Compared:
    own: tuple[Change, ...]
    other: tuple[Change, ...]
    blobs: Blobs
    is_live: bool
    """Whether one of the two is still at work, so that these are its files as they are now."""


def compared(context: Context, run: Run, lane: str, against: str | None) -> Compared:
    """The changes of a lane, and of the one that it is to be shown against."""
    lanes = [run.lane(name) for name in (lane, against) if name]
    working = [each for each in lanes if is_live(context, run, each)]
    live, blobs = live_changes(context, run, working) if working else ({}, context.home.objects(run.id))
    own, *others = (live[each.id] if each.id in live else lane_changes(context, run, each.id) for each in lanes)
    return Compared(own, others[0] if others else (), blobs, bool(working))


def changes_between(sides: Compared) -> list[Change]:
    """What turns the snapshot, or another lane's result, into this lane's."""
    changes = {change.path: change for change in sides.own}
    for other in sides.other:
        changes[other.path] = Change(
            other.path, other.new, changes[other.path].new if other.path in changes else other.old
        )
    return [change for change in changes.values() if change.old != change.new]


def lane_diff(
    context: Context,
    run: Run,
    lane: str,
    against: str | None = None,
    *,
    whole: bool,
    since_seen: bool = False,
    is_for_user: bool = True,
) -> Iterator[bytes]:
    """From the snapshot, from another lane's result, or from its own as the user last saw that.

    Unless it is `whole`, binary and bulk output is only named. Only what `is_for_user` counts as their look.
    """
    if since_seen and against:
        raise UsageError("A diff is either against another lane, or since you last looked. Ask for one of them.")
    found = changes_between(sides := compared(context, run, lane, against))
    found = changes_since(context, run, run.lane(lane).id, found) if since_seen else found
    changes = {change.path: change for change in found}
    if is_for_user and not sides.is_live:
        note_look(context, run, [run.lane(lane).id])
    for each in map(run.lane, filter(None, (lane, against))):
        if each.is_held or (each.is_at_work and is_away(context, run, each)):
            where = "is open in a shell or a kept sandbox" if each.is_held else "works on another machine"
            context.warn(f"Lane {each.id} {where}. What it is changing now is not in this diff.")
    if sides.is_live and not whole:
        yield b"# Still at work: this is how the files are now. It can be accepted once the turn ends.\n"
        for group in fold(found)[0]:
            yield f"# {shown_path(group.folder or './')}: {counted(len(group.changes), 'file')}, not shown\n".encode()
            for change in group.changes:
                del changes[change.path]
    elif against is None and not whole:
        for offer in context.store.hunks.offers(run.id):
            hunk = offer.hunk
            if isinstance(hunk, FileHunk) and hunk.action == "bulk" and run.lane(lane).id in offer.lanes:
                if since_seen and not any(change.path in changes for change in hunk.changes):
                    continue
                yield f"# {shown_path(hunk.path)}: {hunk.summary}, not shown\n".encode()
                for change in hunk.changes:
                    changes.pop(change.path, None)
    damaged, blobs = None, sides.blobs
    for path in sorted(changes):
        is_huge = any(entry and entry.size > _LARGEST_BINARY for entry in (changes[path].old, changes[path].new))
        if whole and is_huge:
            context.warn(f"{shown_path(path)} is only named. Export the lane as a patch for all of it.")
        try:
            yield from list(patch([changes[path]], blobs, binary=not is_huge) if whole else _read(changes[path], blobs))
        except Damaged as error:
            damaged = error
            yield f"# {error}\n".encode()
    if damaged and whole:
        raise damaged


def hunk_diff(context: Context, run: Run, name: str) -> Iterator[bytes]:
    hunk, blobs = find_offer(run, context.store.hunks.offers(run.id), name).hunk, context.home.objects(run.id)
    if not isinstance(hunk, FileHunk):
        content = b"".join(apply(split(blobs.read(hunk.base.oid)), [edit_of(hunk)]))
        new = Entry(hunk.base.mode, blobs.put(content), len(content))
        yield from patch([Change(hunk.path, hunk.base, new)], blobs)
        return
    yield f"# {shown_path(hunk.path)}: {hunk.summary}\n".encode()
    if hunk.action == "bulk":
        yield from (f"# {shown_path(change.path)}\n".encode() for change in hunk.changes[:_MOST_NAMED])
        if more := len(hunk.changes[_MOST_NAMED:]):
            yield f"# … and {counted(more, 'more file')}\n".encode()
    elif hunk.action not in ("rename", "convert"):
        for change in hunk.changes:
            yield from _read(change, blobs)


def _read(change: Change, blobs: Blobs) -> Iterator[bytes]:
    """Its patch, for the eye only."""
    sides = change.old, change.new
    if all(each is None or (each.size <= TEXT_LIMIT and each.mode != Mode.SYMLINK) for each in sides):
        old, new = (blobs.read(each.oid) if each else b"" for each in sides)
        if is_text(old) and is_text(new) and (shown := readable(change.path, old, new)).remark:
            yield f"# {shown_path(change.path)}: {shown.remark}\n".encode()
            before, after = (
                each and replace(each, oid=blobs.put(text), size=len(text))
                for each, text in zip(sides, (shown.old, shown.new), strict=True)
            )
            change = Change(change.path, before, after)
    yield from patch([change], blobs, binary=False)


def network_log(context: Context, run: Run, lane: str) -> list[LogEntry]:
    return read_log(context.home.lane(run.id, run.lane(lane).id).network_log)
