"""A run's hunks, grouped by file, and placed again only when that file or a decision on it changes."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane.lsp.documents import OpenDocument, is_emptied, stamp
from fanlane.model.hunk import Offer
from fanlane.review.draft import Draft
from fanlane.review.file_conflicts import Crossings, crossings
from fanlane.review.place import ParsedFile, Placed, by_origin, origin, place_file

_SAVE_SECONDS = 1


@dataclass(frozen=True)
class Group:
    """Every lane's hunks about one file of the snapshot."""

    offers: Sequence[Offer]
    crossed: Crossings
    paths: tuple[Path, ...]
    basis: object = None
    """The state of its files when it was placed."""
    placed: Sequence[Placed] = ()
    parsed: ParsedFile | None = None
    """Kept only while the file is open, since the next keystroke needs it."""
    emptied_at: float | None = None

    def taken(self) -> list[tuple[bool, object]]:
        return [(each.state == "accepted", each.adjustment) for each in self.placed]

    def has_rivals(self) -> bool:
        return any(each.rivals for each in self.placed)


def regrouped(before: Mapping[str, Group], root: Path, offers: Sequence[Offer]) -> dict[str, Group]:
    """Keeps the places of the files whose offers are as they were."""
    groups, all_crossed = {}, crossings(offers)
    for key, own in by_origin(offers).items():
        crossed = {each.hunk.id: all_crossed[each.hunk.id] for each in own if each.hunk.id in all_crossed}
        group = before.get(key)
        if group is None or (group.offers, group.crossed) != (own, crossed):
            names = sorted({origin(own[0].hunk), *(offer.hunk.path for offer in own)})
            group = Group(own, crossed, tuple(root / name for name in names), parsed=group.parsed if group else None)
        groups[key] = group
    return groups


def placed_again(group: Group, documents: Mapping[Path, OpenDocument], draft: Draft) -> Group:
    """The same group if its files are as they were."""
    basis = [(stamp(path), documents.get(path)) for path in group.paths]
    if basis == group.basis:
        return replace(group, emptied_at=None) if group.emptied_at else group
    placed, parsed = place_file(group.offers, draft, group.crossed, group.parsed)
    # Asked after the reading, since a save can begin, and even end, while that goes on.
    looks = zip(group.paths, basis, strict=True)
    if group.basis is not None and any(is_emptied(path, shown) or stamp(path) != was for path, (was, shown) in looks):
        if group.emptied_at is None:
            return replace(group, emptied_at=time.monotonic())
        if time.monotonic() - group.emptied_at < _SAVE_SECONDS:
            return group
    is_open = any(path in documents for path in group.paths)
    return replace(group, basis=basis, placed=placed, parsed=parsed if is_open else None, emptied_at=None)
