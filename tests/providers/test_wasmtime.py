from importlib import metadata
from pathlib import Path

import pytest
import wasmtime

from fanlane_providers import registry
from fanlane_providers.api import Bind, Limits, ProviderError
from fanlane_providers.conformance import CHECKS
from fanlane_providers.conformance.wasi import module
from tests.support.conformance import conform

pytestmark = pytest.mark.parametrize("backend", ["wasmtime"])


async def test_it_passes_the_checks_that_apply(bench):
    outcomes = await conform(bench.provider, bench.state, setting="with WASI modules as the probes")
    lacking = {"allowlist", "runaway-processes", "odd-paths", *(c.name for c in CHECKS if c.group == "capability")}
    assert {name for name, outcome in outcomes.items() if outcome != "passed"} == lacking


async def test_what_is_no_command_or_outgrows_its_memory_says_why(bench):
    greeting = module(("say", 1, "ran"))
    cases = {
        greeting.encode(): (0, "ran"),
        bytes(wasmtime.Module(wasmtime.Engine(), greeting).serialize()): (126, "cannot be started"),
        b"\npassword=private Caused by: private": (126, "expected `(` at line 2, column 1"),
        b"(module)": (126, "exports no _start"),
        b"(module (memory 1) (memory 1))": (126, "memory count too high"),
        b'(module (memory (export "memory") 1000) (func (export "_start") unreachable))': (134, "limit of 64 MiB"),
    }
    sandbox = await bench.start(limits=Limits(memory=64 << 20))
    for content, (status, words) in cases.items():
        (bench.project / "module").write_bytes(content)
        process = await sandbox.exec(["module"])
        output = b"".join(await process.communicate()).decode()
        assert words in output.splitlines()[-1] and "private" not in output
        assert process.returncode == status


async def test_what_it_cannot_enforce_is_refused(bench):
    with pytest.raises(ProviderError, match="a mount inside another"):
        await bench.start(Bind(bench.make("guarded"), Path("/project/.git")))
    with pytest.raises(ProviderError, match="a network"):
        await bench.start(sockets={3128: bench.folder})
    (bench.project / "link").symlink_to(bench.make("outside"))
    with pytest.raises(ProviderError, match="has no /project/link"):
        await (await bench.start(workdir=Path("/project/link"))).exec(["/project/module"])


async def test_without_the_extra_it_names_it(bench, monkeypatch):
    monkeypatch.setattr(metadata, "version", lambda name: metadata.distribution(f"no-{name}"))
    probe = await registry.probe_afresh("wasmtime", bench.state)
    assert (probe.usable, "'.[wasmtime]'" in probe.reason, "wasmtime" in registry.AUTO) == (False, True, False)
