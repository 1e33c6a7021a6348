import pytest

from fanlane_providers import registry
from fanlane_providers.remote.backend import CACHE_VOLUME
from tests.providers.remote import image
from tests.support.conformance import conform

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]


async def test_podman_over_ssh_conforms(sshd, lane_image, tmp_path):
    provider = registry.load("podman-ssh", tmp_path, sshd.options)
    outcomes = await conform(provider, tmp_path, lane_image, setting="rootless, through an sshd on the loopback")
    assert {name for name, outcome in outcomes.items() if outcome != "passed"} == {"snapshot", "fork"}
    assert sshd.containers() == []


async def test_podman_through_its_socket_conforms(service, tmp_path):
    provider = registry.load("podman-socket", tmp_path, service.options)
    outcomes = await conform(provider, tmp_path, image.NAME, setting="a rootless `podman system service`, on Linux")
    assert {name for name, outcome in outcomes.items() if outcome != "passed"} == {"snapshot", "fork"}
    assert service.containers() == []
    assert service.podman("volume", "ls", "--quiet").split() == [CACHE_VOLUME]


async def test_incus_conforms(incusd, lane_image, tmp_path):
    provider = registry.load("incus", tmp_path, incusd.options)
    outcomes = await conform(provider, tmp_path, lane_image, setting="one server in its own namespaces, over TLS")
    assert set(outcomes.values()) == {"passed"}
    assert incusd.containers() == []
