"""Serves the page on which the user watches a browser lane, for as long as its turn lasts."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.routing import Mount

from fanlane.browser.desktop import Desktop
from fanlane.model.lane import Lane
from fanlane.pages.server import serve
from fanlane.pages.stream import Status, stream
from fanlane.runner.controls import Controls
from fanlane.runner.sandboxes import Sandboxes


@asynccontextmanager
async def watchable(sandboxes: Sandboxes, lane: Lane, desktop: Desktop, controls: Controls) -> AsyncIterator[None]:
    store, run = sandboxes.store, sandboxes.run.id

    def status() -> Status:
        found = store.runs.get(run)
        now = found.lane(lane.id) if found else lane
        alert = now.question.headline if now.question else ""
        return Status(f"Lane {lane.id} · {lane.spec.label}", now.action, controls.control, alert)

    page = stream(desktop.parts.modules / "@novnc/novnc", desktop.connect, status, controls.hand)
    async with serve([Mount("/", page)]) as url:
        address = store.home.page_address(run, sandboxes.lease.token, lane.id)
        with open(address, "w", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write(url)
        obeying = asyncio.create_task(controls.obey())
        try:
            yield
            await controls.until_handed_back()
        finally:
            obeying.cancel()
            address.unlink(missing_ok=True)
            await asyncio.wait([obeying])
