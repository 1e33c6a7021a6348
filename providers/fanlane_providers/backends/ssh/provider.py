"""Podman on another machine, or in Podman Machine's VM. That machine needs only sshd and Podman."""

import asyncio
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from fanlane_providers.api import Limits, Options, ProviderError
from fanlane_providers.backends.ssh import client
from fanlane_providers.common import images
from fanlane_providers.common.options import check_options
from fanlane_providers.common.text import printable
from fanlane_providers.guest.paths import CACHE, LANE
from fanlane_providers.remote import provider
from fanlane_providers.remote.backend import AGENT_CAPABILITIES, CACHE_VOLUME, IDLE, Stream, container_memory

_ISOLATION = (
    *("--network=none", "--ipc=private", "--pid=private", "--uts=private", "--user=0:0", "--userns=host"),
    *("--cap-drop=all", f"--cap-add={','.join(AGENT_CAPABILITIES)}", "--security-opt=no-new-privileges"),
    *("--pull=never", "--systemd=false", "--log-driver=none", "--http-proxy=false", "--no-healthcheck"),
    # The kernel lets the sandbox mount its own /proc only if none of this one is covered.
    "--security-opt=unmask=/proc/*",
    # Either profile would forbid the agent's mounts.
    *("--security-opt=label=disable", "--security-opt=apparmor=unconfined"),
    *("--image-volume=ignore", f"--volume={CACHE_VOLUME}:{CACHE}", f"--volume={LANE}", "--workdir=/"),
)
_INFO = (
    "{{json .Version.Version}} {{json .Host.Arch}} {{json .Host.Security.Rootless}} {{json .Host.CgroupControllers}}"
)


class PodmanOverSsh(provider.RemoteProvider):
    name = "podman-ssh"

    def __init__(self, folder: Path, options: Options) -> None:
        check_options(self.name, options, **client.OPTIONS, **provider.OPTIONS)
        super().__init__(
            folder, options, _SshBackend(client.Ssh(options, provider.patience_of(self.name, options)), folder)
        )


class _SshBackend:
    def __init__(self, connection: client.Ssh, folder: Path) -> None:
        self._ssh, self._folder, self.address = connection, folder, connection.address
        self._architecture, self._controllers = "", list[str]()
        self._shipped: set[str] = set()

    async def describe(self) -> tuple[str, tuple[str, ...]]:
        if not self.address:
            raise ProviderError(
                'no machine is named. Add a table [providers.NAME] to your config, with kind = "podman-ssh" and host.'
            )
        status, output, errors = await self._ssh.run(["podman", "info", f"--format={_INFO}"])
        try:
            fields = output.strip().rpartition("\n")[2].split(" ", 3)
            version, self._architecture, is_rootless, self._controllers = map(json.loads, fields)
        except ValueError:
            cause = errors or f"status {status}"
            raise ProviderError(f"podman does not work on {self.address} ({cause}). Install it there.") from None
        self._controllers = self._controllers or []
        warnings = []
        if not is_rootless:
            warnings.append(f"Podman runs as root on {self.address}. Log in as an ordinary user for a second wall.")
        if "cpu" not in self._controllers:
            warnings.append(f"Podman on {self.address} cannot limit CPUs. Delegate cgroups v2's cpu controller.")
        return f"podman {printable(version)} over ssh", tuple(warnings)

    async def ship(self, image: str) -> str:
        identifier, architecture = await asyncio.to_thread(images.identify, image)
        images.check_architecture(image, architecture, self._architecture)
        if identifier not in self._shipped and not await self._exists("image", identifier):
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as folder:
                await asyncio.to_thread(images.save, identifier, archive := Path(folder, "image.tar"))
                with archive.open("rb") as file:
                    await self._podman("load", "--quiet", stdin=file)
        self._shipped.add(identifier)
        return identifier

    async def make(self, container: str, image: str, limits: Limits) -> str:
        options = ["--detach", f"--name={container}", "--label=fanlane=sandbox", *_ISOLATION]
        if (memory := container_memory(limits)) and "memory" in self._controllers:
            options += [f"--memory={memory}b", f"--memory-swap={memory}b"]
        if limits.cpus and "cpu" in self._controllers:
            options.append(f"--cpus={limits.cpus}")
        if limits.processes and "pids" in self._controllers:
            options.append("--pids-limit=-1")
        await self._podman("run", *options, "--entrypoint=/bin/sh", image, "-c", IDLE)
        return self.address

    async def has(self, container: str) -> bool:
        return await self._exists("container", container)

    async def wake(self, container: str) -> None:
        await self._podman("start", container)

    async def connect(self, container: str, argv: Sequence[str]) -> Stream:
        # Podman would take Ctrl-P Ctrl-Q in the stream as a wish to detach.
        return await self._ssh.open(["podman", "exec", "--interactive", "--detach-keys=", container, *argv])

    async def remove(self, container: str) -> None:
        await self._podman("rm", "--force", "--time=0", "--ignore", "--volumes", container)

    async def _exists(self, kind: str, name: str) -> bool:
        return await self._podman(kind, "exists", name, allowed=1) == 0

    async def _podman(self, *arguments: str, stdin: IO[bytes] | None = None, allowed: int = 0) -> int:
        status, _, errors = await self._ssh.run(["podman", *arguments], stdin)
        if status not in (0, allowed):
            raise ProviderError(f"`podman {arguments[0]}` failed on {self.address}: {errors or f'status {status}'}")
        return status
