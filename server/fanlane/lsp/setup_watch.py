"""Tells a plugin when any window or terminal has stored a key, or installed something."""

import asyncio

from fanlane.lsp.client import Client
from fanlane.protocol import wire
from fanlane.service.admin.first_run import stamp
from fanlane.service.context import Context


class SetupWatch:
    def __init__(self, client: Client, context: Context) -> None:
        self._client, self._context, self._stamp = client, context, stamp(context)

    async def look(self) -> None:
        before, self._stamp = self._stamp, await asyncio.to_thread(stamp, self._context)
        if self._stamp != before:
            self._client.notify(wire.SetupChanged())
