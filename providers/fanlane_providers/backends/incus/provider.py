"""Unprivileged containers of an Incus server or cluster. Incus chooses the node of each."""

import asyncio
import contextlib
import hashlib
import secrets
import tempfile
from collections.abc import AsyncIterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fanlane_providers.api import Capability, Limits, Options, Probe, ProviderError, Sandbox, SandboxSpec
from fanlane_providers.backends.incus import client
from fanlane_providers.backends.incus.client import IncusClient, Refused
from fanlane_providers.backends.incus.image import convert
from fanlane_providers.backends.incus.terms import Terms, read_terms
from fanlane_providers.common import images
from fanlane_providers.common.options import check_options
from fanlane_providers.common.sandbox import ManagedSandbox
from fanlane_providers.common.text import install_extra, printable
from fanlane_providers.guest.paths import CACHE
from fanlane_providers.guest.wire import PIECE
from fanlane_providers.remote import provider
from fanlane_providers.remote.backend import CACHE_VOLUME, Stream
from fanlane_providers.remote.container import Container, RemoteRuntime

_CONFIG = {
    # For the agent's mounts, and the agents' own sandboxes.
    "security.nesting": "true",
    "security.guestapi": "false",
    "boot.autostart": "false",
    # Its overlays lie on its node's cache, so it must not be moved to another.
    "cluster.evacuate": "stop",
    "user.fanlane": "sandbox",
}
_LONGEST_VOLUME_NAME = 63


class Incus(provider.RemoteProvider):
    name = "incus"
    capabilities = (*provider.RemoteProvider.capabilities, "snapshot", "fork")

    def __init__(self, folder: Path, options: Options) -> None:
        check_options(self.name, options, **client.OPTIONS, pool=str, target=str, disk_gib=int, **provider.OPTIONS)
        self._instances = _IncusBackend(IncusClient(options, provider.patience_of(self.name, options)), options, folder)
        super().__init__(folder, options, self._instances)

    async def probe(self) -> Probe:
        found = await super().probe()
        lacking = self._instances.terms.lacking if found.usable else ()
        return replace(found, capabilities=tuple(each for each in found.capabilities if each not in lacking))

    def _sandbox(self, container: Container) -> ManagedSandbox[RemoteRuntime]:
        return _IncusSandbox(container, self._instances)


class _IncusBackend:
    terms: Terms
    """Known after `describe`, which comes before any container is made."""

    def __init__(self, api: IncusClient, options: Options, folder: Path) -> None:
        self.api, self.address, self._folder = api, api.address, folder
        self._pool = str(options.get("pool", "default"))
        self._target = {"target": str(options["target"])} if "target" in options else {}
        self._disk_gib = provider.positive("incus", options, "disk_gib", 0) if "disk_gib" in options else None
        self._placing, self._ensuring = asyncio.Lock(), asyncio.Lock()

    async def describe(self) -> tuple[str, tuple[str, ...]]:
        if not self.address:
            raise ProviderError(
                'no server is named. Add [providers.NAME] to your config, with kind = "incus" and a socket or url.'
            )
        if not (find_spec("websockets") and find_spec("httpx")):
            raise ProviderError(f"its libraries are not installed. {install_extra('incus')}")
        terms = self.terms = await read_terms(self.api, self._pool)
        warnings = []
        if terms.pool["driver"] == "dir":
            warnings.append(
                f"The pool {self._pool} copies the whole image for each lane. Btrfs, or ZFS 2.2, starts sooner."
            )
        if terms.has_small_disks and not self._disk_gib:
            warnings.append(f"The pool {self._pool} gives a lane 10 GiB by default. For more, set the option disk_gib.")
        if self._target and terms.blocks("cluster.target"):
            warnings.append(
                "The project lets only administrators choose a node. Unless you are one, remove the option target."
            )
        for member in await self.api.request("GET", "/cluster/members", recursion="1") if terms.is_cluster else ():
            if member["status"] != "Online":
                warnings.append(printable(f"The node {member['server_name']} gets no lane: {member['message']}") + ".")
        return f"incus {printable(terms.environment['server_version'])}", tuple(warnings)

    async def ship(self, image: str) -> str:
        identifier, architecture = await asyncio.to_thread(images.identify, image)
        alias = f"fanlane-{identifier[:32]}"
        if not await self.api.find(f"/images/aliases/{alias}"):
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as folder:
                files, converted = Path(folder, "files.tar"), Path(folder, "image.tar.gz")
                await asyncio.to_thread(images.export, identifier, files)
                await asyncio.to_thread(convert, files, architecture, converted)
                done = await self.api.wait(await self.api.request("POST", "/images", upload=_pieces(converted)))
            await self._ensure("/images/aliases", {"name": alias, "target": done["fingerprint"]})
        return alias

    async def make(self, container: str, image: str, limits: Limits) -> str:
        try:
            return await self.make_from(container, {"type": "image", "alias": image}, limits, self._target)
        except ProviderError as error:
            if "Reached maximum" not in str(error):
                raise
            raise ProviderError(
                f"{error}. Run fewer lanes at once, or lower memory, cpus, processes or the provider's disk_gib"
            ) from None

    async def make_from(self, container: str, source: dict[str, Any], limits: Limits, target: dict[str, str]) -> str:
        is_cluster, size = self.terms.is_cluster, self.terms.size(self._disk_gib)
        config = _CONFIG | self.terms.limits(limits)
        # With no profile it has no device but these, and so no network interface.
        devices = {"root": {"type": "disk", "path": "/", "pool": self._pool, **size}}
        body = {"name": container, "source": source, "profiles": [], "config": config, "devices": devices}
        path = f"/instances/{container}"
        # Incus chooses the node with the fewest instances, and counts each from the moment that it has answered.
        async with self._placing if is_cluster else contextlib.nullcontext():
            operation = await self.api.request("POST", "/instances", body, upload=None, **target)
        await self.api.wait(operation)
        node = (await self.api.request("GET", path))["location"]
        # Each node has its own cache, which can be added only when the node is known.
        volumes = f"/storage-pools/{quote(self._pool, safe='')}/volumes/custom"
        volume = _cache_volume(node) if is_cluster else CACHE_VOLUME
        await self._ensure(volumes, {"name": volume, "config": size}, **self.on(node))
        cache = {"type": "disk", "path": CACHE, "pool": self._pool, "source": volume}
        await self.api.request("PATCH", path, {"devices": {"cache": cache}})
        await self._change(container, "start")
        return f"node {printable(node)} of {self.address}" if is_cluster else self.address

    def on(self, node: str) -> dict[str, str]:
        return {"target": node} if self.terms.is_cluster else {}

    async def _ensure(self, collection: str, body: dict[str, Any], **query: str) -> None:
        """Another lane or process may be making it too."""
        path = f"{collection}/{body['name']}"
        async with self._ensuring:
            if not await self.api.find(path, **query):
                try:
                    await self.api.request("POST", collection, body, upload=None, **query)
                except ProviderError:
                    if not await self.api.find(path, **query):
                        raise

    async def has(self, container: str) -> bool:
        return bool(await self.api.find(f"/instances/{container}"))

    async def wake(self, container: str) -> None:
        instance = await self.api.request("GET", f"/instances/{container}")
        try:
            if instance["status"] == "Stopped":
                await self._change(container, "start")
        except Refused as error:
            if "evacuated" not in str(error):
                raise
            node = printable(instance["location"])
            raise ProviderError(
                f"the node {node} is evacuated. Its containers start again after: incus cluster restore {node}"
            ) from None

    async def connect(self, container: str, argv: Sequence[str]) -> Stream:
        return await self.api.exec(container, argv)

    async def halt(self, container: str) -> bool:
        instance = await self.api.find(f"/instances/{container}")
        if instance and instance["status"] != "Stopped":
            await self._change(container, "stop")
        return bool(instance)

    async def remove(self, container: str) -> None:
        if await self.halt(container):
            await self.api.do("DELETE", f"/instances/{container}")

    async def _change(self, container: str, action: str) -> None:
        await self.api.do("PUT", f"/instances/{container}/state", {"action": action, "force": True})


class _IncusSandbox(ManagedSandbox[RemoteRuntime]):
    """Its changes are in the instance's own disk, so Incus's snapshots and copies hold them."""

    def __init__(self, container: Container, instances: _IncusBackend) -> None:
        super().__init__(container.spec, container.boot, container.remove, container.remote.room)
        self._container, self._instances, self._snapshots = container, instances, set[str]()

    @contextlib.asynccontextmanager
    async def _at_rest(self) -> AsyncIterator[str]:
        await self.stop()
        try:
            yield f"/instances/{self._container.name}"
        finally:
            await self.start()

    def _require(self, capability: Capability) -> None:
        if capability in self._instances.terms.lacking:
            raise ProviderError(f"Incus at {self._instances.address} offers no {capability} in that project and pool.")

    async def snapshot(self) -> str:
        self._require("snapshot")
        name = f"snapshot-{secrets.token_hex(4)}"
        async with self._at_rest() as path:
            await self._instances.api.do("POST", f"{path}/snapshots", {"name": name})
        self._snapshots.add(name)
        return name

    async def restore(self, snapshot: str) -> None:
        if snapshot not in self._snapshots:
            raise ProviderError(f"the sandbox has no snapshot {snapshot!r}. Give a name that `snapshot` returned.")
        async with self._at_rest() as path:
            await self._instances.halt(self._container.name)
            await self._instances.api.do("PUT", path, {"restore": snapshot})

    async def fork(self, spec: SandboxSpec) -> Sandbox:
        self._require("fork")
        provider.check_copyable(spec)
        if {mount.target for mount in spec.mounts} != {mount.target for mount in self._spec.mounts}:
            raise ProviderError("a fork has other mounts than its parent. Give it the same targets.")
        instances, forked = self._instances, Container(self._container.remote, spec, self.authority.backend)
        source = {"type": "copy", "source": self._container.name, "instance_only": True}

        async def copy(container: str) -> str:
            async with self._at_rest() as path:
                # Beside its parent, whose node has its trees.
                node = instances.on((await instances.api.request("GET", path))["location"])
                return await instances.make_from(container, source, spec.limits, node)

        try:
            await forked.create(child := _IncusSandbox(forked, instances), copy, self._container)
        except OSError as error:
            raise ProviderError(f"cannot fork the sandbox {self._spec.name}: {error}") from error
        return child


def _cache_volume(node: str) -> str:
    """A pool that the nodes share, such as Ceph's, has one volume of each name, and only one node can mount it."""
    name = f"{CACHE_VOLUME}-{node}"
    is_short = len(name) <= _LONGEST_VOLUME_NAME
    return name if is_short else f"{CACHE_VOLUME}-{hashlib.sha256(node.encode()).hexdigest()[:16]}"


async def _pieces(path: Path) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        while data := file.read(16 * PIECE):
            yield data
