"""Judges a run's lanes again with today's settings and packages, so that nobody pays twice for a broken check."""

import time
from dataclasses import replace

from fanlane.config.combine import PROJECT_FILE
from fanlane.ecosystems.table import ECOSYSTEMS
from fanlane.fs.paths import basename, enclosing
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change
from fanlane.model.run import CheckOptions, Run, Settings, Surroundings
from fanlane.model.snapshot import Snapshot
from fanlane.runner.checks.cache import forget
from fanlane.runner.checks.jobs import base_results, surroundings_of
from fanlane.runner.foreground import leased
from fanlane.service.configuration import configuration
from fanlane.service.consent import INCLUDE_FILE
from fanlane.service.context import Context, check_present
from fanlane.service.review.comparing import no_command
from fanlane.service.review.working_copy import NO_BUFFERS
from fanlane.service.runs import find_run, wait
from fanlane.service.start.detection import detect_check
from fanlane.service.start.gating import without_ports
from fanlane.service.start.guarded_keys import granting_nothing
from fanlane.service.start.planning import RunPlan, shared_settings
from fanlane.service.start.request import Request, request_of
from fanlane.service.start.starting import forget_snapshots, handed_to_runner, snapshot_for
from fanlane.store.objects import Objects
from fanlane.workspace.diff.project_diff import differing
from fanlane.workspace.outside.mounts import COPIES
from fanlane.workspace.outside.siblings import forget_siblings
from fanlane.workspace.snapshot.store import read_file, record_of


def check_lanes(context: Context, run: Run, given: Request) -> Run:
    """Returns once the checks have started. Lanes that are still at work are waited for first."""
    if run.is_running:
        context.warn(f"Run {run.id} is still under way. Its lanes will be checked again once it has finished.")
        run = wait(context, run)
    check_present(run)
    configured, snapshot = configuration(context, run.root), run.facts.snapshot
    options = _merged(run, given.check_options(), configured.config.check)
    request = request_of(options)
    install = run.facts.settings.install
    today = replace(shared_settings(context, configured, request, has_agents=False), install=install)
    today, _ = without_ports(replace(today, browser=run.facts.settings.browser), given)
    plan = RunPlan(request.model_copy(update={"check": ""}), snapshot.project, configured, (), today, ())
    command = today.check or (
        detect_check(snapshot, context.environ, install) if configured.config.check is None else None
    )
    if not command:
        raise no_command()
    # Read first, so that the new snapshot leaves the lanes' keys out too.
    secrets = granting_nothing(context, configured, run)
    with leased(context.store, run), snapshot_for(context, plan, NO_BUFFERS) as (now, plan):
        settings = _for_checks(run.facts.settings, replace(plan.settings, check=command))
        around = _surroundings(run, now, context.home.objects(run.id))
        with handed_to_runner(context, run.id, secrets) as lease:
            run = context.store.runs.get(run.id) or run
            if any(each.drives and each != lease for each in run.leases):
                raise FanlaneError(f"Run {run.id} has been started again meanwhile. Wait for it, then check again.")
            forget(base_results(snapshot))
            forget(context.home.results(run.id))
            forget_siblings(context.home.run(run.id) / COPIES)
            fresh = {"evidence": None, "trouble": None, "mix": None, "activity": "checking the lanes"}
            context.store.runs.update(run.id, settings=settings, options=options, surroundings=around, **fresh)
            for lane in run.lanes:
                context.store.runs.update_lane(run.id, lane.id, check=None)
    forget_snapshots(context)
    return find_run(context, run.id)


def _merged(run: Run, given: CheckOptions, configured: str | bool | None) -> CheckOptions:
    settings = run.facts.settings
    before = run.facts.options or CheckOptions(settings.check, setup=settings.setup, network=settings.preset)
    stands = not configured or configured == before.configured
    return CheckOptions(
        check=given.check or (stands and before.check) or None,
        configured=configured if isinstance(configured, str) else None,
        setup=given.setup or before.setup,
        network=given.network or before.network,
        allow_hosts=(*before.allow_hosts, *given.allow_hosts),
        allow_ports=(*before.allow_ports, *given.allow_ports),
        include=(*before.include, *given.include),
        time_limit=given.time_limit or before.time_limit,
        memory=given.memory or before.memory,
        cross_tests=before.cross_tests if given.cross_tests is None else given.cross_tests,
    )


def _for_checks(before: Settings, today: Settings) -> Settings:
    """What concerns only the lanes' own turns stays as it was, and so does the gate of a run with a browser."""
    kept = ("disk", "parallel", "ask", "direct", "backends", "recipes", "publish", "keep_sandbox", "gpu", "browser")
    return replace(today, **{name: getattr(before, name) for name in kept})


def _surroundings(run: Run, now: Snapshot, objects: Objects) -> Surroundings:
    """What the user has generated or built since counts only while their code is still the snapshot's."""
    generated, included = ({path.rstrip("/") for path in paths} for paths in (now.generated, now.included))
    changed = differing(run.facts.snapshot, now)
    is_same = all(_is_no_code(basename(path)) or enclosing(path, generated | included) for path in changed)
    wanted, files = included | generated if is_same else included, []
    for path in changed:
        if enclosing(path, wanted) and (found := read_file(now, path)):
            objects.put(found[1])
            files.append(Change(path, None, found[0]))
    before = surroundings_of(run.facts).built_before
    return Surroundings(tuple(record_of(now).dependencies), tuple(files), time.time() if is_same else before)


def _is_no_code(name: str) -> bool:
    """Whether mending a check is likely to change it."""
    return name in (PROJECT_FILE, INCLUDE_FILE) or any(each.lists_dependencies(name) for each in ECOSYSTEMS)
