"""The Incus servers that people have, as far as a mock of the API can show them."""

import asyncio

import pytest
from websockets.asyncio.server import unix_serve

from fanlane_providers import registry
from fanlane_providers.api import Limits, ProviderError
from fanlane_providers.backends.incus.client import IncusClient
from tests.providers.remote.mock_incus import MockIncus
from tests.support.tls import make_certificates


@pytest.fixture
def server(tmp_path, monkeypatch):
    certificates = make_certificates(tmp_path / "public", ["localhost"])
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.ca))
    with MockIncus(certificates.context) as server:
        yield server
        server.transferred.set()
        server.shutdown()


@pytest.fixture
def load(server, tmp_path):
    client = dict.fromkeys(("client_certificate", "client_key"), str(tmp_path / "public/server.pem"))
    url = f"https://localhost:{server.server_port}"
    return lambda **options: registry.load("incus", tmp_path, {"url": url, **client, **options})


async def backend_of(provider):
    assert (probe := await provider.probe()).usable, probe.reason
    return provider.remote.backend


async def test_with_no_pin_a_server_needs_a_trusted_authority_and_the_right_name(server, load, tmp_path, monkeypatch):
    assert (await load().probe()).usable
    assert (
        "no valid certificate for that name"
        in (await load(url=f"https://127.0.0.1:{server.server_port}").probe()).reason
    )
    other = make_certificates(tmp_path / "other", ["localhost"]).ca
    assert "does not show the certificate" in (await load(server_certificate=str(other)).probe()).reason
    monkeypatch.setenv("SSL_CERT_FILE", str(other))
    assert "give the path of that as server_certificate" in (await load().probe()).reason


async def test_on_a_shared_pool_each_node_has_a_cache_of_its_own(server, load):
    server.nodes.append("n" * 63)
    assert "set the option disk_gib" in (await load().probe()).warnings[0]
    assert (await load(disk_gib=40).probe()).warnings == ()
    backend = await backend_of(load(disk_gib=40))
    for number in range(4):
        await backend.make(f"lane-{number}", "image", Limits())
    assert [each["status"] for each in server.instances.values()] == ["Running"] * 4
    assert [(len(name) < 64, each["config"]) for name, each in server.volumes.items()] == [
        (True, {"size": "40GiB"})
    ] * 3
    assert server.instances["lane-0"]["devices"]["root"]["size"] == "40GiB"


async def test_a_lane_does_not_wait_while_anothers_node_fetches_the_image(server, load):
    backend = await backend_of(load())
    server.transferred.clear()
    first = asyncio.create_task(backend.make("first", "image", Limits()))
    await asyncio.sleep(0)
    assert "node n2" in await backend.make("second", "image", Limits())
    assert not first.done()
    server.transferred.set()
    assert "node n1" in await first


async def test_an_evacuated_node_is_named_and_its_container_starts_once_it_is_restored(server, load):
    backend = await backend_of(load())
    await backend.make("lane", "image", Limits())
    server.instances["lane"]["status"], server.evacuated = "Stopped", {"n1"}
    with pytest.raises(ProviderError, match="incus cluster restore n1"):
        await backend.wake("lane")
    server.evacuated = set()
    await backend.wake("lane")
    assert server.instances["lane"]["status"] == "Running"


@pytest.mark.parametrize(
    ("version", "config", "usable"),
    [("2.1.11-1", {}, False), ("2.1.11-1", {"volume.zfs.block_mode": "true"}, True), ("2.10.0-0ubuntu9", {}, True)],
)
async def test_zfs_must_hold_overlays_and_offers_no_snapshots(server, load, version, config, usable):
    server.environment |= {"storage": "dir | zfs", "storage_version": f"1 | {version}"}
    server.pool |= {"driver": "zfs", "config": config}
    probe = await load().probe()
    assert probe.usable == usable == ("Upgrade to ZFS 2.2" not in probe.reason)
    assert "snapshot" not in probe.capabilities


async def test_a_restricted_project_decides_what_is_offered(server, load):
    assert {"snapshot", "fork"} <= set((await load().probe()).capabilities)
    assert "no project 'defualt'" in (await load(project="defualt").probe()).reason
    server.project["restricted"] = "true"
    assert "restricted.containers.nesting=allow" in (await load().probe()).reason
    server.project["restricted.containers.nesting"] = "allow"
    probe = await load(target="n1").probe()
    assert probe.usable and {"snapshot", "fork"}.isdisjoint(probe.capabilities)
    assert "remove the option target" in probe.warnings[-1]


async def test_the_four_sockets_of_an_exec_are_opened_together(short_path, monkeypatch):
    async def exec_operation(*_):
        return {"id": "exec", "metadata": {"fds": {name: name for name in ("control", "0", "1", "2")}}}

    async def once_all_have_come(*_):
        await everyone.wait()

    async def say_its_name(connection):
        await connection.send(connection.request.path.partition("=")[2].encode())
        await connection.wait_closed()

    client, everyone = IncusClient({"socket": str(short_path)}, 30), asyncio.Barrier(4)
    monkeypatch.setattr(client, "request", exec_operation)
    async with unix_serve(say_its_name, str(short_path), process_request=once_all_have_come):
        stream = await client.exec("lane", ["true"])
        assert await asyncio.get_running_loop().sock_recv(stream.connection, 10) == b"1"
        await stream.close()
