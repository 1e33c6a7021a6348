"""The life of a sandbox: record it, start its init, open its ways out, and undo all that."""

import asyncio
import contextlib
import socket
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar

from fanlane_providers.api import Authority, Options, Overlay, Probe, ProviderError, Sandbox, SandboxSpec
from fanlane_providers.common import authority
from fanlane_providers.common.options import check_options
from fanlane_providers.common.records import Record, Records
from fanlane_providers.common.sandbox import ManagedSandbox, Runtime
from fanlane_providers.common.text import last_line
from fanlane_providers.common.validation import check_name, check_spec
from fanlane_providers.linux import identity
from fanlane_providers.linux.bootstrap import channel, greeter
from fanlane_providers.linux.gpu import Gpu, find_gpu
from fanlane_providers.linux.layout import Layout
from fanlane_providers.linux.limits import Watch
from fanlane_providers.linux.namespaces import NamespaceRuntime
from fanlane_providers.linux.network import Listeners
from fanlane_providers.linux.processes import Child, Handle, allow_many_descriptors, birth

# Process 1, in shell builtins alone. It greets on descriptor 3, reaps orphans while it waits, outlives a `kill -9 -1`,
# and ends, taking every process with it, when the other end of that descriptor closes.
INIT = ("/bin/sh", "-c", "exec <&3 >/dev/null 2>&1; echo >&3; until (read -r _; exit 0); do :; done")
_PATIENCE_SECONDS = 10


@dataclass(frozen=True)
class Launch:
    spec: SandboxSpec
    layout: Layout
    folder: Path
    engine: str | None
    channel: int
    """To be descriptor 3 of `INIT`."""
    undo: AsyncExitStack
    """Unwound when the sandbox ends, or fails to start."""
    gpu: Gpu = Gpu()  # noqa: RUF009


class LinuxProvider(ABC):
    name: str
    hardening: tuple[str, ...]
    options: ClassVar[Mapping[str, type]] = {}

    def __init__(self, folder: Path, options: Options) -> None:
        check_options(self.name, options, **self.options)
        self.folder = folder.absolute() / self.name
        self._records = Records(self.folder / "sandboxes")

    @abstractmethod
    async def probe(self) -> Probe: ...

    @abstractmethod
    async def version(self) -> str:
        """The backend's name and version. Raises ProviderError if it is not installed."""

    @abstractmethod
    async def _launch(self, launch: Launch) -> Child:
        """Starts `INIT` in a new sandbox."""

    @abstractmethod
    def _enter(self, launch: Launch, init: Handle, descriptors: Sequence[int]) -> Child:
        """Starts `BOOTSTRAP` in a sandbox. The child ends when it does, with its status."""

    @abstractmethod
    async def _image(self, name: str) -> Path:
        """A folder with an image's files."""

    def _name_engine(self) -> str | None:
        """A name for what the backend makes beside the sandbox's processes. It is recorded before that is made."""
        return None

    async def _remove_engine(self, engine: str) -> None:
        """Removes what `_name_engine` named, from any process."""
        return

    def _gpu(self, image: bool) -> Gpu:
        return find_gpu(image=image, without_groups=None)

    def gpu(self, image: bool) -> str:
        return self._gpu(image).description

    async def create(self, spec: SandboxSpec) -> Sandbox:
        check_spec(spec, gives_gpu=True)
        gpu = self._gpu(spec.image is not None) if spec.gpu else Gpu()
        spec = replace(spec, env=gpu.environment(spec.env))
        allow_many_descriptors()
        try:
            async with AsyncExitStack() as failure:
                image = await self._image(spec.image) if spec.image is not None else None
                folder = spec.scratch / spec.name
                # The kernel makes `work` inside each work folder, with a mode that lets nobody in.
                leftovers = [folder, *(mount.work / "work" for mount in spec.mounts if isinstance(mount, Overlay))]
                record = Record(spec.owner, [str(path) for path in leftovers], self._name_engine())
                self._records.add(spec.name, record)
                failure.push_async_callback(forget := partial(self._records.remove_with_leftovers, spec.name, record))
                folder.mkdir(mode=0o700, parents=True)
                sandbox = ManagedSandbox(spec, partial(self._boot, spec, image, gpu, record), forget)
                await sandbox.start()
                failure.pop_all()
        except OSError as error:
            raise ProviderError(f"{self.name} cannot start a sandbox: {error}") from error
        return sandbox

    async def _boot(
        self, spec: SandboxSpec, image: Path | None, gpu: Gpu, record: Record, undo: AsyncExitStack
    ) -> Runtime:
        backend, folder = await self.version(), spec.scratch / spec.name
        # First in, so that it runs when all else has ended.
        last = await undo.enter_async_context(AsyncExitStack())
        listeners = Listeners(spec.sockets) if spec.sockets else None
        if listeners:
            undo.push_async_callback(listeners.close)

        lifeline, theirs = channel()
        undo.push_async_callback(_cut, lifeline)
        with theirs:
            layout = checked_layout(replace(spec, mounts=(*gpu.mounts, *spec.mounts)), image)
            launch = Launch(spec, layout, folder, record.engine, theirs.fileno(), undo, gpu)
            launcher = await self._launch(launch)
        init = await greeter(lifeline, launcher)
        if not init:
            raise ProviderError(f"{self.name} cannot start a sandbox: {await launcher.failure()}")
        undo.push_async_callback(init.kill)
        self._records.update(spec.name, replace(record, init=init.pid, birth=birth(init.pid)))
        if listeners:
            await listeners.attach(init.pid)
        await self._ready(launcher)

        watch = Watch(init, spec.limits)
        undo.callback(watch.stop)
        hardening = (*self.hardening, *authority.restrictions(Path(f"/proc/{init.pid}/status").read_bytes()))
        enforced = replace(authority_of(spec, backend, hardening, watch.enforced), gpu=gpu.description)
        runtime = NamespaceRuntime(enforced, spec.workdir, init, watch, partial(self._enter, launch, init))
        last.push_async_callback(runtime.close)
        if gpu.devices:
            await _check_opens(runtime, gpu)
        return runtime

    async def _ready(self, launcher: Child) -> None:
        """Waits until the backend can start a program in the sandbox."""
        return

    async def list(self, owner: str) -> Sequence[str]:
        return self._records.names(owner)

    async def destroy(self, name: str) -> None:
        check_name(name)
        record = self._records.read(name)
        if record and record.init:
            with contextlib.suppress(ProcessLookupError):
                if birth(record.init) == record.birth:
                    await Handle(record.init).kill()
        if record and record.engine:
            await self._remove_engine(record.engine)
        await self._records.remove_with_leftovers(name, record)


async def _check_opens(runtime: Runtime, gpu: Gpu) -> None:
    """A cgroup, a security module or a lost group can close a device that the host's modes leave open."""
    script = 'for device; do test -c "$device" && true <> "$device" || exit; done'
    process = await runtime.exec(["/bin/sh", "-c", script, "sh", *map(str, gpu.devices)], {})
    _, errors = await process.communicate()
    if process.returncode:
        why = last_line(errors) or "a device is missing"
        raise ProviderError(f"the sandbox cannot open the GPU: {why}. See that it works outside, or try bubblewrap.")


async def _cut(lifeline: socket.socket) -> None:
    """Closes it, and gives whatever holds the other end the time to go."""
    with lifeline, contextlib.suppress(OSError):
        lifeline.shutdown(socket.SHUT_WR)
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while await asyncio.get_running_loop().sock_recv(lifeline, 1 << 16):
                await asyncio.sleep(0)


def checked_layout(spec: SandboxSpec, image: Path | None) -> Layout:
    layout = Layout(spec, spec.scratch / spec.name, image)
    layout.check_workdir(spec.workdir)
    return layout


def authority_of(spec: SandboxSpec, backend: str, hardening: tuple[str, ...], limits: Mapping[str, str]) -> Authority:
    return Authority(
        backend=backend,
        kernel="shared",
        user=identity.describe(),
        root=authority.root(spec),
        network=authority.network(spec, "an empty network namespace"),
        hardening=hardening,
        limits=limits,
        mounts=spec.mounts,
    )
