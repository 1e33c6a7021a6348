"""Removes lanes and runs, with everything that was kept for them. Accepts stay, and can still be undone."""

from dataclasses import dataclass, replace

from fanlane.model.check import Evidence
from fanlane.model.errors import FanlaneError
from fanlane.model.run import Run
from fanlane.runner.results import prune_contents
from fanlane.service.confirming import NOT_ASKED, GoAhead, fingerprint
from fanlane.service.context import Context
from fanlane.service.ledger import prune_undo
from fanlane.service.losses import losses
from fanlane.service.runs import find_run
from fanlane.service.starting import forget_snapshots
from fanlane.service.statistics import outturn
from fanlane.service.steering import cancel
from fanlane.workspace.remove import remove_tree


@dataclass(frozen=True)
class Discarding:
    what: str
    losses: list[str]
    fingerprint: str


def plan_discard(context: Context, run: Run, lane: str | None) -> Discarding:
    doomed = run.chosen(lane)
    what = f"run {run.id}" if len(doomed) == len(run.lanes) else f"lane {doomed[0].id} of run {run.id}"
    lost = losses(context, run, lane)
    # A lane that ends while the user decides holds the work that they were told of. Another turn does not.
    return Discarding(what, lost, fingerprint(run.id, [(each.id, each.turn) for each in doomed], bool(lost)))


def discard(context: Context, run: Run, lane: str | None, go: GoAhead = NOT_ASKED) -> Discarding:
    """Unreviewed work goes only with the user's word."""
    plan = plan_discard(context, run, lane)
    if plan.losses:
        go.require(plan.fingerprint, f"Discard {plan.what} all the same", plan.losses)
    remove(context, run, lane)
    return plan


def remove(context: Context, run: Run, lane: str | None) -> None:
    """Removing the last lane removes the run."""
    store, home = context.store, context.home
    doomed = [each.id for each in run.chosen(lane)]
    whole = len(doomed) == len(run.lanes)
    cancel(context, run, None if whole else lane)
    run = find_run(context, run.id)
    with store.database.transaction():
        run = store.runs.get(run.id) or run
        _check_unused(run, doomed, whole=whole)
        for name in doomed:
            if run.lane(name).spec.installed:
                store.add_outturn(outturn(run, run.lane(name)))
            store.hunks.withdraw(run.id, name)
            store.runs.delete_lane(run.id, name)
        if whole:
            store.runs.delete(run.id)
        else:
            store.runs.change(run.id, lambda facts: replace(facts, evidence=_without(facts.evidence, doomed[0])))
    if whole:
        remove_tree(home.run(run.id))
        forget_snapshots(context)
    else:
        remove_tree(home.lane(run.id, doomed[0]).folder)
        prune_contents(store, run.id)
    prune_undo(context, run.root)
    store.database.forget_deleted()


def _check_unused(run: Run, doomed: list[str], *, whole: bool) -> None:
    in_use = any(run.lane(name).is_busy for name in doomed) or (whole and run.leases)
    if in_use:
        raise FanlaneError(f"Run {run.id} is in use, by a shell, a check or a follow-up. End that, then try again.")


def _without(evidence: Evidence | None, lane: str) -> Evidence | None:
    return evidence and replace(
        evidence,
        lanes={name: found for name, found in evidence.lanes.items() if name != lane},
        grid=tuple(cell for cell in evidence.grid if lane not in (cell.author, cell.target)),
    )
