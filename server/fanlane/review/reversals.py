"""Offers to take back what the user accepted from a lane, and the lane has since thought better of.

A lane turned the lines `a b c` into `A b c`, which the user accepted. Its next turn ends with `a b C`. It then offers
`c` to `C`, and also the reversal `A` to `a`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from fanlane.model.files import Blobs, Change, Entry
from fanlane.model.hunk import FileHunk, Hunk, LinesHunk, Offer
from fanlane.review.accept import accept
from fanlane.review.cut import Cut, Cutter
from fanlane.review.draft import Draft, Files
from fanlane.review.lines import Edit, split
from fanlane.review.place import Placement, edit_of


def with_reversals(lane: str, offered: Cut, earlier: Iterable[Offer], base: Files, blobs: Blobs) -> tuple[Hunk, ...]:
    """The hunks of a lane's latest turn, such that accepting them all still gives the lane's files."""
    own = (each for each in earlier if each.accepted and lane in (*each.lanes, *each.former_lanes))
    accepted = sorted(own, key=lambda each: each.accepted or 0)
    cutter, hunks = Cutter(blobs, ""), {hunk.id: hunk for hunk in offered.hunks}
    withdrawn = {each.hunk.id for each in accepted} - hunks.keys()
    for paths, related in _related([*(each.hunk for each in accepted), *offered.hunks]) if withdrawn else ():
        gone = [hunk for hunk in related if hunk.id in withdrawn]
        new = [hunk for hunk in related if hunk.id not in withdrawn]
        if all(isinstance(hunk, LinesHunk) for hunk in gone) and not any(map(_is_whole, new)):
            hunks |= {each.id: each for hunk in gone for each in _lines_back(hunk, new, cutter)}
        elif gone and not (new and all(hunk.kind == "file" and hunk.action == "create" for hunk in related)):
            # The snapshot's files are no longer there to edit, so the way leads from what the accepts made of them.
            had = replayed([each for each in accepted if each.hunk in related], base, blobs)
            results = {change.path: change.new for change in offered.changes}
            changes = [
                Change(
                    path,
                    _stored(had, path, blobs),
                    results[path] if path in results else _stored(Draft(base, blobs), path, blobs),
                )
                for path in sorted(paths)
            ]
            hunks = {key: hunk for key, hunk in hunks.items() if hunk not in new}
            if changes := [change for change in changes if change.old != change.new]:
                revision = cutter.revision(changes)
                hunks[revision.id] = revision
    return tuple(hunks.values())


def goes_back(hunk: Hunk, blobs: Blobs) -> bool:
    """Whether it starts from what the user accepted. Leaving it out of the snapshot says nothing about it."""
    if isinstance(hunk, FileHunk):
        return hunk.action == "revision"
    return b"".join(split(blobs.read(hunk.base.oid))[hunk.start : hunk.end]) == hunk.text.encode()


def _related(hunks: Sequence[Hunk]) -> list[tuple[set[str], list[Hunk]]]:
    """Groups the hunks that are about the same files, with those files."""
    groups: dict[str, tuple[set[str], list[Hunk]]] = {}
    for hunk in {each.id: each for each in hunks}.values():
        paths = {change.path for change in hunk.changes} if isinstance(hunk, FileHunk) else {hunk.path}
        joined = list({id(group): group for path in paths if (group := groups.get(path))}.values())
        group = (paths.union(*(each[0] for each in joined)), [*(member for each in joined for member in each[1]), hunk])
        groups |= dict.fromkeys(group[0], group)
    return list({id(group): group for group in groups.values()}.values())


def _lines_back(hunk: Hunk, new: Sequence[Hunk], cutter: Cutter) -> list[Hunk]:
    assert isinstance(hunk, LinesHunk)
    if any(
        isinstance(other, LinesHunk) and other.path == hunk.path and edit_of(hunk).collides(edit_of(other))
        for other in new
    ):
        return []  # What takes its place displaces it.
    original = split(cutter.blobs.read(hunk.base.oid))[hunk.start : hunk.end]
    return [replace(cutter.lines(hunk.path, hunk.base, Edit(hunk.start, hunk.end, tuple(original))), flags=())]


def replayed(accepted: Sequence[Offer], base: Files, blobs: Blobs) -> Draft:
    draft, offers = Draft(base, blobs), list[Offer]()
    for _, together in groupby(accepted, key=lambda each: each.accepted):
        taken = [replace(each, adjustments=()) for each in together]
        waiting = [replace(each, lanes=("",), former_lanes=(), accepted=None) for each in taken]
        accept(Placement([*offers, *waiting], draft), {each.hunk.id for each in taken}, theirs=True)
        offers += [replace(each, lanes=(), former_lanes=("",)) for each in taken]
    return draft


def _stored(draft: Draft, path: str, blobs: Blobs) -> Entry | None:
    if entry := draft.hold(path):
        blobs.put(draft.read(entry.oid))
    return entry


def _is_whole(hunk: Hunk) -> bool:
    return isinstance(hunk, FileHunk) and hunk.action not in ("mode", "rename", "convert")
