"""Runs the user's own commands, the setup and the check, in fresh sandboxes that have no key."""

import asyncio
import contextlib
import os
import stat
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from fanlane.agents.process import exit_status, pieces
from fanlane.compare.execution import REPORTS, Execution, Job
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs
from fanlane.model.lane import LaneSpec
from fanlane.model.network import Event, HostDenied
from fanlane.model.snapshot import Setup
from fanlane.model.text import duration, one_line, printable
from fanlane.runner.patience import in_thread
from fanlane.runner.site import Connection, Site
from fanlane.workspace.lane import lay_changes, prepare_lane
from fanlane.workspace.setup import find_setup, keep_setup
from fanlane.workspace.shelf import SnapshotFiles
from fanlane.workspace.untrusted import Untrusted
from fanlane_providers.api import Bind, Mount, ProviderError

if TYPE_CHECKING:
    from fanlane.compare.judge import Judge

_MOST_OUTPUT = 8 << 20
_MOST_REPORTS = 200


@dataclass(frozen=True)
class _Ran:
    status: int | None
    output: bytes
    problem: str


class Checks:
    def __init__(self, site: Site, blobs: Blobs, command: str | None = None) -> None:
        self._site, self._blobs = site, blobs
        self.command = command or site.settings.check
        self._judges: dict[str | None, Judge] = {}
        self._setups: dict[str | None, asyncio.Task[Setup]] = {}
        self._slots = asyncio.Semaphore(min(site.settings.parallel, max(2, os.cpu_count() or 1)))

    async def setup(self, spec: LaneSpec) -> Setup | None:
        """What the setup command made of the snapshot. It runs once for all lanes with this image."""
        command = self._site.settings.setup
        if command is None:
            return None
        if spec.image not in self._setups:
            self._setups[spec.image] = asyncio.create_task(self._set_up(replace(spec, installed=None), command))
        return await asyncio.shield(self._setups[spec.image])

    async def close(self) -> None:
        """Ends a setup that no lane waits for any more."""
        for task in self._setups.values():
            task.cancel()
        await asyncio.gather(*self._setups.values(), return_exceptions=True)

    async def _set_up(self, spec: LaneSpec, command: str) -> Setup:
        site, key = self._site, f"{command}\0{spec.image}"
        if found := find_setup(site.snapshot, key):
            return found
        site.store.runs.update(site.run.id, activity="running the setup")
        try:
            async with site.passing_folder() as folder:
                ran = await self._run(spec, folder, command, {}, (), None)
                output = printable(ran.output.decode(errors="replace"))
                site.store.home.setup_log(site.run.id).write_text(output)
                if ran.status != 0:
                    last = one_line(output.strip().rpartition("\n")[2], 120)
                    raise FanlaneError(
                        f"the setup {ran.problem or f'exited with status {ran.status}'}{f': {last}' if last else ''}. "
                        f"Its output is in {site.store.home.setup_log(site.run.id)}"
                    )
                return await in_thread(keep_setup, site.snapshot, key, folder / "workspace")
        finally:
            site.store.runs.update(site.run.id, activity="")

    def judge(self, spec: LaneSpec) -> "Judge":
        from fanlane.compare.judge import Judge

        assert self.command
        if spec.image not in self._judges:
            execute = partial(self._execute, replace(spec, installed=None))
            folder = self._site.snapshot.project.folder
            self._judges[spec.image] = Judge(
                self.command, execute, self._blobs, SnapshotFiles(self._site.snapshot).read, folder=folder
            )
        return self._judges[spec.image]

    async def _execute(self, spec: LaneSpec, job: Job) -> Execution:
        site, changes, command, env = self._site, job.changes, job.command, dict(job.env)
        try:
            setup = await self.setup(spec)
            async with self._slots, site.passing_folder() as folder:
                await in_thread(lay_changes, site.snapshot, folder / "workspace", changes, self._blobs, setup)
                (folder / "reports").mkdir()
                reports = Bind(folder / "reports", Path(REPORTS), writable=True)
                ran = await self._run(spec, folder, command, env, (reports,), setup)
                return Execution(ran.status, ran.output, await in_thread(_read_reports, reports.source), ran.problem)
        except (FanlaneError, ProviderError, OSError) as error:
            return Execution(None, b"", problem=f"did not start: {one_line(str(error))}")

    async def _run(
        self,
        spec: LaneSpec,
        folder: Path,
        command: str,
        env: Mapping[str, str],
        more: Sequence[Mount],
        setup: Setup | None,
    ) -> _Ran:
        site, output = self._site, bytearray()

        def listen(event: Event) -> None:
            if isinstance(event, HostDenied):
                denied.append(f"\nfanlane: {event.host} was denied. To allow it: --allow-host {event.host}\n")

        denied: list[str] = []
        overlay = (await site.probe(spec.provider)).overlay
        workspace = await in_thread(prepare_lane, site.snapshot, folder / "workspace", overlay, setup)
        connection = Connection(f"command-{folder.name}", site.settings.keyless, folder / "network.jsonl", listen)
        status, problem = None, ""
        async with site.sandbox(spec, workspace, folder / "home", connection, more) as opened:
            process = await opened.sandbox.exec(("sh", "-c", 'exec sh -c "$0" 2>&1 </dev/null', command), env)
            try:
                async with asyncio.timeout(site.settings.time_limit):
                    async for piece in pieces(process, process.stdout):
                        output += piece
                        del output[:-_MOST_OUTPUT]
                    status = await exit_status(process)
            except TimeoutError:
                problem = f"timed out after {duration(site.settings.time_limit)}"
            if breach := opened.sandbox.breach:
                status, problem = None, f"was ended: {breach}"
        return _Ran(status, bytes(output) + "".join(denied).encode(), problem)


def _read_reports(folder: Path) -> list[bytes]:
    reports: list[bytes] = []
    room = 4 * _MOST_OUTPUT
    with Untrusted(folder, unlock=True) as files:
        for path, found in files.walk():
            if path.endswith(".xml") and stat.S_ISREG(found.st_mode) and found.st_size <= room:
                with contextlib.suppress(OSError), files.open(path) as file:
                    reports.append(file.read(found.st_size))
                    room -= found.st_size
            if len(reports) == _MOST_REPORTS:
                break
    return reports
