"""Removes a sandbox's private Podman: its processes, its cgroups and its folder.

It works at any stage of a start, and several may run at once. Podman's processes are those that were given the
folder's configuration, and their descendants.

usage: sweep FOLDER
"""

import os
import sys
import time

SIGKILL = 9
PATIENCE_SECONDS = 60
CGROUPS = "/sys/fs/cgroup"


def read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def processes(folder: str, known: set[tuple[int, bytes]]) -> set[tuple[int, bytes]]:
    """Each as its pid and its time of birth."""
    mark = os.fsencode(f"\0CONTAINERS_CONF={folder}/containers.conf\0")
    children: dict[int, list[tuple[int, bytes]]] = {}
    found = []
    for pid in filter(str.isdigit, os.listdir("/proc")):
        fields = read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        if fields and fields[0] != b"Z":
            process = int(pid), fields[19]
            children.setdefault(int(fields[1]), []).append(process)
            if process in known or mark in b"\0" + read(f"/proc/{pid}/environ"):
                found.append(process)
    for parent, _ in found:
        found += children.pop(parent, [])
    return set(found)


def remove(folder: str, files: bool) -> bool:
    """Whether it is gone. A cgroup's files cannot be removed, and need not be."""
    try:
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                remove(entry.path, files)
            elif files:
                os.unlink(entry.path)
        os.rmdir(folder)
    except OSError:
        return not os.path.lexists(folder)
    return True


def main(folder: str) -> None:
    hierarchies = os.listdir(CGROUPS) if os.geteuid() == 0 and os.path.isdir(CGROUPS) else []
    cgroups = [f"{CGROUPS}/{each}/{os.path.basename(folder)}" for each in ("", *hierarchies)]
    deadline = time.monotonic() + PATIENCE_SECONDS
    alive: set[tuple[int, bytes]] = set()
    while time.monotonic() < deadline:
        alive = processes(folder, alive)
        for pid, _ in alive:
            try:
                os.kill(pid, SIGKILL)
            except OSError:
                continue
        if not alive and all(remove(each, files=False) for each in cgroups) and remove(folder, files=True):
            return
        time.sleep(0.005)
    sys.exit(f"the processes {sorted(pid for pid, _ in alive)} do not end" if alive else f"{folder} stays in use")
