"""Measures a sandbox through its own /proc, and reads back what the container's cgroup enforces."""

import contextlib
import os
import re

POLL_SECONDS = 0.1
_FIGURE = re.compile(rb"^(Threads|RssAnon|RssShmem|VmSwap|Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)
_CGROUP_FILES = {
    "memory": ("memory.max", "memory/memory.limit_in_bytes"),
    "cpus": ("cpu.max", "cpu/cpu.cfs_quota_us"),
}


class Usage:
    def __init__(self, init: int) -> None:
        self._root = f"/proc/{init}/root"

    def passed(self, memory: int | None, processes: int | None) -> str | None:
        """The name of the limit that the sandbox is over."""
        if processes and sum(each.get(b"Threads", 0) for each in self._figures("status")) > processes:
            return "processes"
        # Resident sizes are quick to read, but count a page once for each fork that shares it.
        if memory and all(self.memory(source) > memory for source in ("status", "smaps_rollup", "smaps_rollup")):
            return "memory"
        return None

    def memory(self, source: str = "smaps_rollup") -> int:
        private = mapped = 0
        for figures in self._figures(source):
            private += sum(figures.get(key, 0) for key in (b"RssAnon", b"VmSwap", b"Pss_Anon", b"SwapPss"))
            mapped += figures.get(b"RssShmem", 0) + figures.get(b"Pss_Shmem", 0)
        shm = os.statvfs(f"{self._root}/dev/shm")
        return (private << 10) + max(mapped << 10, (shm.f_blocks - shm.f_bfree) * shm.f_frsize)

    def cpu_seconds(self) -> float:
        """Each process's own time, and that of the children that it has reaped."""
        fields = (_read(f"{self._root}/proc/{pid}/stat").rpartition(b")")[2].split() for pid in ("1", *self._pids()))
        return sum(int(ticks) for each in fields for ticks in each[11:15]) / os.sysconf("SC_CLK_TCK")

    def restrictions(self) -> list[str]:
        """As the kernel reports them."""
        status = _read(f"{self._root}/proc/1/status")
        lines = {
            "no capabilities": b"CapPrm:\t" + b"0" * 16,
            "no new privileges": b"NoNewPrivs:\t1",
            "seccomp filter": b"Seccomp:\t2",
        }
        return [name for name, line in lines.items() if line in status]

    def _pids(self) -> list[str]:
        return [pid for pid in os.listdir(f"{self._root}/proc") if pid.isdigit() and pid != "1"]

    def _figures(self, source: str) -> list[dict[bytes, int]]:
        texts = (_read(f"{self._root}/proc/{pid}/{source}") for pid in self._pids())
        return [{key: int(value) for key, value in _FIGURE.findall(text)} for text in texts]


def capped() -> list[str]:
    """The limits that the container's cgroup has."""
    return [
        limit
        for limit, names in _CGROUP_FILES.items()
        if any(re.match(rb"\d{1,15}\b", _read(f"/sys/fs/cgroup/{name}")) for name in names)
    ]


def _read(path: str) -> bytes:
    with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read()
    return b""
