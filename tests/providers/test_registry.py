import os
import shutil

import pytest

from fanlane_providers import registry
from fanlane_providers.api import ProviderError
from fanlane_providers.conformance import verify
from fanlane_providers.linux import probing

OUTSIDE = """
from fanlane_providers.bubblewrap import Bubblewrap

class Mine(Bubblewrap):
    name = "mine"

    def __init__(self, folder, options):
        super().__init__(folder, {})
        self.colour = options["colour"]
"""


@pytest.fixture
def wrap(tmp_path, monkeypatch):
    """Puts a script in front of a real program."""
    real = {name: shutil.which(name) for name in ("bwrap", "podman")}
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")

    def write(name, script):
        (tmp_path / name).write_text(f'#!/bin/sh\n[ "$1" = --version ] || {{ {script}; }}\nexec {real[name]} "$@"\n')
        (tmp_path / name).chmod(0o755)

    return write


def test_unknown_name_lists_the_known_ones(tmp_path):
    assert [registry.load(name, tmp_path).name for name in registry.AUTO] == ["podman", "bubblewrap"]
    with pytest.raises(ProviderError, match=r"'api'.*podman, bubblewrap"):
        registry.load("api", tmp_path)


@pytest.mark.parametrize(
    ("kind", "options", "words"),
    [
        ("podman", {"colour": "red"}, "no option 'colour'. Its options are: runtime"),
        ("bubblewrap", {"runtime": "runc"}, "It has none"),
        ("gvisor", {"runtime": 1}, "is 1. Give a string"),
        ("podman", {"runtime": "run\0c"}, "Give a string"),
    ],
)
def test_bad_options_are_refused(tmp_path, kind, options, words):
    with pytest.raises(ProviderError, match=words):
        registry.load(kind, tmp_path, options)


async def test_an_outside_package_adds_providers_but_replaces_none(tmp_path, monkeypatch):
    (tmp_path / "outside_lanes.py").write_text(OUTSIDE)
    (tmp_path / "outside_lanes-1.0.dist-info").mkdir()
    (tmp_path / "outside_lanes-1.0.dist-info/METADATA").write_text("Name: outside-lanes\nVersion: 1.0\n")
    (tmp_path / "outside_lanes-1.0.dist-info/entry_points.txt").write_text(
        "[fanlane.providers]\nmine = outside_lanes:Mine\npodman = outside_lanes:Mine\nbroken = outside_lanes:Absent\n"
    )
    assert "mine" not in registry.names()
    monkeypatch.syspath_prepend(tmp_path)
    assert registry.names()[-2:] == ("broken", "mine")
    assert registry.load("podman", tmp_path).name == "podman"
    assert "cannot load the provider broken" in (await registry.probe_afresh("broken", tmp_path)).reason

    provider = registry.load("mine", tmp_path / "state", {"colour": "red"})
    assert (provider.name, provider.colour) == ("mine", "red")
    (result,) = await verify(provider, tmp_path / "state", only=["crash"])
    assert result.outcome == "passed", result


@pytest.mark.parametrize("backend", ["bubblewrap", "bubblewrap 0.8", "bubblewrap 0.11", "podman"])
async def test_probe_reports_what_works_and_leaves_no_trial(bench):
    folder = bench.make(f"state/{bench.provider.name}/probe-99999999-abandoned").parent
    probe = await bench.provider.probe()
    assert (probe.usable, probe.overlay, probe.nested) == (True, True, True), probe.reason
    assert probe.images == (bench.provider.name == "podman")
    assert list(folder.glob("probe-*")) == []
    assert await bench.provider.list("probe") == []


async def test_good_probe_is_remembered_until_asked_afresh_or_the_program_changes(tmp_path, wrap):
    starts, state = tmp_path / "starts", tmp_path / "state"
    wrap("podman", f"echo >> {starts}")

    async def starts_a_sandbox(probe):
        starts.unlink(missing_ok=True)
        assert (await probe).usable
        return starts.exists()

    provider = registry.load("podman", state)
    assert await starts_a_sandbox(provider.probe())
    assert not await starts_a_sandbox(registry.load("podman", state).probe())
    assert await starts_a_sandbox(registry.probe_afresh("podman", state))
    (state / "podman/probe.json").write_text('{"key": [')
    assert await starts_a_sandbox(provider.probe())
    wrap("podman", "echo broken >&2; exit 1")
    assert not (await provider.probe()).usable


async def test_auto_prefers_podman_then_bubblewrap_then_explains(tmp_path, wrap):
    state = tmp_path / "state"
    assert (await registry.choose(state, image=True))[0].name == "podman"
    wrap("podman", "echo no subordinate ids >&2; exit 125")
    provider, probe = await registry.choose(state)
    assert (provider.name, probe.usable) == ("bubblewrap", True)
    with pytest.raises(ProviderError, match=r"podman: .*no subordinate ids.*/etc/subuid.*\n.*cannot run an image"):
        await registry.choose(state, image=True)
    wrap("bwrap", "echo no namespaces >&2; exit 1")
    with pytest.raises(ProviderError, match=r"podman: .*\n  bubblewrap: .*no namespaces.*user namespaces"):
        await registry.choose(state)


async def test_bubblewrap_is_usable_without_overlays(tmp_path, wrap):
    wrap("bwrap", 'case "$*" in *--overlay*|*/root\\ /\\ *) exit 1;; esac')
    probe = await registry.load("bubblewrap", tmp_path / "state").probe()
    assert (probe.usable, probe.overlay) == (True, False)


async def test_missing_programs_name_their_packages(tmp_path, monkeypatch):
    monkeypatch.setattr(probing.shutil, "which", lambda *_, **__: None)
    with pytest.raises(ProviderError, match=r"packages podman, runc and uidmap.\n.*package bubblewrap"):
        await registry.choose(tmp_path)
    assert os.listdir(tmp_path) == []


async def test_unusable_state_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    probe = await registry.probe_afresh("bubblewrap", tmp_path / "file")
    assert not probe.usable
    assert str(tmp_path / "file") in probe.reason
