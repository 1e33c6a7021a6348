"""The words in which every backend says what it enforces, and why it ended a sandbox."""

import re

from fanlane_providers.api import Limits, SandboxSpec

BY_CGROUP = "enforced by a cgroup"


def root(spec: SandboxSpec) -> str:
    return f"the image {spec.image}, read-only" if spec.image else "the host's /usr, read-only"


def network(spec: SandboxSpec, wall: str, route: str = "") -> str:
    ports = ", ".join(map(str, sorted(spec.sockets)))
    return f"{wall}; ways out: port {ports}{route}" if ports else f"{wall} with no way out"


def restrictions(status: bytes) -> list[str]:
    """As a kernel reports them in a process's status file."""
    lines = {
        "no capabilities": rb"CapPrm:\t0+",
        "no new privileges": b"NoNewPrivs:\t1",
        "seccomp filter": b"Seccomp:\t2",
    }
    return [name for name, line in lines.items() if re.search(b"^%s$" % line, status, re.MULTILINE)]


def limits(asked: Limits, *, memory: str, processes: str, cpus: str | None) -> dict[str, str]:
    """Each keyword says what enforces that limit. Those that were not asked for are left out."""
    described = {
        "memory": asked.memory and f"{size(asked.memory)}, {memory}",
        "processes": asked.processes and f"{asked.processes}, {processes}",
        "cpus": asked.cpus and f"{asked.cpus:g}, {cpus or 'not enforced: that needs a cgroup'}",
    }
    return {name: words for name, words in described.items() if isinstance(words, str)}


def breach(asked: Limits, passed: str | None) -> str | None:
    """`passed` names a limit. A guest may name one that was never set."""
    if passed == "memory" and asked.memory:
        return f"passed its memory limit of {size(asked.memory)}"
    if passed == "processes" and asked.processes:
        return f"passed its limit of {asked.processes} processes and threads"
    return None


def size(count: int) -> str:
    return f"{count / (1 << 30):.3g} GiB" if count >= 1 << 30 else f"{count / (1 << 20):.4g} MiB"
