"""Sandboxes made by bubblewrap: the quickest to start, and with the least to install."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from fanlane_providers.api import Bind, Mount, Overlay, Probe, ProviderError
from fanlane_providers.common import seccomp
from fanlane_providers.linux import identity, probing
from fanlane_providers.linux.bootstrap import BOOTSTRAP
from fanlane_providers.linux.layout import HOSTNAME
from fanlane_providers.linux.processes import Child, Handle
from fanlane_providers.linux.provider import INIT, Launch, LinuxProvider
from fanlane_providers.linux.scripts import script

_FIRST_WITH_OVERLAYS = (0, 11)
_FILTER = "seccomp"
_FIX = "If this is a container, start it with the right to make user namespaces and to mount /proc."
_ISOLATION = (
    *("--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup"),
    *("--hostname", HOSTNAME, "--die-with-parent", "--new-session", "--as-pid-1", "--chdir", "/"),
)
# If bwrap is killed just after its fork, its child waits for it for ever. This ends both when the channel closes.
_KILL_WHEN_CUT = ("/bin/sh", "-c", '(read -r _ <&3; kill -9 0) & exec "$@"', "sh")
# Where root's stand-in finds the assembled root: it cannot enter root's own folders.
_OPEN_TO_ALL = Path("/run")


class Bubblewrap(LinuxProvider):
    name = "bubblewrap"
    hardening = ("own user, mount, process, network, IPC and host name namespaces", "read-only root")
    devices: tuple[str, ...] = ()
    """Those of the host's that a sandbox has besides the usual ones."""
    always_assembles = False
    """Whether the root is mounted beforehand even where bwrap could do that itself."""

    async def probe(self) -> Probe:
        return await probing.probe(self, [], _FIX)

    async def version(self) -> str:
        return await probing.version_line(self.folder / "version.json", _program())

    async def _image(self, name: str) -> Path:
        raise ProviderError(f"bubblewrap cannot run the image {name}. Use the podman provider, or no image.")

    async def _launch(self, launch: Launch) -> Child:
        def command(*mounts: str) -> list[str]:
            devices = [word for device in self.devices for word in ("--dev-bind", device, device)]
            devices += (str(word) for at, own in launch.gpu.devices.items() for word in ("--dev-bind", own, at))
            dev = ("--dev", "/dev", *devices, "--tmpfs", "/dev/shm", "--remount-ro", "/dev")
            shown = [word for each in launch.gpu.sys for word in _options(each)]
            shown += (str(word) for each in launch.gpu.emptied for word in ("--tmpfs", each, "--remount-ro", each))
            sys = ("--tmpfs", "/sys", *shown, "--remount-ro", "/sys")
            kernel = ("--proc", "/proc", *dev, *(sys if launch.gpu.sys else ()))
            return [_program(), *_ISOLATION, "--seccomp", "4", *mounts, *kernel, *INIT]

        mounts = launch.layout.mounts
        version = tuple(map(int, re.findall(r"\d+", await self.version())))
        lacks_overlays = version < _FIRST_WITH_OVERLAYS and any(isinstance(mount, Overlay) for mount in mounts)
        if identity.stand_in() or lacks_overlays or self.always_assembles:
            root = launch.folder / "root"
            root.mkdir(exist_ok=True)
            shown = _OPEN_TO_ALL if identity.stand_in() else root
            assemble = launch.layout.assembler(root, new_namespace=True, unprivileged_at=_OPEN_TO_ALL)
            argv = [*assemble, *command("--bind", str(shown), "/")]
        else:
            argv = command(*(word for mount in mounts for word in _options(mount)))
        (launch.folder / _FILTER).write_bytes(seccomp.bpf_program())
        with (launch.folder / _FILTER).open("rb") as program:
            child = Child([*_KILL_WHEN_CUT, *argv], {}, [launch.channel, program.fileno()])
        launch.undo.push_async_callback(child.kill)
        return child

    def _enter(self, launch: Launch, init: Handle, descriptors: Sequence[int]) -> Child:
        argv = [*script("enter"), str(identity.stand_in() or ""), str(launch.folder / _FILTER), *BOOTSTRAP]
        return Child(argv, {}, [*descriptors, init.descriptor])


def _program() -> str:
    # Root's stand-in may not be able to reach one that root has installed for itself.
    program = (identity.stand_in() and shutil.which("bwrap", path=os.defpath)) or probing.find_program("bwrap")
    if not program:
        raise ProviderError("bwrap is not installed. Install the package bubblewrap.")
    return program


def _options(mount: Mount) -> list[str]:
    if isinstance(mount, Bind):
        return ["--bind" if mount.writable else "--ro-bind", str(mount.source), str(mount.target)]
    return ["--overlay-src", str(mount.lower), "--overlay", str(mount.upper), str(mount.work), str(mount.target)]
