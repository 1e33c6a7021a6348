"""The broker as its runner sees it: lanes' sockets, and a child process that serves them."""

import asyncio
import contextlib
import os
import shutil
import socket
import tempfile
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Self

from fanlane.broker import access, certificates, channel, sockets
from fanlane.broker.credentials import read_key
from fanlane.broker.log import append
from fanlane.broker.process import Process
from fanlane.broker.proxy import proxy_login
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.mcp import RemoteServer
from fanlane.model.network import (
    BrokerTrouble,
    BudgetReached,
    Credential,
    Event,
    Gating,
    HeldRequest,
    HostDenied,
    LogEntry,
    NetworkPolicy,
    RequestHeld,
    RequestSettled,
    Upstream,
    Usage,
    UsageUpdated,
    check_host,
)

RESTARTS = 3
_MOST_NOTICES = 100
"""Of each kind, for one lane. The log has the rest."""


@dataclass
class _Lane:
    order: channel.Open
    """Kept up to date, for a child that starts later."""
    log: Path
    folder: Path
    listeners: dict[int, socket.socket]
    relays: list[asyncio.Task[None]] = field(default_factory=list)
    served_by: Process | None = None
    held: HeldRequest | None = None
    """The request about which its gate is asking."""
    told: dict[type, set[Event]] = field(default_factory=dict)

    @property
    def proxy(self) -> socket.socket:
        return next(iter(self.listeners.values()))


class Broker:
    """An async context manager. `on_event` is a plain function, called in the event loop."""

    def __init__(
        self,
        folder: Path,
        upstream: Upstream,
        keys: Mapping[str, str],
        on_event: Callable[[Event], object],
        environ: Mapping[str, str] = os.environ,
    ) -> None:
        """`environ` is the user's: it has the proxy's login, and a key's command runs in it."""
        self._parent_folder = folder
        self._upstream = upstream
        self._keys = dict(keys)
        self._on_event = on_event
        self._environ = environ
        self._lanes: dict[str, _Lane] = {}
        self._process: Process | None = None
        self._crashes = 0
        self._leaving = False
        self._lives: set[asyncio.Task[None]] = set()
        self._readings: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        self._loop = asyncio.get_running_loop()
        self._roots = certificates.read_roots(self._upstream.ca_file) if self._upstream.ca_file else b""
        self._authority = certificates.make_authority()
        try:
            self._parent_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder = Path(tempfile.mkdtemp(prefix="", dir=self._parent_folder.absolute()))
            self._trust = self._folder / "trust"
            self._trust.mkdir()
            self._trust.chmod(0o755)
            for name, content in access.trust_files(self._authority.certificate).items():
                (self._trust / name).write_bytes(content)
                (self._trust / name).chmod(0o644)
        except OSError as error:
            raise self._cannot_write(error) from None
        return self

    async def __aexit__(self, *_: object) -> None:
        self._leaving = True
        try:
            await asyncio.gather(*map(self.close_lane, list(self._lanes)))
        finally:
            for reading in self._readings:
                reading.cancel()
            if self._process:
                self._process.stop()
            await asyncio.gather(*self._lives)
            shutil.rmtree(self._folder, ignore_errors=True)

    async def open_lane(
        self,
        lane: str,
        policy: NetworkPolicy,
        log: Path,
        spent: Usage,
        servers: Sequence[RemoteServer] = (),
        gating: Gating | None = None,
    ) -> access.LaneAccess:
        """`spent` is what the lane's earlier turns used. It counts against the budget."""
        if lane in self._lanes:
            raise FanlaneError(f"Lane {lane} is already running. Wait for it, or cancel it.")
        for credential in policy.credentials:
            if credential.name not in self._keys:
                raise UsageError(f"The credential '{credential.name}' has no key. Set {credential.env}.")
        if gating:
            policy = replace(policy, ports=())  # What is sent to a port is not read.
        placeholders = access.make_placeholders(policy)
        try:
            with contextlib.ExitStack() as on_failure:
                log.parent.mkdir(parents=True, exist_ok=True)
                folder = Path(tempfile.mkdtemp(prefix="", dir=self._folder))
                paths = {port: folder / f"{port}.sock" for port in (access.proxy_port(policy), *policy.ports)}
                listeners = {port: on_failure.enter_context(sockets.listen(path)) for port, path in paths.items()}
                on_failure.pop_all()
        except OSError as error:
            raise self._cannot_write(error) from None
        order = channel.Open(lane, policy, placeholders, spent, tuple(servers), gating)
        opened = self._lanes[lane] = _Lane(order, log, folder, listeners)
        for port in set(policy.ports):
            opened.relays.append(asyncio.create_task(sockets.relay(listeners[port], port, partial(self._log, opened))))
        self._await_connection(opened)
        return access.LaneAccess(paths, self._trust, access.lane_environment(policy, placeholders))

    async def close_lane(self, lane: str) -> None:
        """Cuts the lane's connections. All of its events have been delivered when this returns."""
        closing = self._lanes.get(lane)
        if closing is None:
            return
        if closing.listeners:
            self._loop.remove_reader(closing.proxy)
        listeners, closing.listeners = closing.listeners, {}
        try:
            for relay in closing.relays:
                relay.cancel()
            await asyncio.gather(*closing.relays, return_exceptions=True)
            if closing.served_by:
                await closing.served_by.carry_out(channel.Close(lane))
        finally:
            self._withdraw(closing)
            for listener in listeners.values():
                listener.close()
            shutil.rmtree(closing.folder, ignore_errors=True)
            if self._lanes.get(lane) is closing:
                del self._lanes[lane]

    async def allow(self, lane: str, host: str) -> None:
        """In force when this returns. It lets no key go to the host."""
        host = check_host(host)
        widened = self._lanes.get(lane)
        if widened is None or not widened.listeners:
            raise FanlaneError(f"Lane {lane} is not running. Allow {host} when you start the next run.")
        policy = widened.order.policy
        widened.order = replace(widened.order, policy=replace(policy, hosts=(*policy.hosts, host)))
        if widened.served_by:
            await widened.served_by.carry_out(channel.AllowHost(lane, host))

    async def hold_lane(self, lane: str, held: bool) -> None:
        """Pauses the lane's model calls and remote MCP calls, or lets them go on. In force when this returns.

        Its other requests pass, as the user may be at its browser. A lane that is not open has nothing to pause.
        """
        paused = self._lanes.get(lane)
        if paused and paused.listeners:
            paused.order = replace(paused.order, is_paused=held)
            if paused.served_by:
                await paused.served_by.carry_out(channel.Pause(lane, held))

    def decide(self, lane: str, request: str, is_approved: bool) -> None:
        """Answers a `RequestHeld`. A `RequestSettled` tells what became of it."""
        if (asking := self._lanes.get(lane)) and asking.served_by:
            asking.served_by.send(channel.Decide(lane, request, is_approved))

    def _withdraw(self, lane: _Lane) -> None:
        if lane.held:
            with contextlib.suppress(OSError):
                lane.held.file.unlink()  # A child that has died leaves it behind.
            self._take(RequestSettled(lane.order.lane, lane.held.id, "withdrawn"))

    def _await_connection(self, lane: _Lane) -> None:
        self._loop.add_reader(lane.proxy, self._serve, lane)

    def _serve(self, lane: _Lane) -> None:
        """A connection waits on a socket that no child has. It stays in the backlog until one takes it."""
        if self._crashes > RESTARTS:
            with contextlib.suppress(OSError):
                lane.proxy.accept()[0].close()
            return
        self._loop.remove_reader(lane.proxy)
        if self._process is None:
            login = proxy_login(self._upstream, self._environ)
            start = channel.Start(self._folder, self._upstream, self._authority, self._roots, self._keys, login)
            self._process = Process(start, self._take)
            _keep(self._lives, self._outlive(self._process))
        lane.served_by = self._process
        self._process.hand_over(lane.order, lane.proxy)

    async def _outlive(self, process: Process) -> None:
        cause = await process.run(self._environ)
        self._process = None
        for lane in self._lanes.values():
            lane.served_by = None
            self._withdraw(lane)
            if lane.listeners:
                self._await_connection(lane)
        if not self._leaving:
            self._crashes += 1
            fatal = self._crashes > RESTARTS
            outcome = "Lanes have no network for the rest of this run." if fatal else "It starts again when needed."
            self._tell(BrokerTrouble(f"The broker stopped ({cause}). {outcome}", fatal=fatal))

    def _take(self, report: channel.Report) -> None:
        if isinstance(report, channel.Echo) or (lane := self._lanes.get(report.lane or "")) is None:
            return
        match report:
            case channel.Logged(entry=entry):
                self._log(lane, entry)
            case channel.KeyWanted(credential=name):
                credential = next(granted for granted in lane.order.policy.credentials if granted.name == name)
                _keep(self._readings, self._read_again(lane, credential))
            case UsageUpdated(usage=usage):
                lane.order = replace(lane.order, spent=usage)
                self._tell(report)
            case RequestHeld() | RequestSettled():
                lane.held = report.request if isinstance(report, RequestHeld) else None
                self._tell(report)
            case HostDenied() | BudgetReached() | BrokerTrouble():
                self._tell_once(lane, report)
            case _:
                self._tell(report)

    async def _read_again(self, lane: _Lane, credential: Credential) -> None:
        try:
            self._keys[credential.name] = await asyncio.to_thread(read_key, credential, self._environ)
        except (FanlaneError, OSError) as error:
            self._tell_once(lane, BrokerTrouble(str(error), lane.order.lane))
        if self._process:
            self._process.send(channel.KeyRead(credential.name, self._keys[credential.name]))

    def _log(self, lane: _Lane, entry: LogEntry) -> None:
        try:
            append(lane.log, entry)
        except OSError as error:
            self._tell_once(lane, BrokerTrouble(f"Cannot write {lane.log}: {error.strerror}.", lane.order.lane))

    def _tell_once(self, lane: _Lane, event: Event) -> None:
        told = lane.told.setdefault(type(event), set())
        if event not in told and len(told) < _MOST_NOTICES:
            told.add(event)
            self._tell(event)

    def _tell(self, event: Event) -> None:
        try:
            self._on_event(event)
        except Exception as error:  # The listener's bug must not cut off every lane.
            self._loop.call_exception_handler({"message": "The broker's listener failed", "exception": error})

    def _cannot_write(self, error: OSError) -> FanlaneError:
        return FanlaneError(
            f"The broker cannot make its files in {self._parent_folder}: {error.strerror or error}. "
            "Make room there, or set XDG_STATE_HOME to a folder on a local disk."
        )


def _keep(tasks: set[asyncio.Task[None]], work: Coroutine[None, None, None]) -> None:
    task = asyncio.create_task(work)
    tasks.add(task)
    task.add_done_callback(tasks.discard)
