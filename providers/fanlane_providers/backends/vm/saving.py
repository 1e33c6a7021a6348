"""Snapshots and forks. The monitor saves the VM's memory, and the writable mounts are copied on the host meanwhile."""

import asyncio
import os
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fanlane_providers.api import Bind, ProviderError, Sandbox, SandboxSpec
from fanlane_providers.backends.vm.machine import Plan, VmRuntime, boot
from fanlane_providers.common.records import remove_tree
from fanlane_providers.common.sandbox import ManagedSandbox
from fanlane_providers.common.text import last_line
from fanlane_providers.linux.probing import find_program

# Nothing is removed until the whole copy stands beside it, so a full disk loses nothing.
_REPLACE = """test -d "$1" || exec cp -aT -- "$1" "$2"
mkdir -p -- "$2"
cp -aT --reflink=auto -- "$1" "$2/$3" || { rm -rf -- "$2/$3"; exit 1; }
find "$2" -mindepth 1 -maxdepth 1 ! -name "$3" -exec rm -rf -- {} +
find "$2/$3" -mindepth 1 -maxdepth 1 -exec mv -t "$2" -- {} +
rmdir -- "$2/$3"
"""

type Create = Callable[[SandboxSpec, Callable[["SavingSandbox"], Awaitable[None]]], Awaitable[Sandbox]]


@dataclass(frozen=True)
class _Saved:
    memory: str
    """The monitor's name for it."""
    files: dict[Path, Path]
    """The copy of each writable mount, by target."""


class SavingSandbox(ManagedSandbox[VmRuntime]):
    def __init__(self, plan: Plan, remove: Callable[[], Awaitable[None]], create: Create) -> None:
        super().__init__(plan.spec, partial(boot, plan), remove)
        self.plan, self._create = plan, create
        self._saved: dict[str, _Saved] = {}

    async def snapshot(self) -> str:
        """Programs started by `exec` end. Their daemons go on, and are in the snapshot."""
        name = f"snapshot-{secrets.token_hex(6)}"
        files = {target: self.plan.folder / name / str(number) for number, target in enumerate(self.plan.writable)}
        async with self._turn:
            runtime = self._checked()
            with self._errors("save"):
                (self.plan.folder / name).mkdir()
                self._saved[name] = _Saved(
                    await runtime.snapshot(name, partial(_copy, self.plan.writable, files)), files
                )
        return name

    async def restore(self, snapshot: str) -> None:
        if snapshot not in self._saved:
            raise ProviderError(f"the sandbox {self._spec.name} has no snapshot {snapshot!r}. Take one first.")
        for shown in (mount.source for mount in self._spec.mounts if isinstance(mount, Bind) and not mount.writable):
            if any(shown.resolve().is_relative_to(side) for side in self.plan.writable.values()):
                raise ProviderError(f"restoring would replace {shown}, which is read-only. Work on a copy instead.")
        async with self._turn:
            self._check_not_over()
            await self._stop()
            await self._start_from(self._saved[snapshot])

    async def fork(self, spec: SandboxSpec) -> Sandbox:
        async def start(child: SavingSandbox) -> None:
            if (child._spec.limits, child._spec.image) != (self._spec.limits, self._spec.image):
                raise ProviderError("a fork has the memory of its parent. Give it the same limits and image.")
            sides = child.plan.writable
            if sides.keys() != self.plan.writable.keys():
                raise ProviderError("a fork has the writable mounts of its parent. Give it the same targets.")
            if used := [side for side in sides.values() if side.is_dir() and any(side.iterdir())]:
                raise ProviderError(f"{used[0]} is not empty, and a fork would replace its files. Give an empty one.")
            name = await self.snapshot()
            try:
                await _replace(self.plan.snapshots / name, child.plan.snapshots / name)
                await child._start_from(self._saved[name])
            finally:
                del self._saved[name]
                await asyncio.to_thread(remove_tree, str(self.plan.folder / name))

        return await self._create(spec, start)

    async def _start_from(self, saved: _Saved) -> None:
        with self._errors("restore"):
            await _copy(saved.files, self.plan.writable)
        await self._start(partial(boot, self.plan, snapshot=saved.memory))


async def _copy(sources: dict[Path, Path], places: dict[Path, Path]) -> None:
    for target, source in sources.items():
        await _replace(source, places[target])


async def _replace(source: Path, place: Path) -> None:
    """Keeps links as links, and an overlay's marks."""
    # In a user namespace, the owner can read and replace files of any mode.
    owner = (find_program("bwrap") or "bwrap", "--bind", "/", "/", "--cap-add", "ALL", "--die-with-parent")
    process = await asyncio.create_subprocess_exec(
        *(*owner, "/bin/sh", "-ec", _REPLACE, "sh", source, place, f".restoring-{secrets.token_hex(6)}"),
        env={"PATH": os.defpath},
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
    )
    _, errors = await process.communicate()
    if process.returncode:
        raise OSError(f"cannot copy {source} to {place}: {last_line(errors)}. Free some space, and try again.")
