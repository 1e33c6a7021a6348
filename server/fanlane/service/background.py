"""Threads for jobs that no reply of a long-lived process may wait for."""

import threading
import time
from collections.abc import Callable

from fanlane.model.errors import FanlaneError

_JOIN_SECONDS = 1
_LEAST_RETRY_SECONDS, _RETRY_FACTOR = 10, 20
"""Unless the user asks, a job is tried again only after this many times as long as it took."""


class Background:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn, self._lock = warn, threading.Lock()
        self._jobs: dict[str, threading.Thread] = {}
        self._due: dict[str, float] = {}
        self._warned: set[str] = set()

    def start(self, name: str, work: Callable[[], None], *, is_asked: bool) -> None:
        """Does nothing if that job is running. With `is_asked`, waits a second, in which most jobs end."""
        with self._lock:
            if name in self._jobs or (not is_asked and time.monotonic() < self._due.get(name, 0)):
                return
            # Any step can be repeated, so the process need not wait for it.
            job = self._jobs[name] = threading.Thread(target=self._run, args=(name, work), daemon=True)
            job.start()
        if is_asked:
            job.join(_JOIN_SECONDS)

    def _run(self, name: str, work: Callable[[], None]) -> None:
        started = time.monotonic()
        try:
            work()
        except (FanlaneError, OSError) as error:
            if str(error) not in self._warned:
                self._warned.add(str(error))
                self._warn(str(error))
        finally:
            with self._lock:
                self._due[name] = time.monotonic() + max(
                    _LEAST_RETRY_SECONDS, _RETRY_FACTOR * (time.monotonic() - started)
                )
                del self._jobs[name]
