"""A request to a remote MCP server. The lane knows only a name for it, and the broker fills in the rest."""

import re
import secrets
from dataclasses import replace
from http import HTTPStatus
from urllib.parse import urljoin, urlsplit

from mitmproxy import connection, http

from fanlane.broker.child import harmless
from fanlane.broker.child.exchange import Exchange
from fanlane.broker.child.lane import BrokeredLane
from fanlane.broker.child.refusal import Denied
from fanlane.broker.routing import proxy_for
from fanlane.model.mcp import MCP_HOST, RemoteServer
from fanlane.model.network import BrokerTrouble, shown_host

_METHODS = ("GET", "POST", "DELETE")
# Any other header could choose another account or path there.
_PASSED = re.compile(r"accept|content-(type|length)|transfer-encoding|user-agent|last-event-id|mcp-.*", re.I)
_EVENT_END = re.compile(rb"\r?\n\r?\n")
_ENDPOINT_EVENT = re.compile(rb"^event: ?endpoint\r?$", re.M)
_DATA = re.compile(rb"^data: ?([^\r\n]*)", re.M)
_LONGEST_OPENING = 64 << 10


def exchange_for(lane: BrokeredLane, flow: http.HTTPFlow) -> Exchange:
    return McpExchange(lane, flow) if lane.servers and flow.request.host == MCP_HOST else Exchange(lane, flow)


class McpExchange(Exchange):
    def __init__(self, lane: BrokeredLane, flow: http.HTTPFlow) -> None:
        super().__init__(lane, flow)
        self._server = lane.servers.get(self._target)
        self._opening: bytes | None = b""
        """What has come of an event stream, until it has named the address for messages."""
        self._for_messages = f"/messages/{secrets.token_hex(8)}"

    def connect(self) -> None:
        """The tunnel leads nowhere by itself. Each request inside it is checked."""

    async def _send(self) -> None:
        request, server = self._flow.request, self._server
        if server is None or request.method not in _METHODS:
            # Agents look for a login's pages, and take this status for there being none.
            raise Denied("This lane has no MCP server at that address.", HTTPStatus.NOT_FOUND)
        await self._lane.unpaused()
        (name, port), url = server.address, urlsplit(server.url)
        self._host, self._path, self._guarded = shown_host(name, port), server.shown_path, True
        request.headers.fields = tuple(
            each for each in request.headers.fields if _PASSED.fullmatch(each[0].decode(errors="replace"))
        )
        request.trailers = None
        if self._lane.gate:
            self._url = f"{url.scheme}://{self._host}{self._path}"
            if not harmless.calls_no_tool(request):
                login = f"your login to the MCP server '{server.name}'" if server.secrets else ""
                await self._hold(request.method, request.raw_content or b"", None, login)
        request.scheme, request.host, request.port = url.scheme, name, port
        request.path = url.path + (f"?{url.query}" if url.query else "")
        request.host_header = url.netloc
        request.headers.update({**server.headers, "accept-encoding": "identity"})
        self._flow.server_conn = connection.Server(address=(name, port), via=proxy_for(self._lane.upstream, name, port))

    async def response_headers(self) -> None:
        response, server = self._flow.response, self._server
        assert response
        if server and response.status_code == HTTPStatus.UNAUTHORIZED:
            # Told as it is, an agent would begin a login that cannot end.
            self._give_up(server.refused_login)
        elif server and "location" in response.headers and response.status_code >= HTTPStatus.MULTIPLE_CHOICES:
            self._follow(server, urljoin(server.url, response.headers["location"]))
        else:
            await super().response_headers()

    def _follow(self, server: RemoteServer, url: str) -> None:
        """Many servers redirect to their own address with a final slash, or without one."""
        old, new = urlsplit(server.url), urlsplit(url)
        if (new.netloc, new.path.rstrip("/")) == (old.netloc, old.path.rstrip("/")) and new.path != old.path:
            self._lane.servers[self._target] = replace(server, url=old._replace(path=new.path).geturl())
            self._own_reply = http.Response.make(307, headers={"location": f"{self._site}{self._target}"})
        else:
            self._give_up(
                f"The MCP server '{server.name}' redirects to another address, which lanes may not follow. "
                "Put its present address in your agent's settings."
            )

    def _give_up(self, reason: str) -> None:
        self._lane.report(BrokerTrouble(reason, self._lane.name))
        self._own_reply = self._refuse(Denied(reason))

    def _guard(self, response: http.Response) -> None:
        is_stream = response.headers.get("content-type", "").startswith("text/event-stream")
        if self._server and self._server.is_sse and is_stream and "content-length" not in response.headers:
            self._filters.append(self._with_own_endpoint)
        super()._guard(response)

    def _with_own_endpoint(self, data: bytes, last: bool) -> bytes:
        """Gives the lane a name of the broker's in place of the address for messages."""
        if self._opening is None:
            return data
        self._opening += data
        passed = b""
        while self._opening is not None and (end := _EVENT_END.search(self._opening)):
            event, self._opening = self._opening[: end.end()], self._opening[end.end() :]
            if _ENDPOINT_EVENT.search(event):
                event, self._opening = _DATA.sub(self._open_endpoint, event, 1) + self._opening, None
            passed += event
        if self._opening is not None and (last or len(self._opening) > _LONGEST_OPENING):
            passed, self._opening = passed + self._opening, None
        return passed

    def _open_endpoint(self, data: re.Match[bytes]) -> bytes:
        assert self._server
        url = urljoin(self._server.url, data[1].decode(errors="replace"))
        if urlsplit(url)[:2] == urlsplit(self._server.url)[:2]:
            self._lane.servers[self._for_messages] = replace(self._server, url=url, is_sse=False)
        return f"data: {self._for_messages}".encode()

    def fail(self, reason: str) -> None:
        # A lane ends an event stream by leaving it.
        if not self._flow.response or self._flow.client_conn.connected:
            super().fail(reason)

    def finish(self) -> None:
        self._lane.servers.pop(self._for_messages, None)
        super().finish()
