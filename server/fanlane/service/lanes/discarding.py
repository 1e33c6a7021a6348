"""Removes lanes and runs, with everything that was kept for them. Accepts stay, and can still be undone."""

from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane.fs.errors import explained
from fanlane.fs.remove import remove_tree
from fanlane.model.errors import FanlaneError
from fanlane.model.run import Run
from fanlane.model.text import one_line
from fanlane.runner.previews.files import prune_pictures
from fanlane.runner.results import prune_contents
from fanlane.service.admin.statistics import is_counted, stats_of
from fanlane.service.admin.unrecorded import collect_unrecorded_turns, owns_folder, unrecorded_lanes
from fanlane.service.confirming import NOT_ASKED, GoAhead, fingerprint
from fanlane.service.context import Context
from fanlane.service.lanes.losses import losses
from fanlane.service.lanes.steering import cancel
from fanlane.service.review.intents import exclusively, prune_undo
from fanlane.service.start.starting import forget_snapshots
from fanlane.store.folders import discard_mark
from fanlane.store.space import SPARE, free_space


@dataclass(frozen=True)
class Discarding:
    what: str
    losses: list[str]
    fingerprint: str


def plan_discard(context: Context, run: Run, lane: str | None) -> Discarding:
    _check_free(run, lane)
    return _plan(context, run, lane, [each.id for each in run.chosen(lane) if each.is_busy])


def discard(context: Context, run: Run, lane: str | None, go: GoAhead = NOT_ASKED) -> Discarding:
    """Removes unreviewed work only if the user confirms, and only the work that they were shown."""
    plans: list[Discarding] = []

    def approve(now: Run) -> None:
        if plans and go.yes:
            return
        plans.append(plan := plan_discard(context, now, lane))
        # A lane that has ended since the user was asked holds the work that they were told of.
        were_busy = (go.shown or "").split(":")[1:]
        if plan.losses and not (were_busy and _plan(context, now, lane, were_busy).fingerprint == go.shown):
            go.require(plan.fingerprint, f"Discard {plan.what} all the same", plan.losses)

    remove(context, run, lane, approve)
    prune_unused(context, run.root)
    return plans[0]


def _plan(context: Context, run: Run, lane: str | None, busy: Collection[str]) -> Discarding:
    """The fingerprint names the `busy` lanes, and leaves out what they hold so far."""
    chosen, whole = run.chosen(lane), _is_whole(run, lane)
    unrecorded = unrecorded_lanes(context.store, run) if whole else []
    lines = [f"Lane {name} has files, but no record in the database." for name in unrecorded]
    lost = settled = possible_losses(context, run, lane) + lines
    if busy:
        idle = replace(run, lanes=tuple(each for each in chosen if each.id not in busy))
        settled = possible_losses(context, idle, None) + lines
    # Each follow-up and each shell has a lease of its own.
    turns = [(each.id, each.turn, each.runner) for each in chosen]
    return Discarding(
        f"run {run.id}" if whole else f"lane {chosen[0].id} of run {run.id}",
        lost,
        ":".join([fingerprint(run.id, turns, settled), *busy]),
    )


def possible_losses(context: Context, run: Run, lane: str | None) -> list[str]:
    """A line for each piece of work that a discard would lose, or might lose."""
    try:
        lines = losses(context, collect_unrecorded_turns(context.store, run), lane)
    except (FanlaneError, OSError) as error:
        lines = [f"Run {run.id} may have unreviewed work. It could not be examined: {one_line(str(error), 400)}"]
    held = (each.id for each in run.chosen(lane) if each.is_held and each.has_ended)
    return [*lines, *(f"Lane {name} is open in a shell or a kept sandbox, which may have changed it." for name in held)]


def remove(context: Context, run: Run, lane: str | None, approve: Callable[[Run], None]) -> None:
    """Removing the last lane removes the run. `approve` refuses by raising, and sees the run as it is at the time.

    Every refusal comes before a lane is cancelled, unless the user brings work back while the lanes are stopping.
    """
    store = context.store
    with store.folders.closed(run.id):  # No follow-up, shell or check starts from here on.
        run = _latest(context, run)
        _check_free(run, lane)
        whole = _is_whole(run, lane)
        if any(each.is_busy for each in run.chosen(lane)) or (whole and run.leases):
            approve(run)
            cancel(context, run, None if whole else lane)
        # The lock keeps out an undo, which would make work unreviewed again. With no journal, there is none.
        with exclusively(context, run.root) if context.home.journal(run.root).exists() else nullcontext():
            run = _latest(context, run)
            approve(run)
            folder = _forget(context, run, lane)
    if folder:
        clear(folder)
    if not whole:
        prune_contents(store, run.id)
        prune_pictures(store, run.id)


def _latest(context: Context, run: Run) -> Run:
    # A write transaction waits for any follow-up that is being recorded.
    with context.store.database.transaction():
        if now := context.store.runs.get(run.id):
            return now
    raise FanlaneError(f"Run {run.id} has been discarded meanwhile.")


def _forget(context: Context, approved: Run, lane: str | None) -> Path | None:
    """Deletes the records. Returns the folder, which is marked so that `gc` can finish the job after a kill."""
    store, home = context.store, context.home
    is_short = free_space(home.state) < SPARE
    with store.database.transaction(), explained(f"Run {approved.id} cannot be discarded"):
        run = _latest(context, approved)
        chosen, whole = run.chosen(lane), _is_whole(run, lane)
        turns = [[(each.id, each.runner) for each in version.chosen(lane)] for version in (approved, run)]
        if turns[0] != turns[1] or any(each.is_busy for each in chosen) or (whole and run.leases):
            raise _in_use(run)
        if is_short:
            home.reserve.release()
        store.folders.save_last_run()
        folder = home.run(run.id) if whole else home.lane(run.id, chosen[0].id).folder
        if has_files := folder.exists() and owns_folder(store, run):
            if is_short:
                remove_tree(folder)  # Deleting the records takes space before it frees any.
            else:
                discard_mark(folder).touch()
        for each in chosen:
            if is_counted(each):
                store.add_lane_stats(stats_of(run, each))
            if not whole:
                store.hunks.withdraw(run.id, each.id)
                store.runs.delete_lane(run.id, each.id)
                if each.usage.cost:
                    spending = (store.runs.get(run.id) or run).facts.spending
                    store.runs.update(
                        run.id, spending=replace(spending, discarded=spending.discarded + each.usage.cost)
                    )
                store.runs.change(
                    run.id,
                    lambda facts: replace(facts, evidence=facts.evidence and facts.evidence.without(chosen[0].id)),
                )
        if whole:
            store.runs.delete(run.id)
    return folder if has_files else None


def clear(folder: Path) -> None:
    """Removes the folder of a discarded run or lane, and then its mark."""
    remove_tree(folder)
    discard_mark(folder).unlink(missing_ok=True)


def prune_unused(context: Context, *projects: Path) -> None:
    """Drops the snapshots, and these projects' undo contents, that nothing needs any more."""
    store = context.store
    forget_snapshots(context)
    origins = store.runs.unrecorded().values()
    for project in projects:
        # The undo log that needs them was lost with those runs' records, and may yet be restored.
        if all(origin and origin.project != project for origin in origins):
            with suppress(OSError):
                prune_undo(context, project)
    store.database.forget_deleted()
    if store.runs.projects():
        context.home.reserve.fill()
    else:
        context.home.reserve.release()


def _is_whole(run: Run, lane: str | None) -> bool:
    return len(run.chosen(lane)) == len(run.lanes)


def _check_free(run: Run, lane: str | None) -> None:
    """Cancelling ends the runners, and whatever holds a lane. It spares the user's own check, or a shell on a copy."""
    holders = {*run.giving_way, *(each.runner for each in run.lanes if each.is_busy)}
    if _is_whole(run, lane) and any(not lease.drives and lease.token not in holders for lease in run.leases):
        raise _in_use(run)


def _in_use(run: Run) -> FanlaneError:
    return FanlaneError(
        f"Nothing was discarded: run {run.id} is in use, by a shell, a check or a follow-up. End that, then try again."
    )
