"""Runs the user's setup command, or the install of the lanes' own dependencies, once for all lanes with one image."""

import asyncio
import shlex
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path

from fanlane.model.errors import FanlaneError
from fanlane.model.images import Install
from fanlane.model.lane import LaneSpec
from fanlane.model.snapshot import Setup, Snapshot
from fanlane.model.text import one_line, printable
from fanlane.runner.checks.cache import digest
from fanlane.runner.commands import run_command
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.shielding import in_thread
from fanlane.workspace.lane.installed import save_installed, with_installed
from fanlane.workspace.lane.setup import find_setup, save_setup
from fanlane.workspace.outside.caches import caches_of


class Setups:
    def __init__(self, sandboxes: Sandboxes) -> None:
        self._sandboxes = sandboxes
        self._tasks: dict[str | None, asyncio.Task[Setup | None]] = {}

    async def of(self, spec: LaneSpec) -> Setup | None:
        """What the setup command or the install made of the snapshot."""
        spec = spec if self._sandboxes.settings.setup is None else spec.for_shell
        if spec.image not in self._tasks:
            settings, plain = self._sandboxes.settings, replace(spec, installed=None)
            if settings.setup is not None:
                self._tasks[spec.image] = asyncio.create_task(self._set_up(plain, settings.setup))
            elif settings.install:
                self._tasks[spec.image] = asyncio.create_task(self._install(plain, settings.install))
            else:
                return None
        return await asyncio.shield(self._tasks[spec.image])

    async def close(self) -> None:
        """Ends a setup that no lane waits for any more."""
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _set_up(self, spec: LaneSpec, command: str) -> Setup:
        snapshot, key = self._sandboxes.snapshot, f"{command}\0{spec.image}"
        key += self._sandboxes.gpu  # An installer picks its packages by the GPU that it finds.
        if found := find_setup(snapshot, key):
            return found
        async with self._after(spec, command, "the setup", "running the setup") as folder:
            return await in_thread(save_setup, snapshot, key, folder / "workspace", caches_of(folder / "home"))

    async def _install(self, spec: LaneSpec, install: Install) -> Setup | None:
        sandboxes, root = self._sandboxes, self._sandboxes.run.root
        snapshot, builds = sandboxes.snapshot, sandboxes.store.home.builds(root)
        recipe, image = sandboxes.settings.recipes.get(spec.image or ""), await sandboxes.image(spec)
        toolchain = recipe.toolchain if recipe else image.id if image else spec.image
        command, inputs = await in_thread(_install_for, snapshot)
        key = digest(command, inputs, toolchain, image and image.architecture)
        found = find_setup(snapshot, key) or await in_thread(with_installed, snapshot, builds, key)
        if found or not command or not install.registries:
            return found
        command, fix = f"cd {shlex.quote(str(root))} && {command}", ". To install them your way, give a setup command"
        async with self._after(spec, command, "installing the dependencies", "installing dependencies", fix) as folder:
            await in_thread(save_installed, snapshot, builds, key, folder / "workspace", caches_of(folder / "home"))
        return await in_thread(with_installed, snapshot, builds, key)

    @asynccontextmanager
    async def _after(self, spec: LaneSpec, command: str, name: str, doing: str, fix: str = "") -> AsyncIterator[Path]:
        """The folder of a sandbox in which the command has succeeded."""
        sandboxes, install = self._sandboxes, self._sandboxes.settings.install
        log = sandboxes.store.home.setup_log(sandboxes.run.id)
        await sandboxes.image(spec)  # Building it is an activity of its own.
        sandboxes.store.runs.update(sandboxes.run.id, activity=doing)
        try:
            async with sandboxes.temporary_folder() as folder:
                policy = install.registries if install else None
                ran = await run_command(sandboxes, spec, folder, command, {}, policy=policy)
                log.write_text(output := printable(ran.output.decode(errors="replace")))
                if ran.status != 0:
                    last = one_line(output.strip().rpartition("\n")[2], 120)
                    raise FanlaneError(
                        f"{name} {ran.problem or f'exited with status {ran.status}'}{f': {last}' if last else ''}. "
                        f"Its output is in {log}{fix}"
                    )
                yield folder
        finally:
            sandboxes.store.runs.update(sandboxes.run.id, activity="")


def _install_for(snapshot: Snapshot) -> tuple[str, str]:
    """The command, and a digest of what it reads. A run's snapshot can be another than it was planned with."""
    from fanlane.ecosystems.checks.fresh_install import inputs_digest, install_steps, joined
    from fanlane.workspace.snapshot.as_folder import as_folder

    steps = install_steps(root := as_folder(snapshot, {}))
    return joined(steps), inputs_digest(root, steps)
