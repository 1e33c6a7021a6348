"""Which hunks about one file cannot be taken together.

Of the text `a b c`, a hunk that rewrites `a b` is a rival of one that rewrites `b`, and not of one that rewrites `c`.
Deleting the file is a rival of all three.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence

from fanlane.model.hunk import FileHunk, LinesHunk, Offer
from fanlane.review.lines import Edit
from fanlane.review.reworking import edits_of


def rivals_among(offers: Sequence[Offer], edits: Mapping[str, Edit]) -> Mapping[str, Sequence[str]]:
    """By hunk id, as `edits` are."""
    rivals = defaultdict(list)
    current = [offer.hunk for offer in offers if offer.lanes]
    lines = sorted((hunk for hunk in current if isinstance(hunk, LinesHunk)), key=lambda hunk: hunk.start)
    pairs = []
    for index, hunk in enumerate(lines):
        for later in range(index + 1, len(lines)):
            if lines[later].start > hunk.end:
                break
            if edits[hunk.id].collides(edits[lines[later].id]):
                pairs.append((hunk.id, lines[later].id))
    for whole in (hunk for hunk in current if isinstance(hunk, FileHunk)):
        pairs += [(whole.id, other.id) for other in current if other is not whole and _excludes(whole, other)]
    for one, other in dict.fromkeys(tuple(sorted(pair)) for pair in pairs):
        rivals[one].append(other)
        rivals[other].append(one)
    return rivals


def _excludes(whole: FileHunk, other: LinesHunk | FileHunk) -> bool:
    if whole.is_batch:
        return False  # It excludes only what it crosses.
    if whole.parts and (isinstance(other, LinesHunk) or other.parts):
        return _collide(set(edits_of(whole)), set(edits_of(other)))
    if isinstance(other, LinesHunk) or (other.conversion and not whole.is_reworked):
        return whole.action in ("delete", "replace")
    return whole.action in ("delete", other.action)


def _collide(ones: set[Edit], others: set[Edit]) -> bool:
    """Each set is one lane's, so only an edit's neighbours in the other can be in its way."""
    ordered = sorted(others - ones)
    places = ((edit, bisect_left(ordered, edit)) for edit in ones - others)
    return any(edit.collides(other) for edit, at in places for other in ordered[max(at - 1, 0) : at + 2])


def can_keep_both(one: Offer, other: Offer) -> bool:
    """Whether two lanes only add lines, and at the same place, so that one's can follow the other's."""
    first, second = one.hunk, other.hunk
    if not (isinstance(first, LinesHunk) and isinstance(second, LinesHunk) and first.text and second.text):
        return False
    is_one_place = first.path == second.path and first.start == first.end == second.start == second.end
    is_one_lane = not set(one.lanes).isdisjoint(other.lanes) or one.revises(other) or other.revises(one)
    return is_one_place and first.text != second.text and not is_one_lane
