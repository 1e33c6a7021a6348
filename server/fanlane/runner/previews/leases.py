"""The leases of previews. They drive no lane, so no verdict waits for them, and a cancel or a discard ends them."""

import os
from dataclasses import replace

from fanlane.model.errors import FanlaneError
from fanlane.model.lane import Cancel
from fanlane.model.run import Lease
from fanlane.runner.launch import Secrets, launch
from fanlane.runner.liveness.lease import lock_file, take_lease
from fanlane.store.store import Store


def take_preview_lease(store: Store, run_id: str, *, photographs: bool) -> tuple[Lease, int]:
    with store.database.transaction():
        run = store.runs.get(run_id)
        if run is None or (previews := run.facts.previews) is None:
            raise FanlaneError(f"Run {run_id} has been discarded meanwhile.")
        lease, descriptor = take_lease(store, run_id, drives=False)
        lasting = (each.token for each in run.leases if each.token in previews.leases)
        photographer = lease.token if photographs else previews.photographer
        store.runs.update(run_id, previews=replace(previews, photographer=photographer, leases=(*lasting, lease.token)))
    return lease, descriptor


def start_photographer(store: Store, run_id: str, secrets: Secrets) -> None:
    """Starts a process that takes the pictures which are due. It gets no key, and takes the place of any other."""
    lease, descriptor = take_preview_lease(store, run_id, photographs=True)
    try:
        keyless = Secrets(secrets.keyless_environ(), secrets.guarded)
        launch(store, lease, descriptor, keyless, None, follows_up=False, photographs=True)
    finally:
        os.close(descriptor)


def is_cancelled(store: Store, lease: Lease) -> bool:
    orders = store.runs.take_orders(lease.token)
    return any(isinstance(order, Cancel) for _, order in orders) or not lock_file(store, lease).exists()
