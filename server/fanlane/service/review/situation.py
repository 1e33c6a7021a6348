"""One hunk among the others, as the project is now, and the user's side of its conflict."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fanlane.keep.patch import patch
from fanlane.model.files import Change, Entry
from fanlane.model.hunk import FileHunk, LinesHunk, Offer
from fanlane.model.links import Links
from fanlane.model.run import Run
from fanlane.review.draft import Draft
from fanlane.review.lines import BOM, apply, diff, is_text, line_ending, split, with_ending
from fanlane.review.place import Placed, Placement
from fanlane.service.context import Context
from fanlane.service.review.choosing import find_offer
from fanlane.service.review.intents import finish_writes
from fanlane.service.review.links import links
from fanlane.service.review.working_copy import Buffers, WorkingCopy


@dataclass(frozen=True)
class Situation:
    placed: Placed
    rivals: Sequence[Placed]
    """Those that are open or accepted."""
    offers: Sequence[Offer]
    links: Links
    accepted: frozenset[str]
    """Of the hunks in its file, and of those that it needs."""
    file_lanes: Sequence[str]
    """The lanes that changed its file, but for one whose version the user has already."""


def situation(context: Context, run: Run, name: str, buffers: Buffers) -> Situation:
    placement, offer = _placement(context, run, name, buffers)
    found = links(context, run, placement.offers)
    group = next(group for group in placement.groups.values() if offer in group)
    in_file = {each.hunk.id for each in group}
    needed = {need.hunk for lane in offer.lanes for need in found.of(offer.hunk.id, lane)}
    placed = {each.id: each for each in placement.place(only=in_file | needed)}
    own = placed[offer.hunk.id]
    accepted = frozenset(each.id for each in placed.values() if each.state == "accepted")
    proposed = {lane.id: {each.hunk.id for each in group if lane.id in each.lanes} for lane in run.lanes}
    is_adjusted = any(placed[each].adjustment for each in in_file & placed.keys())
    lanes = [lane for lane, ids in proposed.items() if ids and (is_adjusted or ids != accepted & in_file)]
    is_batch = isinstance(offer.hunk, FileHunk) and offer.hunk.is_batch
    rivals = [placed[each] for each in own.rivals if each in placed and placed[each].state != "rejected"]
    return Situation(own, rivals, placement.offers, found, accepted, [] if is_batch else lanes)


def conflict(context: Context, run: Run, name: str, buffers: Buffers) -> tuple[Placed, bytes] | None:
    """For a hunk in conflict, a patch of what has become of the snapshot's text there. It can be empty."""
    placement, offer = _placement(context, run, name, buffers)
    (placed,) = placement.place(only={offer.hunk.id})
    if placed.state != "conflict":
        return None
    hunk, draft = offer.hunk, placement.draft
    changes = _file_now(hunk, placed, draft) if isinstance(hunk, FileHunk) else _lines_now(hunk, placed, draft)
    return placed, b"".join(patch(changes, draft, binary=False))


def _placement(context: Context, run: Run, name: str, buffers: Buffers) -> tuple[Placement, Offer]:
    finish_writes(context, run.root)
    offers = context.store.hunks.offers(run.id)
    draft = WorkingCopy(run.root, buffers).draft(context.home.objects(run.id))
    return Placement(offers, draft), find_offer(run, offers, name)


def _file_now(hunk: FileHunk, placed: Placed, draft: Draft) -> Iterator[Change]:
    if not hunk.is_batch and hunk.action not in ("rename", "mode"):
        yield Change(hunk.path, hunk.changes[-1].old, draft.hold(placed.path))


def _lines_now(hunk: LinesHunk, placed: Placed, draft: Draft) -> Iterator[Change]:
    """Only the user's edits that meet the hunk, and not those elsewhere in the file."""
    base, now = draft.read(hunk.base.oid), draft.text(placed.path)
    if now is None or not is_text(now):
        return
    if (ending := line_ending(base)) in ("lf", "crlf"):
        now = with_ending(now, "crlf" if ending == "crlf" else "lf")
    now = BOM * base.startswith(BOM) + now.removeprefix(BOM)
    lines, meeting, shift = split(base), [], 0
    for edit in diff(lines, split(now)):
        first = edit.start + shift
        is_there_now = first <= placed.end and placed.start <= first + len(edit.new)
        if is_there_now or (edit.start <= hunk.end and hunk.start <= edit.end):
            meeting.append(edit)
        shift += edit.growth
    content = b"".join(apply(lines, meeting))
    yield Change(hunk.path, hunk.base, Entry(hunk.base.mode, draft.put(content), len(content)))
