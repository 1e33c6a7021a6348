"""Carries out the parent's orders, and ends the moment the parent does."""

import asyncio
import contextlib
import os
import resource
import socket
import sys

from fanlane.broker import channel
from fanlane.broker.child.budget import SpendingLimit
from fanlane.broker.child.connection import Connection, Engine
from fanlane.broker.child.dial import GuardedLoop
from fanlane.broker.child.gate import Gate
from fanlane.broker.child.keys import RealKeys
from fanlane.broker.child.lane import LANE, BrokeredLane
from fanlane.broker.routing import with_gateways, with_own_routes
from fanlane.broker.sockets import accept

_MOST_CONNECTIONS = 256
"""Of one lane at a time. Further ones wait."""
_MOST_MEMORY = 4 << 30


def main() -> None:
    orders, listeners = (socket.socket(fileno=int(number)) for number in sys.argv[1:3])
    _limit_self()
    # A traceback or a library's log line could quote a key.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    try:
        GuardedLoop().run_until_complete(_serve(orders, listeners))
    finally:
        # Without waiting for a thread that is stuck in a lookup.
        os._exit(1)


def _limit_self() -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file would hold the keys.
    for kind, limit in ((resource.RLIMIT_NOFILE, most_files), (resource.RLIMIT_DATA, _MOST_MEMORY)):
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(kind, (limit, limit))


async def _serve(orders: socket.socket, listeners: socket.socket) -> None:
    parent = channel.ControlChannel[channel.Report, channel.Order](*await asyncio.open_unix_connection(sock=orders))
    incoming = aiter(parent)
    start = await anext(incoming)
    assert isinstance(start, channel.Start)
    engine = Engine(start)
    keys = RealKeys(start.keys, parent.send)
    lanes: dict[str, tuple[BrokeredLane, asyncio.Task[None]]] = {}
    async for order in incoming:
        match order:
            case channel.Open(name, policy, placeholders, spent, servers, gating, is_paused):
                listener = socket.socket(fileno=socket.recv_fds(listeners, 1, 1)[1][0])
                listener.setblocking(False)
                budget = SpendingLimit(name, policy, spent, parent.send)
                for credential in policy.credentials:
                    keys.guard(credential.headers)
                upstream = with_own_routes(with_gateways(start.upstream, policy), (each.address for each in servers))
                lane = BrokeredLane(name, policy, placeholders, upstream, keys, budget, parent.send)
                lane.servers.update({f"/{each.name}": each for each in servers})
                lane.gate = Gate(name, gating, start.folder, parent.send) if gating else None
                lane.pause(is_paused)
                lanes[name] = lane, asyncio.create_task(_serve_lane(engine, lane, listener))
            case channel.Decide(name, request, is_approved) if name in lanes and (gate := lanes[name][0].gate):
                gate.decide(request, is_approved)
            case channel.Pause(name, is_paused):
                lanes[name][0].pause(is_paused)
            case channel.AllowHost(name, host):
                lanes[name][0].allow(host)
            case channel.Close(name) if name in lanes:
                lane, serving = lanes.pop(name)
                serving.cancel()
                await asyncio.wait([serving])
                lane.budget.close()
            case channel.KeyRead(credential, key):
                keys.replace(credential, key)
            case channel.Echo():
                parent.send(order)


async def _serve_lane(engine: Engine, lane: BrokeredLane, listener: socket.socket) -> None:
    # Every task of this lane inherits it. The socket alone says who is asking.
    LANE.set(lane)
    room = asyncio.Semaphore(_MOST_CONNECTIONS)
    with listener:
        async with asyncio.TaskGroup() as connections:
            while True:
                await room.acquire()
                client = await accept(listener)
                connections.create_task(_serve_client(engine, lane, client)).add_done_callback(lambda _: room.release())


async def _serve_client(engine: Engine, lane: BrokeredLane, client: socket.socket) -> None:
    try:
        await Connection(engine, lane, *await asyncio.open_unix_connection(sock=client)).serve()
    except Exception as error:  # It must not end the lane's other connections.
        client.close()
        lane.tell_bug(error)
