"""Pairs deleted files with new ones that are the same file under another name.

Deleting `a.py` and creating `b.py` with nine of its ten lines is a rename, and the tenth line is a hunk of its own.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from fanlane.model.files import Blobs, Change, Mode
from fanlane.review.lines import is_text, split

_ALIKE = 0.6
_MOST_COMPARED = 100
_LARGEST_COMPARED = 1 << 20


def find_renames(changes: Sequence[Change], blobs: Blobs) -> list[tuple[Change, Change]]:
    """Returns (deletion, creation) pairs."""
    gone = [change for change in changes if change.new is None]
    new = [change for change in changes if change.old is None]
    pairs = _identical(gone, new)
    paired = {change for pair in pairs for change in pair}
    gone, new = ([change for change in group if change not in paired] for group in (gone, new))
    if gone and new and max(len(gone), len(new)) <= _MOST_COMPARED:
        pairs += _similar(gone, new, blobs)
    return pairs


def _name(change: Change) -> str:
    return change.path.rpartition("/")[2].lower()


def _identical(gone: Sequence[Change], new: Sequence[Change]) -> list[tuple[Change, Change]]:
    sources = defaultdict(list)
    for change in gone:
        sources[change.old].append(change)
    pairs = []
    for change in new:
        assert change.new
        candidates = sources[change.new]
        namesakes = [source for source in candidates if _name(source) == _name(change)]
        # Two empty files have nothing in common but perhaps their name.
        if choices := namesakes or (candidates if change.new.size else []):
            pairs.append((choices[0], change))
            candidates.remove(choices[0])
    return pairs


def _similar(gone: Sequence[Change], new: Sequence[Change], blobs: Blobs) -> list[tuple[Change, Change]]:
    lines: dict[Change, Counter[bytes]] = {}
    for change in (*gone, *new):
        entry = change.old or change.new
        if entry and entry.mode != Mode.SYMLINK and 0 < entry.size <= _LARGEST_COMPARED:
            content = blobs.read(entry.oid)
            if is_text(content):
                lines[change] = Counter(split(content))
    scored = []
    for source in filter(lines.__contains__, gone):
        for target in filter(lines.__contains__, new):
            shared = 2 * (lines[source] & lines[target]).total() / (lines[source].total() + lines[target].total())
            # Some file systems cannot hold both spellings of a name, so those two must be one decision.
            scored.append((2.0 if source.path.lower() == target.path.lower() else shared, source, target))
    pairs, taken = [], set[Change]()
    for score, source, target in sorted(scored, key=lambda row: -row[0]):
        if score >= _ALIKE and taken.isdisjoint((source, target)):
            pairs.append((source, target))
            taken |= {source, target}
    return pairs
