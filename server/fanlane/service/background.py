"""Threads for jobs that no reply of a long-lived process may wait for."""

import threading
import time
from collections.abc import Callable

from fanlane.model.errors import FanlaneError

_MOMENT_SECONDS = 1
_LEAST_REST_SECONDS, _REST = 10, 20
"""A job that nobody has asked for rests this many times as long as it took, before it is tried again."""


class Background:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn, self._lock = warn, threading.Lock()
        self._jobs: dict[str, threading.Thread] = {}
        self._due: dict[str, float] = {}
        self._told: set[str] = set()

    def start(self, name: str, work: Callable[[], None], *, is_asked: bool) -> None:
        """Whoever asked waits a moment, which is enough for most jobs."""
        with self._lock:
            if name in self._jobs or (not is_asked and time.monotonic() < self._due.get(name, 0)):
                return
            # Any step can be repeated, so the process need not wait for it.
            job = self._jobs[name] = threading.Thread(target=self._run, args=(name, work), daemon=True)
            job.start()
        if is_asked:
            job.join(_MOMENT_SECONDS)

    def _run(self, name: str, work: Callable[[], None]) -> None:
        started = time.monotonic()
        try:
            work()
        except (FanlaneError, OSError) as error:
            if str(error) not in self._told:
                self._told.add(str(error))
                self._warn(str(error))
        finally:
            with self._lock:
                self._due[name] = time.monotonic() + max(_LEAST_REST_SECONDS, _REST * (time.monotonic() - started))
                del self._jobs[name]
