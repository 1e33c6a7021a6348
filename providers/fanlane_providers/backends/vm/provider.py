"""The life of a sandbox that is a VM: record it, lay out its files, start it, and undo all that."""

import asyncio
import math
import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import metadata, util
from pathlib import Path
from typing import Any, ClassVar

from fanlane_providers.api import (
    Authority,
    Bind,
    Capability,
    Mount,
    Overlay,
    Probe,
    ProviderError,
    Sandbox,
    SandboxSpec,
)
from fanlane_providers.backends.vm import hardware, jail
from fanlane_providers.backends.vm.machine import Plan, VmRuntime, boot
from fanlane_providers.bubblewrap import Bubblewrap
from fanlane_providers.common import authority
from fanlane_providers.common.records import Record, Records
from fanlane_providers.common.sandbox import ManagedSandbox
from fanlane_providers.common.text import install_extra
from fanlane_providers.common.validation import check_name, check_spec
from fanlane_providers.linux import identity
from fanlane_providers.linux.layout import Layout
from fanlane_providers.linux.probing import find_program

_DEFAULT_MEMORY, _DEFAULT_CPUS = 2 << 30, 2
# For the guest's kernel and the agent. The kernel also keeps a record of each page.
_OWN_MEBIBYTES, _PER_PAGE = 192, 1.03
_EMULATED = "the processor is emulated: that is slow, and QEMU does not count emulation as a security boundary."


@dataclass(frozen=True)
class Monitor:
    """What is installed."""

    version: str
    sdk: Path
    """The folder from which its SDK is imported."""
    mounts: Sequence[Mount] = ()
    path: str = "/usr/bin:/bin"
    settings: dict[str, object] = field(default_factory=dict)


class VmProvider(ABC):
    name: str
    capabilities: ClassVar[tuple[Capability, ...]] = ("terminal", "stop", "copy", "publish", "metrics")
    hardening: ClassVar[tuple[str, ...]]

    def __init__(self, folder: Path, kvm: bool) -> None:
        self.folder, self._kvm = folder.absolute() / self.name, kvm
        self._records = Records(self.folder / "sandboxes")
        self._jails = (jail.KvmJails if kvm else Bubblewrap)(self.folder, {})

    @abstractmethod
    async def _monitor(self) -> Monitor:
        """Raises ProviderError if something is not installed."""

    @abstractmethod
    def _without_kvm(self) -> str:
        """What to do instead."""

    def _sandbox(self, plan: Plan) -> ManagedSandbox[VmRuntime]:
        return ManagedSandbox(plan.spec, partial(boot, plan), partial(self.destroy, plan.spec.name))

    def _package(self, module: str, distribution: str) -> tuple[Path, str]:
        """Where a part of the extra is, and its version. It is never imported outside a jail."""
        with suppress(metadata.PackageNotFoundError):
            if (found := util.find_spec(module)) and found.origin:
                return Path(found.origin).parents[1], metadata.version(distribution)
        raise ProviderError(f"{distribution} is not installed. {install_extra(self.name)}")

    async def _usable_monitor(self) -> Monitor:
        if sys.platform != "linux":
            raise ProviderError(f"{self.name} sandboxes need Linux. Run this on a Linux machine.")
        monitor = await self._monitor()
        if self._kvm and (obstacle := hardware.obstacle()):
            raise ProviderError(f"{obstacle} {self._without_kvm()}")
        return monitor

    def _emulated(self) -> bool:
        return not self._kvm or hardware.emulated()

    async def probe(self) -> Probe:
        """Boots no VM, which can take a minute."""
        try:
            monitor = await self._usable_monitor()
        except ProviderError as error:
            return Probe(False, str(error))
        jails = await self._jails.probe()
        if not jails.usable:
            return Probe(False, f"its VMs run inside bubblewrap, and {jails.reason}")
        emulated = self._emulated()
        return Probe(
            True,
            f"{monitor.version}, {'emulated' if emulated else 'on KVM'}",
            overlay=jails.overlay,
            images=find_program("podman") is not None,
            version=f"{monitor.version}, emulated" if emulated else monitor.version,
            warnings=(f"{_EMULATED} Against hostile code, use a machine with KVM.",) if emulated else (),
            emulated=emulated,
            capabilities=self.capabilities,
        )

    async def create(self, spec: SandboxSpec) -> Sandbox:
        return await self._create(spec)

    async def _create(
        self, spec: SandboxSpec, start_as_fork: Callable[[Any], Awaitable[None]] | None = None
    ) -> Sandbox:
        check_spec(spec)
        monitor = await self._usable_monitor()
        try:
            async with AsyncExitStack() as undo:
                image = await self._image(spec.image) if spec.image is not None else None
                folder = spec.scratch / spec.name
                self._records.add(spec.name, Record(spec.owner, [str(folder)]))
                undo.push_async_callback(self.destroy, spec.name)
                folder.mkdir(mode=0o700, parents=True)
                for name in ("lane", "snapshots"):
                    (folder / name).mkdir()
                lane = Layout(spec, folder / "lane", image)
                if not start_as_fork:
                    lane.check_workdir(spec.workdir)
                sandbox = self._sandbox(self._plan(spec, monitor, folder, lane))
                await (start_as_fork(sandbox) if start_as_fork else sandbox.start())
                undo.pop_all()
        except OSError as error:
            raise ProviderError(f"{self.name} cannot start a sandbox: {error}") from error
        return sandbox

    async def _image(self, name: str) -> Path:
        from fanlane_providers.common.images import unpacked

        if not (podman := find_program("podman")):
            raise ProviderError(f"the image {name} must be in Podman's store. Install podman, or use no image.")
        return await asyncio.to_thread(unpacked, name, self.folder / "images", [podman])

    def _plan(self, spec: SandboxSpec, monitor: Monitor, folder: Path, lane: Layout) -> Plan:
        mounts = (
            *jail.shared_mounts(spec, lane, folder / "guest"),
            *jail.own_mounts(folder / "vm", folder / "snapshots", monitor.sdk),
            *monitor.mounts,
        )
        memory = spec.limits.memory or _DEFAULT_MEMORY
        # Emulated processors spend much of their time waiting for each other.
        wanted = spec.limits.cpus or (1 if self._emulated() else _DEFAULT_CPUS)
        cpus = min(math.ceil(wanted), len(os.sched_getaffinity(0)))
        settings = {**monitor.settings, "mebibytes": int((memory >> 20) * _PER_PAGE) + _OWN_MEBIBYTES, "cpus": cpus}
        writable = {each.target: each.upper for each in lane.mounts if isinstance(each, Overlay)}
        writable |= {each.target: each.source for each in lane.mounts if isinstance(each, Bind) and each.writable}
        spec = replace(spec, limits=replace(spec.limits, memory=memory, cpus=spec.limits.cpus and cpus))
        enforced = self._authority(spec, monitor)
        return Plan(spec, enforced, folder, self._jails, mounts, f"{self.name}_vm", settings, monitor.path, writable)

    def _authority(self, spec: SandboxSpec, monitor: Monitor) -> Authority:
        emulated, cgroup = self._emulated(), "enforced by the guest's cgroup"
        limits = authority.limits(
            spec.limits,
            memory=f"{cgroup} and by the size of the VM",
            processes=cgroup,
            cpus="the number of the VM's processors",
        )
        return Authority(
            backend=f"{monitor.version}, emulated" if emulated else monitor.version,
            kernel="user-space" if emulated else "hardware VM",
            user=identity.describe(),
            root=authority.root(spec),
            network=authority.network(spec, "a VM whose monitor has an empty network namespace"),
            hardening=(
                "a guest kernel of its own" + (" on an emulated processor" if emulated else ""),
                "the monitor is in a bubblewrap sandbox",
                "the host's kernel enforces read-only mounts",
                *self.hardening,
                *("no capabilities", "no new privileges", "seccomp filter"),
            ),
            limits=limits,
            mounts=spec.mounts,
        )

    async def list(self, owner: str) -> Sequence[str]:
        return self._records.names(owner)

    async def destroy(self, name: str) -> None:
        check_name(name)
        await self._jails.destroy(name)
        await self._records.remove_with_leftovers(name, self._records.read(name))
