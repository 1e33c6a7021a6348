"""A lane's result without some of its hunks, by the same arithmetic as an accept."""

from collections.abc import Collection, Sequence

from fanlane.model.files import Blobs, Change
from fanlane.model.hunk import Hunk, Offer
from fanlane.review.accept import accept
from fanlane.review.draft import Draft, Files
from fanlane.review.place import Placement


def without(
    out: Collection[str], hunks: Sequence[Hunk], result: Sequence[Change], snapshot: Files, blobs: Blobs
) -> list[Change]:
    """`hunks` make the `result` of the `snapshot`. The contents that it lacks are put into `blobs`."""
    draft = Draft(snapshot, blobs)
    accept(Placement([Offer(hunk, ("lane",)) for hunk in hunks], draft), {hunk.id for hunk in hunks} - set(out))
    stored = {change.new.oid for change in result if change.new}
    for change in (changes := draft.changes()):
        if change.new and change.new.oid not in stored:
            blobs.put(draft.read(change.new.oid))
    return changes
