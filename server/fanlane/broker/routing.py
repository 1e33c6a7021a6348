"""By which way a host is reached: directly, by one of the user's routes, or through their proxy."""

import contextlib
import ipaddress
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal
from urllib.parse import urlsplit

from fanlane.broker.proxy import is_exempt
from fanlane.model.network import NetworkPolicy, Upstream, covers, is_loopback, shown_host, split_host

type Address = tuple[str, int]

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")
_AZURE_HOST = ipaddress.IPv4Address("168.63.129.16")
"""A metadata service with an address from the public range."""


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        inner = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped
        if inner := inner or address.sixtofour:
            return is_public(str(inner))
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved or address == _AZURE_HOST)


def route(upstream: Upstream, name: str, port: int) -> Address | None:
    """Where the user sends this host. An exact name wins over a wildcard, and then the longer pattern."""
    matching = [pattern for pattern in upstream.routes if covers([pattern], name, port)]
    if not matching:
        return None
    target, target_port = split_host(upstream.routes[max(matching, key=lambda text: (text[0] != "*", len(text)))])
    return target, target_port or port


def with_gateways(upstream: Upstream, policy: NetworkPolicy) -> Upstream:
    gateways = (credential.gateway for credential in policy.credentials if credential.gateway)
    return with_own_routes(upstream, ((each.name, each.port) for each in gateways))


def with_own_routes(upstream: Upstream, chosen: Iterable[Address]) -> Upstream:
    """Routes each to itself, as a company's server has a private address. The user's own routes come first."""
    hosts = [shown_host(*each) for each in chosen if route(upstream, *each) is None]
    return replace(upstream, routes={**upstream.routes, **{host: host for host in hosts}})


def proxy_for(upstream: Upstream, name: str, port: int) -> tuple[Literal["http", "https"], Address] | None:
    """A route to another place is taken directly. So is an address that is not public, to be refused here."""
    if not upstream.proxy or is_exempt(upstream.no_proxy, name, port) or is_loopback(name):
        return None
    if route(upstream, name, port) not in (None, (name, port)):
        return None
    with contextlib.suppress(ValueError):
        if not is_public(name):
            return None
    return "https" if upstream.proxy.startswith("https:") else "http", proxy_address(upstream.proxy)


def proxy_address(proxy: str) -> Address:
    name, port = split_host(urlsplit(proxy).netloc)
    assert port
    return name, port
