"""The interface that every backend implements. Nothing of one backend shows above it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable


class ProviderError(Exception):
    """A backend could not do what was asked. The message names the cause, then the fix."""


class ChangesLeftOut(ProviderError):
    """A sandbox's changes came back, less some that are named. Trying again would bring no more."""


class ChangesLost(ProviderError):
    """Somebody else removed a sandbox before its changes came back."""


@dataclass(frozen=True)
class Bind:
    """A file or folder of the host, shown at `target`."""

    source: Path
    target: Path
    writable: bool = False


@dataclass(frozen=True)
class Overlay:
    """`lower` shown writable at `target`. Writes land in `upper`, in overlayfs's format with user xattrs.

    The caller makes `upper` and `work`, on one file system.
    """

    lower: Path
    target: Path
    upper: Path
    work: Path


type Mount = Bind | Overlay
type Options = Mapping[str, object]
"""A provider's table in the user's configuration, without `kind`. The values are JSON's."""
type Capability = Literal["terminal", "stop", "copy", "snapshot", "fork", "publish", "metrics"]


@dataclass(frozen=True)
class Limits:
    memory: int | None = None
    """In bytes."""
    processes: int | None = None
    cpus: float | None = None


@dataclass(frozen=True)
class SandboxSpec:
    name: str
    """Unique on this machine; letters, digits and dashes."""
    owner: str
    """The label by which `Provider.list` finds the sandbox after its maker has died."""
    scratch: Path
    """A folder for the backend's own files, such as the sandbox's /tmp. The caller removes it."""
    mounts: tuple[Mount, ...]
    """Mounted parents first, whatever their order here. A target may be anywhere, also under /tmp or /usr."""
    workdir: Path
    env: Mapping[str, str]
    """The whole environment. Nothing of the host's is added."""
    sockets: Mapping[int, Path] = field(default_factory=dict)
    """The only ways out: each port on the sandbox's own loopback leads to a unix socket of the host."""
    limits: Limits = Limits()
    image: str | None = None
    """An OCI image. Without one the root is the host's /usr, read-only."""
    gpu: bool = False
    """Whether it gets this machine's GPUs. Only a provider that is `GivingGpu` can honour that."""


@dataclass(frozen=True)
class Authority:
    """What a sandbox really enforces, which can be less than was asked."""

    backend: str
    """Its name and version."""
    kernel: Literal["shared", "user-space", "hardware VM"]
    user: str
    root: str
    network: str
    hardening: tuple[str, ...]
    limits: Mapping[str, str]
    """For each limit that was asked for: its value and what enforces it, or that nothing does."""
    mounts: tuple[Mount, ...]
    gpu: str = ""
    """The GPUs that its programs can open, and what that exposes."""


@dataclass(frozen=True)
class Probe:
    usable: bool
    reason: str
    """If usable, its version and mode. If not, why not and the fix."""
    overlay: bool = False
    """Whether `Overlay` mounts work, with their upper folders in the provider's own file system."""
    images: bool = False
    nested: bool = False
    """Whether a program inside can make a bubblewrap sandbox of its own."""
    version: str = ""
    """The backend's name and version. Conformance results hold only while it stays the same."""
    warnings: tuple[str, ...] = ()
    """What the user should know before relying on it, each with its fix if it has one."""
    capabilities: tuple[Capability, ...] = ()
    """What its sandboxes really have. A method that is not declared here may be missing, or raise ProviderError."""
    needs_image: bool = False
    """Whether it lacks the host's toolchain, so that each spec must name an image in the user's own Podman."""
    emulated: bool = False
    """Whether its VMs run on an emulated processor, which is no security boundary."""
    memory: int | None = None
    """The bytes that all its sandboxes share, if they are on another machine and that is known."""
    modules_only: bool = False
    """Whether its programs are WASI modules, so that it has no shell, no system and no network."""


@dataclass(frozen=True)
class Image:
    id: str
    architecture: str
    labels: Mapping[str, str]
    env: Mapping[str, str]


@dataclass(frozen=True)
class Metrics:
    cpu_seconds: float
    """Used so far. The difference of two readings gives the load."""
    memory: int
    """In use now, in bytes."""


class Sandbox(Protocol):
    @property
    def authority(self) -> Authority: ...

    @property
    def breach(self) -> str | None:
        """The limit that the sandbox was ended for passing, as a phrase for the user."""

    async def exec(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> asyncio.subprocess.Process:
        """Starts a program with all three streams piped. `env` adds to the sandbox's. Several may run at once.

        Its `pid` must be that of a process of the host, or 0: a pause stops that process and those below it.
        """

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> int:
        """Runs a program on a terminal of its own, relayed to this process's streams. Returns its exit status.

        A backend without the capability `terminal` raises ProviderError.
        """

    async def hand_back(self) -> None:
        """Ends every process and removes the sandbox. The host's side of each writable mount then holds its changes."""


@runtime_checkable
class Stoppable(Protocol):
    """The capability `stop`."""

    async def stop(self) -> None:
        """Ends every process, and keeps the writable mounts and /tmp. `exec` raises ProviderError until `start`."""

    async def start(self) -> None:
        """Makes a stopped sandbox run programs again, with the same files and ways out."""


@runtime_checkable
class Copying(Protocol):
    """The capability `copy`. Each call copies one regular file's bytes and executable bit, and replaces `target`."""

    async def copy_in(self, source: Path, target: Path) -> None: ...

    async def copy_out(self, source: Path, target: Path) -> None:
        """`source` is resolved as the sandbox would resolve it, so no link leads to a file of the host."""


@runtime_checkable
class Snapshotting(Protocol):
    """The capability `snapshot`. It covers the writable mounts and /tmp. Either call may end the processes."""

    async def snapshot(self) -> str:
        """Returns a name for `restore`, good until the sandbox is removed."""

    async def restore(self, snapshot: str) -> None:
        """Puts the files back as they were, and leaves the sandbox running."""


@runtime_checkable
class Forking(Protocol):
    """The capability `fork`."""

    async def fork(self, spec: SandboxSpec) -> Sandbox:
        """A second sandbox that starts with this one's files. This one's processes may end.

        `spec` has this sandbox's targets, read-only sources and lower folders. Its name, its sockets and the host's
        side of its writable mounts are its own, and that side is empty.
        """


@runtime_checkable
class Publishing(Protocol):
    """The capability `publish`."""

    async def publish(self, port: int) -> int:
        """Returns a port of the host's 127.0.0.1 that leads to `port` on the sandbox's loopback, while it runs."""


@runtime_checkable
class Measured(Protocol):
    """The capability `metrics`."""

    async def metrics(self) -> Metrics: ...


class Provider(Protocol):
    """Made as `Backend(folder, options)`, which checks the options and does no I/O.

    It can be pickled: the conformance suite sends it to a process that it then kills.
    """

    @property
    def name(self) -> str: ...

    async def probe(self) -> Probe: ...

    async def create(self, spec: SandboxSpec) -> Sandbox: ...

    async def list(self, owner: str) -> Sequence[str]:
        """The names of an owner's sandboxes, whichever process made them."""

    async def destroy(self, name: str) -> None:
        """Ends and removes a sandbox, whichever process made it. One that is gone is no error.

        One on another machine is removed only once its changes are back. Until then each call tries again, and raises.
        """


@runtime_checkable
class GivingGpu(Protocol):
    def gpu(self, image: bool) -> str:
        """What `Authority.gpu` would say. Raises ProviderError if a sandbox could not use a GPU."""


@runtime_checkable
class KeepingImages(Protocol):
    """A provider whose specs name images of its own, and not of the user's Podman on this machine."""

    async def find_image(self, name: str) -> Image | None: ...

    async def build_image(self, name: str, containerfile: str, say: Callable[[str], None]) -> None:
        """Pulls the images that it starts from, if they are missing. `say` gets each line of the output, as it is."""
