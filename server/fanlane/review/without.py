"""A lane's result without some of its hunks, by the same arithmetic as an accept."""

from collections.abc import Collection, Sequence

from fanlane.model.files import Blobs, Change
from fanlane.model.hunk import FileHunk, Hunk, Offer
from fanlane.review.accept import accept
from fanlane.review.draft import Draft, Files
from fanlane.review.place import Placement


def without(
    out: Collection[str], hunks: Sequence[Hunk], result: Sequence[Change], snapshot: Files, blobs: Blobs
) -> list[Change]:
    """`hunks` make the `result` of the `snapshot`. The contents that it lacks are put into `blobs`."""
    revisions = [hunk for hunk in hunks if isinstance(hunk, FileHunk) and hunk.action == "revision"]
    # A revision does not apply to the snapshot. It stands for all that the lane does to its files.
    revised = {change.path for hunk in revisions for change in hunk.changes}
    hunks, draft = [hunk for hunk in hunks if hunk not in revisions], Draft(snapshot, blobs)
    accept(Placement([Offer(hunk, ("lane",)) for hunk in hunks], draft), {hunk.id for hunk in hunks} - set(out))
    stored = {change.new.oid for change in result if change.new}
    for change in (changes := draft.changes()):
        if change.new and change.new.oid not in stored:
            blobs.put(draft.read(change.new.oid))
    return [*changes, *(change for change in result if change.path in revised)]
