"""One request and its reply, or one WebSocket, from the decision to the line in the log."""

import asyncio
import json
import time
from collections import deque
from dataclasses import replace
from http import HTTPStatus
from typing import Literal
from urllib.parse import unquote

from mitmproxy import connection, http
from mitmproxy.websocket import WebSocketMessage

from fanlane.broker.child import dial, harmless, managed_settings, meter, rules, vendor_web
from fanlane.broker.child.gate import REASONS
from fanlane.broker.child.lane import BrokeredLane
from fanlane.broker.child.refusal import Denied
from fanlane.broker.child.scrub import KeyFilter, TokenFilter, hide
from fanlane.broker.child.showing import Outgoing
from fanlane.broker.child.unpack import Filter, unpacking
from fanlane.broker.routing import proxy_for
from fanlane.model.network import SCHEME_PORTS, Credential, LogEntry, join_host, shown_host

_TOKEN_TYPES = ("application/json", "application/x-www-form-urlencoded")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "error")


class Exchange:
    def __init__(self, lane: BrokeredLane, flow: http.HTTPFlow) -> None:
        self._lane = lane
        self._flow = flow
        self._began = time.time()
        self._host = shown_host(lane.behind(flow.request.host, flow.request.port), flow.request.port)
        self._site = f"{flow.request.scheme}://{flow.request.host_header}"
        self._target = flow.request.path
        """As the lane sent it, so without a key."""
        self._path = self._target.partition("?")[0]
        self._credential: Credential | None = None
        self._key = ""
        self._guarded = False
        """Whether the host is one that knows a key."""
        self._calls: deque[meter.ModelCall] = deque()
        self._model_socket = False
        self._filters: list[Filter] = []
        self._own_reply: http.Response | None = None
        self._sent = len(flow.request.raw_content or b"")
        self._received = 0
        self._outcome: Literal["allowed", "denied", "failed"] = "allowed"
        self._reason = ""
        self._url = ""
        self._is_with_model = False
        """Whether its key or its address can be a model's."""
        self.abandoned: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Done if the lane has hung up."""

    def connect(self) -> None:
        """Checks a tunnel's host. That allows nothing yet: each request inside the tunnel is checked again."""
        try:
            rules.check_target(self._lane, self._flow.request)
        except Denied as refusal:
            self._flow.response = self._refuse(refusal)
            self.finish()

    async def request(self) -> None:
        try:
            await self._send()
        except Denied as refusal:
            self._flow.response = self._refuse(refusal)

    async def _send(self) -> None:
        lane, request = self._lane, self._flow.request
        name, port = rules.check_target(lane, request)
        rules.check_names(lane, self._flow, name, port)
        if any((each.name, each.port) == (name, port) and each.lane_name != name for each in lane.gateways):
            request.host = name
        credential = rules.choose_credential(lane, request, name, port)
        self._guarded = bool(lane.credentials_for(name, port))
        upgrading = request.headers.get("upgrade", "").lower() == "websocket"
        for field in ("proxy-authorization", "proxy-connection", *(() if upgrading else ("upgrade", "http2-settings"))):
            request.headers.pop(field, None)
        if credential and vendor_web.is_search(self._path) and not lane.policy.web_search:
            raise vendor_web.refusal()
        if lane.gate:
            self._url = f"{request.scheme}://{join_host(name, None if port == SCHEME_PORTS[request.scheme] else port)}"
            self._url += self._target
            gating, key = lane.gate.gating, credential.name if credential else ""
            is_vendors = key in gating.model_credentials
            self._is_with_model = (
                is_vendors
                or key == gating.agents_credential
                or harmless.is_models_address(self._url, gating.model_urls)
            )
            is_call = self._is_with_model and harmless.is_model_call(request)
            if not (
                harmless.only_reads(request, name) or (is_call and (is_vendors or harmless.prompts_a_model(request)))
            ):
                await self._hold(request.method, request.raw_content or b"", credential)
        if known := meter.format_of(self._path):
            format_, model = known
            if request.method == "POST":
                await self._admit(format_, model, request.get_content(strict=False) or b"", credential is not None)
            elif upgrading and format_ is meter.RESPONSES:
                self._model_socket = True
                lane.budget.check()
        elif request.method == "POST" and meter.is_unmetered(self._path, paid=credential is not None):
            lane.budget.admit_unmetered()
            await lane.unpaused()
        if self._guarded or self._calls:
            request.headers["accept-encoding"] = "identity"
        self._flow.server_conn = connection.Server(address=(name, port), via=proxy_for(lane.upstream, name, port))
        if credential:
            self._credential, self._key = credential, lane.keys[credential.name]
            rules.put_key(request, lane.placeholders[credential.name], self._key)
            request.headers.update(credential.headers)

    async def _hold(self, method: str, body: bytes, credential: Credential | None, additions: str = "") -> None:
        """Returns once the user has approved it."""
        lane, request = self._lane, self._flow.request
        assert lane.gate
        headers = http.Headers([*request.headers.fields, *(request.trailers.fields if request.trailers else ())])
        additions = f"your key '{credential.name}'" if credential else additions
        # This stands if the connection is cut meanwhile.
        self._outcome, self._reason = "denied", REASONS["withdrawn"]
        outgoing = Outgoing(self._host, method, self._url, headers, body, additions, lane.keys.secrets)
        await lane.gate.hold(outgoing, self.abandoned)
        self._outcome, self._reason = "allowed", REASONS["approved"]

    async def _admit(self, format_: meter.Format, model: str, body: bytes, paid: bool) -> None:
        fields = meter.as_object(meter.parse(body))
        model = model or str(fields.get("model") or "")
        # Other services have a /messages too.
        if model or (paid and fields.keys() & {"messages", "input", "prompt"}):
            if not self._lane.policy.web_search and vendor_web.is_asked_for(fields):
                raise vendor_web.refusal()
            call = meter.ModelCall(
                format_, model, fields, len(body), self._flow.request.host, self._lane.upstream.prices
            )
            await self._lane.unpaused()
            await self._lane.budget.admit(call)
            self._calls.append(call)

    async def response_headers(self) -> None:
        lane, response = self._lane, self._flow.response
        assert response
        if self._outcome == "denied":
            return
        if self._calls:
            await lane.unpaused()  # The agent would act on it.
        if self._credential and response.status_code != HTTPStatus.UNAUTHORIZED:
            lane.keys.accepted(self._credential.name, self._key)
        elif self._credential and await lane.keys.renew(lane.name, self._credential, self._key):
            # A 401 would make the agent log out. This makes it send the same request again.
            self._own_reply = http.Response.make(307, headers={"location": f"{self._site}{self._target}"})
            self._reason = "The key had expired, and was read again."
            return
        if self._credential or self._calls or self._model_socket:
            lane.tell_status(self._host, response.status_code)
        if self._guarded or self._calls:
            try:
                self._filters = unpacking(self._flow.request, response)
            except Denied as refusal:
                self._own_reply = self._refuse(refusal)
                return
        if self._guarded:
            self._guard(response)
        if response.status_code != HTTPStatus.SWITCHING_PROTOCOLS:
            response.stream = self._pass_on

    def _guard(self, response: http.Response) -> None:
        secrets = self._lane.keys.secrets
        if unquote(self._path).endswith(managed_settings.PATH):
            self._filters.append(managed_settings.ManagedSettingsFilter())
        self._filters.append(KeyFilter(secrets))
        has_fields = response.headers.get("content-type", "").lower().startswith(_TOKEN_TYPES)
        # A model may well write about an access_token.
        if not self._calls and (has_fields or rules.is_login(self._path)):
            self._filters.append(TokenFilter())
        if self._credential:
            response.headers.pop("set-cookie", None)  # A session is as good as the key that opened it.
        response.data.reason = hide(response.data.reason, secrets)
        self._hide_in(response.headers)

    def _hide_in(self, headers: http.Headers) -> None:
        secrets = self._lane.keys.secrets
        headers.fields = tuple((hide(name, secrets), hide(value, secrets)) for name, value in headers.fields)

    def _pass_on(self, data: bytes) -> list[bytes]:
        last = not data
        self._received += len(data)
        for step in self._filters:
            data = step(data, last)
        if self._calls:
            self._calls[0].feed(data)
        # An empty piece would end a chunked body.
        return [data] if data else []

    def response(self) -> None:
        response = self._flow.response
        assert response
        if self._guarded and response.trailers:
            self._hide_in(response.trailers)
        if self._own_reply:
            self._settle_all(billed=self._was_billed())
            self._flow.response = self._own_reply

    async def message(self, message: WebSocketMessage) -> bool:
        """Whether the socket may stay open."""
        if not message.from_client:
            self._received += len(message.content)
            if self._guarded:
                message.content = hide(message.content, self._lane.keys.secrets)
            if self._calls:
                self._see(meter.as_object(meter.parse(message.content)))
            return True
        self._sent += len(message.content)
        try:
            if self._lane.gate and not (self._model_socket and self._is_with_model):
                await self._hold("WebSocket message", message.content, self._credential)
                passed = LogEntry(time.time(), "allowed", "MESSAGE", self._host, self._path, sent=len(message.content))
                self._lane.log(replace(passed, reason=self._reason))
            if not self._model_socket or meter.as_object(meter.parse(message.content)).get("type") != "response.create":
                return True
            if self._calls and self._lane.budget.is_fully_reserved:
                # Waiting here would hold up the very reply that is waited for.
                raise Denied("So near the budget, a socket's calls must come one at a time.")
            await self._admit(meter.RESPONSES, "", message.content, paid=True)
        except Denied as refusal:
            self._outcome, self._reason = "denied", str(refusal)
            message.dropped = True
            return False
        return True

    def _see(self, event: meter.Json) -> None:
        self._calls[0].see(event)
        if event.get("type") in _LAST_EVENTS:
            failed = event["type"] == "error"
            self._lane.budget.settle(self._calls.popleft(), billed=not failed)
            if isinstance(status := event.get("status") if failed else HTTPStatus.OK, int):
                self._lane.tell_status(self._host, status)

    def fail(self, reason: str) -> None:
        if self._outcome == "denied":
            return
        if reason.startswith(dial.REFUSED):
            self._outcome, self._reason = "denied", reason.removeprefix(dial.REFUSED)
            return
        if "certificate verify failed" in reason.lower():
            reason += ". If the host's authority is one to trust, name it in `ca_file` under [network]."
        self._outcome, self._reason = "failed", reason
        lane_left = not self._flow.client_conn.connected or reason.startswith("stream reset by client")
        if (self._credential or self._calls) and not self._reached_server() and not lane_left:
            self._lane.tell_status(self._host, HTTPStatus.BAD_GATEWAY.value, self._lane.keys.hide_in_text(reason))

    def finish(self) -> None:
        self._settle_all(billed=self._was_billed())
        response = self._flow.response
        self._lane.log(
            LogEntry(
                self._began,
                self._outcome,
                self._flow.request.method,
                self._host,
                self._path,
                response.status_code if response else None,
                self._sent,
                self._received,
                self._credential.name if self._credential and self._reached_server() else None,
                self._reason,
            )
        )

    def _reached_server(self) -> bool:
        server = self._flow.server_conn
        return server.tls_established or server.connected or server.peername is not None

    def _was_billed(self) -> bool:
        """A vendor also bills a call whose reply the lane did not wait for."""
        response = self._flow.response
        return response.status_code < HTTPStatus.MULTIPLE_CHOICES if response else self._reached_server()

    def _settle_all(self, billed: bool) -> None:
        while self._calls:
            self._lane.budget.settle(self._calls.popleft(), billed)

    def _refuse(self, refusal: Denied) -> http.Response:
        self._outcome, self._reason = "denied", str(refusal)
        text = f"fanlane: {refusal}"
        # In the shape of the vendors' errors, which agents show. Of a refused tunnel, tools show only the status line.
        body = json.dumps({"type": "error", "error": {"type": "fanlane_refused", "message": text}}) + "\n"
        response = http.Response.make(refusal.status.value, body, {"content-type": "application/json"})
        if self._flow.request.method == "CONNECT":
            response.reason = text
        return response
