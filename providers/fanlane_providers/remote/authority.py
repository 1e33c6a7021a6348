"""Puts into words what a far sandbox enforces, from what its porter read back."""

from collections.abc import Mapping
from typing import Any

from fanlane_providers.api import Authority, Limits, SandboxSpec
from fanlane_providers.remote.backend import container_memory
from fanlane_providers.remote.far.places import SPARE_PROCESSES, USER
from fanlane_providers.remote.far.usage import POLL_SECONDS
from fanlane_providers.remote.session import printable


def authority_of(spec: SandboxSpec, backend: str, machine: str, facts: Mapping[str, Any]) -> Authority:
    ports = ", ".join(map(str, sorted(spec.sockets)))
    ways_out = f"; ways out: port {ports}, carried to this machine" if ports else " with no way out"
    return Authority(
        backend=backend,
        kernel="shared",
        user=f"uid {USER} in a container on {machine}",
        root=f"the image {spec.image}, read-only",
        network=f"a container with no network interface{ways_out}",
        hardening=(
            f"runs on {machine}, with copies of its mounts",
            "own user, mount, process, IPC and host name namespaces inside the container",
            "read-only root",
            *map(printable, facts.get("restrictions", ())),
        ),
        limits=_limits(spec.limits, facts.get("capped", ())),
        mounts=spec.mounts,
    )


def _limits(limits: Limits, capped: list[str]) -> dict[str, str]:
    polled, enforced = f"polled every {POLL_SECONDS:g} s", {}
    if limits.memory and (ceiling := container_memory(limits)):
        backing = f"; a cgroup allows {_size(ceiling)}" if "memory" in capped else ", so not exact"
        enforced["memory"] = f"{_size(limits.memory)}, {polled}{backing}"
    if limits.processes:
        ceiling = limits.processes + SPARE_PROCESSES
        enforced["processes"] = f"{limits.processes}, {polled}; RLIMIT_NPROC allows {ceiling}"
    if limits.cpus:
        how = "enforced by a cgroup" if "cpus" in capped else "not enforced: that needs a cgroup"
        enforced["cpus"] = f"{limits.cpus:g}, {how}"
    return enforced


def breach_of(limits: Limits, passed: object) -> str | None:
    if passed == "memory" and limits.memory:
        return f"passed its memory limit of {_size(limits.memory)}"
    return f"passed its limit of {limits.processes} processes and threads" if passed == "processes" else None


def _size(size: int) -> str:
    return f"{size / (1 << 30):.3g} GiB" if size >= 1 << 30 else f"{size / (1 << 20):.4g} MiB"
