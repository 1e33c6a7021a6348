"""Tells a living process from a dead one. The kernel frees a file lock however its holder ends."""

import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fanlane.model.errors import FanlaneError
from fanlane.model.run import Lease
from fanlane.store.store import Store

HEARTBEAT_SECONDS = 0.1
"""How often a runner touches its lock, so that the time of its death is known."""


def lock_file(store: Store, lease: Lease) -> Path:
    return store.home.lease(lease.run, lease.token).with_suffix(".lock")


def take_lease(store: Store, run: str, *, drives: bool) -> tuple[Lease, int]:
    """Returns the lease and the descriptor that holds it. A child that inherits the descriptor holds it too."""
    lease = Lease(secrets.token_hex(6), run, None if drives else os.getpid(), drives)
    with store.database.transaction():
        if store.runs.revision(run) is None:
            raise FanlaneError(f"Run {run} has been discarded meanwhile.")
        store.folders.check_open(run)
        store.home.lease(run, lease.token).mkdir(parents=True)
        descriptor = os.open(lock_file(store, lease), os.O_WRONLY | os.O_CREAT, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        store.runs.put_lease(lease)
    return lease, descriptor


def end_lease(store: Store, lease: Lease) -> None:
    from fanlane.fs.remove import remove_tree

    remove_tree(store.home.lease(lease.run, lease.token))
    with store.database.transaction():
        store.runs.end_lease(lease)
        lock_file(store, lease).unlink(missing_ok=True)


@contextmanager
def abandoned(store: Store, lease: Lease) -> Iterator[bool]:
    """Whether the lease's process has died. If it has, the caller alone holds the lease meanwhile."""
    path = lock_file(store, lease)
    if not path.exists():
        # Either it has just ended, or somebody has removed the run's folder.
        with store.database.transaction():
            if lease in store.runs.leases():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
    try:
        descriptor = os.open(path, os.O_WRONLY)
    except FileNotFoundError:
        yield False
        return
    try:
        is_free = False
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_free = True
        yield is_free and any(each.token == lease.token for each in store.runs.leases())
    finally:
        os.close(descriptor)
