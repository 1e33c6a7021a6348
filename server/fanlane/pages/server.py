"""Serves routes on a free port of the loopback, in the caller's event loop."""

import asyncio
import secrets
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path

import uvicorn
from starlette.routing import BaseRoute, Mount, Router
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

from fanlane.fs.own_ports import marked_as_own
from fanlane.pages.guard import Guard

STATIC = Path(__file__).with_name("static")
ENDING = "fanlane.ending"
"""In each request's scope, an event that is set just before the server stops."""
_LARGEST_MESSAGE = 1 << 20


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the caller's."""
        yield


@asynccontextmanager
async def serve(routes: Sequence[BaseRoute]) -> AsyncIterator[str]:
    """Gives the address under which the routes lie. It ends in a slash, and holds the token.

    Links must be relative, as a proxy may put a path in front.
    """
    token = secrets.token_urlsafe(24)
    router = Router([Mount("/static", StaticFiles(directory=STATIC)), *routes], redirect_slashes=False)
    ending = asyncio.Event()

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        await router({**scope, ENDING: ending}, receive, send)

    config = uvicorn.Config(
        Guard(app, token),
        ws="wsproto",
        ws_max_size=_LARGEST_MESSAGE,
        ws_per_message_deflate=False,
        lifespan="off",
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=1,
        # Anything more would log addresses, and so the token.
        log_config=None,
        log_level="error",
        access_log=False,
    )
    server = _Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener, marked_as_own(port := listener.getsockname()[1]):
        serving = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{port}/{token}/"
        finally:
            ending.set()
            asyncio.get_running_loop().call_soon(setattr, server, "should_exit", True)  # Once its waiters have run.
            await asyncio.shield(serving)
