"""Reads back what a process's cgroups enforce. Engines accept limits that they then ignore."""

import os
from pathlib import Path

_ROOT = Path("/sys/fs/cgroup")


def delegated_controllers() -> set[str]:
    """Those with which systemd lets this ordinary user limit their own processes. It takes cgroups v2."""
    user = os.geteuid()
    if user == 0 or not os.path.exists(f"/run/user/{user}/bus"):
        return set()
    try:
        return set((_ROOT / f"user.slice/user-{user}.slice/user@{user}.service/cgroup.controllers").read_text().split())
    except OSError:
        return set()


class Cgroups:
    def __init__(self, pid: int) -> None:
        self._folders: list[Path] = []
        ours = Path("/proc/self/cgroup").read_text().splitlines()
        for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            # A cgroup that we share is no limit of the sandbox's own.
            if line not in ours:
                self._folders.append(_ROOT / controllers / path.lstrip("/"))

    def _read(self, *names: str) -> list[str]:
        for path in (folder / name for folder in self._folders for name in names):
            try:
                return path.read_text().split()
            except OSError:
                continue
        return []

    def _number(self, *names: str) -> int | None:
        words = self._read(*names)
        return int(words[0]) if words and words[0].isdigit() else None

    def caps_memory(self, most: int) -> bool:
        return 0 < (self._number("memory.max", "memory.limit_in_bytes") or 0) <= most

    def caps_processes(self, most: int) -> bool:
        return 0 < (self._number("pids.max") or 0) <= most

    def caps_cpus(self) -> bool:
        return self._number("cpu.max", "cpu.cfs_quota_us") is not None

    def ran_out_of_memory(self) -> bool:
        words = self._read("memory.events", "memory.oom_control")
        return dict(zip(words[::2], words[1::2], strict=False)).get("oom_kill", "0") != "0"
