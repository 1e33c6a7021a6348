"""How far lanes, or patches, made the same change."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from fanlane.compare.lines import changed_lines
from fanlane.compare.roles import role
from fanlane.model.files import Blobs, Change, Damaged
from fanlane.model.hunk import Offer
from fanlane.patches.patch import Patch

_MOST_FILES = 300
_BLANK_OR_COMMENT = re.compile(r"\s*+(?:$|#(?:\s|$)|//)")

type Footprint = frozenset[tuple[str, str, str]]
"""What a change does, as (path, sign, text), without the parts in which right answers may differ."""


@dataclass(frozen=True, slots=True)
class _Edit:
    path: str
    removed: Sequence[str]
    added: Sequence[str]
    whole: str
    """Stands for a change that has no lines, such as one of mode or of a binary file."""


def groups(lanes: Mapping[str, Sequence[Change]]) -> list[tuple[str, ...]]:
    """Lanes with the very same result, the largest group first. Every lane is in one."""
    found: dict[frozenset[Change], list[str]] = {}
    for lane, changes in lanes.items():
        found.setdefault(frozenset(changes), []).append(lane)
    return sorted(map(tuple, found.values()), key=len, reverse=True)


def majority(offers: Iterable[Offer], lanes: Collection[str]) -> list[Offer]:
    """The undecided hunks that more than half of `lanes`, and at least two, propose. Reverts are not among them.

    Any two such hunks come together from some lane, so they never collide with each other.
    """
    chosen = []
    for offer in offers:
        if "reverts-yours" in offer.hunk.flags:
            continue
        votes = len(set(offer.lanes).intersection(lanes).difference(offer.rejected_lanes))
        if votes >= 2 and 2 * votes > len(lanes) and offer.accepted is None and not offer.rejected:
            chosen.append(offer)
    return chosen


def lane_footprint(changes: Sequence[Change], blobs: Blobs) -> Footprint:
    edits = []
    for number, change in enumerate(sorted(changes, key=lambda change: (change.old is None, change.path))):
        try:
            removed, added = changed_lines(change, blobs) if number < _MOST_FILES else ([], [])
        except Damaged:  # It then counts by its id, as a binary file does.
            removed, added = [], []
        edits.append(_Edit(change.path, removed, added, repr(change.new)))
    return _footprint(edits)


def patch_footprint(patch: Patch) -> Footprint:
    edits = []
    for file in patch.files:
        lines = [(sign, line.decode(errors="replace")) for hunk in file.hunks for sign, line in hunk.lines]
        removed, added = ([line for sign, line in lines if sign == wanted] for wanted in "-+")
        edits.append(_Edit(file.path, removed, added, repr((file.action, file.source, file.mode, file.binary))))
    return _footprint(edits)


def _footprint(edits: Sequence[_Edit]) -> Footprint:
    found = set()
    for edit in [edit for edit in edits if role(edit.path) == "code"] or edits:
        lines = [("-", line) for line in edit.removed] + [("+", line) for line in edit.added]
        lines = [(sign, line) for sign, line in lines if not _BLANK_OR_COMMENT.match(line)] or lines
        found |= {(edit.path, sign, "".join(line.split())) for sign, line in lines or [("", edit.whole)]}
    return frozenset(found)


def overlap(one: Footprint, other: Footprint) -> Fraction:
    """Exact, so that a sum of these does not depend on its order."""
    shared = len(one & other)
    return Fraction(shared, len(one) + len(other) - shared) if shared else Fraction(0)


def support(footprints: Sequence[Footprint], counts: Callable[[int, int], bool] = lambda *_: True) -> list[Fraction]:
    """Each one's mean overlap with the others. `counts` says whether the second index is evidence for the first."""
    totals, others = [Fraction(0)] * len(footprints), [0] * len(footprints)
    for index, one in enumerate(footprints):
        for earlier in range(index):
            shared = overlap(one, footprints[earlier])
            for own, other in ((index, earlier), (earlier, index)):
                if counts(own, other):
                    totals[own] += shared
                    others[own] += 1
    return [total / max(count, 1) for total, count in zip(totals, others, strict=True)]


def rank_patches(patches: Sequence[Patch]) -> list[int]:
    """The patches' indexes, best first: the most support, then the smallest. An empty patch comes last."""
    footprints = [patch_footprint(patch) for patch in patches]
    supports = support(footprints)

    def key(index: int) -> tuple[bool, Fraction, int, int, str]:
        patch = patches[index]
        size = sum(sign != " " for file in patch.files for hunk in file.hunks for sign, _ in hunk.lines)
        # The content breaks the last ties, so that the order of the arguments decides nothing.
        return not patch.files, -supports[index], len(footprints[index]), size, repr(patch.commits)

    return sorted(range(len(patches)), key=key)
