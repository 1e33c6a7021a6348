"""What becomes of hunks, and of the user's decisions on them, when a run's base moves on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from fanlane.model.files import Blobs, Change
from fanlane.model.hunk import FileHunk, Hunk, LinesHunk, Offer
from fanlane.review.cut import Cut, as_unmerged
from fanlane.review.draft import Draft, Files
from fanlane.review.lines import split
from fanlane.review.place import Placed, place
from fanlane.review.reversals import replayed

_LAST = 1 << 62


def with_conflicts(offered: Cut, clean: Cut) -> Cut:
    """A hunk is a conflict unless it is there whichever side wins."""
    sure = {hunk.id for hunk in clean.hunks}
    return replace(offered, hunks=tuple(hunk if hunk.id in sure else as_unmerged(hunk) for hunk in offered.hunks))


def placed_in(offers: Iterable[Offer], files: Files, blobs: Blobs) -> list[Placed]:
    """Also places accepted hunks that no lane proposes any more. Each comes with its offer as it was given."""
    given = {each.hunk.id: each for each in offers if each.lanes or each.accepted}
    proposed = (replace(each, lanes=each.lanes or each.former_lanes or ("",)) for each in given.values())
    return [each._replace(offer=given[each.id]) for each in place(proposed, Draft(files, blobs))]


def is_taken(placed: Placed) -> bool:
    return placed.state == "accepted" or placed.is_partly_in


def taken_form(placed: Placed) -> Offer:
    """The lane's own text of it, so that what the user made of that counts as their later edit."""
    offer, form = placed.offer, placed.adjustment
    if form and placed.is_partly_in and isinstance(offer.hunk, LinesHunk):
        return replace(offer, hunk=replace(offer.hunk, text=form.text))
    return offer


def changes_of(offers: Iterable[Offer], base: Files, blobs: Blobs) -> list[Change]:
    """What these hunks make of the snapshot that they were cut against."""
    numbered = (replace(each, accepted=each.accepted or _LAST) for each in offers)
    draft = replayed(sorted(numbered, key=lambda each: each.accepted or 0), base, blobs)
    for change in (changes := draft.changes()):
        if change.old:
            blobs.put(draft.original(change.path) or b"")
        if change.new:
            blobs.put(draft.read(change.new.oid))
    return changes


def successors(earlier: Sequence[Placed], hunks: Sequence[Hunk], blobs: Blobs) -> Iterator[tuple[Placed, Hunk]]:
    """Pairs one lane's hunks, as they are placed in the new base, with the `hunks` that it now has in their stead."""
    by_path = defaultdict(list)
    for hunk in hunks:
        by_path[hunk.path].append(hunk)
    by_id, texts = {hunk.id: hunk for hunk in hunks}, dict[str, list[bytes]]()

    def lines(hunk: LinesHunk) -> tuple[list[bytes], list[bytes]]:
        if hunk.base.oid not in texts:
            texts[hunk.base.oid] = split(blobs.read(hunk.base.oid))
        old, new = texts[hunk.base.oid][hunk.start : hunk.end], split(hunk.text.encode())
        return sorted(map(bytes.strip, old)), sorted(map(bytes.strip, new))

    for each in earlier:
        old = each.offer.hunk
        if old.id in by_id:
            yield each, by_id[old.id]
            continue
        in_file = by_path.get(each.path, [])
        if isinstance(old, FileHunk):
            same = [hunk for hunk in in_file if isinstance(hunk, FileHunk) and hunk.action == old.action]
            is_content = old.action in ("create", "replace")  # Against a newer file, that can be lines of it.
            yield from ((each, hunk) for hunk in same or (in_file if is_content else ()))
            continue
        near = [hunk for hunk in in_file if isinstance(hunk, LinesHunk)]
        found: list[Hunk] = [hunk for hunk in near if _is_within(hunk, each)]
        if not found:
            # A diff may slide the same lines elsewhere, and the user may have renamed the file.
            anywhere = near if in_file else [hunk for hunk in hunks if isinstance(hunk, LinesHunk)]
            alike = sorted(
                (it for it in anywhere if lines(it) == lines(old)), key=lambda it: abs(it.start - each.start)
            )
            found = [*alike[:1]] or [hunk for hunk in in_file if isinstance(hunk, FileHunk) and hunk.is_unmerged]
        yield from ((each, hunk) for hunk in found)


def _is_within(hunk: LinesHunk, placed: Placed) -> bool:
    if hunk.is_unmerged and placed.reason:
        return hunk.start <= placed.end and placed.start <= hunk.end
    return placed.start <= hunk.start and hunk.end <= placed.end
