"""What every request to a page passes first, and the headers that every reply gets."""

import hmac
import re
from urllib.parse import quote

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fanlane.pages.tickets import Tickets

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
"""With any port, as ssh may forward the page to another."""
_HEADERS = {
    # noVNC draws JPEG from `data:` addresses.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'",
    "Permissions-Policy": "clipboard-read=(), clipboard-write=()",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_NO_TOKEN = "This address is incomplete, or has been used up. Open the page again from fanlane."
_FOREIGN = "This page is served only to itself, at 127.0.0.1 or localhost."


class Guard:
    """Serves `app` under `/TOKEN/`."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token, self._tickets = app, token, Tickets(token)
        self._aliases: set[str] = set()
        """The hosts under which an editor's proxy shows the page, as code-server's does."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        reply = await self._own_reply(scope, receive)
        if reply is None:
            await self._app({**scope, "root_path": f"/{self._token}"}, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await reply(scope, receive, send_with_headers)

    async def _own_reply(self, scope: Scope, receive: Receive) -> Response | None:
        if not self._is_from_itself(Headers(scope=scope)):
            return PlainTextResponse(_FOREIGN, 403)
        first, slash, rest = scope["path"].removeprefix("/").partition("/")
        if not hmac.compare_digest(first.encode(), self._token.encode()):
            if self._tickets.redeem(first):
                return RedirectResponse(f"/{self._token}/{quote(rest)}", 303)
            return PlainTextResponse(_NO_TOKEN, 403)
        if not slash:
            return RedirectResponse(f"{self._token}/")
        if rest == "alias" and scope.get("method") == "POST":
            origin = await Request(scope, receive).body()
            self._aliases.add(origin.decode(errors="replace").partition("://")[2])
            return Response(status_code=204)
        return None

    def _is_from_itself(self, headers: Headers) -> bool:
        """Another site's name may resolve to the loopback, and any site may open a WebSocket to it."""
        host, origin = headers.get("host", ""), headers.get("origin")
        if not (_LOOPBACK.fullmatch(host) or host in self._aliases):
            return False
        return origin is None or origin.partition("://")[2] in {host, *self._aliases}
