"""Measures a sandbox that has a process namespace, through its own /proc."""

import contextlib
import os
import re
from collections.abc import Iterable

POLL_SECONDS = 0.1
_FIGURE = re.compile(rb"^(Threads|RssAnon|RssShmem|VmSwap|Pss_Anon|Pss_Shmem|SwapPss):\s+(\d+)", re.MULTILINE)


def process_ceiling(limit: int) -> int:
    """Where the kernel refuses to fork. It is above the limit so that a poll sees the limit passed, and can say so."""
    return limit + 32


class Usage:
    """Process 1 counts towards no limit. Each method raises OSError if the sandbox has ended."""

    def __init__(self, init: int) -> None:
        self._root = f"/proc/{init}/root"

    def estimate(self) -> tuple[int, int]:
        """Threads, and bytes of memory. It is quick, but counts a page once for each fork that shares it."""
        statuses = [self._figures(pid, "status") for pid in self._pids()]
        return sum(each.get(b"Threads", 0) for each in statuses), self._total(statuses)

    def memory(self) -> int:
        # A process can close the first of these files to us.
        return self._total(self._figures(pid, "smaps_rollup") or self._figures(pid, "status") for pid in self._pids())

    def holds_more_than(self, limit: int) -> bool:
        # Twice, because a process that forks or exits in the middle of a count is counted too high.
        return self.memory() > limit and self.memory() > limit

    def cpu_seconds(self) -> float:
        """Each process's own time, and that of the children that it has reaped."""
        fields = (read(f"{self._root}/proc/{pid}/stat").rpartition(b")")[2].split() for pid in ("1", *self._pids()))
        return sum(int(ticks) for each in fields for ticks in each[11:15]) / os.sysconf("SC_CLK_TCK")

    def _pids(self) -> list[str]:
        return [pid for pid in os.listdir(f"{self._root}/proc") if pid.isdigit() and pid != "1"]

    def _figures(self, pid: str, name: str) -> dict[bytes, int]:
        return {key: int(value) for key, value in _FIGURE.findall(read(f"{self._root}/proc/{pid}/{name}"))}

    def _total(self, processes: Iterable[dict[bytes, int]]) -> int:
        private = mapped = 0
        for figures in processes:
            private += sum(figures.get(key, 0) for key in (b"RssAnon", b"VmSwap", b"Pss_Anon", b"SwapPss"))
            mapped += figures.get(b"RssShmem", 0) + figures.get(b"Pss_Shmem", 0)
        shm = os.statvfs(f"{self._root}/dev/shm")
        return (private << 10) + max(mapped << 10, (shm.f_blocks - shm.f_bfree) * shm.f_frsize)


def read(path: str) -> bytes:
    """Empty if the file cannot be read, as when its process has ended."""
    with contextlib.suppress(OSError), open(path, "rb", buffering=0) as file:
        return file.read()
    return b""
