"""Judges a run's lanes again with today's settings and packages, so that nobody pays twice for a broken check."""

from fanlane.model.errors import FanlaneError
from fanlane.model.run import Run
from fanlane.runner.checks.cache import forget
from fanlane.runner.checks.jobs import base_results
from fanlane.service.configuration import configuration
from fanlane.service.context import Context, check_present
from fanlane.service.review.comparing import no_command
from fanlane.service.review.renewing import renewed, todays_plan
from fanlane.service.runs import find_run, wait
from fanlane.service.start.detection import detect_check
from fanlane.service.start.guarded_keys import granting_nothing
from fanlane.service.start.request import Request
from fanlane.service.start.starting import handed_to_runner
from fanlane.workspace.outside.mounts import COPIES
from fanlane.workspace.outside.siblings import forget_siblings


def check_lanes(context: Context, run: Run, given: Request) -> Run:
    """Returns once the checks have started. Lanes that are still at work are waited for first."""
    if run.facts.settings.plan:
        raise FanlaneError(f"The lanes of run {run.id} only planned, so they changed nothing to check.")
    if run.is_running:
        context.warn(f"Run {run.id} is still under way. Its lanes will be checked again once it has finished.")
        run = wait(context, run)
    check_present(run)
    configured, snapshot = configuration(context, run.root), run.facts.snapshot
    plan, options = todays_plan(context, run, configured, given)
    command = plan.settings.check or (
        detect_check(snapshot, context.environ, plan.settings.install) if configured.config.check is None else None
    )
    if not command:
        raise no_command()
    # Read first, so that the new snapshot leaves the lanes' keys out too.
    secrets = granting_nothing(context, configured, run)
    with renewed(context, run, plan, command) as today, handed_to_runner(context, run.id, secrets) as lease:
        run = context.store.runs.get(run.id) or run
        if any(each.drives and each != lease for each in run.leases):
            raise FanlaneError(f"Run {run.id} has been started again meanwhile. Wait for it, then check again.")
        forget(base_results(snapshot))
        forget(context.home.results(run.id))
        forget_siblings(context.home.run(run.id) / COPIES)
        fresh = {"evidence": None, "trouble": None, "mix": None, "for_apps": None, "activity": "checking the lanes"}
        context.store.runs.update(
            run.id, settings=today.settings, options=options, surroundings=today.surroundings, **fresh
        )
        for lane in run.lanes:
            context.store.runs.update_lane(run.id, lane.id, check=None)
    return find_run(context, run.id)
