"""Containers of the Podman behind a socket, driven with its SDK."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fanlane_providers.api import Image, Limits, Options, Probe, ProviderError
from fanlane_providers.backends.podman_socket import images
from fanlane_providers.backends.podman_socket.service import Service
from fanlane_providers.backends.podman_socket.stream import open_stream
from fanlane_providers.common.authority import size
from fanlane_providers.common.images import check_architecture
from fanlane_providers.common.options import check_options
from fanlane_providers.common.text import printable
from fanlane_providers.guest.paths import CACHE, LANE
from fanlane_providers.remote import provider
from fanlane_providers.remote.backend import AGENT_CAPABILITIES, CACHE_VOLUME, IDLE, Stream, container_memory

if TYPE_CHECKING:
    from podman import PodmanClient

_ISOLATION: dict[str, Any] = {
    "network_mode": "none",
    **dict.fromkeys(("ipc_mode", "pid_mode", "uts_mode"), "private"),
    "userns_mode": "host",
    "user": "0:0",
    "cap_drop": ["all"],
    "cap_add": list(AGENT_CAPABILITIES),
    "no_new_privileges": True,
    # The kernel lets the sandbox mount its own /proc only if none of this one is covered.
    "unmasked_paths": ["/proc/*"],
    # Either profile would forbid the agent's mounts.
    "security_opt": ["disable"],
    "apparmor_profile": "unconfined",
    "image_volume_mode": "ignore",
    "use_config_proxy": False,
    "systemd": "false",
    "log_config": {"Type": "none"},
    "healthcheck": {"Test": ["NONE"]},
}
_CPU_PERIOD, _SIGKILL = 100_000, 9
_ENOUGH_MEMORY = 3 << 30


class PodmanSocket(provider.RemoteProvider):
    name = "podman-socket"

    def __init__(self, folder: Path, options: Options) -> None:
        check_options(self.name, options, socket=str, **provider.OPTIONS)
        seconds = 10 * provider.patience_of(self.name, options)
        self._service = Service(str(options["socket"]) if "socket" in options else None, seconds)
        self._backend = _SocketBackend(self._service, seconds)
        super().__init__(folder, options, self._backend)

    async def probe(self) -> Probe:
        return replace(await super().probe(), memory=self._backend.memory)

    async def find_image(self, name: str) -> Image | None:
        return await images.find_image(self._service, name)

    async def build_image(self, name: str, containerfile: str, say: Callable[[str], None]) -> None:
        await images.build_image(self._service, name, containerfile, say)


class _SocketBackend:
    def __init__(self, service: Service, seconds: int) -> None:
        self._service, self._seconds, self.address = service, seconds, service.address
        self._architecture, self._controllers = "", list[str]()
        self.memory: int | None = None

    async def describe(self) -> tuple[str, tuple[str, ...]]:
        def ask(client: "PodmanClient") -> Any:
            from podman.errors import NotFound

            with contextlib.suppress(NotFound, ValueError):
                return client.system.info()

        info = await self._service.call("describe itself", ask)
        try:
            host, version = info["host"], info["version"]["Version"]
            self._architecture, self._controllers = host["arch"], host["cgroupControllers"] or []
            self.memory, is_rootless = int(host["memTotal"]), host["security"]["rootless"]
        except (LookupError, TypeError):
            raise ProviderError(f"what answers at {self.address} is not Podman 4 or newer. Name its socket.") from None
        return f"podman {printable(version)} through its socket", tuple(self._warnings(is_rootless))

    def _warnings(self, is_rootless: bool) -> list[str]:
        warnings, is_machine = [], self._service.is_machine
        if not is_rootless:
            fix = "stop it and run: podman machine set --rootful=false" if is_machine else "use an ordinary user's."
            warnings.append(f"Podman runs as root on {self.address}. For a second wall, {fix}")
        if "cpu" not in self._controllers:
            warnings.append(f"Podman on {self.address} cannot limit CPUs. Delegate cgroups v2's cpu controller.")
        if is_machine and self.memory and self.memory < _ENOUGH_MEMORY:
            warnings.append(
                f"Podman Machine has {size(self.memory)} of memory for all lanes together. "
                "Stop it and run: podman machine set --memory 8192"
            )
        return warnings

    async def ship(self, image: str) -> str:
        """Nothing is sent: this Podman is the one that holds the user's images."""
        if not (found := await images.find_image(self._service, image)):
            raise ProviderError(f"{self.address} has no image {image}. Build it there, or run: podman pull {image}")
        check_architecture(image, found.architecture, self._architecture)
        return found.id

    async def make(self, container: str, image: str, limits: Limits) -> str:
        options: dict[str, Any] = {"name": container, "labels": {"fanlane": "sandbox"}, "working_dir": "/"}
        # The SDK cannot ask for a volume with no name, so the lane's has the container's.
        options["volumes"] = {CACHE_VOLUME: {"bind": CACHE}, container: {"bind": LANE}}
        if (memory := container_memory(limits)) and "memory" in self._controllers:
            options |= {"mem_limit": memory, "memswap_limit": memory}
        if limits.cpus and "cpu" in self._controllers:
            options |= {"cpu_period": _CPU_PERIOD, "cpu_quota": int(limits.cpus * _CPU_PERIOD)}
        if limits.processes and "pids" in self._controllers:
            options["pids_limit"] = -1

        def make(client: "PodmanClient") -> None:
            client.containers.create(
                image, ["-c", IDLE], entrypoint=["/bin/sh"], stop_signal=_SIGKILL, **_ISOLATION, **options
            ).start()

        await self._service.call("start a container", make)
        return self.address

    async def has(self, container: str) -> bool:
        def has(client: "PodmanClient") -> bool:
            from podman.errors import NotFound

            # The SDK's `exists` would also say no after an error, and a lane's work would count as lost.
            with contextlib.suppress(NotFound):
                return bool(client.containers.get(container))
            return False

        return await self._service.call("find a container", has)

    async def wake(self, container: str) -> None:
        await self._service.call("start a container", lambda client: client.containers.get(container).start())

    async def connect(self, container: str, argv: Sequence[str]) -> Stream:
        return await open_stream(self._service, container, argv, self._seconds)

    async def remove(self, container: str) -> None:
        def remove(client: "PodmanClient") -> None:
            from podman.errors import NotFound

            for kind in (client.containers, client.volumes):
                with contextlib.suppress(NotFound):
                    kind.remove(container, force=True)

        await self._service.call("remove a container", remove)
