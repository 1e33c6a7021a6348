"""Joins mitmproxy's protocol layers to the broker's decisions.

Hooks do not go through mitmproxy's addon manager, which logs an exception and lets the request pass. Here a hook that
raises is never completed, and its connection is cut.
"""

import asyncio
import dataclasses
import logging
import sys
from typing import Any

import wsproto.events
from cryptography import x509
from mitmproxy import certs, connection, http, master, options, tls
from mitmproxy.addons import next_layer, proxyserver, tlsconfig
from mitmproxy.proxy import commands, context, events, layer, mode_specs, server
from mitmproxy.proxy.layers import DNSLayer, modes, websocket
from mitmproxy.proxy.layers.http._events import RequestProtocolError

from fanlane.broker.certificates import system_roots
from fanlane.broker.channel import Start
from fanlane.broker.child.exchange import Exchange
from fanlane.broker.child.lane import LANE, BrokeredLane
from fanlane.broker.child.mcp import exchange_for
from fanlane.broker.child.scrub import hide
from fanlane.model.network import BrokerTrouble

LARGEST_REQUEST = 64 << 20
"""A request is held whole while it is decided."""
_IDLE_SECONDS = 3600


class _Tls(tlsconfig.TlsConfig):
    def configure(self, updated: object) -> None:
        """mitmproxy's own would write an authority's key to disk."""

    def get_cert(self, conn_context: context.Context) -> certs.CertStoreEntry:
        """For the tunnel's host alone, whatever name the lane's handshake asks for."""
        host = (conn_context.server.address or ("localhost",))[0].removesuffix(".")
        name = tlsconfig._ip_or_dns_name(host)
        return self.certstore.get_cert(str(name.value), [name])


class _WebSocket(websocket.WebsocketConnection):
    """No hook sees control frames, and a server may quote a key in its reason for closing."""

    def send2(self, event: wsproto.events.Event) -> commands.SendData:
        keys = LANE.get().keys
        if isinstance(self.conn, connection.Client):
            if isinstance(event, wsproto.events.CloseConnection) and event.reason:
                event = dataclasses.replace(event, reason=keys.hide_in_text(event.reason))
            elif isinstance(event, wsproto.events.Ping | wsproto.events.Pong):
                event = dataclasses.replace(event, payload=hide(bytes(event.payload), keys.secrets))
        return super().send2(event)


class Engine:
    """mitmproxy, set up once for the process."""

    def __init__(self, start: Start) -> None:
        self.proxy_login = start.proxy_login
        self.layers = next_layer.NextLayer()
        self.tls = _Tls()
        authority = certs.Cert(x509.load_pem_x509_certificate(start.authority.certificate))
        key = certs.load_pem_private_key(start.authority.key, None)
        self.tls.certstore = certs.CertStore(key, authority, None, b"", certs.DHParams(b""))
        roots = start.folder / "roots.pem"
        roots.write_bytes(start.roots + system_roots())
        self.options = options.Options()
        # The addons are added only for the options that they declare.
        master.Master(self.options).addons.add(proxyserver.Proxyserver(), self.tls)  # type: ignore[no-untyped-call]
        self.options.update(  # type: ignore[no-untyped-call]
            connection_strategy="lazy",
            rawtcp=False,
            tcp_timeout=_IDLE_SECONDS,
            ssl_verify_upstream_trusted_ca=str(roots),
        )
        websocket.WebsocketConnection = _WebSocket  # type: ignore[misc]


class Connection(server.ConnectionHandler):
    """One connection from a lane, with those that were opened for it."""

    def __init__(
        self, engine: Engine, lane: BrokeredLane, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        client = connection.Client(
            peername=(lane.name, 0),
            sockname=("127.0.0.1", 0),
            proxy_mode=mode_specs.ProxyMode.parse("regular"),
            state=connection.ConnectionState.OPEN,
        )
        super().__init__(context.Context(client, engine.options))
        self.layer = modes.HttpProxy(self.layer.context)
        self.transports[client] = server.ConnectionIO(None, reader, writer)
        self._engine = engine
        self._lane = lane
        self._exchanges: dict[str, Exchange] = {}
        self._hooks: set[asyncio.Task[Any]] = set()
        self._deciding: dict[str, commands.StartHook] = {}
        """By flow."""
        self._undecided = 0
        self._is_cut = False

    async def serve(self) -> None:
        serving = asyncio.create_task(self.handle_client())
        try:
            # Cancelling it directly would leave its own tasks running.
            await asyncio.shield(serving)
        except asyncio.CancelledError:
            self._cut()
            raise
        finally:
            self._is_cut = True
            for hook in self._hooks:
                hook.cancel()
            while self._exchanges:
                self._exchanges.popitem()[1].finish()

    async def server_event(self, event: events.Event) -> None:
        if isinstance(event, events.DataReceived) and event.connection is self.client:
            self._undecided += len(event.data)
            if self._undecided > LARGEST_REQUEST:
                reason = f"A request of over {LARGEST_REQUEST >> 20} MB was not sent."
                self._lane.report(BrokerTrouble(reason, self._lane.name))
                self._cut()
        if self._is_cut:
            self.client.state = connection.ConnectionState.CLOSED
        else:
            await super().server_event(event)
            self._notice_hang_ups()

    def _notice_hang_ups(self) -> None:
        """mitmproxy tells of one only when the hook has returned. Until then, it queues up at the hook's layer."""
        for flow, hook in self._deciding.items():
            if isinstance(hook.blocking, layer.Layer) and (exchange := self._exchanges.get(flow)):
                is_reset = any(isinstance(each, RequestProtocolError) for each in hook.blocking._paused_event_queue)
                is_closed = not self.client.state & connection.ConnectionState.CAN_READ
                if (is_reset or is_closed) and not exchange.abandoned.done():
                    exchange.abandoned.set_result(None)

    async def hook_task(self, hook: commands.StartHook) -> None:
        task = asyncio.current_task()
        assert task
        self._hooks.add(task)
        try:
            if not self._is_cut:
                await super().hook_task(hook)
        except Exception as error:
            self._fail(error)
        finally:
            self._hooks.discard(task)

    async def open_connection(self, command: commands.OpenConnection) -> None:
        try:
            await super().open_connection(command)
        except Exception as error:  # mitmproxy would leave the lane waiting.
            self._fail(error)

    def log(self, message: str, level: int = logging.INFO, exc_info: object = None) -> None:
        """mitmproxy reports an exception in its layers, and so in a stream's filter, only by logging it."""
        if level >= logging.ERROR:
            self._fail(sys.exception() or RuntimeError())

    async def handle_hook(self, hook: commands.StartHook) -> None:
        with self.timeout_watchdog.disarm():
            match hook.name, *hook.args():
                case "next_layer", layer.NextLayer() as undecided:
                    self._engine.layers.next_layer(undecided)
                    if self._lane.gate and isinstance(undecided.layer, DNSLayer):  # It would pass unread.
                        self._cut()
                case "tls_start_client", tls.TlsData() as handshake:
                    self._engine.tls.tls_start_client(handshake)
                case "tls_start_server", tls.TlsData() as handshake:
                    self._engine.tls.tls_start_server(handshake)
                case "tls_failed_client", tls.TlsData() as handshake:
                    self._tell_distrust(handshake)
                case name, http.HTTPFlow() as flow:
                    self._deciding[flow.id] = hook
                    try:
                        await self._handle_flow(name, flow)
                    finally:
                        self._deciding.pop(flow.id, None)

    async def _handle_flow(self, hook: str, flow: http.HTTPFlow) -> None:
        match hook:
            case "http_connect":
                exchange_for(self._lane, flow).connect()
            case "http_connect_upstream" if self._engine.proxy_login:
                flow.request.headers["proxy-authorization"] = self._engine.proxy_login
            case "request":
                self._undecided = 0
                self._exchanges[flow.id] = exchange_for(self._lane, flow)
                self._notice_hang_ups()
                await self._exchanges[flow.id].request()
            case "responseheaders":
                await self._exchanges[flow.id].response_headers()
            case "response":
                self._exchanges[flow.id].response()
                if not flow.websocket:
                    self._exchanges.pop(flow.id).finish()
            case "websocket_message":
                assert flow.websocket
                self._undecided = 0
                self._notice_hang_ups()
                if not await self._exchanges[flow.id].message(flow.websocket.messages.pop()):
                    self._cut()
            case "websocket_end":
                self._exchanges.pop(flow.id).finish()
            case "error" if flow.error:
                if exchange := self._exchanges.pop(flow.id, None):
                    exchange.fail(flow.error.msg)
                    exchange.finish()
                # mitmproxy's error page would quote a malformed reply.
                if self._lane.keys.hide_in_text(flow.error.msg) != flow.error.msg:
                    self._cut()

    def _tell_distrust(self, handshake: tls.TlsData) -> None:
        if (address := handshake.context.server.address) and "does not trust" in (handshake.conn.error or ""):
            reason = (
                f"A program in the lane did not trust the broker's certificate for {address[0]}. "
                "Point it at the file in $SSL_CERT_FILE."
            )
            self._lane.report(BrokerTrouble(reason, self._lane.name))

    def _fail(self, error: BaseException) -> None:
        self._cut()
        self._lane.tell_bug(error)

    def _cut(self) -> None:
        """Nothing more is written to either side."""
        self._is_cut = True
        for transport in self.transports.values():
            if isinstance(transport.writer, asyncio.StreamWriter):
                transport.writer.transport.abort()
            if transport.handler:
                transport.handler.cancel()
