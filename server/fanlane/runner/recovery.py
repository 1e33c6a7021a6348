"""Clears up after a process that died holding a lease, and saves what its lanes had done."""

import asyncio
import contextlib

from fanlane.model.errors import FanlaneError
from fanlane.model.lane import Lane
from fanlane.model.run import Lease, Run
from fanlane.model.text import one_line
from fanlane.runner.lease import HEARTBEAT_SECONDS, end_lease, lock_file
from fanlane.runner.providers import load_provider
from fanlane.runner.results import collect_lane
from fanlane.store.store import Store
from fanlane_providers.api import ProviderError


def recover(store: Store, lease: Lease) -> None:
    """The caller holds the lease."""
    if run := store.runs.get(lease.run):
        last_heard = lock_file(store, lease).stat().st_mtime
        asyncio.run(destroy_sandboxes(store, run, lease))
        for lane in run.lanes:
            if lane.runner == lease.token and lane.is_busy:
                _recover_lane(store, run, lane, last_heard)
        store.runs.update(run.id, activity="")
    end_lease(store, lease)


def collect_again(store: Store, run: Run) -> None:
    """For lanes whose work could not be collected when they ended. What stopped that may have passed."""
    for lane in run.lanes:
        # By now the user's own edits would pass for a direct lane's.
        if lane.uncollected and not lane.is_busy and not run.facts.settings.direct:
            with contextlib.suppress(FanlaneError, OSError):
                collect_lane(store, run, lane.id)
                store.runs.update_lane(
                    run.id, lane.id, reason="its changes could not be collected at first, but now are"
                )


async def destroy_sandboxes(store: Store, run: Run, lease: Lease) -> None:
    for name in {lane.spec.provider for lane in run.lanes}:
        with contextlib.suppress(ProviderError):  # One that no longer works runs no sandbox.
            provider = load_provider(store.home, run.facts.settings.backends, name)
            await asyncio.gather(*map(provider.destroy, await provider.list(lease.token)))


def _recover_lane(store: Store, run: Run, lane: Lane, last_heard: float) -> None:
    reason = "its runner died; its work so far is kept"
    if lane.spec.installed and lane.state != "checking":
        try:
            collect_lane(store, run, lane.id, last_heard + 2 * HEARTBEAT_SECONDS)
        except (FanlaneError, OSError) as error:
            store.runs.update_lane(run.id, lane.id, uncollected=True)
            reason = f"its runner died, and its changes could not be collected: {one_line(str(error), 400)}"
    store.runs.change_lane(run.id, lane.id, Lane.without_sandbox)
    if lane.has_ended:
        return
    store.runs.change_lane(run.id, lane.id, lambda now: now.entering("interrupted", reason).stopped_at(last_heard))
