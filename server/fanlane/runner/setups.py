"""Runs the user's setup command once for all lanes that have the same image."""

import asyncio
from dataclasses import replace

from fanlane.model.errors import FanlaneError
from fanlane.model.lane import LaneSpec
from fanlane.model.snapshot import Setup
from fanlane.model.text import one_line, printable
from fanlane.runner.commands import run_command
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.shielding import in_thread
from fanlane.workspace.lane.setup import find_setup, save_setup
from fanlane.workspace.outside.caches import caches_of


class Setups:
    def __init__(self, sandboxes: Sandboxes) -> None:
        self._sandboxes = sandboxes
        self._tasks: dict[str | None, asyncio.Task[Setup]] = {}

    async def of(self, spec: LaneSpec) -> Setup | None:
        """What the setup command made of the snapshot."""
        command = self._sandboxes.settings.setup
        if command is None:
            return None
        if spec.image not in self._tasks:
            self._tasks[spec.image] = asyncio.create_task(self._set_up(replace(spec, installed=None), command))
        return await asyncio.shield(self._tasks[spec.image])

    async def close(self) -> None:
        """Ends a setup that no lane waits for any more."""
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    async def _set_up(self, spec: LaneSpec, command: str) -> Setup:
        sandboxes, key = self._sandboxes, f"{command}\0{spec.image}"
        if found := find_setup(sandboxes.snapshot, key):
            return found
        sandboxes.store.runs.update(sandboxes.run.id, activity="running the setup")
        try:
            async with sandboxes.temporary_folder() as folder:
                ran = await run_command(sandboxes, spec, folder, command, {})
                output = printable(ran.output.decode(errors="replace"))
                sandboxes.store.home.setup_log(sandboxes.run.id).write_text(output)
                if ran.status != 0:
                    last = one_line(output.strip().rpartition("\n")[2], 120)
                    raise FanlaneError(
                        f"the setup {ran.problem or f'exited with status {ran.status}'}{f': {last}' if last else ''}. "
                        f"Its output is in {sandboxes.store.home.setup_log(sandboxes.run.id)}"
                    )
                return await in_thread(
                    save_setup, sandboxes.snapshot, key, folder / "workspace", caches_of(folder / "home")
                )
        finally:
            sandboxes.store.runs.update(sandboxes.run.id, activity="")
