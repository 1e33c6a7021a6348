"""Pauses the agent of a browser lane, lets the user take over, and hands back. All of it is done from the host."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from fanlane.model.agent import Event, Message, Notice, Thought, ToolUse
from fanlane.model.control import Control
from fanlane.model.errors import FanlaneError
from fanlane.model.lane import Lane
from fanlane.runner.reporter import Reporter
from fanlane.runner.time_limit import TimeLimit

if TYPE_CHECKING:
    from fanlane.runner.freezing import Frozen

_NOTICES = {"agent": "You let the agent go on.", "paused": "You paused it.", "user": "You took over its browser."}
_HANDED_BACK = "The user took over the browser for a while, and may have changed the page. Look again before you go on."
_TELLING_SECONDS = 2


class Controls:
    def __init__(
        self, reporter: Reporter, limit: TimeLimit, hold_calls: Callable[[bool], Awaitable[None]], *, is_command: bool
    ) -> None:
        self._reporter, self._limit, self._hold_calls = reporter, limit, hold_calls
        self.control: Control = "agent"
        self._wanted: asyncio.Queue[Control] = asyncio.Queue()
        self._is_free = asyncio.Event()
        self._is_free.set()
        self._was_taken_over = False
        self._process: asyncio.subprocess.Process | None = None
        self._frozen: Frozen | None = None
        self._has_begun = is_command
        """Until its model has answered, an agent is left to start up, which it would give up on if that took long."""

    def hand(self, control: Control) -> None:
        self._wanted.put_nowait(control)

    def on_started(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._freeze_if_paused()

    def on_agent_event(self, event: Event) -> None:
        self._reporter.on_agent_event(event)
        if isinstance(event, Message | Thought | ToolUse):
            self._has_begun = True
            self._freeze_if_paused()

    async def until_handed_back(self) -> None:
        """An agent that finishes just as it is paused must not take the desktop from the user."""
        self._thaw()
        self._process = None
        await self._is_free.wait()

    async def obey(self) -> None:
        """Until it is cancelled. What is frozen then stays so, and ends with the sandbox."""
        self._reporter.note({"control": self.control})
        try:
            while True:
                wanted = await self._wanted.get()
                if wanted != self.control:
                    await (self._resume() if wanted == "agent" else self._pause(wanted))
        finally:
            self._reporter.note({"control": None})

    async def _pause(self, control: Control) -> None:
        self._is_free.clear()
        self._limit.stop()
        self._freeze_if_paused()
        await self._hold_calls(True)
        self.control = control
        self._was_taken_over |= control == "user"
        self._record(lambda lane: lane.stopped_at(time.time()))

    async def _resume(self) -> None:
        self.control = "agent"
        self._is_free.set()
        self._limit.run()
        self._thaw()
        self._record(lambda lane: replace(lane, started=time.time()))
        if self._was_taken_over:
            self._was_taken_over = False
            # Before its calls go on, so that it does not act on a page that is gone.
            await self._reporter.steerer.remark(_HANDED_BACK, _TELLING_SECONDS)
        await self._hold_calls(False)

    def _record(self, clock: Callable[[Lane], Lane]) -> None:
        self._reporter.on_agent_event(Notice(_NOTICES[self.control]))
        self._reporter.note({"control": self.control})
        with suppress(FanlaneError):  # A full disk must not cost the user these controls.
            self._reporter.report(clock)

    def _freeze_if_paused(self) -> None:
        if self._process and self._has_begun and not self._is_free.is_set() and not self._frozen:
            from fanlane.runner.freezing import Frozen

            self._frozen = Frozen(self._process)

    def _thaw(self) -> None:
        if self._frozen:
            self._frozen.thaw()
            self._frozen = None
