"""gVisor, and other OCI runtimes."""

import json
import os
import shutil
from pathlib import Path

import pytest

from fanlane_providers import registry
from fanlane_providers.api import Bind, ProviderError, SandboxSpec
from fanlane_providers.backends.oci import evidence
from tests.support import image
from tests.support.model_api import ModelApi
from tests.support.user import NUMBERS

BODY = json.dumps({"model": "claude-haiku-4-5", "max_tokens": 10, "messages": [{"role": "user", "content": "hi"}]})
CALL = (
    """curl -fsS -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' """
    f"-d '{BODY}' https://api.anthropic.com/v1/messages"
)


@pytest.fixture
def backend():
    return "gvisor"


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


def test_one_run_fans_out_over_three_providers_with_a_brokered_key_and_is_accepted(user):
    user.commit({"f": NUMBERS})
    (user.root / "api").mkdir()
    providers = ("gvisor", "podman", "bubblewrap")
    options = ["--credential", "anthropic", *(word for name in providers for word in ("--provider", name))]
    with ModelApi(user.root / "api") as api:
        user.configure(api.config)
        user.env |= api.keys
        script = (
            f'{CALL} && sed -i "s/^line 3$/$(uname -r) $ANTHROPIC_API_KEY/" f && git diff --quiet --stat f; test $? = 1'
        )
        run = user.run(script, options=options)
        assert [(lane["provider"], lane["state"]) for lane in run["lanes"]] == [(name, "done") for name in providers]
        assert [request.key for request in api.requests] == [api.keys["ANTHROPIC_API_KEY"]] * 3
    assert "user-space" in user.fanlane("authority", "last", "A")
    (hunk,) = user.hunks("A")
    user.fanlane("accept", "last", "A")
    assert user.read("f") == NUMBERS.replace("line 3\n", hunk["new_text"])
    assert os.uname().release not in hunk["new_text"] and "fanlane-placeholder" in hunk["new_text"]


async def test_gvisor_has_its_own_kernel_and_the_same_files(bench):
    layer = bench.overlay(bench.make("lower"), "/tmp/deep/layer")
    sandbox = await bench.start(layer, Bind(bench.make("shown"), Path("/tmp/shown")))
    assert (sandbox.authority.kernel, "no capabilities" in sandbox.authority.hardening) == ("user-space", True)
    assert "seccomp filter" not in sandbox.authority.hardening
    assert await bench.sh(sandbox, "id -u; dmesg | grep -c 'Starting gVisor'") == f"{os.geteuid()}\n1\n"
    script = 'for each; do if touch "$each/probe" 2>/dev/null; then echo "$each"; fi; done'
    written = await bench.sh(sandbox, script, "/", "/etc", "/usr", "/tmp/shown", layer.target, "/tmp", "/var/tmp")
    assert written.split() == [str(layer.target), "/tmp", "/var/tmp"]
    assert os.listdir(layer.upper) == ["probe"]


async def test_a_runtime_that_only_calls_itself_a_vm_is_reported_as_sharing_the_kernel(bench, tmp_path):
    script = f'[ "$1" = --version ] && echo kata-runtime 1.12 && exit\nexec {shutil.which("runc")} "$@"'
    bench.provider = registry.load("podman", bench.state, {"runtime": program(tmp_path / "kata-runtime", script)})
    sandbox = await bench.start()
    assert (sandbox.authority.kernel, sandbox.authority.backend[-17:]) == ("shared", "kata-runtime 1.12")
    assert await bench.sh(sandbox, "uname -r") == f"{os.uname().release}\n"
    assert (await sandbox.metrics()).memory < 64 << 20


@pytest.mark.parametrize(
    ("boot_id", "descriptor", "flags", "kernel"),
    [
        (b"guest\n", "anon_inode:kvm-vcpu:0", "fpu vmx", "hardware VM"),
        (b"host\n", "anon_inode:kvm-vcpu:0", "fpu vmx", "shared"),
        (b"", "anon_inode:kvm-vcpu:0", "fpu vmx", "shared"),
        (b"guest\n", "/dev/kvm", "fpu vmx", "shared"),
        (b"guest\n", "anon_inode:kvm-vcpu:0", "fpu hypervisor", "shared"),
    ],
)
def test_a_hardware_vm_takes_another_kernel_and_a_real_vcpu_of_the_sandboxs_own(
    tmp_path, boot_id, descriptor, flags, kernel
):
    files = {"proc/sys/kernel/random/boot_id": "host\n", "proc/cpuinfo": f"flags\t: {flags}\n", "dev/kvm": ""}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "proc/7/fd").mkdir(parents=True)
    (tmp_path / "proc/7/fd/9").symlink_to(descriptor)
    assert evidence.kernel(boot_id, False, [6, 7], tmp_path) == kernel
    assert evidence.kernel(boot_id, False, [6], tmp_path) == "shared"


async def test_unusable_runtimes_are_named_with_the_fix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    old = program(tmp_path / "old", "echo runsc version 0.0~20221219.0")
    for kind, runtime, words in [
        ("gvisor", old, "older than 20240729"),
        ("gvisor", "runc", "not gVisor"),
        ("podman", "absent", "no OCI runtime 'absent'"),
        ("podman", "./old", "absolute path"),
        ("podman", program(tmp_path / "idle", 'echo idle 1; test "$1" = --version'), "cannot start a sandbox"),
    ]:
        probe = await registry.probe_afresh(kind, tmp_path / "state", {"runtime": runtime})
        assert not probe.usable and words in probe.reason, probe


async def test_an_image_without_perl_is_refused_with_the_fix(tmp_path):
    name, provider = image.build(f"localhost/no-perl-{os.getpid()}"), registry.load("gvisor", tmp_path)
    with pytest.raises(ProviderError, match="no /usr/bin/perl"):
        await provider.create(SandboxSpec("a", "me", tmp_path, (), Path("/tmp"), {}, image=name))
    assert await provider.list("me") == []
