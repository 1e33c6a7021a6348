"""Where an agent's own settings send its model calls, or why a lane's cannot follow."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from fanlane.broker.credentials import BUILT_IN
from fanlane.model.errors import UsageError
from fanlane.model.network import SCHEME_PORTS, FromSettings, FromVariable, Gateway, Source, split_host
from fanlane.model.text import one_line
from fanlane.service.start.gateways.settings import Value

URL_VARIABLES = {"anthropic": "ANTHROPIC_BASE_URL", "openai": "OPENAI_BASE_URL", "google": "GOOGLE_GEMINI_BASE_URL"}
OTHER_URL_VARIABLES = {"anthropic": "ANTHROPIC_API_BASE", "openai": "OPENAI_API_BASE", "google": "GEMINI_API_BASE"}
"""Those of LiteLLM, which programs such as aider read and the vendors' own agents do not."""
_PLAIN_PATH = re.compile(r"(/(?!\.\.?(/|$))[\w.~:@+=,-]+)*", re.ASCII)


class NotFollowed(UsageError):
    """A lane cannot send its model calls where the user's own agent does."""


class OtherLogin(NotFollowed):
    """The agent logs in to a cloud's service in its own way. That says nothing of where its vendor's key belongs."""


@dataclass(frozen=True)
class Key:
    variable: str
    source: Source = field(default_factory=FromVariable)

    @classmethod
    def of(cls, value: Value) -> "Key":
        return cls(value.name, FromSettings(value.file, value.text)) if value.file else cls(value.name)


@dataclass(frozen=True, repr=False)
class Destination:
    vendor: str
    """Whose API is spoken there."""
    gateway: Gateway
    named_by: str
    key: Key
    lane_variable: str
    """In which the lane's agent looks for the key."""
    headers: Mapping[str, str] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Like `env`, for the lane's agent. Neither holds a key."""

    @property
    def is_vendors_own(self) -> bool:
        return self.gateway.host in BUILT_IN[self.vendor].hosts


def gateway_at(url: Value, variable: str | None = None) -> Gateway:
    try:
        parts = urlsplit(url.text)
        name, port = split_host(parts.netloc)
        path = parts.path.rstrip("/")
        if parts.scheme in SCHEME_PORTS and name[0] != "*" and not parts.query and _PLAIN_PATH.fullmatch(path):
            # To a client, this address is its own machine.
            name = "127.0.0.1" if name == "0.0.0.0" else name
            return Gateway(parts.scheme, name, port or SCHEME_PORTS[parts.scheme], path, variable)
    except ValueError:
        pass
    # The text is not repeated: it may hold a password.
    raise UsageError(
        f"{url.origin} is not an address that lanes can use. "
        "Write it like https://gateway.example.test/path, with no login or query."
    )


def azure_url(form: str, resource: Value) -> Value:
    if not re.fullmatch(r"[a-z0-9-]+", resource.text, re.I):
        raise UsageError(
            f"{resource.origin} is not the name of an Azure resource. Give the name alone, not an address."
        )
    return replace(resource, text=form.format(resource=resource.text))


def headers_of(pairs: Iterable[tuple[str, object]], origin: str) -> dict[str, str]:
    headers = {name.strip(): str(value).strip() for name, value in pairs if name.strip()}
    for name, value in headers.items():
        if not re.fullmatch(r"[\w-]+", name, re.ASCII) or not value.isprintable() or name.lower() == "host":
            raise UsageError(f"{origin} has a header that cannot be sent. Correct it.")
    return headers


def cannot_follow(agent: str, setting: str, vendor: str) -> OtherLogin:
    return OtherLogin(
        f"Your {agent} is pointed away from its vendor by {setting}, to a service that fanlane cannot log in to for a "
        f"lane. Point it at a gateway that takes a key. {_or_vendor(vendor)}"
    )


def not_read_by(agent: str, found: Destination) -> NotFollowed:
    """The key may be the gateway's, although the user's own agent has never sent anything there."""
    return NotFollowed(
        f"{found.named_by} sends {found.key.variable} to {found.gateway.host}, but {agent} does not read it. To send "
        f"{agent} there, set {URL_VARIABLES[found.vendor]} too. {_or_vendor(found.vendor)}"
    )


def check_project(url: Value, own: Gateway | None, vendor: str, fix: str) -> None:
    """The user's own agent obeys a project. A lane may only where the user has named the same place."""
    named = gateway_at(url)
    if named.url != own.url if own else named.host not in BUILT_IN[vendor].hosts:
        raise UsageError(
            f"{url.origin} sends model calls to {one_line(named.url, 200)}, and a project's file cannot choose where "
            f"your key goes. To send it there, {fix}. {_or_vendor(vendor)}"
        )


def _or_vendor(vendor: str) -> str:
    return f'To use the vendor all the same, put hosts = ["{BUILT_IN[vendor].hosts[0]}"] under [credentials.{vendor}].'
