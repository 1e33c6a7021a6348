"""Runs the user's setup command once for all lanes that have the same image."""

import asyncio
from dataclasses import replace

from fanlane.model.errors import FanlaneError
from fanlane.model.lane import LaneSpec
from fanlane.model.snapshot import Setup
from fanlane.model.text import one_line, printable
from fanlane.runner.commands import run_command
from fanlane.runner.patience import in_thread
from fanlane.runner.site import Site
from fanlane.workspace.caches import caches_of
from fanlane.workspace.setup import find_setup, keep_setup


class Setups:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._tasks: dict[str | None, asyncio.Task[Setup]] = {}

    async def of(self, spec: LaneSpec) -> Setup | None:
        """What the setup command made of the snapshot."""
        command = self._site.settings.setup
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
        site, key = self._site, f"{command}\0{spec.image}"
        if found := find_setup(site.snapshot, key):
            return found
        site.store.runs.update(site.run.id, activity="running the setup")
        try:
            async with site.passing_folder() as folder:
                ran = await run_command(site, spec, folder, command, {})
                output = printable(ran.output.decode(errors="replace"))
                site.store.home.setup_log(site.run.id).write_text(output)
                if ran.status != 0:
                    last = one_line(output.strip().rpartition("\n")[2], 120)
                    raise FanlaneError(
                        f"the setup {ran.problem or f'exited with status {ran.status}'}{f': {last}' if last else ''}. "
                        f"Its output is in {site.store.home.setup_log(site.run.id)}"
                    )
                return await in_thread(keep_setup, site.snapshot, key, folder / "workspace", caches_of(folder / "home"))
        finally:
            site.store.runs.update(site.run.id, activity="")
