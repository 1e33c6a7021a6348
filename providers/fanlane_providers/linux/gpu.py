"""Finds this machine's GPUs, and what a sandbox needs beside their devices. It only reads files."""

import contextlib
import grp
import os
import stat
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fanlane_providers.api import Bind, ProviderError
from fanlane_providers.linux import identity

HOST = Path("/")
_RENDER_NODES = "dev/dri/renderD*"
# The drivers follow links between these, from a device's number to its place on the bus.
_SYS = ("sys/bus", "sys/class", "sys/dev", "sys/devices", "sys/module/nvidia*", "sys/module/amdgpu")
# Podman's own /sys has only the sandbox's interfaces. The host's would give away its addresses and its traffic.
_INTERFACES = ("sys/class/net", "sys/class/ieee80211")
_BESIDE_USR = ("opt/rocm*", "opt/amdgpu", "opt/cuda", "etc/OpenCL/vendors", "etc/vulkan/icd.d", "run/opengl-driver")
_LIBCUDA = tuple(f"{each}/libcuda.so.1" for each in ("usr/lib/*-gnu", "usr/lib64", "usr/lib", "run/opengl-driver/lib"))
_NVIDIA_LIBRARIES = ("libcuda.so*", "libcudadebugger.so*", "libnvcuvid.so*", "libnvidia-*.so*")
_DRIVER, _WSL = Path("/run/gpu-driver"), Path("/usr/lib/wsl")
_ACL_USER, _READ_WRITE = 2, 6


@dataclass(frozen=True)
class _Kind:
    name: str
    units: str
    """The pattern of its devices, of which one is enough."""
    needs: Mapping[str, str] = field(default_factory=dict)
    """The devices that all units share, each with the command that makes it."""
    extras: tuple[str, ...] = ()


_NVIDIA = _Kind(
    "NVIDIA",
    "dev/nvidia[0-9]*",
    # CUDA makes these at its first use, with a setuid program that no sandbox can run.
    {"dev/nvidiactl": "nvidia-modprobe -c 255", "dev/nvidia-uvm": "nvidia-modprobe -u -c 0"},
    ("dev/nvidia-uvm-tools",),
)
_DXG = _Kind("Windows' GPU through WSL", "dev/dxg")
# Not the cards beside the render nodes: those control the screens.
_KINDS = (_NVIDIA, _DXG, _Kind("render nodes", _RENDER_NODES, extras=("dev/kfd",)))


@dataclass(frozen=True)
class Gpu:
    names: tuple[str, ...] = ()
    devices: Mapping[Path, Path] = field(default_factory=dict)
    """Each as the sandbox has it, with the host's."""
    needs_groups: bool = False
    """Whether one of them opens only to a further group of the user's."""
    sys: tuple[Bind, ...] = ()
    """For a backend that mounts no /sys of its own."""
    emptied: tuple[Path, ...] = ()
    """The folders in `sys` that it is not to show."""
    mounts: tuple[Bind, ...] = ()
    search_paths: Mapping[str, Path] = field(default_factory=dict)

    def environment(self, env: Mapping[str, str]) -> dict[str, str]:
        added = {name: f"{env.get(name, '')}:{folder}".lstrip(":") for name, folder in self.search_paths.items()}
        return {**env, **added}

    @property
    def description(self) -> str:
        if not self.devices:
            return ""
        return (
            f"{' and '.join(self.names)} ({', '.join(map(str, self.devices))}). It exposes the GPU's driver in your "
            "kernel and the list of your hardware, and nothing limits the GPU's memory or time"
        )


def find_gpu(*, image: bool, without_groups: str | None) -> Gpu:
    """`without_groups` is the fix if the sandbox cannot keep the user's further groups, and else None.

    The first kind that is present must work, so that a laptop's small GPU never silently stands in for its large one.
    """
    present = [kind for kind in _KINDS if _devices(kind.units)]
    if not present:
        raise ProviderError(
            "this machine has no GPU's device, such as /dev/nvidia0, /dev/dri/renderD128 or /dev/dxg. "
            "If it has a GPU, install its driver, or pass it into this container or VM."
        )
    usable = {present[0].name: _usable(present[0], without_groups)}
    for kind in present[1:]:
        with contextlib.suppress(ProviderError):
            usable[kind.name] = _usable(kind, without_groups)
    devices = [device for each in usable.values() for device in each]
    mounts, search_paths = _for_an_image(present[0]) if image else (_shown(*_BESIDE_USR), {})
    return Gpu(
        tuple(usable),
        {_inside(device): device.resolve() for device in devices},
        not all(map(_opens_without_groups, devices)),
        _shown(*_SYS),
        _folders_of_interfaces(),
        mounts,
        search_paths,
    )


def _folders_of_interfaces() -> tuple[Path, ...]:
    classes, top = _found(*_INTERFACES), (HOST / "sys").resolve()
    owners = {link.resolve().parent for each in classes for link in each.iterdir() if link.is_dir()}
    outermost = sorted(each for each in owners if owners.isdisjoint(each.parents))
    return (*map(_inside, classes), *("/sys" / each.relative_to(top) for each in outermost))


def _usable(kind: _Kind, without_groups: str | None) -> list[Path]:
    for name, command in kind.needs.items():
        if not _devices(name):
            raise ProviderError(f"the GPU's device /{name} is missing. Run `{command}`, which makes it.")
    units, needs = _devices(kind.units), _devices(*kind.needs)
    closed = {each: _why_closed(each, without_groups) for each in (*units, *needs, *_devices(*kind.extras))}
    for device in (*needs, min(units, key=lambda unit: bool(closed[unit]))):
        if closed[device]:
            raise ProviderError(f"the GPU's device {_inside(device)} {closed[device]}")
    return [device for device, why in closed.items() if not why]


def _why_closed(device: Path, without_groups: str | None) -> str:
    if _opens_without_groups(device):
        return ""
    group = str(number := device.stat().st_gid)
    with contextlib.suppress(KeyError):
        group = grp.getgrgid(number).gr_name
    if user := identity.stand_in():
        return f"is closed to uid {user}, as which root's sandboxes run. Run as an ordinary user of the group {group}."
    if not os.access(device, os.R_OK | os.W_OK):
        return f"is closed to you. Join its group with `sudo usermod -aG {group} $USER`, and log in again."
    return f"opens only to your group {group}, which the sandbox would lose. {without_groups}" if without_groups else ""


def _opens_without_groups(device: Path) -> bool:
    (user, group), found = identity.user_and_group(), device.stat()
    shift = 6 if found.st_uid == user else 3 if found.st_gid == group else 0
    rights = [found.st_mode >> shift, *_granted_to(user, device)]
    return any(each & _READ_WRITE == _READ_WRITE for each in rights)


def _granted_to(user: int, device: Path) -> Iterator[int]:
    """A desktop gives whoever sits at it the render nodes, in an access control list."""
    with contextlib.suppress(OSError):
        entries = struct.iter_unpack("<HHI", os.getxattr(device, "system.posix_acl_access")[4:])
        yield from (rights for tag, rights, who in entries if (tag, who) == (_ACL_USER, user))


def _for_an_image(kind: _Kind) -> tuple[tuple[Bind, ...], dict[str, Path]]:
    """NVIDIA's and WSL's libraries must match the host's driver. An image brings its own for AMD and Intel."""
    if kind is _DXG:
        return _shown("usr/lib/wsl"), {"LD_LIBRARY_PATH": _WSL / "lib", "PATH": _WSL / "lib"}
    if kind is not _NVIDIA:
        return (), {}
    if not (cuda := _found(*_LIBCUDA)):
        raise ProviderError("an image needs this machine's libcuda.so.1, which is missing. Install NVIDIA's driver.")
    # Debian keeps most of them in a folder of their own, behind links.
    folders = (cuda[0].parent, cuda[0].resolve().parent)
    libraries = {file.name: file for folder in folders for each in _NVIDIA_LIBRARIES for file in folder.glob(each)}
    mounts = [Bind(file, _DRIVER / "lib" / name) for name, file in libraries.items() if file.is_file()]
    mounts += [Bind(file, _DRIVER / "bin" / file.name) for file in _found("usr/bin/nvidia-smi")]
    return tuple(mounts), {"LD_LIBRARY_PATH": _DRIVER / "lib", "PATH": _DRIVER / "bin"}


def _found(*patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(HOST.glob(pattern)) if path.exists()]


def _devices(*patterns: str) -> list[Path]:
    return [path for path in _found(*patterns) if stat.S_ISCHR(path.stat().st_mode)]


def _shown(*patterns: str) -> tuple[Bind, ...]:
    return tuple(Bind(path, _inside(path)) for path in _found(*patterns))


def _inside(path: Path) -> Path:
    return "/" / path.relative_to(HOST)
