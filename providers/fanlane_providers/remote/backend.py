"""What the shared code asks of a backend: to keep containers somewhere, and to open a stream into one."""

import socket
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from fanlane_providers.api import Limits

CACHE_VOLUME = "fanlane-cache-1"
"""Its number changes with the cache's layout."""
IDLE = "while :; do sleep 3600 & wait; done"
"""A script for the container's own process 1, which only has to stay, and to reap."""
AGENT_CAPABILITIES = (
    *("SYS_ADMIN", "SYS_CHROOT", "SYS_PTRACE", "CHOWN", "DAC_OVERRIDE"),
    *("FOWNER", "KILL", "SETUID", "SETGID", "NET_BIND_SERVICE"),
)
"""What the agent needs to build and enter the sandbox, whose programs have none of them."""
_AGENT_MEMORY = 256 << 20


def container_memory(limits: Limits) -> int | None:
    """Above the sandbox's limit, so that the agent lives to say that it was passed."""
    return limits.memory and limits.memory + _AGENT_MEMORY


@dataclass(frozen=True)
class Stream:
    connection: socket.socket
    """The input and output of a program in a container. It does not block."""
    close: Callable[[], Awaitable[str]]
    """Returns the last line of errors of the program, or of what carried its streams."""


class Backend(Protocol):
    """Each method raises ProviderError with a cause and a fix."""

    @property
    def address(self) -> str:
        """Names the machine or cluster for the user. Empty if none is configured."""

    async def describe(self) -> tuple[str, tuple[str, ...]]:
        """The backend's name and version, and warnings."""

    async def ship(self, image: str) -> str:
        """Sends an image of the user's own Podman unless it is there. Returns its name for `make`."""

    async def make(self, container: str, image: str, limits: Limits) -> str:
        """Starts a container with no network, with `CACHE` and `LANE`. Returns the name of its machine."""

    async def has(self, container: str) -> bool: ...

    async def wake(self, container: str) -> None:
        """Starts a container if it has stopped, as with its machine."""

    async def connect(self, container: str, argv: Sequence[str]) -> Stream:
        """Runs a program as the container's root."""

    async def remove(self, container: str) -> None:
        """One that is gone is no error."""
