"""The work that would be lost with a lane."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fanlane.model.hunk import Offer
from fanlane.model.lane import Lane, work_elsewhere
from fanlane.model.run import Run
from fanlane.model.text import counted, shown_path
from fanlane.review.carried import placed_in
from fanlane.runner.absorbed import earlier_accepts, is_undone
from fanlane.runner.own_work import lane_snapshot
from fanlane.service.context import Context
from fanlane.service.review.listing import placed_hunks
from fanlane.service.review.working_copy import NO_BUFFERS, WorkingCopy
from fanlane.workspace.diff.changes import collect
from fanlane.workspace.diff.git_work import find_git_work


def losses(context: Context, run: Run, lane: str | None) -> list[str]:
    """What discarding would throw away unseen. An accept is safe only once it can be seen in the project's files."""
    is_there = run.root.is_dir()
    if is_there:
        unsaved = [each.offer for each in placed_hunks(context, run) if each.is_open]
    else:
        unsaved = [each for each in context.store.hunks.offers(run.id) if each.accepted or not each.rejected]
    for absorbed in earlier_accepts(context.store, run):
        if is_there:
            placed = placed_in(absorbed, WorkingCopy(run.root, NO_BUFFERS), context.home.objects(run.id))
            absorbed = [each.offer for each in placed if is_undone(each)]
        unsaved += absorbed
    lines = [line for each in run.chosen(lane) for line in _of_lane(context, run, each, unsaved, is_there)]
    return [*lines, *_unsent(context, run, lane)]


def _unsent(context: Context, run: Run, lane: str | None) -> Iterator[str]:
    comments = context.store.comments.of(run.id)
    for each in run.chosen(lane):
        if count := sum(comment.waits_for(each) for comment in comments):
            yield f"Lane {each.id} has not been sent {counted(count, 'comment')} of yours."
        if each.waiting:
            yield f"Lane {each.id} has not been sent {counted(len(each.waiting), 'follow-up')} of yours."


def _of_lane(context: Context, run: Run, lane: Lane, unsaved: Sequence[Offer], is_there: bool) -> Iterator[str]:
    if not lane.has_ended:
        yield f"Lane {lane.id} is still {lane.state}."
        return
    if lane.uncollected:
        yield f"Lane {lane.id} has work that could not be collected: {lane.reason}"
        return
    work = [each for each in unsaved if lane.id in each.lanes and _is_work(each, lane)]
    unsure = [] if is_there else [each for each in work if each.accepted]
    if count := sum(is_there or not (each.accepted or each.is_rejected(lane.id)) for each in work):
        yield f"Lane {lane.id} has {counted(count, 'hunk')} neither saved in your files nor rejected."
    if unsure:
        yield (
            f"Lane {lane.id} has {counted(len(unsure), 'accepted hunk')} that may never have been saved: "
            f"the project is no longer in {shown_path(str(run.root))}."
        )
    if run.facts.settings.plan and lane.state == "done":
        yield f"Lane {lane.id} has a plan, which is in none of your files."
    for turn, where in lane.left_in_turns:
        yield f"Lane {lane.id} has work that a refresh left in its turn {turn}, in {where}."
    yield from work_elsewhere([replace(lane, elsewhere=_elsewhere(context, run, lane))])


def _is_work(offer: Offer, lane: Lane) -> bool:
    """Reverts are a side effect, unless they are all that the lane did: then they may have been its task."""
    is_side_effect = "reverts-yours" in offer.hunk.flags and bool(lane.files or lane.elsewhere)
    return not is_side_effect or offer.hunk.id in lane.mixed_reverts


def _elsewhere(context: Context, run: Run, lane: Lane) -> tuple[str, ...]:
    if lane.elsewhere is not None or run.facts.settings.direct:
        return lane.elsewhere or ()
    snapshot, folder, blobs = (
        lane_snapshot(context.store, run, lane.id),
        context.home.lane(run.id, lane.id).workspace,
        context.home.objects(run.id),
    )
    collected = collect(snapshot, folder, blobs)
    return find_git_work(snapshot, folder, collected, context.store.hunks.result(run.id, lane.id), blobs)
