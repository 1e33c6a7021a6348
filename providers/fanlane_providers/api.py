"""The interface that every backend implements. Nothing of one backend shows above it."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol


class ProviderError(Exception):
    """A backend could not do what was asked. The message names the cause, then the fix."""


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


class Sandbox(Protocol):
    @property
    def authority(self) -> Authority: ...

    @property
    def breach(self) -> str | None:
        """The limit that the sandbox was ended for passing, as a phrase for the user."""

    async def exec(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> asyncio.subprocess.Process:
        """Starts a program with all three streams piped. `env` adds to the sandbox's. Several may run at once."""

    async def terminal(self, argv: Sequence[str], env: Mapping[str, str] | None = None) -> int:
        """Runs a program on a terminal of its own, relayed to this process's streams. Returns its exit status."""

    async def hand_back(self) -> None:
        """Ends every process and removes the sandbox. The host's side of each writable mount then holds its changes."""


class Provider(Protocol):
    @property
    def name(self) -> str: ...

    async def probe(self) -> Probe: ...

    async def create(self, spec: SandboxSpec) -> Sandbox: ...

    async def list(self, owner: str) -> Sequence[str]:
        """The names of an owner's sandboxes, whichever process made them."""

    async def destroy(self, name: str) -> None:
        """Ends and removes a sandbox, whichever process made it. One that is gone is no error."""
