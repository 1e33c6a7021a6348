"""What a lane may reach, what it has spent, and what the broker tells of it.

Only a credential's `source` and `headers` can hold a key. They are taken out before a lane is stored.
"""

import ipaddress
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from fanlane.model.errors import UsageError
from fanlane.model.text import one_line

WEB_PORTS = (443, 80)
"""The ports that a host without a port stands for."""
SCHEME_PORTS = {"https": 443, "http": 80}
USERS_MACHINE = "gateway.fanlane.internal"
"""A lane's name for a gateway on the user's loopback, as `localhost` there is the lane's own."""

type Preset = Literal["none", "model", "github", "registries"]

KEY_FIELD = re.compile(r"auth|key|token|secret|credential|password", re.I)
"""Finds the name of a header or a query field that is meant for a key."""
_NAME = re.compile(r"(?!.{254})[a-z0-9_][a-z0-9_-]{0,62}(\.[a-z0-9_][a-z0-9_-]{0,62})*")
_HOST_AND_PORT = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:\[\]]+))(?::([0-9]{1,5}))?")
_PATH = re.compile(r"([A-Z]+ )?/[!-~]*")


@dataclass(frozen=True)
class FromVariable:
    """The key is in the credential's own variable, or else in one of `also`."""

    also: tuple[str, ...] = ()
    kind: Literal["variable"] = "variable"


@dataclass(frozen=True)
class FromCommand:
    """The key is what `sh -c command` prints."""

    command: str
    kind: Literal["command"] = "command"


@dataclass(frozen=True)
class FromKeyring:
    service: str
    user: str
    kind: Literal["keyring"] = "keyring"


@dataclass(frozen=True)
class FromSettings:
    """The key is written in an agent's own settings."""

    file: str
    key: str = field(repr=False)
    kind: Literal["settings"] = "settings"


@dataclass(frozen=True)
class NoKey:
    """For a gateway that takes none, such as a local model's server."""

    kind: Literal["none"] = "none"


type Source = FromVariable | FromCommand | FromKeyring | FromSettings | NoKey


@dataclass(frozen=True)
class Gateway:
    """A server that the user's own agent calls in place of its vendor's."""

    scheme: str
    name: str
    port: int
    path: str
    """With no final slash."""
    variable: str | None = None
    """In which a lane finds `lane_url`."""

    @property
    def host(self) -> str:
        return shown_host(self.name, self.port)

    @property
    def url(self) -> str:
        return self._url(self.name)

    @property
    def lane_name(self) -> str:
        return USERS_MACHINE if is_loopback(self.name) else self.name

    @property
    def lane_url(self) -> str:
        return self._url(self.lane_name)

    def _url(self, name: str) -> str:
        port = None if self.port == SCHEME_PORTS[self.scheme] else self.port
        return f"{self.scheme}://{join_host(name, port)}{self.path}"


@dataclass(frozen=True)
class Credential:
    name: str
    env: str
    """The variable in which a lane finds its placeholder."""
    hosts: tuple[str, ...]
    """Granting the credential allows these hosts. The key goes to no other."""
    paths: tuple[str, ...] = ()
    """Where on those hosts the key goes, as `check_path` describes. None means anywhere but to login endpoints."""
    source: Source = FromVariable()
    subscription: bool = False
    """Such a credential pays only for its vendor's own agent."""
    gateway: Gateway | None = None
    """The user chose its address, so that may be private, and need not have TLS."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    """What the user's own agent adds to its requests to the gateway. The broker adds them, as they often hold a key."""


@dataclass(frozen=True)
class NetworkPolicy:
    """One lane's grants."""

    hosts: tuple[str, ...] = ()
    credentials: tuple[Credential, ...] = ()
    ports: tuple[int, ...] = ()
    """Services on the host's loopback, each reached at the same port of the lane's."""
    budget: float | None = None
    """In USD."""
    web_search: bool = False
    """Whether a model's vendor may search and fetch the web for the lane."""
    shared_budget: Path | None = None
    """The folder of a budget that also binds other lanes."""

    @property
    def allowed(self) -> tuple[str, ...]:
        """Every host that the lane may reach, its credentials' included."""
        return tuple(dict.fromkeys((*self.hosts, *(host for granted in self.credentials for host in granted.hosts))))


@dataclass(frozen=True)
class Gating:
    """With this, what could send, buy, delete or publish does not leave a sandbox without the user's approval."""

    asks: bool
    """Otherwise there is nobody to ask, and it is refused."""
    model_credentials: frozenset[str] = frozenset()
    """Those for a model's vendor or a gateway. A model call with one of their keys passes."""
    agents_credential: str | None = None
    """The one that the lane's agent needs, which may be for anything."""
    model_urls: frozenset[str] = frozenset()
    """The base URLs of the agent's own models, which need no key."""


@dataclass(frozen=True)
class Price:
    """USD per million tokens. Without a price of their own, reading and writing the cache cost as other input."""

    input: float
    output: float
    cached: float | None = None
    cache_write: float | None = None


@dataclass(frozen=True)
class Upstream:
    """How one run's broker reaches the world."""

    routes: Mapping[str, str] = field(default_factory=dict)
    """From a host to the address that serves it, as `check_route` returns them. A route allows nothing."""
    ca_file: Path | None = None
    proxy: str | None = None
    """As `check_proxy` returns it, so without a login."""
    no_proxy: tuple[str, ...] = ()
    """The entries of NO_PROXY."""
    prices: Mapping[str, Price] = field(default_factory=dict)


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    """All that the model read, cached tokens included."""
    output_tokens: int = 0
    cached_tokens: int = 0
    requests: int = 0
    cost: float | None = 0.0
    """In USD. `None` once any request had no known price."""
    estimated: bool = False
    """Whether some reply ended without the vendor's own count, or was priced as an older model of its family."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            self.requests + other.requests,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True)
class HostDenied:
    """Told once for each lane and host. `host` is in the form that would allow it."""

    lane: str
    host: str


@dataclass(frozen=True)
class UsageUpdated:
    lane: str
    usage: Usage
    """The lane's total."""


@dataclass(frozen=True)
class BudgetReached:
    """A lane asked for a model call that its budget does not cover. It gets no more."""

    lane: str
    reason: str


@dataclass(frozen=True)
class VendorRefused:
    """A model call, or a request with a key, got 401, 403, 429 or 5xx. Told again only when the status changes."""

    lane: str
    host: str
    status: int
    reason: str


@dataclass(frozen=True)
class VendorRecovered:
    lane: str
    host: str


@dataclass(frozen=True)
class BrokerTrouble:
    reason: str
    lane: str | None = None
    fatal: bool = False
    """Whether the broker has given up, so that no lane has a network for the rest of the run."""


@dataclass(frozen=True)
class HeldRequest:
    """A request that waits at the gate. Its text is printable, and has no key."""

    id: str
    host: str
    line: str
    """Has no query or body, so it may be kept."""
    opening: tuple[str, ...]
    """As much as fits on a screen."""
    file: Path
    """Has all of it, for as long as it waits."""
    gist: str = ""
    """The start of its body, or else of its query, on one line."""


@dataclass(frozen=True)
class RequestHeld:
    lane: str
    request: HeldRequest


type Settlement = Literal["approved", "denied", "unanswered", "withdrawn"]


@dataclass(frozen=True)
class RequestSettled:
    lane: str
    request: str
    settlement: Settlement


type Event = (
    HostDenied
    | UsageUpdated
    | BudgetReached
    | VendorRefused
    | VendorRecovered
    | BrokerTrouble
    | RequestHeld
    | RequestSettled
)


@dataclass(frozen=True)
class LogEntry:
    """One line of a lane's network log. It holds no header, query or body."""

    time: float
    """Seconds since the epoch."""
    outcome: Literal["allowed", "denied", "failed"]
    method: str
    host: str
    path: str = ""
    status: int | None = None
    sent: int = 0
    received: int = 0
    credential: str | None = None
    """Whose key went with the request."""
    reason: str = ""


def split_host(text: str) -> tuple[str, int | None]:
    """The name, in the one spelling that is compared, and the port. Raises `ValueError` for anything else."""
    found = _HOST_AND_PORT.fullmatch(text.lower())
    if not found:
        raise ValueError("not a host")
    port = int(found[3]) if found[3] else None
    if port is not None and not 0 < port < 65536:
        raise ValueError("not a port")
    if found[1]:
        return str(ipaddress.IPv6Address(found[1])), port
    name = found[2].removesuffix(".")
    if not _NAME.fullmatch(name.removeprefix("*.")):
        raise ValueError("not a name")
    return name, port


def join_host(name: str, port: int | None) -> str:
    return (f"[{name}]" if ":" in name else name) + ("" if port is None else f":{port}")


def shown_host(name: str, port: int) -> str:
    """In the form that would allow it."""
    return join_host(name, None if port in WEB_PORTS else port)


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return f".{name}".endswith(".localhost")


def keys_in_headers(headers: Mapping[str, str]) -> list[str]:
    """A header's last word is its key, as in `Bearer KEY`. "Portkey" in a header's name says nothing."""
    named = (value for name, value in headers.items() if KEY_FIELD.search(name.lower().replace("portkey", "")))
    return [value.rpartition(" ")[2] for value in named]


def check_host(text: str) -> str:
    """Returns `name`, `name:port` or `*.suffix` in its usual spelling."""
    try:
        name, port = split_host(text if text.isascii() else text.encode("idna").decode())
    except ValueError:
        raise UsageError(
            f"'{one_line(text, 80)}' is not a host. Write it without a scheme or a path, "
            "like docs.example.test, docs.example.test:8443 or *.example.test."
        ) from None
    return join_host(name, port)


def covers(patterns: Iterable[str], name: str, port: int) -> bool:
    """Whether any of the hosts stands for this name and port. `*.suffix` does not stand for `suffix` itself."""
    for pattern in patterns:
        wanted, wanted_port = split_host(pattern)
        named = name.endswith(wanted[1:]) if wanted.startswith("*.") else name == wanted
        if named and (port in WEB_PORTS if wanted_port is None else port == wanted_port):
            return True
    return False


def check_route(host: str, target: str) -> tuple[str, str]:
    """A target is a name or an address. Without a port it keeps the one that the lane asked for."""
    checked = check_host(target)
    if checked.startswith("*"):
        raise UsageError(f"The route to '{checked}' leads to no one place. Give an address, like 127.0.0.1:8443.")
    return check_host(host), checked


def check_path(text: str) -> str:
    """A path and all below it. `*` matches within one segment, a final `$` ends it, and a method may come first."""
    if not _PATH.fullmatch(text) or "?" in text:
        raise UsageError(f"'{one_line(text, 80)}' is not a path. Write it like /v1, /v1/messages$ or 'GET /repos/*'.")
    return text


def check_port(port: int) -> int:
    if not 0 < port < 65536:
        raise UsageError(f"{port} is not a port. Give a number from 1 to 65535.")
    return port


def check_proxy(text: str) -> str:
    """Returns a proxy's URL with its port and without its login, which the broker takes from HTTPS_PROXY itself."""
    try:
        url = urlsplit(text if "://" in text else f"http://{text}")
        name, port = split_host(url.netloc.rpartition("@")[2])
        return f"{url.scheme}://{join_host(name, port or SCHEME_PORTS[url.scheme])}"
    except (ValueError, KeyError):
        # The text is not repeated: it may hold a password.
        raise UsageError(
            "The proxy in [network] or HTTPS_PROXY is not an HTTP proxy. Write it like http://proxy.example.test:3128."
        ) from None
