"""Whole-file hunks that work on the text as it is now: a conversion, and the folded edits of a generated file.

A lane turns the lock file `a b c d e` into `A b C d e`, which is one hunk of two parts. In `a b c d mine` it gives
`A b C d mine`. In `mine b c d e` it is a conflict, and the lane's side is the lane's whole file.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fanlane.model.hunk import Ending, FileHunk, Hunk, LinesHunk, Offer
from fanlane.review.document import LITTLE_ROOM, ReviewedText
from fanlane.review.draft import Draft
from fanlane.review.endings import converted, evened
from fanlane.review.lines import Edit, is_text, line_ending, split, with_ending

_TOUCHED = "some of its lines have changed since the snapshot, and the lane's side replaces the whole file"


class Reworked(NamedTuple):
    content: bytes
    """The file with the hunk. With something in the way, it is the lane's side."""
    is_in: bool = False
    reason: str = ""


def edits_of(hunk: Hunk) -> Iterator[Edit]:
    for part in (hunk,) if isinstance(hunk, LinesHunk) else hunk.parts:
        yield Edit(part.start, part.end, tuple(split(part.text.encode())))


def evened_to(offers: Sequence[Offer], draft: Draft, path: str) -> Ending | None:
    """The one ending that a mixed file has been given. Its hunks are then placed as if the snapshot had that too."""
    for offer in offers:
        conversion = offer.hunk.conversion if isinstance(offer.hunk, FileHunk) else None
        if conversion and conversion.was_mixed and line_ending(draft.text(path) or b"") == conversion.ending:
            return conversion.ending
    return None


def rework(hunk: FileHunk, offers: Sequence[Offer], draft: Draft, path: str) -> Reworked:
    """`offers` are every lane's about the file, which is now at `path`."""
    change, current = hunk.changes[0], draft.text(path)
    assert change.old and change.new
    if current is None or not is_text(current):
        reason = "the file is no longer text" if draft.entry(path) else "the file has been deleted"
        return Reworked(draft.read(change.new.oid), reason=reason)
    if hunk.conversion:
        content = converted(current, hunk.conversion)
        return Reworked(content, is_in=content == current)
    base, theirs = draft.read(change.old.oid), draft.read(change.new.oid)
    if current in (base, theirs):
        return Reworked(theirs, is_in=current == theirs)

    newest_first = sorted((each for each in offers if each.accepted), key=lambda each: -(each.accepted or 0))
    accepted, own = [edit for each in newest_first for edit in edits_of(each.hunk)], list(edits_of(hunk))
    if ending := evened_to(offers, draft, path):
        base, theirs = with_ending(base, ending), with_ending(theirs, ending)
        accepted, own = ([evened(edit, ending) for edit in edits] for edits in (accepted, own))
    document = ReviewedText(base, list(dict.fromkeys(accepted)), current)
    missing = []
    for edit in own:
        if edit not in document.standing and not document.holds(landing := document.land(edit, LITTLE_ROOM)):
            if landing.meets_typing or landing.displaces:
                is_accepted = any(each.hunk.id == hunk.id for each in newest_first)
                if is_accepted and not document.standing.isdisjoint(own):
                    return Reworked(current, is_in=True)  # Accepted, and edited since.
                whole = Edit(0, len(document.current), tuple(split(theirs)))
                return Reworked(document.with_edits([whole]), reason=_TOUCHED)
            missing.append(landing.edit)
    return Reworked(document.with_edits(missing), is_in=not missing)
