"""Taking files from one lane, in place of what was accepted there from the others."""

from dataclasses import replace

from fanlane.model.errors import FanlaneError, instead
from fanlane.model.hunk import FileHunk, Offer
from fanlane.model.run import Run
from fanlane.model.text import shown_path
from fanlane.review.place import Placed, Placement
from fanlane.review.take_out import TakenOut, take_out
from fanlane.service.context import Context
from fanlane.service.lanes.recovering import check_collected
from fanlane.service.review.choosing import Accepting, Chosen, in_file, reverts_yours


def make_way(context: Context, run: Run, asked: Accepting, placement: Placement) -> tuple[Placement, Chosen, TakenOut]:
    """Takes the other lanes' hunks out of the draft, and chooses all that the lane has for those files."""
    assert asked.selection.lane
    lane = run.lane(asked.selection.lane).id
    check_collected(run, lane)
    ids = _about(context, run, asked, placement, lane)
    leaving = {each.hunk.id for each in placement.offers if each.hunk.id in ids and _gives_way(each, lane)}
    taken_out = take_out(placement, leaving, force=not asked.passes_conflicts)
    gone = set(taken_out.hunks)
    offers = [replace(it, accepted=None) if it.hunk.id in gone else it for it in placement.offers]
    placement = Placement(offers, placement.draft)
    placed = placement.place(lane, only=ids)
    # The lane's version of a file has the hunks that the user rejected too.
    chosen = Chosen(lane, placed, {each.id for each in placed if not reverts_yours(each)}, set(), set())
    return placement, chosen, taken_out


def _gives_way(offer: Offer, lane: str) -> bool:
    """What the user edited into the lane's own hunk is theirs, and stays."""
    is_with_a_rival = offer.adjustment is not None and offer.adjustment.how == "both"
    return offer.accepted is not None and (lane not in offer.lanes or is_with_a_rival)


def _about(context: Context, run: Run, asked: Accepting, placement: Placement, lane: str) -> set[str]:
    """The hunks of the named files, under whichever name a lane has them. With none, all but a referee's."""
    if not asked.selection.files:
        return {offer.hunk.id for offer in placement.offers if lane in offer.lanes or not run.is_a_referees(offer)}
    # A hunk that its lane has withdrawn is not placed, and may still be in the file.
    known = [Placed(each, "pending", each.hunk.path) for each in placement.offers]
    paths, named = [], set[str]()
    for name in asked.selection.files:
        path, found = in_file(context, run, name, known)
        paths.append(path)
        named.update(each.id for each in found)
    for offer in placement.offers:
        if isinstance(hunk := offer.hunk, FileHunk) and hunk.is_batch and _gives_way(offer, lane):
            _check_whole(hunk, paths, named)
    groups = (group for group in placement.groups.values() if any(offer.hunk.id in named for offer in group))
    return {offer.hunk.id for group in groups for offer in group}


def _check_whole(batch: FileHunk, paths: list[str], named: set[str]) -> None:
    """A hunk of several files is taken out if all of them are named, and is in the way if only some are."""
    inside = [it.path for it in batch.changes if any(at == "." or f"{it.path}/".startswith(f"{at}/") for at in paths)]
    if len(inside) == len(batch.changes):
        named.add(batch.id)
    elif inside:
        raise FanlaneError(
            f"Nothing was written: {shown_path(inside[0])} came with hunk {batch.id} ({batch.summary}), which can only "
            "be taken out whole. Name all of its files, or undo that accept.",
            instead("See the accepts", "undo", log=True),
        )
