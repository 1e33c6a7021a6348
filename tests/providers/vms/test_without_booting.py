"""What can be shown with no VM: options and probes. test_agent.py has the agent."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from fanlane_providers import registry
from fanlane_providers.api import ProviderError, SandboxSpec
from fanlane_providers.backends.vm import hardware, jail
from fanlane_providers.bubblewrap import Bubblewrap


@pytest.mark.parametrize(
    ("kind", "options", "said"),
    [
        ("quicksand", {"accel": "auto"}, 'Give "kvm" or "tcg"'),
        ("quicksand", {"accel": 1}, "Give a string"),
        ("microsandbox", {"accel": "tcg"}, "has no option 'accel'"),
    ],
)
def test_a_bad_option_is_refused(tmp_path, kind, options, said):
    with pytest.raises(ProviderError, match=said):
        registry.load(kind, tmp_path, options)


@pytest.mark.parametrize("kind", ["quicksand", "microsandbox"])
async def test_a_missing_extra_is_named(tmp_path, monkeypatch, kind):
    provider = pickle.loads(pickle.dumps(registry.load(kind, tmp_path)))
    monkeypatch.setattr("importlib.util.find_spec", lambda _: None)
    probe = await provider.probe()
    assert not probe.usable and f"'.[{kind}]'" in probe.reason


def test_a_probe_imports_no_sdk(tmp_path):
    script = """import asyncio, pathlib, sys
from fanlane_providers import registry
for kind in ("quicksand", "microsandbox"):
    asyncio.run(registry.load(kind, pathlib.Path(sys.argv[1])).probe())
print(sorted({"microsandbox", "quicksand_core", "fanlane_providers.backends.vm"} & set(sys.modules)))"""
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)
    assert printed == "['fanlane_providers.backends.vm']\n"


def test_a_kvm_device_is_not_enough(tmp_path, monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "x86_64")
    processors, device = tmp_path / "cpuinfo", tmp_path / "kvm"
    device.touch(0o600)
    processors.write_text("flags : fpu hypervisor svm_lock\n")
    assert "nested virtualisation" in hardware.obstacle(processors, device)
    processors.write_text("model name : AMD EPYC\nflags : fpu svm\n")
    assert (hardware.obstacle(processors, device), hardware.emulated(processors)) == (None, False)
    device.chmod(0)
    assert "usermod" in hardware.obstacle(processors, device)
    assert "modprobe" in hardware.obstacle(processors, tmp_path / "missing")
    processors.write_text("model name : QEMU TCG CPU version 2.5+\nflags : fpu svm\n")
    assert hardware.emulated(processors)


@pytest.mark.skipif(not os.path.exists(jail.KVM), reason="this machine has no /dev/kvm")
async def test_only_the_jail_of_a_hardware_vm_has_the_kvm_device(tmp_path):
    for jails, status in ((jail.KvmJails, 0), (Bubblewrap, 1)):
        sandbox = await jails(tmp_path, {}).create(SandboxSpec("a", "me", tmp_path, (), Path("/tmp"), {}))
        try:
            assert await (await sandbox.exec(["/bin/sh", "-c", f"test -c {jail.KVM}"])).wait() == status
        finally:
            await sandbox.hand_back()
