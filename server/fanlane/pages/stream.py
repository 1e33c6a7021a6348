"""The page that shows a desktop, with the buttons that pause its agent and take over."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route, Router, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket, WebSocketDisconnect

from fanlane.model.control import Control
from fanlane.model.errors import FanlaneError
from fanlane.pages.rfb import NotRfb, ViewerFilter
from fanlane.pages.server import ENDING, STATIC
from fanlane_providers.api import ProviderError

type Connect = Callable[[], Awaitable[tuple[asyncio.StreamReader, asyncio.StreamWriter]]]
type Hand = Callable[[Control], None]

_CONTROLS: dict[str, Control] = {"agent": "agent", "paused": "paused", "user": "user"}
_LOOK_SECONDS = 0.2


@dataclass(frozen=True)
class Status:
    title: str
    detail: str = ""
    control: Control = "agent"
    """A viewer's keys and pointer reach the desktop only while this is `user`."""
    alert: str = ""
    """What waits for the user elsewhere."""
    back: str = ""
    """A relative link to the page that led here."""


def stream(novnc: Path, connect: Connect, status: Callable[[], Status], hand: Hand | None = None) -> Router:
    """`novnc` is that package's folder. `connect` is called for each viewer. Without `hand` there are no buttons."""

    async def page(_: Request) -> Response:
        return FileResponse(STATIC / "stream.html")

    async def screen(viewer: WebSocket) -> None:
        await viewer.accept()
        try:
            reader, writer = await connect()
        except (FanlaneError, ProviderError, OSError) as error:
            await _until_one_ends(viewer, viewer.send_json({"error": str(error)}))
            return
        with closing(writer):
            await _until_one_ends(viewer, _show(reader, viewer), _pass_on(viewer, writer, status))

    async def controls(viewer: WebSocket) -> None:
        await viewer.accept()
        telling = _tell(viewer, status, has_buttons=hand is not None)
        await _until_one_ends(viewer, telling, _obey(viewer, hand), _tell_the_end(viewer))

    routes = [
        Route("/", page),
        WebSocketRoute("/screen", screen),
        WebSocketRoute("/controls", controls),
        Mount("/static", StaticFiles(directory=STATIC)),
        Mount("/novnc", StaticFiles(directory=novnc)),
    ]
    return Router(routes, redirect_slashes=False)


async def _show(desktop: asyncio.StreamReader, viewer: WebSocket) -> None:
    await viewer.send_json({})
    while data := await desktop.read(1 << 16):
        await viewer.send_bytes(data)
        await asyncio.sleep(0)  # Neither call yields while there is data, and the caller shares this loop.


async def _pass_on(viewer: WebSocket, desktop: asyncio.StreamWriter, status: Callable[[], Status]) -> None:
    messages = ViewerFilter()
    while (data := (await viewer.receive()).get("bytes")) is not None:
        desktop.write(messages.feed(data, takes_input=status().control == "user"))
        await desktop.drain()


async def _tell(viewer: WebSocket, status: Callable[[], Status], *, has_buttons: bool) -> None:
    told = None
    while True:
        if (now := status()) != told:
            await viewer.send_json({**asdict(now), "hasButtons": has_buttons})
            told = now
        await asyncio.sleep(_LOOK_SECONDS)


async def _tell_the_end(viewer: WebSocket) -> None:
    """The page could not otherwise tell it from a broken connection."""
    await viewer.scope[ENDING].wait()
    await viewer.send_json(None)


async def _obey(viewer: WebSocket, hand: Hand | None) -> None:
    while (control := _CONTROLS.get((await viewer.receive()).get("text", ""))) and hand:
        hand(control)


async def _until_one_ends(viewer: WebSocket, *work: Coroutine[None, None, None]) -> None:
    tasks = [asyncio.create_task(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    for task in done:
        with suppress(NotRfb, OSError, WebSocketDisconnect):
            task.result()
    with suppress(RuntimeError, WebSocketDisconnect):  # The viewer has left.
        await viewer.close()
