"""Hunks that are placed apart, and yet write the same file.

A file's hunks are placed together. A batch has many files and a rename has two, so those can cross other lanes' hunks.

If lane A renames `old.py` to `new.py`, and lane B creates another `new.py`, each of the two hunks crosses the other.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from fanlane.model.files import Change
from fanlane.model.hunk import FileHunk, Hunk, Offer


@dataclass(frozen=True, slots=True)
class FileConflict:
    other: Offer
    change: Change | None
    """What the other does to a file that both write. None if it changes only some lines."""


type Crossings = Mapping[str, Sequence[FileConflict]]
"""By hunk id."""


def crossings(offers: Collection[Offer]) -> Crossings:
    wide: dict[str, list[tuple[Offer, Change]]] = defaultdict(list)
    for offer in offers:
        if isinstance(hunk := offer.hunk, FileHunk) and (hunk.is_batch or hunk.action == "rename"):
            for change in hunk.changes if hunk.is_batch else hunk.changes[1:]:
                wide[change.path].append((offer, change))
    found: dict[str, dict[str, FileConflict]] = defaultdict(dict)
    for offer in offers if wide else ():
        for path, own in _writes(offer.hunk):
            for other, change in wide.get(path, ()):
                if _are_of_rival_lanes(offer, other) and (own is None or own.new != change.new):
                    found[offer.hunk.id].setdefault(other.hunk.id, FileConflict(other, change))
                    found[other.hunk.id].setdefault(offer.hunk.id, FileConflict(offer, own))
    return {hunk: list(others.values()) for hunk, others in found.items()}


def _writes(hunk: Hunk) -> Iterator[tuple[str, Change | None]]:
    if isinstance(hunk, FileHunk):
        yield from ((change.path, change) for change in hunk.changes)
    else:
        yield hunk.path, None


def _are_of_rival_lanes(one: Offer, other: Offer) -> bool:
    """A lane's hunks go together, and its later turn may undo its earlier one."""
    if (not other.lanes and one.revises(other)) or (not one.lanes and other.revises(one)):
        return False
    return one is not other and set(one.lanes).isdisjoint(other.lanes)
