"""Clears up after a process that died holding a lease, and saves what its lanes had done."""

import asyncio
import contextlib
from collections.abc import Container, Iterable
from dataclasses import replace

from fanlane.model.lane import Cancel, Lane
from fanlane.model.run import Lease, Run
from fanlane.runner.collection import Collection, collect, collect_again, remote_sandbox
from fanlane.runner.liveness.lease import end_lease, lock_file
from fanlane.runner.providers import load_provider
from fanlane.runner.saved_turns import finish_swap
from fanlane.store.store import Store
from fanlane_providers.api import ProviderError

_MOST_SECONDS = 120


def recover(store: Store, lease: Lease) -> None:
    """Ends a dead process's sandboxes, collects its lanes and ends its lease. The caller must hold the lease."""
    if run := store.runs.get(lease.run):
        asyncio.run(_recover(store, run, lease))
        store.runs.update(run.id, activity="")
    end_lease(store, lease)


def retry(store: Store, run: Run, lanes: Iterable[Lane]) -> None:
    """Collects lanes whose work could not be collected when they ended."""

    async def together() -> None:
        await asyncio.gather(*(collect_again(store, run, lane) for lane in lanes))

    asyncio.run(together())


async def destroy_sandboxes(store: Store, run: Run, lease: Lease, spared: Container[str | None] = ()) -> None:
    for_shells = {lane.spec.module.shell_provider for lane in run.lanes if lane.spec.module}
    for name in {lane.spec.provider for lane in run.lanes}.union(filter(None, for_shells)):
        with contextlib.suppress(ProviderError, TimeoutError):  # A broken provider runs no sandbox.
            async with asyncio.timeout(_MOST_SECONDS):
                provider = load_provider(store.home, run.facts.settings.backends, name)
                to_destroy = [each for each in await provider.list(lease.token) if each not in spared]
                await asyncio.gather(*map(provider.destroy, to_destroy), return_exceptions=True)


async def _recover(store: Store, run: Run, lease: Lease) -> None:
    last_heard = lock_file(store, lease).stat().st_mtime
    # Collecting a lane removes its sandbox on another machine, once the changes are back.
    await destroy_sandboxes(store, run, lease, {remote_sandbox(store.home.lane(run.id, lane.id)) for lane in run.lanes})
    cancelled = {lane for lane, order in store.runs.take_orders(lease.token) if isinstance(order, Cancel)}
    own = [lane for lane in run.lanes if lane.runner == lease.token and lane.is_busy]
    await asyncio.gather(*(_recover_lane(store, run, lane, last_heard, lane.id in cancelled) for lane in own))


async def _recover_lane(store: Store, run: Run, lane: Lane, last_heard: float, is_cancelled: bool) -> None:
    found = Collection(())
    if lane.swap:
        finish_swap(store, run.id, lane.id, lane.swap)
    if lane.spec.installed and (lane.is_held or not (lane.state == "checking" or lane.unstarted)):
        found = await collect(store, run, lane, last_heard)

    def ended(now: Lane) -> Lane:
        if now.unstarted and not now.has_ended:
            return now.passed_over("you cancelled it" if is_cancelled else "its runner died")
        if not now.has_ended:
            cause = "you cancelled it, and its runner did not answer" if is_cancelled else "its runner died"
            reason = cause + "; its work so far is kept" * (found.changes is not None)
            now = now.entering("cancelled" if is_cancelled else "interrupted", reason).stopped_at(last_heard)
            now = replace(now, ending=None)
        return found.applied(now.without_sandbox())

    store.runs.change_lane(run.id, lane.id, ended)
