"""Unprivileged containers of an Incus server or cluster. Incus chooses the node of each."""

import asyncio
import contextlib
import secrets
import tempfile
from collections.abc import AsyncIterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fanlane_providers.api import Limits, Options, ProviderError, Sandbox, SandboxSpec
from fanlane_providers.backends.incus import client
from fanlane_providers.backends.incus.client import IncusClient
from fanlane_providers.backends.incus.image import convert
from fanlane_providers.common import images
from fanlane_providers.common.options import check_options
from fanlane_providers.common.sandbox import ManagedSandbox
from fanlane_providers.common.text import printable
from fanlane_providers.guest.paths import CACHE
from fanlane_providers.guest.wire import PIECE
from fanlane_providers.remote import provider
from fanlane_providers.remote.backend import CACHE_VOLUME, Stream, container_memory
from fanlane_providers.remote.container import Container, RemoteRuntime

_CONFIG = {
    # For the agent's mounts, and the agents' own sandboxes.
    "security.nesting": "true",
    "security.guestapi": "false",
    "boot.autostart": "false",
    "user.fanlane": "sandbox",
}


class Incus(provider.RemoteProvider):
    name = "incus"
    capabilities = (*provider.RemoteProvider.capabilities, "snapshot", "fork")

    def __init__(self, folder: Path, options: Options) -> None:
        check_options(self.name, options, **client.OPTIONS, pool=str, target=str, **provider.OPTIONS)
        self._instances = _IncusBackend(IncusClient(options, provider.patience_of(self.name, options)), options, folder)
        super().__init__(folder, options, self._instances)

    def _sandbox(self, container: Container) -> ManagedSandbox[RemoteRuntime]:
        return _IncusSandbox(container, self._instances)


class _IncusBackend:
    def __init__(self, api: IncusClient, options: Options, folder: Path) -> None:
        self.api, self.address, self._folder = api, api.address, folder
        self._pool = str(options.get("pool", "default"))
        self._target = {"target": str(options["target"])} if "target" in options else {}
        self._is_cluster = False
        self._placing = asyncio.Lock()

    async def describe(self) -> tuple[str, tuple[str, ...]]:
        if not self.address:
            raise ProviderError(
                'no server is named. Add [providers.NAME] to your config, with kind = "incus" and a socket or url.'
            )
        if not (find_spec("websockets") and find_spec("httpx")):
            raise ProviderError("its libraries are not installed. Install fanlane again with the extra [incus].")
        server = await self.api.request("GET", "")
        if not isinstance(server, dict) or server.get("auth") != "trusted":
            raise ProviderError(
                f"Incus at {self.address} does not trust you. There, run: incus config trust add-certificate CLIENT.crt"
            )
        if not (pool := await self.api.find(f"/storage-pools/{quote(self._pool, safe='')}")):
            raise ProviderError(
                f"Incus at {self.address} has no storage pool {self._pool!r}. "
                "Name one of `incus storage list` in the option pool, or run: incus admin init"
            )
        self._is_cluster = bool(server["environment"]["server_clustered"])
        warnings = []
        if pool["driver"] == "dir":
            warnings.append(f"The pool {self._pool} copies the whole image for each lane. Btrfs or ZFS starts sooner.")
        for member in await self.api.request("GET", "/cluster/members", recursion="1") if self._is_cluster else ():
            if member["status"] != "Online":
                warnings.append(printable(f"The node {member['server_name']} gets no lane: {member['message']}") + ".")
        return f"incus {printable(server['environment']['server_version'])}", tuple(warnings)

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
        return await self.make_from(container, {"type": "image", "alias": image}, limits, self._target)

    async def make_from(self, container: str, source: dict[str, Any], limits: Limits, target: dict[str, str]) -> str:
        config = dict(_CONFIG)
        if memory := container_memory(limits):
            config["limits.memory"] = f"{memory}B"
        if limits.cpus:
            config["limits.cpu.allowance"] = f"{max(1, round(100 * limits.cpus))}ms/100ms"
        # With no profile it has no device but these, and so no network interface.
        devices = {"root": {"type": "disk", "path": "/", "pool": self._pool}}
        body = {"name": container, "source": source, "profiles": [], "config": config, "devices": devices}
        path = f"/instances/{container}"
        # Incus chooses the node with the fewest instances, so each has to be counted before the next is placed.
        async with self._placing if self._is_cluster else contextlib.nullcontext():
            operation = await self.api.request("POST", "/instances", body, upload=None, **target)
            made = asyncio.ensure_future(self.api.wait(operation))
            while self._is_cluster and not made.done() and not await self.api.find(path):
                await asyncio.wait([made], timeout=0.25)
        await made
        node = (await self.api.request("GET", path))["location"]
        # Each node has its own cache, which can be added only when the node is known.
        volumes = f"/storage-pools/{quote(self._pool, safe='')}/volumes/custom"
        await self._ensure(volumes, {"name": CACHE_VOLUME}, **self.on(node))
        cache = {"type": "disk", "path": CACHE, "pool": self._pool, "source": CACHE_VOLUME}
        await self.api.request("PATCH", path, {"devices": {"cache": cache}})
        await self._change(container, "start")
        return f"node {printable(node)} of {self.address}" if self._is_cluster else self.address

    def on(self, node: str) -> dict[str, str]:
        return {"target": node} if self._is_cluster else {}

    async def _ensure(self, collection: str, body: dict[str, str], **query: str) -> None:
        """Another lane or process may be making it too."""
        path = f"{collection}/{body['name']}"
        async with self._placing:
            if not await self.api.find(path, **query):
                try:
                    await self.api.request("POST", collection, body, upload=None, **query)
                except ProviderError:
                    if not await self.api.find(path, **query):
                        raise

    async def has(self, container: str) -> bool:
        return bool(await self.api.find(f"/instances/{container}"))

    async def wake(self, container: str) -> None:
        if (await self.api.request("GET", f"/instances/{container}"))["status"] == "Stopped":
            await self._change(container, "start")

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

    async def snapshot(self) -> str:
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


async def _pieces(path: Path) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        while data := file.read(16 * PIECE):
            yield data
