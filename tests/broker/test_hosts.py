import asyncio
import socket

import pytest

from fanlane.broker.child.dial import resolve
from fanlane.broker.routing import proxy_for, route
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.network import BrokerTrouble, HostDenied, Upstream, check_host, covers
from tests.broker.rig import KEY, Server, child_with, connect_unix, listen, until


async def test_denial_names_the_host_and_the_fix_until_it_is_allowed(rig, lane):
    sibling = await rig.lane("B")
    for _ in range(2):
        status, printed = await lane.sh("curl -sv https://denied.test/")
        assert status != 0
        assert "403 fanlane: denied.test is not allowed" in printed
        assert "denied.test is not allowed for this lane. The user can allow it for lane A" in printed
    status, text = await lane.fetch("http://denied.test/")
    assert (status, "`allow` under [network]" in text) == (403, True)
    assert rig.server.seen == []

    await rig.broker.allow("A", "Denied.Test")
    assert await lane.fetch("https://denied.test/") == (200, "hello")
    assert (await sibling.sh("curl -s https://denied.test/"))[0] != 0
    assert (await lane.sh("curl -s https://denied.test:8443/"))[0] != 0

    await rig.broker.close_lane("A")
    assert rig.events == [
        HostDenied("A", "denied.test"),
        HostDenied("B", "denied.test"),
        HostDenied("A", "denied.test:8443"),
    ]
    assert [entry.outcome for entry in lane.log] == ["denied"] * 3 + ["allowed", "denied"]


async def test_allow_refuses_a_bad_host_and_a_lane_that_has_ended(rig, lane):
    with pytest.raises(UsageError, match="without a scheme"):
        await rig.broker.allow("A", "https://denied.test/")
    await rig.broker.close_lane("A")
    with pytest.raises(FanlaneError, match="not running"):
        await rig.broker.allow("A", "denied.test")


async def test_tunnel_handshake_and_host_header_must_agree(rig, lane):
    curl = 'curl -sS -H "Authorization: Bearer $VENDOR_KEY"'
    for version in ("--http1.1", "--http2"):
        for claim, url in (("api.vendor.test", "other.test"), ("denied.test", "api.vendor.test")):
            _, printed = await lane.sh(f"{curl} {version} -H 'Host: {claim}' https://{url}/")
            assert "names another host" in printed
    _, printed = await lane.sh(
        f"{curl} -k --connect-to denied.test:443:api.vendor.test:443 -H 'Host: api.vendor.test' https://denied.test/"
    )
    assert "names another host" in printed
    assert rig.server.seen == []

    assert await lane.sh(f"{curl} -H 'Host: API.vendor.test:443' https://api.vendor.test/") == (0, "hello")
    assert rig.server.seen[0].headers["authorization"] == f"Bearer {KEY}"


async def test_many_requests_share_one_pinned_connection(rig, lane):
    for _ in range(12):
        assert await lane.fetch("https://other.test/") == (200, "hello")
    assert len({seen.peer for seen in rig.server.seen}) == 1


# 127.0.0.2 plays a public address, so that every address here is a server of this test's.
REBINDING = """
import socket
from fanlane.broker.child import dial
answers = iter(["127.0.0.2"])
def look_up(name, port, *_):
    address = name if name[0].isdigit() else next(answers, "127.0.0.1")
    return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port))]
socket.getaddrinfo = look_up
dial.is_public = lambda address, real=dial.is_public: address == "127.0.0.2" or real(address)
"""


async def test_the_address_that_was_checked_is_the_one_dialled(rig, monkeypatch):
    public = Server()
    await public.start(rig.stack, rig.certificates.context, "127.0.0.2", rig.port)
    child_with(monkeypatch, REBINDING)
    await rig.start(routes={})
    lane = await rig.lane(hosts=(f"other.test:{rig.port}", f"127.0.0.1:{rig.port}"))

    assert await lane.sh(f"curl -sS https://other.test:{rig.port}/") == (0, "hello")
    for host in ("other.test", "127.0.0.1"):
        _, printed = await lane.sh(f"curl -sS --noproxy '' https://{host}:{rig.port}/")
        assert f"{host} is at 127.0.0.1, which is not a public address" in printed

    await rig.broker.close_lane("A")
    assert (len(public.seen), rig.server.seen) == (1, [])
    assert [entry.outcome for entry in lane.log] == ["allowed", "denied", "denied"]
    assert "[network.routes]" in rig.told(BrokerTrouble)[0].reason


@pytest.fixture
async def answers(monkeypatch):
    """What every name resolves to. These tests connect to nothing."""
    addresses = []

    async def look_up(_name, port, **_):
        return [(0, socket.SOCK_STREAM, 6, "", (address, port)) for address in addresses]

    monkeypatch.setattr(asyncio.get_running_loop(), "getaddrinfo", look_up)
    return addresses


PUBLIC = ("93.184.215.14", "2606:2800:21f:cb07::1", "64:ff9b::5db8:d70e")
NOT_PUBLIC = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 169.254.169.254 100.100.100.200 168.63.129.16
    224.0.0.1 255.255.255.255 :: ::1 fe80::1%eth0 fec0::1 fd00:ec2::254 ff02::1
    ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a9fe:a9fe 2002:7f00:1::
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
async def test_one_address_that_is_not_public_refuses_the_name_unless_routed(answers, address):
    answers += PUBLIC
    assert await resolve(Upstream(), "other.test", 443) == [(public, 443) for public in PUBLIC]
    answers.append(address)
    with pytest.raises(PermissionError, match="not a public address"):
        await resolve(Upstream(), "other.test", 443)
    assert (address, 443) in await resolve(Upstream({"other.test": "other.test"}), "other.test", 443)


def test_the_most_exact_route_wins():
    upstream = Upstream({"*.a.test": "wide.test", "x.a.test": "name.test:1", "x.a.test:80": "port.test:2"})
    assert route(upstream, "y.a.test", 443) == ("wide.test", 443)
    assert route(upstream, "x.a.test", 443) == ("name.test", 1)
    assert route(upstream, "x.a.test", 80) == ("port.test", 2)
    assert route(upstream, "a.test", 443) is None


def test_a_proxy_is_not_asked_for_what_is_private_or_routed_elsewhere():
    upstream = Upstream({"mirror.test": "mirror.test", "local.test": "127.0.0.1:1"}, proxy="http://proxy.test:3128")
    for name in ("other.test", "mirror.test"):
        assert proxy_for(upstream, name, 443) == ("http", ("proxy.test", 3128))
    for name in ("local.test", "localhost", "10.0.0.1"):
        assert proxy_for(upstream, name, 443) is None


@pytest.mark.parametrize(
    ("pattern", "name", "port", "covered"),
    [
        ("A.test.", "a.test", 80, True),
        ("a.test", "a.test", 22, False),
        ("a.test:22", "a.test", 443, False),
        ("a.test", "b.a.test", 443, False),
        ("*.a.test", "c.b.a.test", 443, True),
        ("*.a.test", "ba.test", 443, False),
        ("bücher.test", "xn--bcher-kva.test", 443, True),
        ("[0::1]:8", "::1", 8, True),
    ],
)
def test_what_a_host_stands_for(pattern, name, port, covered):
    assert covers([check_host(pattern)], name, port) is covered


@pytest.mark.parametrize("text", ["", "*", "a.*.test", "a.test/x", "a.test:0", "me@a.test", "a..test", "a.test\n"])
def test_what_is_not_a_host(text):
    with pytest.raises(UsageError):
        check_host(text)


async def test_a_port_of_the_host_is_closed_until_it_is_granted(rig, lane):
    async def database(reader, writer):
        writer.write(b"greeting " + await reader.read())
        writer.close()

    port = await listen(rig.stack, database)
    assert port not in lane.access.sockets
    status, text = await lane.fetch(f"http://127.0.0.1:{port}/")
    assert (status, f"add {port} to `ports`" in text) == (403, True)

    for name in "BC":
        granted = await rig.lane(name, ports=(port,))
        reader, writer = await connect_unix(granted.access.sockets[port])
        writer.write(b"x" * 300_000)
        writer.write_eof()
        assert await reader.read() == b"greeting " + b"x" * 300_000
        writer.close()
        assert [(entry.outcome, entry.host) for entry in granted.log] == [("allowed", f"localhost:{port}")]


async def test_a_granted_port_with_no_service_is_logged(rig):
    await rig.start()
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        lane = await rig.lane(ports=(port,))
        reader, writer = await connect_unix(lane.access.sockets[port])
        assert await reader.read() == b""
        writer.close()
    assert "Nothing listens" in (await until(lambda: lane.log))[0].reason
