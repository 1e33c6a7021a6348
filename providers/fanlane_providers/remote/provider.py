"""What the providers for other machines have in common."""

import asyncio
import hashlib
import os
import stat
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fanlane_providers.api import Bind, Capability, Options, Probe, ProviderError, Sandbox, SandboxSpec
from fanlane_providers.common.records import Records
from fanlane_providers.common.sandbox import ManagedSandbox
from fanlane_providers.common.validation import check_name, check_spec
from fanlane_providers.guest.paths import OPAQUE
from fanlane_providers.remote.backend import Backend
from fanlane_providers.remote.container import Container, RemoteRuntime
from fanlane_providers.remote.download import Remote, download_and_remove, stranded

OPTIONS: dict[str, type] = {"patience": int, "return_mib": int}
"""Those that every such provider has."""


class RemoteProvider:
    name: str
    capabilities: tuple[Capability, ...] = ("terminal", "stop", "copy", "publish", "metrics")

    def __init__(self, folder: Path, options: Options, backend: Backend) -> None:
        self._arguments = folder, dict(options)
        home = folder.absolute() / self.name
        # Two tables of one kind share the folder, and must not look for each other's containers.
        records = Records(home / hashlib.sha256(os.fsencode(backend.address)).hexdigest()[:16], ".json")
        room = positive(self.name, options, "return_mib", 4096) << 20
        self.remote = Remote(backend, records, home / "digests", patience_of(self.name, options), room)
        self._shipping = asyncio.Lock()
        self._version = ""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self._arguments

    async def probe(self) -> Probe:
        try:
            self._version, warnings = await self.remote.backend.describe()
            self.remote.records.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except ProviderError as error:
            return Probe(False, str(error))
        except OSError as error:
            return Probe(False, f"cannot use {self.remote.records.folder}: {error.strerror}. Make it writable.")
        return Probe(
            usable=True,
            reason=f"{self._version} on {self.remote.backend.address}",
            overlay=_holds_upper_layers(self.remote.records.folder),
            images=True,
            nested=True,
            version=self._version,
            warnings=(*warnings, *await stranded(self.remote)),
            capabilities=self.capabilities,
            needs_image=True,
        )

    async def create(self, spec: SandboxSpec) -> Sandbox:
        check_copyable(spec)
        if spec.image is None:
            raise ProviderError(f"{self.name} runs only images. Build one with `fanlane image`, and name it.")
        backend = self.remote.backend
        async with self._shipping:
            self._version = self._version or (await backend.describe())[0]
            image = await backend.ship(spec.image)
        container = Container(self.remote, spec, self._version)
        sandbox = self._sandbox(container)
        try:
            await container.create(sandbox, lambda name: backend.make(name, image, spec.limits))
        except (ProviderError, OSError) as error:
            cause = str(error).rstrip(".")
            raise ProviderError(f"{self.name} cannot start a sandbox on {container.machine}: {cause}.") from error
        return sandbox

    def _sandbox(self, container: Container) -> ManagedSandbox[RemoteRuntime]:
        return ManagedSandbox(container.spec, container.boot, container.remove, self.remote.room)

    async def list(self, owner: str) -> Sequence[str]:
        return self.remote.records.names(owner)

    async def destroy(self, name: str) -> None:
        check_name(name)
        try:
            await download_and_remove(self.remote, name)
        except OSError as error:
            raise ProviderError(f"cannot remove the sandbox {name}: {error}. Try again later.") from error


def check_copyable(spec: SandboxSpec) -> None:
    check_spec(spec)
    for mount in spec.mounts:
        if isinstance(mount, Bind) and not (mount.source.is_dir() or mount.source.is_file()):
            raise ProviderError(f"{mount.source} is no file or folder, and cannot be copied. Leave it out.")
        # The copy's changes would overwrite whatever the user had written there in the meantime.
        if isinstance(mount, Bind) and mount.writable and mount.source == mount.target:
            raise ProviderError(
                f"another machine cannot work in {mount.source} itself. Run the lane on a copy, not directly."
            )


def positive(kind: str, options: Options, name: str, default: int) -> int:
    value = options.get(name, default)
    if not isinstance(value, int) or value <= 0:
        raise ProviderError(f"the option {name} of the provider {kind} is {value!r}. Give a number above zero.")
    return value


def patience_of(kind: str, options: Options) -> int:
    return positive(kind, options, "patience", 30)


def _holds_upper_layers(folder: Path) -> bool:
    if sys.platform != "linux":
        return False
    try:
        with tempfile.TemporaryDirectory(dir=folder) as trial:
            os.mknod(f"{trial}/deleted", stat.S_IFCHR)
            os.setxattr(trial, OPAQUE, b"y")
    except OSError:
        return False
    return True
