"""What a server, its project and its pool allow, and what they require of each container."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from fanlane_providers.api import Capability, Limits, ProviderError
from fanlane_providers.backends.incus.client import IncusClient, Refused
from fanlane_providers.common.text import printable
from fanlane_providers.guest.usage import process_ceiling
from fanlane_providers.remote.backend import container_memory

_BLOCK_DRIVERS = ("ceph", "linstor", "lvm", "lvmcluster", "truenas")
_RESTORING_ONLY_THE_LATEST = ("zfs", "linstor", "lvmcluster", "truenas")
_FIRST_ZFS_WITH_OVERLAYS = (2, 2)
_RESTRICTED_DEFAULTS = {"devices.disk": "managed"}
# What a lane with no limit of its own is counted as, where the project has a quota.
_CPUS, _MEMORY, _PROCESSES, _DISK_GIB = 1, 4 << 30, 4096, 10
_AGENT_PROCESSES = 64


@dataclass(frozen=True)
class Terms:
    environment: Mapping[str, Any]
    project: Mapping[str, str]
    """Its configuration."""
    pool: Mapping[str, Any]

    @property
    def is_cluster(self) -> bool:
        return bool(self.environment["server_clustered"])

    @property
    def lacking(self) -> set[Capability]:
        lacking = set[Capability]()
        if self.blocks("snapshots") or self.pool["driver"] in _RESTORING_ONLY_THE_LATEST:
            lacking.add("snapshot")
        # A fork has to be put on its parent's node.
        if self.is_cluster and self.blocks("cluster.target"):
            lacking.add("fork")
        return lacking

    def blocks(self, feature: str) -> bool:
        setting = self.project.get(f"restricted.{feature}") or _RESTRICTED_DEFAULTS.get(feature, "block")
        return _is_true(self.project.get("restricted")) and setting == "block"

    def limits(self, limits: Limits) -> dict[str, str]:
        """A project refuses a container that does not say how much of each quota it takes."""
        config = {}
        if (memory := container_memory(limits)) or self.project.get("limits.memory"):
            config["limits.memory"] = f"{memory or _MEMORY}B"
        if limits.cpus:
            config["limits.cpu.allowance"] = f"{max(1, round(100 * limits.cpus))}ms/100ms"
        if self.project.get("limits.cpu"):
            config["limits.cpu"] = str(math.ceil(limits.cpus or _CPUS))
        if self.project.get("limits.processes"):
            most = process_ceiling(limits.processes) + _AGENT_PROCESSES if limits.processes else _PROCESSES
            config["limits.processes"] = str(most)
        return config

    def size(self, gib: int | None) -> dict[str, str]:
        """The setting of a container's disk, and of the cache."""
        has_quota = self.project.get("limits.disk") or self.project.get(f"limits.disk.pool.{self.pool['name']}")
        return {"size": f"{gib or _DISK_GIB}GiB"} if gib or has_quota else {}

    @property
    def has_small_disks(self) -> bool:
        """Whether a volume with no size gets Incus's 10 GiB, and not all the room that the pool has."""
        return (self.pool["driver"] in _BLOCK_DRIVERS or self._has_zfs_blocks) and not self._setting("volume.size")

    @property
    def old_zfs(self) -> str | None:
        """The version of the pool's ZFS, if that cannot hold an overlay's upper layer."""
        if self.pool["driver"] != "zfs" or self._has_zfs_blocks:
            return None
        drivers, versions = (str(self.environment.get(key)).split(" | ") for key in ("storage", "storage_version"))
        found = re.match(r"(\d+)\.(\d+)", dict(zip(drivers, versions, strict=False)).get("zfs", ""))
        return found[0] if found and tuple(map(int, found.groups())) < _FIRST_ZFS_WITH_OVERLAYS else None

    @property
    def _has_zfs_blocks(self) -> bool:
        return _is_true(self._setting("volume.zfs.block_mode"))

    def _setting(self, key: str) -> str | None:
        # A client that is kept to some projects is not shown a pool's settings.
        return (self.pool.get("config") or {}).get(key)


async def read_terms(api: IncusClient, pool: str) -> Terms:
    """Raises ProviderError, with the fix, if no lane could run under them."""
    server = await api.request("GET", "")
    if not isinstance(server, dict) or server.get("auth") != "trusted":
        raise ProviderError(
            f"Incus at {api.address} does not trust you. There, run: incus config trust add-certificate CLIENT.crt. "
            "A login by OIDC does not count: fanlane shows only a certificate."
        )
    # Before the pool, since in a project that is not there Incus finds no pool either.
    project = await _project(api)
    if not (found := await api.find(f"/storage-pools/{quote(pool, safe='')}")):
        raise ProviderError(
            f"Incus at {api.address} has no storage pool {pool!r}. "
            "Name one of `incus storage list` in the option pool, or run: incus admin init"
        )
    terms = Terms(server["environment"], project.get("config") or {}, found)
    for feature, needed, what in (("containers.nesting", "allow", "nesting"), ("devices.disk", "managed", "volumes")):
        if terms.blocks(feature):
            raise ProviderError(
                f"Incus at {api.address} forbids {what}, which lanes need. "
                f"Ask its owner to run: incus project set {printable(api.project)} restricted.{feature}={needed}"
            )
    if version := terms.old_zfs:
        raise ProviderError(
            f"the pool {pool!r} of Incus at {api.address} is on ZFS {version}, which cannot hold a lane's overlays. "
            "Upgrade to ZFS 2.2, or name another pool in the option pool."
        )
    return terms


async def _project(api: IncusClient) -> Mapping[str, Any]:
    try:
        project: Mapping[str, Any] = await api.request("GET", f"/projects/{quote(api.project, safe='')}")
    except Refused as error:
        if error.status not in (403, 404):
            raise
        raise ProviderError(
            f"Incus at {api.address} has no project {api.project!r} that you may use. "
            "Name one of `incus project list` in the option project."
        ) from None
    return project


def _is_true(value: str | None) -> bool:
    return (value or "").lower() in ("true", "1", "yes", "on")
