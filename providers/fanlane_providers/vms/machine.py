"""One run of a VM: its jail, its monitor and the link to its agent."""

import asyncio
import contextlib
import json
import os
import socket
import time
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakKeyDictionary

from fanlane_providers.api import Bind, Mount, Provider, ProviderError, Sandbox, SandboxSpec
from fanlane_providers.linux import identity, seccomp
from fanlane_providers.linux.layout import HOSTNAME
from fanlane_providers.linux.records import remove_tree
from fanlane_providers.vms import jail
from fanlane_providers.vms.guest import wire
from fanlane_providers.vms.guest.lane import ROOT
from fanlane_providers.vms.link import Link

_PATIENCE_SECONDS, _FAREWELL_SECONDS = 900, 60
_WIRE = "wire"
_booting = WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore]()


@dataclass(frozen=True)
class Plan:
    """All that it takes to start a sandbox's VM, as often as is needed."""

    spec: SandboxSpec
    folder: Path
    jails: Provider
    mounts: tuple[Mount, ...]
    """The jail's."""
    memory: int
    """What the programs may use, in bytes."""
    monitor: str
    settings: dict[str, object]
    """For the monitor."""
    path: str
    """Where the monitor finds programs."""
    writable: dict[Path, Path]
    """The host's side of each writable mount, /tmp among them, by target."""

    @property
    def own(self) -> Path:
        return self.folder / "vm"

    @property
    def in_tmp(self) -> list[bytes]:
        """The caller's mounts below /tmp, relative to it, parents first."""
        top, own = Path(f"{jail.SHARED}{ROOT}/tmp"), Bind(self.folder.resolve() / "lane/tmp", Path(), writable=True)
        below = [each for each in self.mounts if each.target.is_relative_to(top) and each != replace(own, target=top)]
        return [bytes(each.target.relative_to(top)) for each in below]

    @property
    def snapshots(self) -> Path:
        return self.folder / "snapshots"


class Machine:
    link: Link

    def __init__(
        self, plan: Plan, jail: Sandbox, monitor: asyncio.subprocess.Process, breached: Callable[[str], None]
    ) -> None:
        self._plan, self._jail, self._monitor, self._breached = plan, jail, monitor, breached
        self._last_words = asyncio.create_task(_last_words(monitor))
        self.pid = monitor.pid

    @classmethod
    async def start(cls, plan: Plan, breached: Callable[[str], None], snapshot: str | None = None) -> "Machine":
        spec = plan.spec
        await asyncio.to_thread(remove_tree, str(plan.own))
        plan.own.mkdir()
        env = {"PATH": plan.path, "HOME": str(jail.OWN), "PYTHONPATH": str(jail.SDK), "LANG": "C.UTF-8"}
        settings = {
            **plan.settings,
            "shared": str(jail.SHARED),
            "tmp": f"{jail.SHARED}{ROOT}/tmp",
            "agent": jail.AGENT,
            "wire": str(jail.OWN / _WIRE),
            "snapshots": str(jail.SNAPSHOTS),
            "snapshot": snapshot,
            "patience": _PATIENCE_SECONDS,
        }
        async with _boots(), contextlib.AsyncExitStack() as undo:
            cell = await plan.jails.create(SandboxSpec(spec.name, spec.owner, plan.folder, plan.mounts, jail.OWN, env))
            undo.push_async_callback(cell.hand_back)
            with _listening(plan.own) as listener:
                script = str(jail.MONITORS / f"{plan.monitor}.py")
                monitor = await cell.exec([jail.PYTHON, "-SPB", script, json.dumps(settings)])
                machine = cls(plan, cell, monitor, breached)
                await machine._attach(listener)
            undo.pop_all()
        return machine

    async def _attach(self, listener: socket.socket) -> None:
        spec, (user, group) = self._plan.spec, identity.user_and_group()
        connection, _ = await self._while_alive(asyncio.get_running_loop().sock_accept(listener))
        self.link = Link(connection, spec.sockets, self._breached)
        limits = {"memory.max": self._plan.memory, "pids.max": spec.limits.processes}
        lane = {
            "user": user,
            "group": group,
            "hostname": HOSTNAME,
            "in_tmp": self._plan.in_tmp,
            "seccomp": seccomp.bpf_program(),
            "limits": {name: value for name, value in limits.items() if value},
        }
        try:
            # QEMU connects before the guest has booted.
            await self._while_alive(self.link.greeted.wait())
            await self.link.ask(wire.SET_UP, lane, list(spec.sockets), time.time())
        except BaseException:
            self.link.wire.close()
            raise

    async def _while_alive[T](self, work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        try:
            await asyncio.wait([task, self._last_words], timeout=_PATIENCE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])
        reason = self._last_words.result() if self._last_words.done() else f"no answer in {_PATIENCE_SECONDS} s"
        raise ProviderError(f"its VM failed: {reason}.")

    async def snapshot(self, name: str, meanwhile: Callable[[], Awaitable[None]]) -> str:
        """Saves the VM's memory, and runs `meanwhile` before any program goes on. Returns a name for `start`."""
        assert self._monitor.stdin and self._monitor.stdout
        await self.link.ask(wire.FREEZE)
        self.link.wire.close()
        try:
            self._monitor.stdin.write(f"{name}\n".encode())
            saved = await self._while_alive(self._monitor.stdout.readline())
            if not saved:
                await self._while_alive(asyncio.Future())
            await meanwhile()
        finally:
            with _listening(self._plan.own) as listener:
                await self._attach(listener)
        return saved.decode(errors="replace").strip()

    async def end(self) -> None:
        """A guest that does not answer loses what it has not yet written."""
        try:
            with contextlib.suppress(ProviderError, TimeoutError):
                await asyncio.wait_for(self.link.ask(wire.END), _FAREWELL_SECONDS)
        finally:
            self.link.wire.close()
            await self._jail.hand_back()


def _boots() -> asyncio.Semaphore:
    """A boot keeps a processor busy, and in a crowd each would miss its monitor's deadlines."""
    return _booting.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(2 * len(os.sched_getaffinity(0))))


@contextlib.contextmanager
def _listening(folder: Path) -> Iterator[socket.socket]:
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, descriptor := os.open(folder, os.O_PATH))
        listener = stack.enter_context(socket.socket(socket.AF_UNIX))
        # An address holds 108 bytes, and the name of a descriptor always fits.
        listener.bind(f"/proc/self/fd/{descriptor}/{_WIRE}")
        stack.callback((folder / _WIRE).unlink, missing_ok=True)
        listener.listen()
        listener.setblocking(False)
        yield listener


async def _last_words(monitor: asyncio.subprocess.Process) -> str:
    assert monitor.stderr
    tail = b""
    while piece := await monitor.stderr.read(1 << 16):
        tail = (tail + piece)[-2000:]
    line = tail.decode(errors="replace").strip().rpartition("\n")[2]
    return "".join(filter(str.isprintable, line)).rstrip(".") or f"its monitor ended with status {await monitor.wait()}"
