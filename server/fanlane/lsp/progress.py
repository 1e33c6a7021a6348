"""Work-done progress for each lane that is under way. Cancelling it cancels the lane."""

import asyncio
import time
from collections.abc import Iterable

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from fanlane.lsp.client import Client
from fanlane.lsp.tasks import Spawn
from fanlane.model.errors import FanlaneError
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.service.context import Context
from fanlane.service.lanes import steering
from fanlane.views import words

type _News = tuple[str, bool]
"""What to say, and whether that is the end."""


class Progress:
    def __init__(self, client: Client, context: Context, spawn: Spawn) -> None:
        self._client, self._context, self._spawn = client, context, spawn
        self._open: dict[str, asyncio.Queue[_News]] = {}

    def show(self, runs: Iterable[Run]) -> None:
        if not self._client.can.progress:
            return
        ended, now = dict.fromkeys(self._open, "discarded"), time.time()
        for run in runs:
            for lane in run.lanes:
                token = f"fanlane/{run.id}/{lane.id}/{lane.turn}"
                if not (lane.has_ended or lane.unstarted):
                    ended.pop(token, None)
                    if token not in self._open:
                        self._open[token] = asyncio.Queue()
                        self._spawn(self._report(token, run.id, lane, self._open[token]))
                    self._open[token].put_nowait((words.headline(run, lane, now), False))
                elif token in ended:
                    ended[token] = words.headline(run, lane, now)
        for token, message in ended.items():
            self._open.pop(token).put_nowait((message, True))

    async def _report(self, token: str, run: str, lane: Lane, news: asyncio.Queue[_News]) -> None:
        progress = self._client.server.work_done_progress
        try:
            await progress.create_async(token)
        except JsonRpcException:
            return
        progress.tokens[token].add_done_callback(lambda _: self._spawn(self._cancel(run, lane)))
        said, is_over = await news.get()
        title = f"Lane {lane.id} ({words.agent(lane)})"
        progress.begin(token, types.WorkDoneProgressBegin(title=title, cancellable=True, message=said))
        while not is_over:
            message, is_over = await news.get()
            if message != said and not is_over:
                progress.report(token, types.WorkDoneProgressReport(cancellable=True, message=message))
            said = message
        progress.end(token, types.WorkDoneProgressEnd(message=said))

    async def _cancel(self, name: str, lane: Lane) -> None:
        def cancel() -> None:
            run = self._context.store.runs.get(name)
            if run and any((each.id, each.turn) == (lane.id, lane.turn) for each in run.lanes):
                steering.cancel(self._context, run, lane.id)

        try:
            await asyncio.to_thread(cancel)
        except FanlaneError as error:
            self._client.say(str(error), types.MessageType.Error)
