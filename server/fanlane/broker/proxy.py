"""The company proxy that stands between the broker and the world."""

import base64
import contextlib
import ipaddress
from collections.abc import Iterable, Mapping
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from fanlane.model.errors import UsageError
from fanlane.model.network import Upstream, check_proxy, split_host


def with_proxy(upstream: Upstream, environ: Mapping[str, str]) -> Upstream:
    """Fills in `proxy`, unless the configuration has, and `no_proxy`."""
    named = _named(environ)
    exempt = environ.get("no_proxy") or environ.get("NO_PROXY", "")
    return replace(
        upstream,
        proxy=upstream.proxy or (check_proxy(named) if named else None),
        no_proxy=tuple(exempt.replace(",", " ").split()),
    )


def proxy_login(upstream: Upstream, environ: Mapping[str, str]) -> str | None:
    """The value of Proxy-Authorization, if the environment has a login for this very proxy."""
    named = _named(environ)
    with contextlib.suppress(UsageError):
        if "@" in named and check_proxy(named) == upstream.proxy:
            url = urlsplit(named if "://" in named else f"http://{named}")
            login = f"{unquote(url.username or '')}:{unquote(url.password or '')}"
            return f"Basic {base64.b64encode(login.encode()).decode()}"
    return None


def is_exempt(no_proxy: Iterable[str], name: str, port: int) -> bool:
    """As curl reads NO_PROXY: `*`, a name with all below it, an address or a range. An entry may have a port."""
    for entry in no_proxy:
        if entry == "*":
            return True
        with contextlib.suppress(ValueError):
            if ipaddress.ip_address(name) in ipaddress.ip_network(entry, strict=False):
                return True
        with contextlib.suppress(ValueError):
            suffix, only_port = split_host(entry.lstrip("*."))
            if f".{name}".endswith(f".{suffix}") and only_port in (None, port):
                return True
    return False


def _named(environ: Mapping[str, str]) -> str:
    return (environ.get("https_proxy") or environ.get("HTTPS_PROXY", "")).strip()
