"""Which hunks about one file cannot be taken together.

Of the text `a b c`, a hunk that rewrites `a b` is a rival of one that rewrites `b`, and not of one that rewrites `c`.
Deleting the file is a rival of all three.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from fanlane.model.hunk import FileHunk, LinesHunk, Offer
from fanlane.review.lines import Edit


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
    if isinstance(other, LinesHunk):
        return whole.action in ("delete", "replace")
    return whole.action in ("delete", other.action)
