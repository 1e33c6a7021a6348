"""A turn's time limit, which stands still while its lane is paused."""

import asyncio
from collections.abc import Callable


class TimeLimit:
    def __init__(self, seconds: float, on_reached: Callable[[], None]) -> None:
        self._left, self._on_reached = seconds, on_reached
        self._timer: asyncio.TimerHandle | None = None

    @property
    def deadline(self) -> float | None:
        """By the event loop's clock, while it runs."""
        return self._timer.when() if self._timer else None

    def run(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(self._left, self._on_reached)

    def stop(self) -> None:
        if self._timer:
            self._left = self._timer.when() - asyncio.get_running_loop().time()
            self._timer.cancel()
            self._timer = None
