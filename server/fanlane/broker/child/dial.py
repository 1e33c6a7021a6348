"""The only place where the child opens a connection."""

import asyncio
import socket
from typing import Any

from fanlane.broker.child.lane import LANE
from fanlane.broker.routing import Address, is_public, proxy_address, route
from fanlane.model.network import (
    BrokerTrouble,
    Upstream,
    covers,
    join_host,
    shown_host,
    split_host,
)

REFUSED = "fanlane: "
"""Starts the text of an error that is a decision, not a failure."""
_CONNECT_SECONDS = 10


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
        others = [*(each.address for each in lane.servers.values()), *([proxy_address(proxy)] if proxy else [])]
        if not covers(lane.policy.allowed, name, port) and (name, port) not in others:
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
