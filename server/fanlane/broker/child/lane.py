"""What the child knows of one lane."""

import asyncio
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from http import HTTPStatus

from fanlane.broker.channel import Logged, Report
from fanlane.broker.child.budget import SpendingLimit
from fanlane.broker.child.gate import Gate
from fanlane.broker.child.keys import RealKeys
from fanlane.model.mcp import RemoteServer
from fanlane.model.network import (
    BrokerTrouble,
    Credential,
    Gateway,
    LogEntry,
    NetworkPolicy,
    Upstream,
    VendorRecovered,
    VendorRefused,
    covers,
)

_REFUSALS: Mapping[int, str] = {
    HTTPStatus.UNAUTHORIZED: "the key was not accepted",
    HTTPStatus.FORBIDDEN: "the key may not do this",
    HTTPStatus.TOO_MANY_REQUESTS: "rate limited",
}


@dataclass
class BrokeredLane:
    name: str
    policy: NetworkPolicy
    placeholders: Mapping[str, str]
    upstream: Upstream
    keys: RealKeys
    budget: SpendingLimit
    report: Callable[[Report], None]
    servers: dict[str, RemoteServer] = field(default_factory=dict)
    """Its remote MCP servers, by the path at which it finds each."""
    gate: Gate | None = None
    _refusing: dict[str, int] = field(default_factory=dict)
    _going: asyncio.Event = field(default_factory=asyncio.Event)

    def pause(self, is_paused: bool) -> None:
        if is_paused:
            self._going.clear()
        else:
            self._going.set()

    async def unpaused(self) -> None:
        while not self._going.is_set():
            await self._going.wait()

    def allow(self, host: str) -> None:
        self.policy = replace(self.policy, hosts=(*self.policy.hosts, host))

    @property
    def gateways(self) -> list[Gateway]:
        return [credential.gateway for credential in self.policy.credentials if credential.gateway]

    def behind(self, name: str, port: int) -> str:
        """The name that the lane means: it calls a gateway on the user's loopback by another."""
        return next((each.name for each in self.gateways if (each.lane_name, each.port) == (name, port)), name)

    def credentials_for(self, name: str, port: int) -> list[Credential]:
        return [credential for credential in self.policy.credentials if covers(credential.hosts, name, port)]

    def log(self, entry: LogEntry) -> None:
        hide = self.keys.hide_in_text
        self.report(Logged(self.name, replace(entry, path=hide(entry.path), reason=hide(entry.reason))))

    def tell_status(self, host: str, status: int, reason: str = "") -> None:
        """The vendor's own words are not passed on: they often quote part of the key."""
        if status in _REFUSALS or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            if self._refusing.get(host) != status:
                self._refusing[host] = status
                reason = reason or _REFUSALS.get(status, "the service failed or is overloaded")
                self.report(VendorRefused(self.name, host, status, reason))
        elif status < HTTPStatus.BAD_REQUEST and host in self._refusing:
            del self._refusing[host]
            self.report(VendorRecovered(self.name, host))

    def tell_bug(self, error: BaseException) -> None:
        # Only its type: its text could quote a key.
        reason = f"The broker cut a connection after an error of its own ({type(error).__name__})."
        self.log(LogEntry(time.time(), "failed", "", "", reason=reason))
        self.report(BrokerTrouble(reason, self.name))


LANE: ContextVar[BrokeredLane] = ContextVar("lane")
