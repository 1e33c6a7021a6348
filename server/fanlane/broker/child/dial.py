"""The only place where the child opens a connection."""

import asyncio
import contextlib
import ipaddress
import socket
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import urlsplit

from fanlane.broker.child.lane import LANE
from fanlane.broker.proxy import is_exempt
from fanlane.model.network import (
    BrokerTrouble,
    NetworkPolicy,
    Upstream,
    covers,
    is_loopback,
    join_host,
    shown_host,
    split_host,
)

type Address = tuple[str, int]

REFUSED = "fanlane: "
"""Starts the text of an error that is a decision, not a failure."""
_CONNECT_SECONDS = 10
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
    """Routes each gateway to itself, as a company's has a private address. The user's own routes come first."""
    gateways = (credential.gateway for credential in policy.credentials if credential.gateway)
    hosts = [each.host for each in gateways if route(upstream, each.name, each.port) is None]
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


async def resolve(upstream: Upstream, name: str, port: int) -> list[Address]:
    """Looks the name up once. What was checked is what is dialled, so a second answer cannot change it."""
    is_proxy = upstream.proxy is not None and (name, port) == proxy_address(upstream.proxy)
    chosen = route(upstream, name, port) or ((name, port) if is_proxy else None)
    target, port = chosen or (name, port)
    answers = await asyncio.get_running_loop().getaddrinfo(target, port, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
    for address in () if chosen else addresses:
        if not is_public(address):
            host = shown_host(name, port)
            raise PermissionError(
                f"{REFUSED}{name} is at {address}, which is not a public address. "
                f'To reach it, add "{host}" = "{host}" to [network.routes].'
            )
    return [(address, port) for address in addresses]


class GuardedLoop(asyncio.SelectorEventLoop):
    """Whatever mitmproxy was told, a connection is made only to where the lane may go.

    Rewriting the address in a hook instead would defeat mitmproxy's reuse of connections, and then hang it.
    """

    async def create_connection(self, protocol_factory: Any, host: Any = None, port: Any = None, **_: Any) -> Any:
        lane = LANE.get()
        name = split_host(join_host(host, None))[0]
        proxy = lane.upstream.proxy
        if not covers(lane.policy.allowed, name, port) and not (proxy and (name, port) == proxy_address(proxy)):
            raise PermissionError(f"{REFUSED}{name} is not allowed.")
        try:
            addresses = await resolve(lane.upstream, name, port)
        except PermissionError as refusal:
            lane.report(BrokerTrouble(str(refusal).removeprefix(REFUSED), lane.name))
            raise
        except socket.gaierror as error:
            raise OSError(f"Cannot look up {name}: {error.strerror}.") from None
        failure = "no answer"
        for address in addresses:
            try:
                async with asyncio.timeout(_CONNECT_SECONDS):
                    return await super().create_connection(protocol_factory, *address)
            except OSError as error:
                failure = str(error) or failure
        raise OSError(f"Cannot connect to {name}: {failure}.")
