"""Notices a process that holds its lease but is stopped or hung, and takes the lease from it."""

import os
import signal
import time
from contextlib import suppress

from fanlane.model.run import Lease
from fanlane.runner.liveness.lease import lock_file
from fanlane.store.store import Store


class Silences:
    """How long each lease has had no heartbeat. The clock is monotonic, so a machine's sleep does not count."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._heard: dict[str, tuple[int, float]] = {}

    def of(self, lease: Lease) -> float:
        """For how many seconds its heartbeat has been missed."""
        try:
            beat = lock_file(self._store, lease).stat().st_mtime_ns
        except OSError:
            return 0
        if self._heard.get(lease.token, (None,))[0] != beat:
            self._heard[lease.token] = beat, time.monotonic()
        return time.monotonic() - self._heard[lease.token][1]


def is_stopped(lease: Lease) -> bool:
    import psutil

    with suppress(psutil.Error):
        states = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
        return lease.pid is not None and psutil.Process(lease.pid).status() in states
    return False


def is_gone(lease: Lease) -> bool:
    """Whether the lease's process has died. Another may then hold the lease to recover it, with no heartbeat."""
    import psutil

    with suppress(psutil.Error):
        return lease.pid is not None and psutil.Process(lease.pid).status() == psutil.STATUS_ZOMBIE
    return True


def resume(store: Store, lease: Lease) -> None:
    if is_stopped(lease):
        _signal(store, lease, signal.SIGCONT)


def revoke(store: Store, lease: Lease) -> bool:
    """Ends the holder, so that its lanes are recovered. Returns whether that could be done."""
    if not (lease.drives and is_stopped(lease)):
        return _signal(store, lease, signal.SIGKILL)
    # A debugger may be attached to a stopped runner. SIGUSR1 has no handler, and ends it only once it is continued.
    if _signal(store, lease, signal.SIGUSR1):
        with suppress(OSError):
            path = lock_file(store, lease)
            # A new file has a free lock. It keeps the time of the last heartbeat.
            beat, fresh = path.stat().st_mtime_ns, path.with_suffix(".new")
            fresh.touch()
            os.utime(fresh, ns=(beat, beat))
            fresh.replace(path)
            return True
    return _signal(store, lease, signal.SIGKILL)


def _signal(store: Store, lease: Lease, number: int) -> bool:
    import psutil

    with suppress(psutil.Error, OSError):
        if lease.pid not in (None, os.getpid()):
            holder, lock = psutil.Process(lease.pid), str(lock_file(store, lease))
            # The id may be one from another container, and mean a stranger here. A new runner has no lock open yet.
            is_new = lease.drives and is_stopped(lease) and holder.cmdline()[-1:] == ["fanlane.runner"]
            if is_new or any(file.path == lock for file in holder.open_files()):
                holder.send_signal(number)
                return True
    return False
