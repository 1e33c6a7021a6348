"""Sandboxes that a front end holds itself, and that end with it: a shell, and the check of the project."""

import asyncio
import logging
import os
from collections.abc import Coroutine, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from fanlane.compare.execution import Work
from fanlane.model.check import Check
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change
from fanlane.model.lane import Cancel, Lane, LaneSpec
from fanlane.model.run import Lease, Run, RunFacts
from fanlane.model.snapshot import Setup
from fanlane.runner.checks.cache import forget
from fanlane.runner.checks.jobs import Checks, base_results
from fanlane.runner.checks.present import present_changes
from fanlane.runner.collection import collect, fetch_uncollected, mark_remote, sandbox_name
from fanlane.runner.given import given_to
from fanlane.runner.launch import Secrets
from fanlane.runner.liveness.heartbeat import heartbeat
from fanlane.runner.liveness.lease import end_lease, lock_file, take_lease
from fanlane.runner.own_work import lane_snapshot
from fanlane.runner.sandboxes import BrokerUse, Sandboxes
from fanlane.runner.setups import Setups
from fanlane.runner.shielding import in_thread
from fanlane.store.store import Store
from fanlane.workspace.lane.packages import save_packages
from fanlane.workspace.lane.prepare import fork_lane, lay_changes, prepare_lane
from fanlane.workspace.lane.saved_folders import find_saved
from fanlane.workspace.outside.caches import caches_of, lay_caches

_SHELL = ("sh", "-c", "command -v bash >/dev/null && exec bash; exec sh")


@contextmanager
def leased(store: Store, run: Run) -> Iterator[Lease]:
    """Holds a lease on the run. If the body raises, the lease stays, so that its sandboxes are recovered."""
    lease, descriptor = take_lease(store, run.id, drives=False)
    try:
        yield lease
        end_lease(store, lease)
    finally:
        os.close(descriptor)


async def run_shell(store: Store, run: Run, lease: Lease, lane: Lane, secrets: Secrets) -> int:
    """Runs a shell in the lane if the lane names this lease, and otherwise in a temporary copy of it."""
    with heartbeat(lock_file(store, lease)):
        return await _run_shell(store, run, lease, lane, secrets)


async def _run_shell(store: Store, run: Run, lease: Lease, lane: Lane, secrets: Secrets) -> int:
    home, is_own = store.home.lane(run.id, lane.id), lane.runner == lease.token
    if is_own:
        await fetch_uncollected(store, run, lane)
    async with Sandboxes(store, run, lease, secrets) as sandboxes, sandboxes.temporary_folder() as scratch:
        folder = home.workspace if is_own else scratch / "workspace"
        setup = await Setups(sandboxes).of(lane.spec)
        if lane.spec.installed is None:
            changes = store.hunks.result(run.id, lane.id)
            await in_thread(lay_changes, sandboxes.snapshot, folder, changes, store.home.objects(run.id), setup)
        elif not is_own and lane.footprint:
            await in_thread(fork_lane, home.workspace, folder)
            await in_thread(lay_caches, caches_of(home.home), caches_of(scratch / "home"))
        probe = await sandboxes.probe(lane.spec.provider)
        snapshot = lane_snapshot(store, run, lane.id)
        workspace = await in_thread(prepare_lane, snapshot, folder, probe.overlay, setup)
        policy = replace(
            run.facts.settings.keyless if lane.spec.module else lane.spec.policy, credentials=(), budget=None
        )
        connection = BrokerUse("shell", policy, home.network_log, lambda _: None)
        given = given_to(home)
        async with sandboxes.sandbox(
            lane.spec, workspace, home.home if is_own else scratch / "home", connection, given.mounts
        ) as opened:
            if is_own and probe.needs_image:
                mark_remote(home, sandbox_name(lease, opened.scratch))
            env = {"TERM": sandboxes.environ.get("TERM", "dumb"), "FANLANE_LANE": lane.id, "PS1": f"lane {lane.id} $ "}
            status = await _unless_cancelled(store, lease, opened.sandbox.terminal(_SHELL, env | given.env))
            if breach := opened.breach:
                logging.getLogger(__name__).warning("The shell was ended: %s.", breach)
    if is_own:
        before = store.hunks.result(run.id, lane.id)
        found = await collect(store, run, lane)
        store.runs.change_lane(run.id, lane.id, found.applied)
        if found.changes is None:
            store.runs.change_lane(run.id, lane.id, Lane.without_sandbox)
            raise FanlaneError(f"The shell in lane {lane.id} has ended, but {found.remark}")
        if found.changes != before:
            store.runs.change(run.id, lambda facts: _edited(facts, lane.id))
        await in_thread(_finish_shell, store, run, lane.id, found.changes)
    return status


def _edited(facts: RunFacts, lane: str) -> RunFacts:
    """A shell takes no turn, but what the user's answers said of the lane's earlier code may no longer be true."""
    rulings = (
        replace(each, against={name: turn for name, turn in each.against.items() if name != lane})
        for each in facts.rulings
    )
    return replace(facts, rulings=tuple(rulings))


def _finish_shell(store: Store, run: Run, lane: str, changes: tuple[Change, ...]) -> None:
    """Releases the lane. If the shell installed packages, the lane's verdict is dropped, as it is after an edit."""
    home, paths = store.home.lane(run.id, lane), [change.path for change in changes]
    before = find_saved(home.packages)
    if (
        save_packages(lane_snapshot(store, run, lane), home.workspace, caches_of(home.home), paths, home.packages)
        != before
    ):
        store.runs.update_lane(run.id, lane, check=None)
        store.runs.update(run.id, evidence=None)
    store.runs.change_lane(run.id, lane, Lane.without_sandbox)


async def _unless_cancelled(store: Store, lease: Lease, shell: Coroutine[None, None, int]) -> int:
    task = asyncio.create_task(shell)
    while not (await asyncio.wait([task], timeout=0.2))[0]:
        if any(isinstance(order, Cancel) for _, order in store.runs.take_orders(lease.token)):
            task.cancel()
    return 1 if task.cancelled() else task.result()


async def set_up(store: Store, run: Run, lease: Lease, spec: LaneSpec, secrets: Secrets) -> Setup | None:
    """What the setup command makes of the run's snapshot."""
    async with Sandboxes(store, run, lease, secrets) as sandboxes:
        return await Setups(sandboxes).of(spec)


async def check_project(
    store: Store,
    run: Run,
    lease: Lease,
    spec: LaneSpec,
    command: str,
    buffers: Mapping[str, bytes],
    secrets: Secrets,
) -> Check:
    async with Sandboxes(store, run, lease, secrets) as sandboxes, sandboxes.temporary_folder() as scratch:
        changes, blobs = await present_changes(store, run, sandboxes, scratch, buffers)
        if not changes:
            forget(base_results(sandboxes.snapshot))
        return await Checks(sandboxes, blobs, command, remembers=False).judge(spec).check(Work(changes))
