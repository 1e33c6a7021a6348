"""The agent in a VM. It runs as the guest's root, on the host's own Python, and holds the programs in a cgroup."""

import _socket
import os
import resource
import time

from . import kernel, system_files, wire
from .agent import Agent
from .kernel import mount, write

ROOT, _CGROUPS, _CGROUP = "/lane", "/sys", "/sys/lane"
_RETRY_SECONDS = 0.2
_VSOCK_BUFFER = 1 << 28


class VmAgent(Agent):
    _root = ROOT

    def __init__(self, tmp: int | None) -> None:
        """`tmp` is the descriptor of a view of /tmp that can hold sockets and named pipes."""
        super().__init__()
        self._tmp, self._seccomp = tmp, b""
        self._requests[wire.FREEZE] = self._freeze

    def _build(self, seccomp: bytes, memory: int, processes: int, *details: bytes) -> bytes:
        now, user, group, *mounts_in_tmp = details
        # The clock of a restored VM stands where the snapshot left it, and certificates would seem not yet valid.
        time.clock_settime(time.CLOCK_REALTIME, float(now))
        is_restored = bool(self._seccomp)
        if is_restored:
            write(f"{_CGROUP}/cgroup.freeze", 0)
            return b""
        self._seccomp, self._ids = seccomp, (int(user), int(group))
        os.umask(0)
        _mount_kernel_folders()
        if self._tmp is not None:
            _replace_tmp(self._tmp, mounts_in_tmp)
        _make_cgroup(memory, processes)
        write(f"{ROOT}/proc/self/oom_score_adj", -1000)
        _socket.sethostname(system_files.HOSTNAME)
        kernel.unshare(kernel.NEW_NETWORK)
        kernel.raise_loopback()
        write(f"{ROOT}/proc/sys/net/ipv4/ip_unprivileged_port_start", 0)
        resource.setrlimit(resource.RLIMIT_NOFILE, (1 << 16, 1 << 16))
        return b""

    def _confine(self) -> None:
        write(f"{_CGROUP}/cgroup.procs", 0)
        write(f"{ROOT}/proc/self/oom_score_adj", 500)
        os.chroot(ROOT)
        os.setgroups([])
        kernel.drop_privileges(self._seccomp, self._ids)

    def _passed_limit(self) -> str | None:
        if _figure("memory.events", b"oom_kill"):
            return "memory"
        return "processes" if _figure("pids.events", b"max") else None

    def _measure(self) -> tuple[int, int]:
        return _figure("cpu.stat", b"usage_usec"), _figure("memory.stat", b"anon") + _figure("memory.stat", b"shmem")

    def _kill_all(self) -> bool:
        write(f"{_CGROUP}/cgroup.kill", 1)
        return bool(_figure("cgroup.events", b"populated"))

    def _end(self) -> bytes:
        super()._end()
        # What the programs wrote has to reach the host before the VM is killed.
        os.sync()
        return b""

    def _freeze(self, _: int) -> bytes:
        write(f"{_CGROUP}/cgroup.freeze", 1)
        while not _figure("cgroup.events", b"frozen"):
            os.sched_yield()
        os.sync()
        # A restored VM has other files behind the same names, and should remember as few as it can.
        write(f"{ROOT}/proc/sys/vm/drop_caches", 2)
        return b""


def main(vsock_port: str = "", tmp: str = "") -> None:
    """Without a port, the wire is standard input. `tmp` is a descriptor for `VmAgent`."""
    agent = VmAgent(int(tmp) if tmp else None)
    if not vsock_port:
        descriptor = os.dup(0)
        return agent.serve(descriptor, descriptor)
    # The host hangs up for a snapshot, and then it, or the host of a restored copy, listens again.
    while True:
        connection = _socket.socket(_socket.AF_VSOCK)
        # Linux resets a connection whose packets' overhead outgrows its buffer, and libkrun sends many small ones.
        for option in (_socket.SO_VM_SOCKETS_BUFFER_MAX_SIZE, _socket.SO_VM_SOCKETS_BUFFER_SIZE):
            connection.setsockopt(_socket.AF_VSOCK, option, _VSOCK_BUFFER)
        if connection.connect_ex((_socket.VMADDR_CID_HOST, int(vsock_port))) == 0:
            descriptor = connection.detach()
            agent.serve(descriptor, descriptor)
        connection.close()
        time.sleep(_RETRY_SECONDS)


def _mount_kernel_folders() -> None:
    mount("proc", f"{ROOT}/proc", "proc", kernel.NO_SETUID, "hidepid=2")
    system_files.mount_dev(f"{ROOT}/dev", "50%")
    for name, numbers in system_files.DEVICES.items():
        os.mknod(f"{ROOT}/dev/{name}", 0o20666, os.makedev(*numbers))


def _replace_tmp(descriptor: int, kept: list[bytes]) -> None:
    """The mounts within it stay as they were."""
    old, new = f"{ROOT}/tmp/".encode(), f"{ROOT}/proc/self/fd/{descriptor}/".encode()
    for source, target in [] if b"." in kept else [*((old + path, new + path) for path in kept), (new, old)]:
        mount(source, target, flags=kernel.BIND | kernel.RECURSIVE)
    os.close(descriptor)


def _make_cgroup(memory: int, processes: int) -> None:
    mount("cgroup2", _CGROUPS, "cgroup2", kernel.NO_SETUID)
    write(f"{_CGROUPS}/cgroup.subtree_control", "+memory +pids")
    os.mkdir(_CGROUP, 0o755)
    write(f"{_CGROUP}/memory.max", memory or "max")
    write(f"{_CGROUP}/pids.max", processes or "max")


def _figure(name: str, key: bytes) -> int:
    with open(f"{_CGROUP}/{name}", "rb", buffering=0) as file:
        words = file.read().split()
    return int(words[words.index(key) + 1])
