"""Says of each hunk whether it is in the project, can go in, or has something in its way.

A lane turns the lines `a b c` into `a B c`. Its hunk is pending in `new a b c`, accepted in `a B c`, and a conflict in
`a mine c`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change, Entry, Mode
from fanlane.model.hunk import Adjustment, Ending, FileHunk, Hunk, HunkState, LinesHunk, Offer
from fanlane.model.text import shown_path
from fanlane.review.document import LITTLE_ROOM, EditPosition, ReviewedText
from fanlane.review.draft import Draft
from fanlane.review.endings import evened
from fanlane.review.file_conflicts import Crossings, FileConflict, crossings
from fanlane.review.forms import AcceptedForms
from fanlane.review.lines import Edit, Lines, is_text, line_ending, split, with_ending
from fanlane.review.reworking import evened_to, rework
from fanlane.review.rivals import rivals_among

type Ids = Collection[str] | None

_ALONE: Crossings = MappingProxyType({})
_RESTORED_LINES = 100_000
"""How many lines around them the conflicts of one file spell out, before they make do with little room."""


class Placed(NamedTuple):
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
    has_lost: bool = False
    """Whether it is in conflict with a rival that has been accepted."""
    is_crlf: bool = False
    left_out: int = 0
    """How many lines around the hunk the lane's side also puts back, if the two texts hold only the hunk's own."""
    adjustment: Adjustment | None = None
    """The form in which it is in the file, if that is not the lane's own."""

    @property
    def id(self) -> str:
        return self.offer.hunk.id

    @property
    def is_open(self) -> bool:
        return self.state in ("pending", "conflict")

    @property
    def is_partly_in(self) -> bool:
        """Whether some of its lines are accepted. Its state, its lines and its texts are then those of the rest."""
        return self.adjustment is not None and self.state != "accepted"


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


@dataclass(frozen=True)
class ParsedFile:
    """What placing one file's hunks has worked out. Handed to the next placing, it saves what still holds."""

    hunks: Sequence[tuple[str, bool]]
    """Each one's id, and whether a lane still proposes it."""
    base: bytes
    edits: Mapping[str, Edit]
    rivals: Mapping[str, Sequence[str]]
    document: ReviewedText | None = None
    ending: Ending | None = None
    """The one that `base` and `edits` were given, if the file was mixed and has been converted."""

    def is_of(self, offers: Sequence[Offer]) -> bool:
        return self.hunks == _proposed(offers)


def _proposed(offers: Sequence[Offer]) -> list[tuple[str, bool]]:
    return [(offer.hunk.id, bool(offer.lanes)) for offer in offers]


def _parse(offers: Sequence[Offer], draft: Draft, ending: Ending | None) -> ParsedFile:
    lines = [offer.hunk for offer in offers if isinstance(offer.hunk, LinesHunk)]
    base, edits = draft.read(lines[0].base.oid) if lines else b"", {hunk.id: edit_of(hunk) for hunk in lines}
    if ending:
        base, edits = with_ending(base, ending), {name: evened(edit, ending) for name, edit in edits.items()}
    return ParsedFile(_proposed(offers), base, edits, rivals_among(offers, edits), ending=ending)


class Placement:
    """A run's hunks in a draft. It keeps what it has worked out, so an accept places each hunk that it takes once."""

    def __init__(self, offers: Iterable[Offer], draft: Draft, earlier: Mapping[str, ParsedFile] | None = None) -> None:
        """`earlier` has what the caller has kept from placing some of the `groups` before."""
        self.offers, self.draft, self._earlier = list(offers), draft, earlier or {}
        self.crossed, self.groups = crossings(self.offers), by_origin(self.offers)
        self._reviews: dict[str, FileReview] = {}

    def review(self, key: str) -> "FileReview":
        """That of one of `groups`. It is made again only if one of its files has been changed in the draft."""
        review = self._reviews.get(key)
        if review is None or review.is_outdated():
            review = self._reviews[key] = FileReview(self.groups[key], self.draft, self.crossed, self._earlier.get(key))
        return review

    def place(self, lane: str | None = None, only: Ids = None) -> list[Placed]:
        """Places the hunks of one lane, or of all, or `only` some. The others' accepts always count."""
        placed = list[Placed]()
        for key, group in self.groups.items():
            if asked := list(_asked_for(group, lane, only)):
                try:
                    placed += list(self.review(key).place(lane, only))
                except FanlaneError as error:
                    placed += _blocked(asked, lane, error)
        return sorted(placed, key=lambda each: (each.path, each.start, each.end))


def place(offers: Iterable[Offer], draft: Draft, lane: str | None = None) -> list[Placed]:
    return Placement(offers, draft).place(lane)


def _asked_for(offers: Iterable[Offer], lane: str | None, only: Ids) -> Iterator[Offer]:
    for offer in offers:
        if (lane in offer.lanes if lane else offer.lanes) and (only is None or offer.hunk.id in only):
            yield offer


def place_file(
    offers: Sequence[Offer], draft: Draft, crossed: Crossings, earlier: ParsedFile | None = None
) -> tuple[list[Placed], ParsedFile | None]:
    """`offers` are one group of `by_origin`, and `crossed` is of the whole run."""
    try:
        review = FileReview(offers, draft, crossed, earlier)
        return list(review.place()), review.parsed
    except FanlaneError as error:
        return _blocked(offers, None, error), None


def _blocked(offers: Iterable[Offer], lane: str | None, error: FanlaneError) -> list[Placed]:
    """One file that cannot be read must not hide the others, so its hunks become conflicts that say why."""
    return [
        Placed(each, "rejected" if each.is_rejected(lane) else "conflict", each.hunk.path, reason=str(error))
        for each in offers
    ]


class _Lines(NamedTuple):
    start: int = 0
    end: int = 0
    old: str = ""
    new: str = ""
    left_out: int = 0


class FileReview:
    """Every lane's hunks about one file of the snapshot."""

    def __init__(
        self, offers: Sequence[Offer], draft: Draft, crossed: Crossings = _ALONE, earlier: ParsedFile | None = None
    ) -> None:
        self.offers, self._draft, self._crossed = offers, draft, crossed
        self._room, self._revision = _RESTORED_LINES, draft.revision
        self._judged: dict[str, tuple[bool, str, _Lines]] = {}
        self._positions: dict[str, EditPosition] = {}
        self._newest_first = sorted(
            (offer for offer in offers if offer.accepted is not None), key=lambda offer: -(offer.accepted or 0)
        )
        self.origin = origin(offers[0].hunk)
        self.path = self._whereabouts()
        ending = evened_to(offers, draft, self.path)
        earlier = earlier if earlier and earlier.is_of(offers) and earlier.ending == ending else None
        self.parsed = parsed = earlier or _parse(offers, draft, ending)
        self.edits, self.base, self._is_crlf = parsed.edits, parsed.base, line_ending(parsed.base) == "crlf"
        self.forms = forms = AcceptedForms(self._newest_first, self.edits, ending)
        current = draft.text(self.path) if self.edits else None
        self.document = parsed.document
        if not (self.document and self.document.source == (forms.latest, current, forms.readings)):
            self.document = None
            if current is not None and is_text(current):
                self.document = ReviewedText(self.base, forms.latest, current, parsed.document, forms.readings)
            self.parsed = replace(parsed, document=self.document)

    def is_outdated(self) -> bool:
        """Whether the draft has changed a file that these hunks are judged by."""
        if self._draft.revision == self._revision:
            return False
        hunks = [offer.hunk for offer in self.offers]
        hunks += [each.other.hunk for offer in self.offers for each in self._crossed.get(offer.hunk.id, ())]
        paths = {hunk.path for hunk in hunks}
        paths.update(change.path for hunk in hunks if isinstance(hunk, FileHunk) for change in hunk.changes)
        return any(self._draft.is_changed_since(self._revision, path) for path in paths)

    @cached_property
    def _base_lines(self) -> Lines:
        return self.document.base if self.document else split(self.base)

    @cached_property
    def taken(self) -> set[str]:
        """The accepted hunks that are still in the file."""
        standing = self.document.standing if self.document else ()
        return {
            hunk.id
            for offer in self._newest_first
            if (
                self._judge_file(offer, hunk)[0]
                if isinstance(hunk := offer.hunk, FileHunk)
                else self.edits[hunk.id] in standing or self.forms.adjustment(offer, standing)
            )
        }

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
        for offer in _asked_for(self.offers, lane, only):
            own = self.parsed.rivals.get(offer.hunk.id, ())
            if crossed := self._crossed.get(offer.hunk.id):
                own = list(dict.fromkeys([*own, *(each.other.hunk.id for each in crossed if each.other.lanes)]))
            yield self._place_one(offer, lane, tuple(own))

    def _place_one(self, offer: Offer, lane: str | None, rivals: tuple[str, ...]) -> Placed:
        hunk = offer.hunk
        if isinstance(hunk, LinesHunk):
            if hunk.id not in self._judged:
                self._judged[hunk.id] = self._judge_lines(offer, hunk)
            is_in, reason, lines = self._judged[hunk.id]
            path = self.path
        else:
            is_in, reason = self._judge_file(offer, hunk)
            lines = _Lines()
            path = hunk.path if hunk.action == "rename" else self.path
        crossed = () if is_in else self._crossed.get(hunk.id, ())
        winner = next((each.other for each in crossed if self._stands(each)), None) if crossed else None
        reason = _overlaps(winner) if winner else reason
        reason = reason or ("it replaces newer work of yours" if hunk.is_unmerged and not is_in else "")
        state: HunkState = (
            "accepted" if is_in else "rejected" if offer.is_rejected(lane) else "conflict" if reason else "pending"
        )
        has_lost = state == "conflict" and (winner is not None or not self.taken.isdisjoint(rivals))
        start, end, old, new, left_out = lines
        form = self._adjustment(offer, is_in) if offer.adjustments else None
        return Placed(offer, state, path, start, end, old, new, reason, rivals, has_lost, self._is_crlf, left_out, form)

    def _adjustment(self, offer: Offer, is_in: bool) -> Adjustment | None:
        if isinstance(hunk := offer.hunk, FileHunk):
            change = hunk.changes[-1]
            return (
                offer.adjustment
                if is_in and not same_content(self._draft.entry(self.path), change.new, change)
                else None
            )
        form = self.forms.adjustment(offer, self.document.standing) if self.document else None
        return None if form and form.how == "lines" and is_in else form

    def _stands(self, crossing: FileConflict) -> bool:
        """Whether an accepted batch is still in the file that it shares, even if that was edited since."""
        hunk, shared = crossing.other.hunk, crossing.change
        if crossing.other.accepted is None or shared is None or not (isinstance(hunk, FileHunk) and hunk.is_batch):
            return False
        witnesses = shared, hunk.changes[0], hunk.changes[-1]
        entry = self._draft.entry
        return entry(shared.path) != shared.old and any(entry(each.path) == each.new for each in witnesses)

    def _judge_lines(self, offer: Offer, hunk: LinesHunk) -> tuple[bool, str, _Lines]:
        edit, document = self.edits[hunk.id], self.document
        if document and not self.parsed.ending and (shift := document.shift_if_clear(edit)) is not None:
            old = _joined(document.base[edit.start : edit.end])
            if old != hunk.text:
                return False, "", _Lines(edit.start + shift, edit.end + shift, old, hunk.text)

        def own(start: int, end: int, left_out: int = 0) -> _Lines:
            return _Lines(start, end, _joined(self._base_lines[hunk.start : hunk.end]), hunk.text, left_out)

        if document is None:
            reason = "the file is no longer text" if self._draft.entry(self.path) else "the file has been deleted"
            return False, reason, own(0, 0)
        form = self.forms.adjustment(offer, document.standing)
        if edit in document.standing or (form and form.how != "lines"):
            row = document.row_of_standing(edit)
            return True, "", own(row, row)
        part = self.forms.part(hunk, document.standing)
        landing = self._positions[hunk.id] = document.land(edit, max(self._room, LITTLE_ROOM), part)
        self._room -= landing.restored
        start, end = landing.edit.span
        if document.holds(landing):
            return True, "", own(start, start)
        displaced = [each for each in self.forms.offers(landing.displaces) if each is not offer]
        if others := [each for each in displaced if not offer.revises(each)]:
            reason = _overlaps(others[0])
        elif any((it := self.forms.adjustment(each, landing.displaces)) and it.how != "lines" for each in displaced):
            reason = "you edited these lines when you accepted them"
        else:
            reason = "these lines have changed since the snapshot" if landing.meets_typing else ""
        if not landing.is_whole:
            return False, reason, own(start, end, landing.restored)
        return False, reason, _Lines(start, end, _joined(document.current[start:end]), _joined(landing.edit.new))

    def position(self, hunk: LinesHunk) -> EditPosition | None:
        """Where a hunk goes in, with all that it restores. `None` if its file is no longer text."""
        if (known := self._positions.get(hunk.id)) and known.is_whole:
            return known
        if self.document is None:
            return None
        return self.document.land(self.edits[hunk.id], part=self.forms.part(hunk, self.document.standing))

    def displaced_by(self, position: EditPosition) -> list[str]:
        return [each.hunk.id for each in self.forms.offers(position.displaces)]

    def _judge_file(self, offer: Offer, hunk: FileHunk) -> tuple[bool, str]:
        if hunk.is_batch:
            return self._judge_bulk(offer, hunk)
        if hunk.is_reworked:
            reworked = rework(hunk, self.offers, self._draft, self.path)
            return reworked.is_in, reworked.reason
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
        if same_content(now, change.new, change):
            return True, ""
        if same_content(now, change.old, change) or any(
            offer.revises(earlier) and _gave(earlier, now) for earlier in self._newest_first
        ):
            return False, ""
        form = offer.adjustment
        text = self._draft.text(self.path) if form else None
        if form and text == form.text.encode():
            return True, ""
        is_undone = form and text == form.replaced.encode()
        if self._newest_first and self._newest_first[0] is offer and now and change.new and not is_undone:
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


def _overlaps(accepted: Offer) -> str:
    return f"it overlaps an accepted hunk of lane {', '.join(accepted.lanes or accepted.former_lanes)}"


def keeps_mode(change: Change) -> bool:
    """Whether a change is to the content of a regular file alone, so that the mode is another hunk's business."""
    return bool(change.old and change.new and change.old.mode == change.new.mode != Mode.SYMLINK)


def same_content(now: Entry | None, wanted: Entry | None, change: Change) -> bool:
    if now and wanted and now.mode != Mode.SYMLINK and keeps_mode(change):
        return now.oid == wanted.oid
    return now == wanted


def _gave(earlier: Offer, now: Entry | None) -> bool:
    return isinstance(earlier.hunk, FileHunk) and earlier.hunk.changes[-1].new == now


def _joined(lines: Sequence[bytes]) -> str:
    return b"".join(lines).decode()
