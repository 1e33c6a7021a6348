"""Listing hunks, rejecting them and offering them again. Nothing here writes to the project."""

from fanlane.model.errors import FanlaneError, instead
from fanlane.model.run import Run
from fanlane.model.text import shown_path
from fanlane.review.place import Placed, Placement, place
from fanlane.service.context import Context
from fanlane.service.lanes.recovering import check_collected
from fanlane.service.review.choosing import Chosen, HunkSelection, choose
from fanlane.service.review.intents import finish_writes
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers, WorkingCopy


def placed_hunks(context: Context, run: Run, lane: str | None = None, buffers: Buffers = NO_BUFFERS) -> list[Placed]:
    finish_writes(context, run.root)
    draft = WorkingCopy(run.root, buffers).draft(context.home.objects(run.id))
    return place(context.store.hunks.offers(run.id), draft, lane and run.lane(lane).id)


def reject(context: Context, run: Run, selection: HunkSelection, buffers: Buffers = NO_BUFFERS) -> int:
    """Returns how many hunks it rejected."""
    chosen = _chosen_now(context, run, selection, buffers)
    for each in chosen.placed:
        if each.id in chosen.by_id and each.state == "accepted":
            raise FanlaneError(f"Hunk {each.id} is in {shown_path(each.path)} already. Undo the accept first.")
    hunks = [each.id for each in chosen.placed if each.state != "accepted"]
    context.store.hunks.reject(run.id, hunks, chosen.lane if selection.is_everything else None)
    return sum(each.is_open for each in chosen.placed)


def restore(context: Context, run: Run, selection: HunkSelection, buffers: Buffers = NO_BUFFERS) -> int:
    """Offers rejected hunks again."""
    hunks = [each.id for each in _chosen_now(context, run, selection, buffers).placed if each.state == "rejected"]
    context.store.hunks.restore(run.id, hunks)
    return len(hunks)


def _chosen_now(context: Context, run: Run, selection: HunkSelection, buffers: Buffers) -> Chosen:
    if not (selection.hunks or selection.files):
        _check_stopped(run, selection.lane)
    finish_writes(context, run.root)
    draft = WorkingCopy(run.root, buffers).draft(context.home.objects(run.id))
    return choose(context, run, selection, Placement(context.store.hunks.offers(run.id), draft))


def check_ended(run: Run, lane: str | None) -> None:
    """For taking lanes' work as a whole."""
    _check_stopped(run, lane)
    for each in run.chosen(lane):
        check_collected(run, each.id)


def _check_stopped(run: Run, lane: str | None) -> None:
    for each in run.chosen(lane):
        if not each.has_ended and each.state != "checking":
            raise FanlaneError(
                f"Lane {each.id} is still {each.state}.",
                instead("Wait for it", "status", run=run.id, wait=True),
                instead("Stop it, and keep its work so far", "cancel", run=run.id, lane=each.id),
            )
