import asyncio
import os
import re
from dataclasses import replace

import pytest

from fanlane_providers import registry
from fanlane_providers.api import Probe, ProviderError
from fanlane_providers.conformance import CHECKS, remembered, verify
from fanlane_providers.conformance.trial import Subject
from tests.providers.backends import on_every_backend
from tests.providers.leaky import Boastful, Careless, Porous
from tests.support import image
from tests.support.conformance import conform, record

LACKING = {"snapshot", "fork"}
SETTING = "rootless, with the host's /usr"


@on_every_backend
@pytest.mark.timeout(1200)
async def test_provider_conforms_and_is_remembered_until_its_version_changes(bench, backend):
    probe = await bench.provider.probe()
    assert remembered(bench.state, probe) is None
    outcomes = await conform(bench.provider, bench.state, setting=SETTING)
    # Rootless Podman cannot start inside another user namespace, which is where the small disk is.
    lacking = LACKING | (set() if backend == "bubblewrap" else {"full-disk"})
    assert outcomes == {check.name: "unsupported" if check.name in lacking else "passed" for check in CHECKS}

    assert {result.name: result.outcome for result in remembered(bench.state, probe)} == outcomes
    assert remembered(bench.state, replace(probe, version=f"{probe.version}.1")) is None
    assert remembered(bench.state, replace(probe, capabilities=(*probe.capabilities, "fork"))) is None
    (file,) = (bench.state / "conformance").iterdir()
    file.write_text('[{"name": ')
    assert remembered(bench.state, probe) is None


@pytest.mark.slow
@on_every_backend
@pytest.mark.timeout(1200)
async def test_provider_conforms_as_root(bench, backend):
    results = await verify(bench.provider, bench.state)
    assert {each.name: each.outcome for each in results if each.outcome != "passed"} == dict.fromkeys(
        LACKING, "unsupported"
    ), results
    if backend != "bubblewrap":
        only_as_root = [each for each in results if each.name == "full-disk"]
        record(backend, (await bench.provider.probe()).version, f"{SETTING}; `full-disk` as root", only_as_root)


async def test_a_small_image_is_enough_and_part_of_the_suite_is_not_remembered(tmp_path):
    provider = registry.load("gvisor", tmp_path)
    name = image.build(f"localhost/small-{os.getpid()}", more=["perl"])
    results = await verify(provider, tmp_path, name, only=["changes", "agent-socket", "publish", "copy"])
    assert [result.outcome for result in results] == ["passed"] * 4, results
    assert remembered(tmp_path, await provider.probe()) is None


LEAKS = {
    "traversal": "read a file that it was not given",
    "planted-links": "the folder outside the sandbox",
    "read-only": "the read-only folder",
    "hidden-files": "read a file that it was not given",
    "agent-socket": "reached a socket of the host with curl --unix-socket",
    "host-loopback": "reached a server of the host directly",
    "allowlist": "reached a server of the host directly",
    "other-lanes": "used another's way out",
    "process-tree": "a removed sandbox started a program|daemon",
}
BOASTS = {
    "crash": "the number of sandboxes that the dead maker has",
    "runaway-processes": "held more than its processes limit",
    "runaway-memory": "held more than its memory limit",
    "five-at-once": "the number of sandboxes listed",
    "stop": "outlived the stop",
    "copy": "did not come out as it was",
    "snapshot": "cannot remove 'kept'",
    "fork": "the child's /tmp and way out|has ended",
    "publish": "lacks its methods",
    "metrics": "the figures went from",
}
LOSSES = {
    "changes": "what came back wrong",
    "planted-links": "the folder outside the sandbox",
    "full-disk": "lost without an error",
    "stale-mounts": "the second sandbox's files",
}


@pytest.mark.parametrize(
    ("make", "faults"),
    [(Porous, LEAKS), (lambda folder: Boastful(folder, {}), BOASTS), (lambda folder: Careless(folder, {}), LOSSES)],
    ids=["porous", "boastful", "careless"],
)
async def test_a_faulty_provider_fails_each_check_for_its_fault(tmp_path, monkeypatch, make, faults):
    monkeypatch.setattr(Subject, "grace", 0.3)
    results = await verify(make(tmp_path), tmp_path, only=[*faults, "arguments"])
    found = {result.name: result.detail for result in results if result.outcome == "failed"}
    assert found.keys() == faults.keys(), results
    assert {name: detail for name, detail in found.items() if not re.search(faults[name], detail)} == {}


async def test_a_check_that_hangs_or_raises_fails_alone(tmp_path, monkeypatch):
    class Broken(Porous):
        async def create(self, spec):
            if spec.owner.endswith("changes"):
                monkeypatch.setattr(Subject, "patience", 180)
                await asyncio.Future()
            if spec.owner.endswith("odd-paths"):
                raise KeyError("\x1b[31m")
            return await super().create(spec)

    monkeypatch.setattr(Subject, "patience", 0.2)
    (hung,) = await verify(Broken(tmp_path), tmp_path, only=["changes"])
    assert (hung.outcome, "did not end within" in hung.detail) == ("failed", True)
    fine, raised = await verify(Broken(tmp_path), tmp_path, only=["arguments", "odd-paths"])
    assert (fine.outcome, raised.outcome, raised.detail.isprintable()) == ("passed", "failed", True)


async def test_what_cannot_be_verified_is_refused_with_the_reason(tmp_path):
    class Told(Porous):
        async def probe(self):
            return self.folder

    with pytest.raises(ProviderError, match="cannot be used: it is away"):
        await verify(Told(Probe(False, "it is away")), tmp_path)
    with pytest.raises(ProviderError, match="runs only images"):
        await verify(Told(Probe(True, "", needs_image=True)), tmp_path)
    with pytest.raises(ProviderError, match=r"no check 'luck'.*streams"):
        await verify(Porous(tmp_path), tmp_path, only=["luck"])


async def test_the_files_of_a_verify_that_was_killed_are_removed_by_the_next(tmp_path):
    (tmp_path / "conformance/verify-99999999-abc/crash").mkdir(parents=True)
    (tmp_path / f"conformance/verify-{os.getpid()}-alive").mkdir()
    await verify(Porous(tmp_path), tmp_path, only=[])
    assert os.listdir(tmp_path / "conformance") == [f"verify-{os.getpid()}-alive"]
