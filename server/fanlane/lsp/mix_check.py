"""Starts and stops the check that a window's mix gets by itself, and says how that stands."""

import asyncio
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from lsprotocol import types

from fanlane.lsp.client import Client
from fanlane.lsp.tasks import Spawn
from fanlane.model.errors import FanlaneError
from fanlane.model.run import Run
from fanlane.model.text import one_line
from fanlane.protocol import wire
from fanlane.service.context import Context
from fanlane.service.review import unasked_check
from fanlane.service.review.mix import Mix
from fanlane.service.review.working_copy import Buffers
from fanlane.views import words

if TYPE_CHECKING:
    from fanlane.runner.mix_process import MixProcess


class MixWatch:
    def __init__(self, client: Client, context: Context, spawn: Spawn, on_end: Callable[[], None]) -> None:
        self._client, self._context, self._spawn, self._on_end = client, context, spawn, on_end
        self._seen: tuple[Run, Mix] | None = None
        self._since = 0.0
        self._is_called_for = self._is_due = False
        self._is_tried = False
        """Each mix gets one try, so that one which was cancelled or cannot be checked is left alone."""
        self._stop: asyncio.Event | None = None
        """While this window's check runs."""
        self.is_edited = False
        """Whether the user has typed in the mix since it was seen."""

    def phrase(self, run: Run) -> wire.Phrase | None:
        if self._seen is None or self._seen[0].id != run.id:
            return None
        (then, mix), result = self._seen, run.facts.mix
        is_current = then.facts.decisions == run.facts.decisions
        if is_current and run.checking and not (self._stop and self._stop.is_set()):
            return wire.Phrase(text="mix: checking", tone="working")
        if is_current and result and mix.is_tested_by(result, run):
            text, tone = words.mix_result(result.check, is_edited=self.is_edited or result.files != mix.files)
            return wire.Phrase(text=text, tone=tone)
        return wire.Phrase(text="mix: untested", tone="muted") if self._is_called_for else None

    def follow(self, run: Run | None) -> None:
        """A newer decision ends the check at once."""
        if self._seen is None:
            return
        then = self._seen[0]
        if run is None or run.id != then.id:
            self.forget()
        elif run.facts.decisions != then.facts.decisions:
            self._end()

    def forget(self) -> None:
        self._seen = None
        self._end()

    def _end(self) -> None:
        self._is_due = False
        if self._stop:
            self._stop.set()

    async def update(self, run: Run, mix: Mix, *, has_ended: bool, is_whole: bool) -> None:
        before, self._seen, self.is_edited = self._seen, (run, mix), False
        is_new = not before or (before[0].facts.decisions, before[1].hunks) != (run.facts.decisions, mix.hunks)
        if is_new:
            self._end()
            self._since, self._is_tried = time.monotonic(), False
        self._is_called_for = unasked_check.calls_for_check(run, mix, has_ended=has_ended)
        is_free = is_whole and not (self._is_tried or self._stop or run.checking)
        self._is_due = self._is_called_for and is_free and not mix.is_tested_by(run.facts.mix, run)
        if is_new and before and before[1].is_tested_by(run.facts.mix, run):
            await asyncio.to_thread(unasked_check.forget_result, self._context, run, before[1].hunks)

    def seconds_left(self, stirred: float) -> float | None:
        """Until the check is to start, if it is. `stirred` is when the user last typed or decided."""
        start = max(self._since, stirred) + unasked_check.QUIET_SECONDS
        return max(start - time.monotonic(), 0) if self._is_due else None

    def start(self, buffers: Buffers) -> None:
        assert self._seen
        self._is_due, self._is_tried, self._stop = False, True, asyncio.Event()
        self._spawn(self._check(*self._seen, buffers, self._stop))

    async def _check(self, run: Run, mix: Mix, buffers: Buffers, stop: asyncio.Event) -> None:
        try:
            if not await asyncio.to_thread(unasked_check.is_turned_on, self._context, run):
                return
            if process := await asyncio.to_thread(unasked_check.start_check, self._context, run, mix, buffers):
                await _until_stopped(process, stop)
                if not (stop.is_set() or self._client.can.plugin):
                    await self._say_result(run, mix)
            else:
                # Another window was first, and may not finish.
                self._since, self._is_tried = time.monotonic(), False
        except (FanlaneError, OSError) as error:
            self._client.say(f"The accepted mix was not checked: {one_line(str(error))}", types.MessageType.Warning)
        finally:
            self._stop = None
            self._on_end()

    async def _say_result(self, run: Run, mix: Mix) -> None:
        now = await asyncio.to_thread(self._context.store.runs.get, run.id)
        if now and now.facts.mix and mix.is_tested_by(now.facts.mix, now):
            is_good = now.facts.mix.check.state == "passed"
            self._client.say(words.mix(now), types.MessageType.Info if is_good else types.MessageType.Warning)


async def _until_stopped(process: "MixProcess", stop: asyncio.Event) -> None:
    ended, stopped = asyncio.create_task(asyncio.to_thread(process.wait)), asyncio.create_task(stop.wait())
    try:
        await asyncio.wait([ended, stopped], return_when=asyncio.FIRST_COMPLETED)
    finally:
        stopped.cancel()
        process.stop()
    await ended
