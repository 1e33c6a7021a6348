"""Serves a run's pictures as a local page, and each lane's live app as a stream."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route, Router
from starlette.types import Receive, Scope, Send

from fanlane.browser.parts import find_modules
from fanlane.model.errors import FanlaneError
from fanlane.model.preview import MOST_PAGES, live_title, subject_name
from fanlane.model.run import Run
from fanlane.pages.server import serve
from fanlane.pages.stream import Status, stream
from fanlane.runner.launch import Secrets
from fanlane.runner.previews.live import LiveApp
from fanlane.service.configuration import configuration
from fanlane.service.context import Context, check_present
from fanlane.service.previews.gallery import Gallery, gallery
from fanlane.service.start.guarded_keys import granting_nothing

type Render = Callable[[Run, Gallery], str]


@asynccontextmanager
async def served(context: Context, run_id: str, render: Render) -> AsyncIterator[str]:
    """Gives the page's address. A picture is at `pictures/KEY/N`, and a live app at `live/LANE/N/`, for page N."""
    site = _Site(context, run_id, render)
    routes = [
        Route("/", site.page),
        Route("/pictures/{key}/{page:int}", site.picture),
        Mount("/live/{name}/{page:int}", site.live),
    ]
    async with serve(routes) as url:
        try:
            yield url
        finally:
            await asyncio.gather(*(app.close() for app, _ in site.apps.values()))


class _Site:
    def __init__(self, context: Context, run_id: str, render: Render) -> None:
        self._context, self._run_id, self._render = context, run_id, render
        self.apps: dict[tuple[str, int], tuple[LiveApp, Router]] = {}

    def _look(self) -> tuple[Run | None, Gallery | None]:
        run = self._context.store.runs.get(self._run_id)
        return run, gallery(self._context, run) if run else None

    async def page(self, _: Request) -> Response:
        run, shown = await asyncio.to_thread(self._look)
        if run and shown:
            return HTMLResponse(self._render(run, shown))
        return PlainTextResponse(f"Run {self._run_id} has been discarded.", 404)

    async def picture(self, request: Request) -> Response:
        key, page = request.path_params["key"], request.path_params["page"] - 1
        _, shown = await asyncio.to_thread(self._look)
        for album in shown.albums if shown else ():
            if album.key == key and 0 <= page < len(album.pictures) and album.pictures[page].is_file():
                return FileResponse(album.pictures[page], media_type="image/png")
        return PlainTextResponse("This picture is no longer current.", 404)

    async def live(self, scope: Scope, receive: Receive, send: Send) -> None:
        name, page = scope["path_params"]["name"], min(max(scope["path_params"]["page"], 1), MOST_PAGES) - 1
        if (name, page) not in self.apps:
            try:
                novnc = find_modules(self._context.home.browser) / "@novnc/novnc"
            except FanlaneError as error:
                await PlainTextResponse(f"{error} `fanlane doctor` has the fix.", 503)(scope, receive, send)
                return
            app = LiveApp(self._context.store, self._run_id, name, page, self._secrets)
            self.apps[name, page] = app, stream(novnc, app.connect, partial(self._status, name, app))
        await self.apps[name, page][1](scope, receive, send)

    def _secrets(self, run: Run) -> Secrets:
        check_present(run)
        return granting_nothing(self._context, configuration(self._context, run.root), run)

    def _status(self, name: str, app: LiveApp) -> Status:
        whose = subject_name(name)
        detail = "It is starting." if app.is_starting else "It runs in a sandbox with no key. Nothing here is kept."
        alert = f"This is {whose} as it was. For how it is now, close this page and open it again." * app.is_outdated
        return Status(live_title(self._run_id, name), detail, "user", alert, back="../../../")
