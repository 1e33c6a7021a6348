"""Says of each hunk whether it is in the project, can go in, or has something in its way."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change, Entry, Mode
from fanlane.model.hunk import FileHunk, Hunk, HunkState, LinesHunk, Offer
from fanlane.model.text import shown_path
from fanlane.review.document import Document
from fanlane.review.draft import Draft
from fanlane.review.lines import Edit, is_text, split

type Ids = Collection[str] | None


@dataclass(frozen=True, slots=True)
class Placed:
    offer: Offer
    state: HunkState
    path: str
    """Where its file is now: an accepted rename takes the file's other hunks along."""
    start: int = 0
    end: int = 0
    old_text: str = ""
    new_text: str = ""
    """With `old_text`, what accepting does to lines `start` to `end`. For a conflict, what the lane's side does."""
    reason: str = ""
    rivals: tuple[str, ...] = ()
    """The hunks that cannot be taken together with this one."""

    @property
    def id(self) -> str:
        return self.offer.hunk.id

    @property
    def is_open(self) -> bool:
        return self.state in ("pending", "conflict")


def origin(hunk: Hunk) -> str:
    """The snapshot's path of the file that a hunk is about."""
    return hunk.changes[0].path if isinstance(hunk, FileHunk) and hunk.action == "rename" else hunk.path


def by_origin(offers: Iterable[Offer]) -> dict[str, list[Offer]]:
    groups = defaultdict(list)
    for offer in offers:
        stands_alone = isinstance(offer.hunk, FileHunk) and offer.hunk.action == "revision"
        groups[offer.hunk.id if stands_alone else origin(offer.hunk)].append(offer)
    return groups


def edit_of(hunk: LinesHunk) -> Edit:
    return Edit(hunk.start, hunk.end, tuple(split(hunk.text.encode())))


def place(offers: Iterable[Offer], draft: Draft, lane: str | None = None, only: Ids = None) -> list[Placed]:
    """Places the hunks of one lane, or of all, or `only` some. The others' accepts are always taken into account."""
    placed = [
        each
        for group in by_origin(offers).values()
        if any(_asked_for(group, lane, only))
        for each in _place_file(group, draft, lane, only)
    ]
    return sorted(placed, key=lambda each: (each.path, each.start, each.end))


def _asked_for(offers: Iterable[Offer], lane: str | None, only: Ids) -> Iterator[Offer]:
    for offer in offers:
        if (lane in offer.lanes if lane else offer.lanes) and (only is None or offer.hunk.id in only):
            yield offer


def _place_file(offers: Sequence[Offer], draft: Draft, lane: str | None, only: Ids) -> list[Placed]:
    try:
        return list(FileReview(offers, draft).place(lane, only))
    except FanlaneError as error:  # One file that cannot be read must not hide the others.
        return [
            Placed(each, "rejected" if each.is_rejected(lane) else "conflict", each.hunk.path, reason=str(error))
            for each in _asked_for(offers, lane, only)
        ]


# An accept looks at the text that was just placed, and then looks again.
_document = lru_cache(maxsize=1)(Document)
_last_base = "", b""


def _base(oid: str, draft: Draft) -> bytes:
    """Each keystroke asks for the same one."""
    global _last_base
    if (last := _last_base)[0] != oid:
        _last_base = last = oid, draft.read(oid)
    return last[1]


class FileReview:
    """Every lane's hunks about one file of the snapshot."""

    def __init__(self, offers: Sequence[Offer], draft: Draft) -> None:
        self.offers, self._draft = offers, draft
        self._newest_first = sorted(
            (offer for offer in offers if offer.accepted is not None), key=lambda offer: -(offer.accepted or 0)
        )
        self.origin = origin(offers[0].hunk)
        self.path = self._whereabouts()
        lines = [offer.hunk for offer in offers if isinstance(offer.hunk, LinesHunk)]
        self.edits = {hunk.id: edit_of(hunk) for hunk in lines}
        self.base = _base(lines[0].base.oid, draft) if lines else b""
        self._accepted = {self.edits[each.hunk.id]: each for each in self._newest_first if each.hunk.id in self.edits}
        current = draft.text(self.path) if lines else None
        self.document = (
            _document(self.base, tuple(self._accepted), current) if current is not None and is_text(current) else None
        )

    def _whereabouts(self) -> str:
        for offer in (*self._newest_first, *self.offers):
            hunk = offer.hunk
            if isinstance(hunk, FileHunk) and hunk.action == "rename":
                there = self._draft.entry(hunk.path)
                moved = there and (offer.accepted is not None or there == hunk.changes[1].new)
                if moved and not self._draft.entry(self.origin):
                    return hunk.path
        return self.origin

    def place(self, lane: str | None = None, only: Ids = None) -> Iterator[Placed]:
        rivals = self._rivals()
        for offer in _asked_for(self.offers, lane, only):
            yield self.place_one(offer, lane, tuple(rivals[offer.hunk.id]))

    def place_one(self, offer: Offer, lane: str | None = None, rivals: tuple[str, ...] = ()) -> Placed:
        hunk = offer.hunk
        if isinstance(hunk, LinesHunk):
            is_in, reason, (start, end, old, new) = self._judge_lines(offer, hunk)
            path = self.path
        else:
            is_in, reason = self._judge_file(offer, hunk)
            start, end, old, new = 0, 0, "", ""
            path = hunk.path if hunk.action == "rename" else self.path
        state: HunkState = (
            "accepted" if is_in else "rejected" if offer.is_rejected(lane) else "conflict" if reason else "pending"
        )
        return Placed(offer, state, path, start, end, old, new, reason, rivals)

    def _judge_lines(self, offer: Offer, hunk: LinesHunk) -> tuple[bool, str, tuple[int, int, str, str]]:
        edit, document = self.edits[hunk.id], self.document
        if document is None:
            reason = "the file is no longer text" if self._draft.entry(self.path) else "the file has been deleted"
            return False, reason, (0, 0, _joined(split(self.base)[hunk.start : hunk.end]), hunk.text)
        if edit in document.standing:
            row = document.row_of_standing(edit)
            return True, "", (row, row, _joined(document.base[hunk.start : hunk.end]), hunk.text)
        landing = document.land(edit)
        start, end = landing.edit.span
        if document.holds(landing):
            return True, "", (start, start, _joined(document.base[hunk.start : hunk.end]), hunk.text)
        others = [self._accepted[each] for each in landing.displaces if not offer.revises(self._accepted[each])]
        if others:
            reason = f"it overlaps an accepted hunk of lane {', '.join(others[0].lanes or others[0].former_lanes)}"
        else:
            reason = "these lines have changed since the snapshot" if landing.meets_typing else ""
        return False, reason, (start, end, _joined(document.current[start:end]), _joined(landing.edit.new))

    def displaced_by(self, hunk: LinesHunk) -> list[str]:
        landing = self.document and self.document.land(self.edits[hunk.id])
        return [self._accepted[edit].hunk.id for edit in landing.displaces] if landing else []

    def _judge_file(self, offer: Offer, hunk: FileHunk) -> tuple[bool, str]:
        if hunk.is_batch:
            return self._judge_bulk(offer, hunk)
        now, change = self._draft.entry(self.path), hunk.changes[-1]
        if hunk.action == "rename":
            if self.path == hunk.path:
                return True, ""
            if self.path != self.origin:
                return False, f"the file has been renamed to {shown_path(self.path)}"
            if self._draft.entry(hunk.path):
                return False, f"{shown_path(hunk.path)} exists"
            return False, "" if now else f"{shown_path(self.origin)} has been deleted"
        if hunk.action == "mode":
            assert change.new
            if now is None or now.mode == Mode.SYMLINK:
                return False, "the file has been deleted or replaced"
            return now.mode == change.new.mode, ""
        if _same(now, change.new, change):
            return True, ""
        if _same(now, change.old, change) or any(
            offer.revises(earlier) and _gave(earlier, now) for earlier in self._newest_first
        ):
            return False, ""
        if self._newest_first and self._newest_first[0] is offer and now and change.new:
            return True, ""  # Accepted, and edited since.
        if now is None:
            return False, "the file has been deleted"
        return (
            False,
            "the file has changed since the snapshot" if change.old else "a different file of that name exists",
        )

    def _judge_bulk(self, offer: Offer, hunk: FileHunk) -> tuple[bool, str]:
        waiting, differing = 0, []
        for change in hunk.changes:
            now = self._draft.entry(change.path)
            if now == change.old:
                waiting += 1
            elif now != change.new:
                differing.append(change.path)
        if not waiting and (not differing or offer.accepted is not None):
            return True, ""
        return False, f"{shown_path(differing[0])} has changed since the snapshot" if differing else ""

    def _rivals(self) -> dict[str, list[str]]:
        rivals = defaultdict(list)
        current = [offer.hunk for offer in self.offers if offer.lanes]
        lines = sorted((hunk for hunk in current if isinstance(hunk, LinesHunk)), key=lambda hunk: hunk.start)
        pairs = []
        for index, hunk in enumerate(lines):
            for later in range(index + 1, len(lines)):
                if lines[later].start > hunk.end:
                    break
                if self.edits[hunk.id].collides(self.edits[lines[later].id]):
                    pairs.append((hunk.id, lines[later].id))
        for whole in (hunk for hunk in current if isinstance(hunk, FileHunk)):
            pairs += [(whole.id, other.id) for other in current if other is not whole and _excludes(whole, other)]
        for one, other in dict.fromkeys(tuple(sorted(pair)) for pair in pairs):
            rivals[one].append(other)
            rivals[other].append(one)
        return rivals


def _excludes(whole: FileHunk, other: LinesHunk | FileHunk) -> bool:
    if whole.is_batch:
        return False
    if isinstance(other, LinesHunk):
        return whole.action in ("delete", "replace")
    return whole.action in ("delete", other.action)


def keeps_mode(change: Change) -> bool:
    """Whether a change is to the content of a regular file alone, so that the mode is another hunk's business."""
    return bool(change.old and change.new and change.old.mode == change.new.mode != Mode.SYMLINK)


def _same(now: Entry | None, wanted: Entry | None, change: Change) -> bool:
    if now and wanted and now.mode != Mode.SYMLINK and keeps_mode(change):
        return now.oid == wanted.oid
    return now == wanted


def _gave(earlier: Offer, now: Entry | None) -> bool:
    return isinstance(earlier.hunk, FileHunk) and earlier.hunk.changes[-1].new == now


def _joined(lines: Sequence[bytes]) -> str:
    return b"".join(lines).decode()
