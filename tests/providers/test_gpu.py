"""No test but the slow one needs a GPU: /dev/zero stands in for each device of a made-up machine."""

import os
import shutil
from pathlib import Path

import pytest

from fanlane_providers.api import Limits, ProviderError
from fanlane_providers.linux import gpu, identity
from tests.providers.conftest import Bench
from tests.support import image

NVIDIA = ("nvidia0", "nvidiactl", "nvidia-uvm")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(gpu, "HOST", root := tmp_path / "machine")

    def make(*devices, files=(), like="/dev/zero"):
        for path in (*(f"dev/{each}" for each in devices), *files):
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(f"{path}\n") if path in files else (root / path).symlink_to(like)
        return root

    return make


@pytest.fixture
def terminal():
    """A device whose mode the test can change."""
    ours, theirs = os.openpty()
    yield Path(os.ttyname(theirs))
    os.close(ours)
    os.close(theirs)


def found(image=False, without_groups=None):
    return gpu.find_gpu(image=image, without_groups=without_groups)


@pytest.mark.parametrize(
    ("given", "withheld"),
    [
        ((*NVIDIA, "nvidia1", "nvidia-uvm-tools", "dri/renderD128"), ("nvidia-modeset", "dri/card0", "kvm")),
        (("kfd", "dri/renderD128", "dri/renderD129"), ("dri/card0", "nvidiactl")),
        (("dxg",), ("fb0",)),
    ],
)
def test_only_the_devices_for_computing_are_found(machine, given, withheld):
    machine(*given, *withheld)
    assert set(found().devices) == {Path("/dev", each) for each in given}


def test_a_gpu_that_cannot_work_is_refused_and_no_smaller_one_stands_in(machine, terminal):
    machine("dri/card0", files=["dev/nvidia7"])
    with pytest.raises(ProviderError, match="has no GPU"):
        found()
    machine("nvidia0", "nvidiactl", "dri/renderD128")
    with pytest.raises(ProviderError, match=r"/dev/nvidia-uvm is missing. Run `nvidia-modprobe -u"):
        found()
    machine("nvidia-uvm", like=terminal)
    with pytest.raises(ProviderError, match=r"needs this machine's libcuda"):
        found(image=True)
    terminal.chmod(0)
    with pytest.raises(ProviderError, match=r"/dev/nvidia-uvm is closed to you.*usermod -aG"):
        found()


def test_a_device_of_a_further_group_needs_a_runtime_that_keeps_it(machine, terminal, monkeypatch):
    machine("dri/renderD128", like=terminal)
    assert not found(without_groups="Use another.").needs_groups
    # The test's user can still open it, but not by the ids that a sandbox would have.
    monkeypatch.setattr(identity, "user_and_group", lambda: (54321, 54321))
    assert found().needs_groups
    with pytest.raises(ProviderError, match=r"opens only to your group .* Use another"):
        found(without_groups="Use another.")


def test_an_image_gets_the_libraries_of_wsl(machine):
    machine("dxg", files=["usr/lib/wsl/lib/libcuda.so.1"])
    assert [each.target for each in found(image=True).mounts] == [Path("/usr/lib/wsl")]
    assert found(image=True).environment({"LD_LIBRARY_PATH": "/own"})["LD_LIBRARY_PATH"] == "/own:/usr/lib/wsl/lib"


async def test_the_devices_are_there_with_the_grant_and_not_without(bench, machine):
    root = machine(*NVIDIA, "dri/renderD128", "dri/card0", files=["opt/rocm-7/version"])
    (root / "sys").symlink_to("/sys")
    look = "ls -d /dev/nvidia* /dev/dri/* /opt/*/* 2>/dev/null | xargs"
    plain, granted = await bench.start(), await bench.start(gpu=True)
    assert (await bench.sh(plain, look), plain.authority.gpu) == ("\n", "")
    shown = {"/dev/dri/renderD128", "/opt/rocm-7/version", *(f"/dev/{each}" for each in NVIDIA)}
    assert set((await bench.sh(granted, look)).split()) == shown
    use = "head -c 3 /dev/nvidia0; echo > /dev/dri/renderD128; cat /sys/dev/char/1:5/dev; test ! -w /sys/devices"
    assert await bench.sh(granted, use) == "\0\0\0001:5\n"
    interfaces = await bench.sh(granted, "find /sys/class/net /sys/devices/virtual/net -mindepth 1 -maxdepth 1")
    assert len(interfaces.split()) == (2 if bench.provider.name == "podman" else 0)  # Podman's are its own loopback.
    assert granted.authority.gpu == bench.provider.gpu(image=False)
    assert granted.authority.gpu.startswith("NVIDIA and render nodes (/dev/nvidia0, ")


@pytest.mark.parametrize("backend", ["bubblewrap"])
async def test_a_device_that_does_not_open_inside_stops_the_start(bench, machine):
    machine("dxg", like="/dev/tty")  # Anyone may open it, but only with a controlling terminal.
    with pytest.raises(ProviderError, match=r"cannot open the GPU.*/dev/dxg"):
        await bench.start(gpu=True)
    assert await bench.provider.list(bench.owner) == []


async def test_an_image_gets_the_driver_of_this_machine(tmp_path, machine):
    folder = "usr/lib/x86_64-linux-gnu"
    own = [f"{folder}/nvidia/current/{name}" for name in ("libcuda.so.580", "libnvidia-ml.so.1")]
    root = machine(*NVIDIA, files=[*own, f"{folder}/libc.so.6", "usr/bin/nvidia-smi"])
    (root / folder / "libcuda.so.1").symlink_to(root / own[0])
    bench = Bench("podman", tmp_path)
    sandbox = await bench.start(gpu=True, image=image.build(f"localhost/gpu-{os.getpid()}"))
    try:
        shown = await bench.sh(sandbox, 'cd "$LD_LIBRARY_PATH"; echo *; cat libcuda.so.1 "${PATH##*:}/nvidia-smi"')
    finally:
        await sandbox.hand_back()
    assert shown.splitlines() == ["libcuda.so.1 libcuda.so.580 libnvidia-ml.so.1", own[0], "usr/bin/nvidia-smi"]


@pytest.mark.parametrize("kind", ["gvisor", "wasmtime"])
async def test_other_providers_refuse(tmp_path, machine, kind):
    machine(*NVIDIA)
    with pytest.raises(ProviderError, match=r"GPU. Choose bubblewrap or podman"):
        await Bench(kind, tmp_path).start(gpu=True)


# Squares each thread's number, through the driver alone.
SQUARES = r"""
from ctypes import *
cuda = CDLL("libcuda.so.1")
def call(name, *arguments):
    assert (status := getattr(cuda, name)(*arguments)) == 0, (name, status)
kernel = b'''.version 6.0
.target sm_50
.address_size 64
.visible .entry square(.param .u64 out) {
  .reg .u32 %n, %square; .reg .u64 %base, %at;
  ld.param.u64 %base, [out]; cvta.to.global.u64 %base, %base;
  mov.u32 %n, %tid.x; mul.lo.u32 %square, %n, %n; mad.wide.u32 %at, %n, 4, %base;
  st.global.u32 [%at], %square; ret;
}'''
device, context, module, function = c_int(), c_void_p(), c_void_p(), c_void_p()
memory, result = c_uint64(), (c_uint * 256)()
call("cuInit", 0)
call("cuDeviceGet", byref(device), 0)
call("cuDevicePrimaryCtxRetain", byref(context), device)
call("cuCtxSetCurrent", context)
call("cuModuleLoadData", byref(module), kernel)
call("cuModuleGetFunction", byref(function), module, b"square")
call("cuMemAlloc_v2", byref(memory), c_size_t(1024))
call("cuLaunchKernel", function, 1, 1, 1, 256, 1, 1, 0, None, (c_void_p * 1)(addressof(memory)), None)
call("cuMemcpyDtoH_v2", result, memory, c_size_t(1024))
print(sum(result))
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="it needs an NVIDIA GPU")
async def test_a_real_gpu_computes_under_a_memory_limit(bench):
    granted = await bench.start(gpu=True, limits=Limits(memory=2 << 30))
    assert await bench.sh(granted, 'python3 -c "$1"', SQUARES) == f"{sum(n * n for n in range(256))}\n"
    assert (await bench.attempt(await bench.start(), 'python3 -c "$1"', SQUARES))[0] != 0
