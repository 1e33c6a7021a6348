"""Passes follow-ups into a turn that is under way. One that the agent does not take goes on waiting for its own."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from fanlane.agents.turn import Steer
from fanlane.model.agent import Event, Notice, UserMessage
from fanlane.model.lane import Lane
from fanlane.store.store import Store


class Steerer:
    def __init__(self, store: Store, run: str, lane: str, tell: Callable[[Event], None]) -> None:
        self._store, self._run, self._lane, self._tell = store, run, lane, tell
        self._steer: asyncio.Future[Steer] = asyncio.get_running_loop().create_future()
        self._in_order = asyncio.Lock()
        self._tasks: list[asyncio.Task[None]] = []

    def open(self, steer: Steer) -> None:
        """The agent has its prompt."""
        self._steer.set_result(steer)

    def pass_on(self, follow_up: str) -> None:
        self._tasks.append(asyncio.create_task(self._pass_on(follow_up)))

    async def remark(self, text: str, seconds: float) -> None:
        """Offers words of fanlane's own, and waits that long for the agent to take them. They get no later turn."""

        async def offer() -> None:
            if await self._steer.result()(text):
                self._tell(Notice(f"It is told: {text}"))

        if self._steer.done():
            self._tasks.append(task := asyncio.create_task(offer()))
            await asyncio.wait([task], timeout=seconds)

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _pass_on(self, name: str) -> None:
        def left_waiting(lane: Lane) -> Lane:
            return replace(lane, waiting=tuple(replace(it, steers=it.steers and it.id != name) for it in lane.waiting))

        async with self._in_order:
            steer = await self._steer
            run = self._store.runs.get(self._run)
            waiting = run.lane(self._lane).waiting if run else ()
            text = next((each.text for each in waiting if each.id == name and each.runner), None)
            if text is not None and await steer(text):
                self._tell(UserMessage(text))
                self._store.runs.change_lane(self._run, self._lane, lambda lane: lane.without(name))
            else:
                self._store.runs.change_lane(self._run, self._lane, left_waiting)
