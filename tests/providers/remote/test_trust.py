"""Each side must prove who it is, and a refusal names the fix."""

import shutil

import pytest

from fanlane_providers import registry
from fanlane_providers.api import ProviderError
from tests.providers.remote.machines import free_port
from tests.providers.remote.sshd import make_key


async def refusal(kind, folder, options):
    probe = await registry.load(kind, folder, options).probe()
    assert not probe.usable
    return probe.reason


async def test_only_a_known_host_key_is_accepted(sshd, tmp_path):
    known = tmp_path / "known"
    options = sshd.options | {"known_hosts": str(known)}
    said = await refusal("podman-ssh", tmp_path, options)
    assert "is not known" in said and f"ssh -p {sshd.cable.port}" in said
    assert not known.exists()
    known.write_text(f"# mine\n[127.0.0.1]:{sshd.cable.port} {make_key(tmp_path / 'other')}")
    said = await refusal("podman-ssh", tmp_path, options)
    assert "has changed" in said and f"line 2 of {known}" in said
    shutil.copy(sshd.options["known_hosts"], known)
    assert (await registry.load("podman-ssh", tmp_path, options).probe()).usable


async def test_a_refused_login_and_a_closed_port_name_the_fix(sshd, tmp_path):
    make_key(tmp_path / "stranger")
    said = await refusal("podman-ssh", tmp_path, sshd.options | {"identity": str(tmp_path / "stranger")})
    assert "authorized_keys" in said
    assert "cannot reach" in await refusal("podman-ssh", tmp_path, sshd.options | {"port": free_port()})


def test_the_far_podman_cannot_see_the_tests_files(sshd, near):
    (near / "mark").touch()
    assert sshd.podman("unshare", "ls", "-d", near / "mark", sshd.folder, check=False).split() == [str(sshd.folder)]


@pytest.mark.slow
async def test_incus_is_used_only_with_the_pinned_certificate_and_a_trusted_one(incusd, tmp_path):
    other = incusd.network.certificate("other")
    said = await refusal("incus", tmp_path, incusd.options | {"server_certificate": other["client_certificate"]})
    assert "does not show the certificate" in said
    assert "incus config trust add-certificate" in await refusal("incus", tmp_path, incusd.options | other)
    assert "no storage pool 'fast'" in await refusal("incus", tmp_path, incusd.options | {"pool": "fast"})
    assert (await registry.load("incus", tmp_path, incusd.options).probe()).usable
    assert incusd.sh(f"ls -A {incusd.network.near}") == ""


@pytest.mark.parametrize("kind", ["podman-ssh", "incus"])
async def test_a_provider_that_is_not_configured_says_how_to(kind, tmp_path):
    assert f'kind = "{kind}"' in await refusal(kind, tmp_path, {})


async def test_a_missing_socket_or_certificate_is_named(tmp_path):
    missing = str(tmp_path / "missing")
    assert f"cannot reach Incus at {missing}" in await refusal("incus", tmp_path, {"socket": missing})
    files = dict.fromkeys(("server_certificate", "client_certificate", "client_key"), missing)
    url = f"https://127.0.0.1:{free_port()}"
    assert f"cannot read {missing}" in await refusal("incus", tmp_path, {"url": url, **files})


@pytest.mark.parametrize(
    ("kind", "options", "said"),
    [
        ("podman-ssh", {"host": "-v"}, "cannot name a machine"),
        ("podman-ssh", {"host": "two words"}, "cannot name a machine"),
        ("podman-ssh", {"port": 0}, "not a port"),
        ("podman-ssh", {"identity": "key"}, "starts with / or ~"),
        ("podman-ssh", {"hots": "a"}, "no option 'hots'"),
        ("podman-ssh", {"patience": 0}, "above zero"),
        ("incus", {"url": "http://127.0.0.1:1"}, "names no Incus server"),
        ("incus", {"url": "https://127.0.0.1:1/path"}, "names no Incus server"),
        ("incus", {"url": "https://127.0.0.1:1"}, "no client_certificate"),
        ("incus", {"url": "https://127.0.0.1:1", "socket": "/s"}, "Keep one"),
        ("incus", {"return_mib": "all"}, "a whole number"),
    ],
)
def test_a_bad_option_is_refused(kind, options, said, tmp_path):
    with pytest.raises(ProviderError, match=said):
        registry.load(kind, tmp_path, options)
