import asyncio
import contextlib
import sys

import aiohttp
import psutil
import pytest

from fanlane.broker.broker import RESTARTS
from fanlane.broker.child.connection import LARGEST_REQUEST
from fanlane.model.errors import UsageError
from fanlane.model.network import BrokerTrouble
from tests.broker.rig import KEY, child_with, children, until

API = "https://api.vendor.test"


async def test_one_child_starts_at_the_first_connection_and_holds_the_key_only_in_memory(rig):
    await rig.start(environ={"VENDOR_KEY": KEY}, folder="long-" * 30)
    lanes = [await rig.lane(name) for name in "AB"]
    assert children() == []
    for lane in lanes:
        assert await lane.fetch(API, headers=lane.auth) == (200, "hello")

    (child,) = children()
    assert KEY not in f"{child.cmdline()} {child.environ()}"
    folder = rig.folder / ("long-" * 30)
    stored = b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())
    assert (b"CERTIFICATE" in stored, b"PRIVATE KEY" in stored, KEY.encode() in stored) == (True, False, False)

    await rig.stack.aclose()
    assert (children(), list(folder.iterdir()), rig.events) == ([], [], [])


RUNNER = """
import asyncio, os, pathlib, sys
from fanlane.broker import Broker
from fanlane.model.network import NetworkPolicy, Upstream, Usage

async def main(folder):
    async with Broker(folder, Upstream(), {}, lambda event: None) as broker:
        access = await broker.open_lane("A", NetworkPolicy(), folder / "log", Usage())
        (path,) = access.sockets.values()
        os.chdir(path.parent)
        reader, writer = await asyncio.open_unix_connection(path.name)
        writer.write(b"CONNECT denied.test:443 HTTP/1.1\\r\\n\\r\\n")
        print((await reader.readline()).split()[1].decode(), "mitmproxy" in sys.modules, flush=True)
        await asyncio.Event().wait()

asyncio.run(main(pathlib.Path(sys.argv[1])))
"""


async def test_child_ends_when_its_parent_is_killed(tmp_path):
    runner = await asyncio.create_subprocess_exec(
        sys.executable, "-c", RUNNER, tmp_path, stdout=asyncio.subprocess.PIPE
    )
    try:
        assert await runner.stdout.readline() == b"403 False\n"
        (child,) = children(runner.pid)
    finally:
        runner.kill()
        await runner.wait()

    def has_ended():
        with contextlib.suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    await until(has_ended)


async def test_crash_cuts_connections_and_the_next_child_has_the_same_grants(rig, lane):
    async def never(request):
        await asyncio.Event().wait()

    rig.server.handlers["/never"] = never
    await rig.broker.allow("A", "denied.test")
    waiting = asyncio.create_task(lane.fetch(f"{API}/never", "POST"))
    await until(lambda: rig.server.seen)
    children()[0].kill()
    with pytest.raises(aiohttp.ClientError):
        await waiting

    assert await lane.fetch("https://denied.test") == await lane.fetch(API, headers=lane.auth) == (200, "hello")
    assert rig.server.seen[-1].headers["authorization"] == f"Bearer {KEY}"
    assert rig.events == [BrokerTrouble("The broker stopped (signal 9). It starts again when needed.")]


async def test_child_that_cannot_start_is_given_up_and_nothing_gets_out(rig, monkeypatch):
    child_with(monkeypatch, "import a_missing_library")
    await rig.start()
    lane = await rig.lane()
    for _ in range(2):
        assert (await lane.sh("curl -s https://other.test/"))[0] != 0
    assert rig.server.seen == []
    assert [event.fatal for event in rig.events] == [False] * RESTARTS + [True]
    assert "a_missing_library" in rig.events[-1].reason


async def test_child_that_hangs_does_not_hold_up_the_end_of_a_lane(rig, lane, monkeypatch):
    await lane.fetch(API)
    monkeypatch.setattr("fanlane.broker.process.ANSWER_SECONDS", 0.1)
    children()[0].suspend()
    await rig.broker.close_lane("A")
    assert children() == []


# Each step raises for the one lane that is named after it.
FAULTS = """
from fanlane.broker.child import connection, dial, exchange, rules, scrub
from fanlane.broker.child.lane import LANE
for owner, name in [
    (exchange.Exchange, "connect"), (rules, "check_names"), (rules, "put_key"), (dial, "resolve"),
    (connection._Tls, "tls_start_server"), (exchange.Exchange, "response_headers"), (scrub.KeyFilter, "__call__"),
    (exchange.Exchange, "message"),
]:
    def faulty(*arguments, name=name, real=getattr(owner, name)):
        if LANE.get().name == name:
            raise RuntimeError(LANE.get().keys["vendor"])
        return real(*arguments)
    setattr(owner, name, faulty)
"""


async def test_exception_in_any_step_lets_nothing_through(rig, monkeypatch):
    async def greet(request):
        socket = aiohttp.web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_str(KEY)
        await socket.receive()
        return socket

    child_with(monkeypatch, FAULTS)
    rig.server.replies("/", text=f"secret {KEY}")
    rig.server.handlers["/socket"] = greet
    await rig.start()
    before_sending = ("connect", "check_names", "put_key", "resolve", "tls_start_server")
    for step in (*before_sending, "response_headers", "__call__"):
        lane = await rig.lane(step)
        status, printed = await lane.sh(f'curl -sm 60 -H "x-api-key: $VENDOR_KEY" {API}/')
        assert status not in (0, 28), step
        assert printed == ""
        assert bool(rig.server.seen) == (step not in before_sending)
        await until(lambda step=step: rig.told(BrokerTrouble, step))
    async with (await rig.lane("message")).session.ws_connect(f"{API}/socket") as socket:
        assert (await socket.receive()).type != aiohttp.WSMsgType.TEXT
    assert KEY not in str(rig.events)

    control = await rig.lane("control")
    assert await control.fetch(API, headers=control.auth) == (200, f"secret {'*' * len(KEY)}")


async def test_bytes_that_are_not_http_reach_no_server_and_harm_no_other_connection(rig):
    reached = []
    server = await asyncio.start_server(lambda _, writer: reached.append(writer.close()), "127.0.0.1", 0)
    rig.stack.callback(server.close)
    await rig.start(more_routes={"raw.test": f"127.0.0.1:{server.sockets[0].getsockname()[1]}"})
    lane = await rig.lane(hosts=("raw.test", "other.test"))
    port = int(lane.env["HTTPS_PROXY"].rpartition(":")[2])
    for tunnel in (b"", b"CONNECT raw.test:443 HTTP/1.1\r\n\r\n"):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        if tunnel:
            writer.write(tunnel)
            assert b" 200 " in await reader.readuntil(b"\r\n\r\n")
        writer.write(b"SSH-2.0-client\r\n\r\n")
        assert b" 400 " in await reader.read()
        writer.close()
    assert await lane.fetch("https://other.test") == (200, "hello")
    assert reached == []
    await lane.fetch("http://raw.test")
    assert reached


async def test_request_that_is_too_large_is_cut(rig, lane):
    upload = "head -c {} /dev/zero | curl -s --http1.1 -T - https://other.test/"
    assert (await lane.sh(upload.format(LARGEST_REQUEST + 1)))[0] != 0
    assert rig.server.seen == []
    assert "64 MB" in (await until(lambda: rig.told(BrokerTrouble)))[0].reason
    assert await lane.sh(upload.format(1000)) == (0, "hello")


async def test_program_that_ignores_the_certificate_is_explained(rig, lane):
    assert (await lane.sh(f"curl -s --cacert '{rig.certificates.ca}' https://other.test/"))[0] == 60
    assert "$SSL_CERT_FILE" in (await until(lambda: rig.told(BrokerTrouble)))[0].reason


async def test_bad_ca_file_is_named_before_anything_is_made(rig):
    (rig.folder / "empty.pem").touch()
    for name in ("empty.pem", "missing.pem"):
        with pytest.raises(UsageError, match=f"{name}.*ca_file"):
            await rig.start(ca_file=rig.folder / name)
    assert not (rig.folder / "broker").exists()
