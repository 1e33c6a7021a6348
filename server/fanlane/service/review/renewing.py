"""What a run's checks and apps would get if it were started today: its settings, and what lies beside its files."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from fanlane.config.combine import PROJECT_FILE
from fanlane.ecosystems.table import ECOSYSTEMS
from fanlane.fs.paths import basename, enclosing
from fanlane.model.files import Change
from fanlane.model.run import CheckOptions, Renewal, Run, Settings, Surroundings
from fanlane.model.snapshot import Snapshot
from fanlane.runner.checks.jobs import surroundings_of
from fanlane.runner.foreground import leased
from fanlane.service.configuration import Configuration
from fanlane.service.consent import INCLUDE_FILE
from fanlane.service.context import Context
from fanlane.service.review.working_copy import NO_BUFFERS
from fanlane.service.start.gating import without_ports
from fanlane.service.start.planning import RunPlan, shared_settings
from fanlane.service.start.request import Request, request_of
from fanlane.service.start.starting import forget_snapshots, snapshot_for
from fanlane.store.objects import Objects
from fanlane.workspace.diff.project_diff import differing
from fanlane.workspace.snapshot.store import read_file, record_of


def todays_plan(context: Context, run: Run, configured: Configuration, given: Request) -> tuple[RunPlan, CheckOptions]:
    """Also gives the run's options, with those that are `given` now."""
    options, before = _merged(run, given.check_options(), configured.config.check), run.facts.settings
    request = request_of(options)
    today = replace(shared_settings(context, configured, request, has_agents=False), install=before.install)
    today, _ = without_ports(replace(today, browser=before.browser), given)
    unchecked = request.model_copy(update={"check": ""})
    return RunPlan(unchecked, run.facts.snapshot.project, configured, (), today, ()), options


@contextmanager
def renewed(context: Context, run: Run, plan: RunPlan, check: str | None) -> Iterator[Renewal]:
    with leased(context.store, run), snapshot_for(context, plan, NO_BUFFERS) as (now, plan):
        settings = _for_checks(run.facts.settings, replace(plan.settings, check=check))
        yield Renewal(settings, _surroundings(run, now, context.home.objects(run.id)))
    forget_snapshots(context)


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
