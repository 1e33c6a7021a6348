"""Other distributions' files, shown to this machine's real Podman and bubblewrap."""

import io
import shlex
import shutil
import tarfile

import pytest

from fanlane_providers.api import ProviderError
from fanlane_providers.linux import host_files
from tests.support import image

# Rootless Podman keeps one mount namespace for all its commands, so the real `podman run` sees what is mounted here.
FEDORAS_PODMAN = """#!/bin/sh
if [ "$1" = unshare ]; then
  {podman} unshare mount --bind {settings} /etc/containers || exit
  [ ! -e {settings}/control ] || rm "$HOME/.config/containers/mounts.conf"
fi
exec {podman} "$@"
"""
# Root's Podman starts in the mount namespace that was made for the sandbox.
FEDORAS_PODMAN_FOR_ROOT = """#!/bin/sh
case " $* " in *" run "*) mount --bind {settings} /etc/containers || exit;; esac
for word; do
  shift
  case $word in --default-mounts-file=*) [ ! -e {settings}/control ] || continue;; esac
  set -- "$@" "$word"
done
exec {podman} "$@"
"""


def link(root, links):
    for name, target in links.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)


@pytest.mark.parametrize("backend", ["podman"])
@pytest.mark.parametrize(
    "wrapper",
    [pytest.param(FEDORAS_PODMAN, id="user"), pytest.param(FEDORAS_PODMAN_FOR_ROOT, id="root", marks=pytest.mark.slow)],
)
async def test_fedoras_default_mounts_neither_stop_podman_nor_reach_a_lane(bench, monkeypatch, tmp_path, wrapper):
    (keys := tmp_path / "rhel").mkdir()
    (keys / "entitlement.pem").write_text("made up")
    settings = bench.make("containers", **{"mounts.conf": f"{keys}:/run/secrets\n"})
    script = wrapper.format(podman=shutil.which("podman"), settings=shlex.quote(str(settings)))
    (bench.make("bin", podman=script) / "podman").chmod(0o755)
    monkeypatch.setenv("PATH", str(bench.folder / "bin"), prepend=":")
    await bench.sh(await bench.start(), "test ! -e /run/secrets")

    (settings / "control").touch()
    with pytest.raises(ProviderError, match="/run/secrets"):
        await bench.start()


async def test_a_sandbox_starts_where_all_programs_are_in_the_nix_store(bench, monkeypatch, tmp_path):
    root, system = tmp_path / "nixos", "/nix/store/aaaa-system"
    with tarfile.open(fileobj=io.BytesIO(image.archive())) as programs:
        programs.extractall(root / system[1:] / "sw", filter="tar")
    link(root, {"run/current-system": system, "etc/static": f"{system}/etc"})
    link(root, {"bin/sh": f"{system}/sw/bin/sh", "usr/bin/env": f"{system}/sw/bin/env"})
    # This machine's programs look for their libraries there.
    link(root, {name: f"{system}/sw/{name}" for name in ("lib", "lib64")})
    link(root, {"etc/profiles/per-user/me": "/etc/static/me", f"{system[1:]}/etc/me": f"{system}/sw"})
    monkeypatch.setattr(host_files, "HOST", root)
    with pytest.raises(ProviderError):
        await bench.start()

    (root / "etc/NIXOS").touch()
    probe = await bench.provider.probe()
    assert probe.usable and probe.overlay, probe.reason
    script = "test ! -e /usr/bin/ls; realpath /bin/sh; /usr/bin/env /etc/profiles/per-user/me/bin/echo mine"
    assert await bench.sh(await bench.start(), script) == f"{system}/sw/usr/bin/sh\nmine\n"


@pytest.mark.parametrize("backend", ["bubblewrap"])
async def test_php_r_and_maven_get_their_settings_but_not_those_that_hold_passwords(bench, monkeypatch, tmp_path):
    root = tmp_path / "debian"
    with tarfile.open(fileobj=io.BytesIO(image.archive())) as programs:
        programs.extractall(root, filter="tar")
    shown = ["R/Renviron", "R/ldpaths", "maven/m2.conf", "php/8.3/cli/php.ini", "php/8.3/mods-available/json.ini"]
    for name in (*shown, "R/Renviron.site", "maven/settings.xml", "php/8.3/fpm/pool.d/www.conf"):
        (root / "etc" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "etc" / name).touch()
    monkeypatch.setattr(host_files, "HOST", root)
    assert sorted((await bench.sh(await bench.start(), "cd /etc; find R maven php -type f")).split()) == shown
