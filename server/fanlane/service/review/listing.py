"""Listing hunks, rejecting them and offering them again. Nothing here writes to the project."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fanlane.model.errors import FanlaneError, instead
from fanlane.model.links import Need
from fanlane.model.run import Run
from fanlane.model.text import shown_path
from fanlane.review.place import Placed, Placement, place
from fanlane.service.context import Context
from fanlane.service.lanes.recovering import check_collected
from fanlane.service.review import needs
from fanlane.service.review.choosing import Chosen, HunkSelection, choose
from fanlane.service.review.intents import finish_writes
from fanlane.service.review.links import links
from fanlane.service.review.still_needed import InProject
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers, WorkingCopy


@dataclass(frozen=True)
class Rejected:
    run: str
    count: int
    needing: Sequence[tuple[Placed, Sequence[Need]]] = ()
    """The accepted and the open hunks that need a rejected one, each with those needs."""
    also_from: Sequence[str] = ()
    """Of hunks that one lane's tests do not need, the other lanes that propose some. Their tests may."""


def placed_hunks(context: Context, run: Run, lane: str | None = None, buffers: Buffers = NO_BUFFERS) -> list[Placed]:
    finish_writes(context, run.root)
    draft = WorkingCopy(run.root, buffers).draft(context.home.objects(run.id))
    return place(context.store.hunks.offers(run.id), draft, lane and run.lane(lane).id)


def reject(context: Context, run: Run, selection: HunkSelection, buffers: Buffers = NO_BUFFERS) -> Rejected:
    placement, chosen = _chosen_now(context, run, selection, buffers)
    for each in chosen.placed:
        if each.id in chosen.by_id and each.state == "accepted":
            raise FanlaneError(f"Hunk {each.id} is in {shown_path(each.path)} already. Undo the accept first.")
    hunks = [each.id for each in chosen.placed if each.state != "accepted"]
    lane = chosen.lane if selection.is_everything else None
    context.store.hunks.reject(run.id, hunks, lane)
    rejected = [each for each in chosen.placed if each.is_open]
    # Another lane keeps a shared hunk on offer, and has its own hunks for what that needs.
    gone = {each.id for each in rejected if lane is None or set(each.offer.lanes) <= {lane, *each.offer.rejected_lanes}}
    is_any_left = not selection.is_everything or any(each.accepted is not None for each in placement.offers)
    needing = _needing(context, run, placement, gone) if gone and is_any_left else []
    needing = [each for each in needing if not lane or needs.is_in_project(each[0])]
    sharing = {name for each in rejected for name in each.offer.lanes} - {chosen.lane} if selection.unneeded else ()
    return Rejected(run.id, len(rejected), needing, sorted(filter(None, sharing)))


def _needing(
    context: Context, run: Run, placement: Placement, gone: Collection[str]
) -> list[tuple[Placed, list[Need]]]:
    if not any((found := links(context, run, placement.offers)).needs.values()):
        return []
    present = InProject(placement)
    needing = [
        (present.placed(hunk), its) for hunk, its in needs.needing(found, placement.offers, gone, present).items()
    ]
    return [(each, its) for each, its in needing if needs.is_in_project(each) or (each.is_open and each.id not in gone)]


def restore(context: Context, run: Run, selection: HunkSelection, buffers: Buffers = NO_BUFFERS) -> int:
    """Offers rejected hunks again."""
    _, chosen = _chosen_now(context, run, selection, buffers)
    hunks = [each.id for each in chosen.placed if each.state == "rejected"]
    context.store.hunks.restore(run.id, hunks)
    return len(hunks)


def _chosen_now(context: Context, run: Run, selection: HunkSelection, buffers: Buffers) -> tuple[Placement, Chosen]:
    if not (selection.hunks or selection.files or selection.unneeded):
        _check_stopped(run, selection.lane)
    finish_writes(context, run.root)
    draft = WorkingCopy(run.root, buffers).draft(context.home.objects(run.id))
    placement = Placement(context.store.hunks.offers(run.id), draft)
    return placement, choose(context, run, selection, placement)


def check_ended(run: Run, lane: str | None) -> None:
    """For taking lanes' work as a whole."""
    _check_stopped(run, lane)
    for each in run.chosen(lane):
        check_collected(run, each.id)


def _check_stopped(run: Run, lane: str | None) -> None:
    for each in run.chosen(lane):
        if not each.has_ended and each.state != "checking":
            raise FanlaneError(
                f"Lane {each.id} is still {each.state}. Its diff can be read now, and accepted or kept once it ends.",
                instead("Wait for it", "status", run=run.id, wait=True),
                instead("Stop it, and keep its work so far", "cancel", run=run.id, lane=each.id),
            )
