"""Starts a run: takes the snapshot, records the run, and hands its lanes to a runner."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from fanlane.broker.shared_budget import SharedBudget
from fanlane.model.lane import Lane, LaneSpec
from fanlane.model.preview import Previews
from fanlane.model.run import CheckOptions, Lease, Run, RunFacts
from fanlane.model.snapshot import Snapshot
from fanlane.runner.launch import Secrets, launch
from fanlane.runner.liveness.lease import take_lease
from fanlane.service.configuration import Configuration
from fanlane.service.confirming import NOT_ASKED, GoAhead
from fanlane.service.context import Context
from fanlane.service.review.intents import finish_writes
from fanlane.service.review.working_copy import NO_BUFFERS, Buffers, within
from fanlane.service.runs import find_run
from fanlane.service.start import attachments
from fanlane.service.start.detection import detect_check
from fanlane.service.start.guarded_keys import guarded_keys, key_for_start, unguarded_notes, without_keys
from fanlane.service.start.mcp.granting import check_reachable, read_servers
from fanlane.service.start.own_dependencies import require_registries, with_install
from fanlane.service.start.planning import RunPlan
from fanlane.service.start.referee import without_referee
from fanlane.service.start.repeating import stored
from fanlane.service.start.request import unknown
from fanlane.service.start.spending import without_check
from fanlane.workspace.lane.direct import check_direct
from fanlane.workspace.snapshot.store import prune_snapshots, release_snapshot
from fanlane.workspace.snapshot.take import take_snapshot


def start(context: Context, plan: RunPlan, buffers: Buffers = NO_BUFFERS, go: GoAhead = NOT_ASKED) -> Run:
    secrets = read_secrets(context, plan.configuration, plan.specs)
    check_reachable(context, secrets.servers.values(), plan.settings)
    with snapshot_for(context, plan, buffers) as (snapshot, plan):
        require_registries(plan)
        go.check(plan.fingerprint(snapshot))
        facts = RunFacts(
            plan.request.task, time.time(), snapshot, plan.settings, plan.notes, options=check_options(plan)
        )
        facts = replace(
            facts,
            request=stored(context, plan.request),
            spending=plan.spending,
            previews=Previews(plan.app) if plan.app else None,
            referee=plan.referee,
        )
        with handed_to_runner(context, facts, secrets) as lease:
            if plan.spending.total_budget:
                SharedBudget(context.home.budget(lease.run)).set_limit(plan.spending.total_budget)
            for spec in plan.lanes:
                prompt = attachments.mentioning(plan.request.task, plan.attachments, spec)
                lane = Lane("", spec, prompt, lease.token)
                lane = context.store.runs.add_lane(lease.run, lane.waiting_its_turn() if plan.spending.order else lane)
                attachments.give(context.home.lane(lease.run, lane.id), plan.attachments)
    forget_snapshots(context)  # A preview that was never started has left one.
    return find_run(context, lease.run)


def check_options(plan: RunPlan) -> CheckOptions:
    return replace(plan.request.check_options(), configured=plan.configuration.config.check)


def read_secrets(context: Context, configured: Configuration, lanes: Sequence[LaneSpec]) -> Secrets:
    credentials = {}
    for name in dict.fromkeys(each.name for lane in lanes for each in lane.policy.credentials):
        if name not in configured.credentials:
            raise unknown("credential", name, configured.credentials, "This lane needs it: put it back in the config.")
        credentials[name] = configured.credentials[name]
    keys = {name: key_for_start(context, credential) for name, credential in credentials.items()}
    guarded = guarded_keys(context, configured)
    servers = read_servers(context, configured, lanes, guarded)
    for server in servers.values():
        credentials |= {each.name: each for each in server.credentials}
        keys |= server.keys
    return Secrets(dict(context.environ), guarded, keys, credentials, servers)


@contextmanager
def snapshot_for(context: Context, plan: RunPlan, buffers: Buffers) -> Iterator[tuple[Snapshot, RunPlan]]:
    """Also gives the plan with no key in it, and the check that the files call for. After a failure nothing is left."""
    project, revision = plan.project, plan.request.revision
    keys = guarded_keys(context, plan.configuration, plan.specs)
    plan, unsaved = without_keys(plan, keys), within(project.root, buffers)
    attached, notes = attachments.without_keys(plan.attachments, keys)
    plan = replace(plan, attachments=attached, notes=(*plan.notes, *notes, *unguarded_notes(context)))
    finish_writes(context, project.root)
    context.home.make()
    try:
        snapshot = take_snapshot(
            project,
            context.home.snapshots,
            unsaved,
            plan.include,
            revision,
            keys,
            direct=plan.request.direct,
            foreign=plan.settings.install is not None,
        )
        try:
            if plan.request.direct:
                check_direct(snapshot)
            if plan.settings.install:
                plan = with_install(context, plan, snapshot)
            if plan.detects_check:
                check = detect_check(snapshot, context.environ, plan.settings.install)
                plan = replace(plan, settings=replace(plan.settings, check=check))
            if not plan.settings.check:
                plan = without_referee(replace(plan, spending=without_check(plan.spending, plan.request)))
            yield snapshot, plan
        finally:
            release_snapshot(snapshot)
    except BaseException:
        forget_snapshots(context)
        raise


def forget_snapshots(context: Context) -> None:
    """Removes the snapshots that no run uses."""
    prune_snapshots(context.home.snapshots, context.store.runs.snapshots)


@contextmanager
def handed_to_runner(
    context: Context, run: str | RunFacts, secrets: Secrets, *, follows_up: bool = False
) -> Iterator[Lease]:
    """Takes a run's id, or the facts of a new one. Afterwards a runner drives the lanes that name the lease.

    The body is part of one transaction, so that nobody sees a run without its lanes.
    """
    store = context.store
    with ExitStack() as stack:
        with store.database.transaction():
            lease, descriptor = take_lease(store, run if isinstance(run, str) else store.runs.create(run), drives=True)
            stack.callback(os.close, descriptor)
            yield lease
        launch(store, lease, descriptor, secrets, context.spawned, follows_up=follows_up)
