"""The two sides of a change to one file, for an editor's own diff or preview."""

from dataclasses import dataclass

from fanlane.model.errors import FanlaneError, UsageError, instead
from fanlane.model.files import Blobs, Entry
from fanlane.model.hunk import FileHunk
from fanlane.model.run import Run
from fanlane.model.text import byte_size, shown_path
from fanlane.review.accept import accept
from fanlane.review.lines import TEXT_LIMIT, is_text
from fanlane.review.place import Placement, origin
from fanlane.service.context import Context
from fanlane.service.lanes.reading import compared
from fanlane.service.review.choosing import find_offer
from fanlane.service.review.working_copy import Buffers, WorkingCopy

LARGEST_EXACT = 32 << 20


@dataclass(frozen=True)
class Side:
    path: str
    entry: Entry | None
    """`None` if there is no such file."""
    source: Blobs | WorkingCopy

    def _read(self) -> bytes:
        if self.entry is None:
            return b""
        return self.source.read(self.path if isinstance(self.source, WorkingCopy) else self.entry.oid) or b""

    def text(self) -> bytes | None:
        """`None` if it is not text, or is too large."""
        if self.entry and self.entry.size > TEXT_LIMIT:
            return None
        return content if is_text(content := self._read()) else None

    def exact(self, run: Run, lane: str) -> bytes | None:
        if self.entry and self.entry.size > LARGEST_EXACT:
            raise FanlaneError(
                f"{shown_path(self.path)} is {byte_size(self.entry.size)}, and an editor is sent at most "
                f"{byte_size(LARGEST_EXACT)}. Export the lane to look at it.",
                instead("Export the lane", "export", run=run.id, lane=lane),
            )
        return self._read() if self.entry else None


def lane_sides(context: Context, run: Run, lane: str, path: str, against: str | None = None) -> tuple[Side, Side]:
    """The file as the snapshot has it, or as the lane `against` left it, and then as `lane` left it."""

    sides = compared(context, run, lane, against)
    own, other = (
        next((it for it in changes if _is_named(it.path, path)), None) for changes in (sides.own, sides.other)
    )
    if not (either := own or other):
        who = f"Neither lane {lane} nor lane {against} changed" if against else f"Lane {lane} did not change"
        raise UsageError(f"{who} {shown_path(path)}.")
    blobs = sides.blobs
    return (
        Side(either.path, other.new if other else either.old, blobs),
        Side(either.path, own.new if own else either.old, blobs),
    )


def hunk_sides(context: Context, run: Run, name: str, path: str, buffers: Buffers) -> tuple[Side, Side]:
    """The user's file, and what accepting this one hunk makes of it. In a conflict, that is the lane's side.

    `path` matters only for a hunk of several files.
    """
    offers, seen = context.store.hunks.offers(run.id), WorkingCopy(run.root, buffers)
    hunk, draft = find_offer(run, offers, name).hunk, seen.draft(context.home.objects(run.id))
    placement = Placement(offers, draft)
    if isinstance(hunk, FileHunk) and hunk.is_batch:
        named = [each.path for each in hunk.changes if _is_named(each.path, path)]
        if not named:
            raise UsageError(f"Hunk {hunk.id} has no file {shown_path(path)}. Its diff lists those that it has.")
        source = target = named[0]
    else:
        source = target = placement.review(origin(hunk)).path
    for step in accept(placement, {hunk.id}, theirs=True):
        target = step.target if step.source != step.target else target
    return Side(source, seen.entry(source), seen), Side(target, draft.hold(target), draft)


def _is_named(path: str, name: str) -> bool:
    return name in (path, shown_path(path))
