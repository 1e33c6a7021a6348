"""A sandbox's container on another machine: it is made, filled, started as often as is asked, and removed."""

import asyncio
import contextlib
import json
import secrets
import stat
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from fanlane_providers.api import Authority, Bind, Mount, ProviderError, SandboxSpec
from fanlane_providers.common import authority
from fanlane_providers.common.agent_runtime import AgentRuntime
from fanlane_providers.common.link import Link, LinkLost
from fanlane_providers.common.records import Download, Landing, Record
from fanlane_providers.common.sandbox import ManagedSandbox
from fanlane_providers.guest.paths import USER
from fanlane_providers.guest.usage import POLL_SECONDS, process_ceiling
from fanlane_providers.remote.backend import container_memory
from fanlane_providers.remote.connection import Connection, connect
from fanlane_providers.remote.download import Remote, download_and_remove
from fanlane_providers.sync import transfer, trees


class RemoteRuntime(AgentRuntime):
    def __init__(self, link: Link, spec: SandboxSpec, enforced: Authority, machine: str) -> None:
        super().__init__(link, spec, enforced)
        self._machine = machine

    def breach(self) -> str | None:
        return super().breach() or (self.link.lost and f"lost its machine, {self._machine}: {self.link.lost}")


class Container:
    def __init__(self, remote: Remote, spec: SandboxSpec, backend: str) -> None:
        """`backend` is its name and version."""
        self.remote, self.spec, self._backend = remote, spec, backend
        self.name, self.machine = f"fanlane-{secrets.token_hex(8)}", remote.backend.address
        self._mounts: list[dict[str, Any]] = []
        self._connection: Connection | None = None
        """It outlasts a stop, so that the changes can come back over it."""
        self._has_booted = False

    async def create(
        self,
        sandbox: ManagedSandbox[RemoteRuntime],
        make: Callable[[str], Awaitable[str]],
        parent: "Container | None" = None,
    ) -> None:
        """`make` makes the container of that name, and returns its machine's. A fork has its `parent`'s layers."""
        # Parents first. A mount's place in this list is its number.
        spec, mounts = self.spec, sorted(self.spec.mounts, key=lambda mount: mount.target.parts)
        self.remote.records.add(spec.name, Record(spec.owner, container=self.name))
        try:
            self.machine = await make(self.name)
            try:
                link = await self._connect()
            except LinkLost as error:
                raise ProviderError(f"{error}. The image must have sh, sleep, and python3 3.11 or newer") from None
            self._mounts = parent._mounts if parent else [await self._send(link, each) for each in mounts]
            await sandbox.start()
            returns: list[Download] = []
            for number, mount in enumerate(mounts):
                if landing := _landing(mount, mounts):
                    inherited = [Download(self._mounts[number]["layers"][0], landing)] if parent else []
                    returns += [*inherited, Download(number, landing)]
            self.remote.records.update(spec.name, Record(spec.owner, container=self.name, returns=returns))
        except BaseException:
            with contextlib.suppress(ProviderError):
                await sandbox.hand_back()
            raise

    async def boot(self, undo: contextlib.AsyncExitStack) -> RemoteRuntime:
        # An agent builds only one sandbox.
        if self._has_booted:
            await self._disconnect()
            await self.remote.backend.wake(self.name)
        spec, link = self.spec, self._connection.link if self._connection else await self._connect()
        self._has_booted = True
        plan = {"mounts": self._mounts, "workdir": str(spec.workdir), "home": spec.env.get("HOME", "/")}
        capped, _, status = (await link.set_up(spec.limits, json.dumps(plan))).partition(b"\0")
        runtime = RemoteRuntime(link, spec, self._authority(capped.split(), status), self.machine)
        undo.push_async_callback(runtime.end_programs, None)
        return runtime

    async def remove(self) -> None:
        try:
            await download_and_remove(self.remote, self.spec.name, self._connection.link if self._connection else None)
        finally:
            await self._disconnect()

    async def _connect(self) -> Link:
        self._connection = await connect(self.remote.backend, self.name, self.spec.sockets, self.remote.patience)
        return self._connection.link

    async def _disconnect(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    async def _send(self, link: Link, mount: Mount) -> dict[str, Any]:
        """Returns the mount as guest/container_root.py takes it."""
        sources = [mount.source] if isinstance(mount, Bind) else [mount.upper, mount.lower]
        layers = []
        for source in sources:
            is_upper = not isinstance(mount, Bind) and source == mount.upper
            tree = await asyncio.to_thread(trees.scan, source, self.remote.digests, is_upper=is_upper)
            try:
                await transfer.send(link, tree)
            except OSError as error:
                raise ProviderError(f"cannot send {source}: {error}") from error
            layers.append(tree.digest)
        is_file = not sources[0].is_dir()
        return {
            "target": str(mount.target),
            "layers": layers,
            "writable": not isinstance(mount, Bind) or mount.writable,
            "is_file": is_file,
            "mode": 0o755 if is_file else stat.S_IMODE(sources[0].stat().st_mode),
        }

    def _authority(self, capped: list[bytes], status: bytes) -> Authority:
        spec, polled = self.spec, f"polled every {POLL_SECONDS:g} s"
        backed = f"{polled}; a cgroup allows {authority.size(container_memory(spec.limits) or 0)}"
        return Authority(
            backend=self._backend,
            kernel="shared",
            user=f"uid {USER} in a container on {self.machine}",
            root=authority.root(spec),
            network=authority.network(spec, "a container with no network interface", ", carried to this machine"),
            hardening=(
                f"runs on {self.machine}, with copies of its mounts",
                "own user, mount, process, IPC and host name namespaces inside the container",
                "read-only root",
                *authority.restrictions(status),
            ),
            limits=authority.limits(
                spec.limits,
                memory=backed if b"memory" in capped else f"{polled}, so not exact",
                processes=f"{polled}; RLIMIT_NPROC allows {process_ceiling(spec.limits.processes or 0)}",
                cpus=authority.BY_CGROUP if b"cpus" in capped else None,
            ),
            mounts=spec.mounts,
        )


def _landing(mount: Mount, mounts: Sequence[Mount]) -> Landing | None:
    inside = [each.target for each in mounts if mount.target in each.target.parents]
    covered = tuple(f"/{target.relative_to(mount.target)}" for target in inside)
    if isinstance(mount, Bind):
        return Landing(str(mount.source.resolve()), None, covered) if mount.writable else None
    return Landing(str(mount.upper.resolve()), str(mount.lower.resolve()), covered)
