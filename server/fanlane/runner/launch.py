"""Hands a runner its work. The keys go through a socket, and into no argument, variable or file."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from fanlane.model.errors import FanlaneError
from fanlane.model.keys import Keys
from fanlane.model.mcp import McpServer
from fanlane.model.network import Credential
from fanlane.model.run import Lease
from fanlane.runner.installation import REPLACED, is_replaced
from fanlane.runner.spawn import SpawnedRunner
from fanlane.store.codec import encode
from fanlane.store.paths import Paths
from fanlane.store.store import Store


@dataclass(frozen=True, repr=False)
class Secrets:
    environ: Mapping[str, str]
    guarded: Keys
    """Every key that must stay out of sandboxes, granted or not."""
    keys: Mapping[str, str] = field(default_factory=dict)
    credentials: Mapping[str, Credential] = field(default_factory=dict)
    """Unlike the store's copies, these say where each key comes from. A key's command can itself hold a key."""
    servers: Mapping[str, McpServer] = field(default_factory=dict)

    def keyless_environ(self) -> dict[str, str]:
        """The environment of the programs that the runner starts: without any variable that holds a key."""
        keys = [key for key in self.keys.values() if len(key) >= 8]
        return {name: value for name, value in self.environ.items() if not any(key in value for key in keys)}


@dataclass(frozen=True, repr=False)
class Handover:
    home: Paths
    lease: Lease
    secrets: Secrets
    follows_up: bool = False
    """Whether it is there for follow-ups, and so has nothing to do if they have been taken back."""
    photographs: bool = False
    """Whether it takes the run's pictures, in place of driving lanes."""


def launch(
    store: Store,
    lease: Lease,
    lock: int,
    secrets: Secrets,
    spawned: SpawnedRunner | None,
    *,
    follows_up: bool,
    photographs: bool = False,
) -> None:
    """The runner drives the lanes that name this lease. If it does not start, they are recovered like a dead one's."""
    pid = None
    work = encode(Handover, Handover(store.home, lease, secrets, follows_up, photographs)).encode()
    with store.home.runner_log(lease.run).open("ab") as log, suppress(FileNotFoundError, ConnectionError):
        pid = (spawned or SpawnedRunner()).hand_over(work, lock, log.fileno())
    if pid is None:
        if is_replaced():
            raise FanlaneError(f"The runner did not start: {REPLACED}. Start fanlane again.")
        raise FanlaneError(f"The runner did not start, as {sys.executable} cannot load fanlane. Install it again.")
    store.runs.set_pid(lease, pid)
