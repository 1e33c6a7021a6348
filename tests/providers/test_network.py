import asyncio
import hashlib
import os
import random
import socket
from contextlib import asynccontextmanager, closing

from fanlane_providers.guest.wire import MOST_CONNECTIONS
from tests.providers.backends import on_every_backend


@asynccontextmanager
async def serving(path, answer, backlog=100):
    async def handle(reader, writer):
        with closing(writer):
            await answer(reader, writer)
            await writer.drain()

    listener, folder = socket.socket(socket.AF_UNIX), os.open(path.parent, os.O_PATH)
    listener.bind(f"/proc/self/fd/{folder}/{path.name}")
    os.close(folder)
    with closing(await asyncio.start_unix_server(handle, sock=listener, backlog=backlog)):
        yield


def saying(word):
    async def answer(_, writer):
        writer.write(word)

    return answer


@on_every_backend
async def test_forwarded_ports_are_the_only_ways_out(bench):
    folder = bench.make("long é" * 30)
    with closing(await asyncio.start_server(lambda _, writer: writer.close(), "127.0.0.1")) as on_host:
        port = on_host.sockets[0].getsockname()[1]
        async with serving(folder / "a", saying(b"a")), serving(folder / "b", saying(b"b")):
            allowed = await bench.start(sockets={port: folder / "a", 80: folder / "b"})
            script = 'for port; do socat -u "tcp:localhost:$port" -; done'
            assert await bench.sh(allowed, script, port, 80) == "ab"
            closed = await bench.start()
            assert "Connection refused" in (await bench.attempt(closed, script, port))[2]
    assert await bench.sh(allowed, "tail -n +3 /proc/net/dev | cut -d: -f1 | tr -d ' '") == "lo\n"
    assert f"80, {port}" in allowed.authority.network


@on_every_backend
async def test_bytes_flow_both_ways_as_sent_and_a_half_close_is_passed_on(bench):
    async def answer(reader, writer):
        writer.write(await reader.readline())
        writer.write(hashlib.sha256(await reader.read()).digest() + noise)

    noise = random.Random(1).randbytes(8 << 20)
    async with serving(bench.folder / "socket", answer):
        sandbox = await bench.start(sockets={3128: bench.folder / "socket"})
        client = await sandbox.exec(["socat", "-t", "200", "-", "tcp:127.0.0.1:3128"])
        client.stdin.write(b"first\n")
        assert await client.stdout.readline() == b"first\n"
        assert await client.communicate(noise) == (hashlib.sha256(noise).digest() + noise, b"")


@on_every_backend
async def test_port_is_closed_while_its_socket_is_gone_and_opens_when_it_is_back(bench):
    sandbox = await bench.start(sockets={3128: bench.folder / "socket"})
    assert await bench.sh(sandbox, "socat -u tcp:127.0.0.1:3128 -") == ""
    async with serving(bench.folder / "socket", saying(b"back")):
        assert await bench.sh(sandbox, "socat -u tcp:127.0.0.1:3128 -") == "back"


@on_every_backend
async def test_more_connections_than_are_carried_at_once_all_get_through(bench):
    async def echo(reader, writer):
        writer.write(await reader.readline())

    script = """for _ in $(seq "$1"); do exec {each}<>/dev/tcp/127.0.0.1/3128; all+=($each); done
        for each in "${all[@]}"; do echo hello >&$each; read -u $each line; echo $line; exec {each}>&-; done"""
    count = MOST_CONNECTIONS + 20
    async with serving(bench.folder / "socket", echo, backlog=1):
        sandbox = await bench.start(sockets={3128: bench.folder / "socket"})
        assert await bench.sh(sandbox, 'bash -c "$1" bash "$2"', script, count) == "hello\n" * count
