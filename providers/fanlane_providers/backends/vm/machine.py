"""The runtime of a sandbox that is a VM: its jail, its monitor and the link to its agent."""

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

from fanlane_providers.api import Authority, Bind, Mount, Provider, SandboxSpec
from fanlane_providers.backends.vm import jail
from fanlane_providers.common.agent_runtime import AgentRuntime
from fanlane_providers.common.forwarding import short_address
from fanlane_providers.common.link import Link
from fanlane_providers.common.program import tail
from fanlane_providers.common.records import remove_tree
from fanlane_providers.common.text import last_line
from fanlane_providers.guest import wire
from fanlane_providers.guest.vm import ROOT
from fanlane_providers.linux import identity

_PATIENCE_SECONDS, _END_SECONDS = 900, 60
_WIRE = "wire"
_booting = WeakKeyDictionary[asyncio.AbstractEventLoop, asyncio.Semaphore]()


@dataclass(frozen=True)
class Plan:
    """All that it takes to start a sandbox's VM, as often as is needed."""

    spec: SandboxSpec
    """It always has a memory limit."""
    authority: Authority
    folder: Path
    jails: Provider
    mounts: tuple[Mount, ...]
    """The jail's."""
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
    def in_tmp(self) -> list[Path]:
        """The caller's mounts below /tmp, relative to it, parents first."""
        top, own = Path(f"{jail.SHARED}{ROOT}/tmp"), Bind(self.folder.resolve() / "lane/tmp", Path(), writable=True)
        below = [each for each in self.mounts if each.target.is_relative_to(top) and each != replace(own, target=top)]
        return [each.target.relative_to(top) for each in below]

    @property
    def snapshots(self) -> Path:
        return self.folder / "snapshots"


class _MonitorProcess:
    def __init__(self, plan: Plan, process: asyncio.subprocess.Process) -> None:
        self._plan, self._process = plan, process
        self._failure = asyncio.create_task(_why_it_ended(process))

    async def attach(self, listener: socket.socket) -> Link:
        """Waits for the agent to connect, and has it build the sandbox or, after a snapshot, let it go on."""
        connection, _ = await self._while_alive(asyncio.get_running_loop().sock_accept(listener))
        link = Link(connection, self._plan.spec.sockets)
        try:
            # QEMU connects before the guest has booted.
            await self._while_alive(self._greeted(link))
            await link.set_up(self._plan.spec.limits, time.time(), *identity.user_and_group(), *self._plan.in_tmp)
        except BaseException:
            await link.close()
            raise
        return link

    async def _greeted(self, link: Link) -> None:
        try:
            await link.greeting()
        except OSError:
            # The monitor is about to say why.
            await asyncio.Future()

    async def save(self, name: str) -> str:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(f"{name}\n".encode())
        if not (saved := await self._while_alive(self._process.stdout.readline())):
            await self._while_alive(asyncio.Future())
        return saved.decode(errors="replace").strip()

    async def _while_alive[T](self, work: Awaitable[T]) -> T:
        task = asyncio.ensure_future(work)
        try:
            await asyncio.wait([task, self._failure], timeout=_PATIENCE_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if task.done():
                return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])
        reason = self._failure.result() if self._failure.done() else f"no answer in {_PATIENCE_SECONDS} s"
        raise OSError(f"its VM failed: {reason}.")


class VmRuntime(AgentRuntime):
    def __init__(self, plan: Plan, monitor: _MonitorProcess, link: Link) -> None:
        super().__init__(link, plan.spec, plan.authority)
        self._plan, self._monitor = plan, monitor

    async def snapshot(self, name: str, meanwhile: Callable[[], Awaitable[None]]) -> str:
        """Saves the VM's memory, and runs `meanwhile` before any program goes on. Returns a name for `boot`."""
        await self.link.ask(wire.FREEZE)
        await self.link.close()
        try:
            saved = await self._monitor.save(name)
            await meanwhile()
        finally:
            with _listening(self._plan.own) as listener:
                self.link = await self._monitor.attach(listener)
        return saved

    async def end(self) -> None:
        try:
            await self.end_programs(_END_SECONDS)
        finally:
            await self.link.close()


async def boot(plan: Plan, undo: contextlib.AsyncExitStack, snapshot: str | None = None) -> VmRuntime:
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
    async with _boots():
        jailed = await plan.jails.create(SandboxSpec(spec.name, spec.owner, plan.folder, plan.mounts, jail.OWN, env))
        undo.push_async_callback(jailed.hand_back)
        with _listening(plan.own) as listener:
            script = str(jail.MONITORS / f"{plan.monitor}.py")
            monitor = _MonitorProcess(plan, await jailed.exec([jail.PYTHON, "-SPB", script, json.dumps(settings)]))
            runtime = VmRuntime(plan, monitor, await monitor.attach(listener))
    undo.push_async_callback(runtime.end)
    return runtime


def _boots() -> asyncio.Semaphore:
    """A boot keeps a processor busy, and in a crowd each would miss its monitor's deadlines."""
    return _booting.setdefault(asyncio.get_running_loop(), asyncio.Semaphore(2 * len(os.sched_getaffinity(0))))


@contextlib.contextmanager
def _listening(folder: Path) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as listener, contextlib.ExitStack() as stack:
        with short_address(folder / _WIRE) as address:
            listener.bind(address)
        stack.callback((folder / _WIRE).unlink, missing_ok=True)
        listener.listen()
        listener.setblocking(False)
        yield listener


async def _why_it_ended(monitor: asyncio.subprocess.Process) -> str:
    assert monitor.stderr
    return last_line(await tail(monitor.stderr)) or f"its monitor ended with status {await monitor.wait()}"
