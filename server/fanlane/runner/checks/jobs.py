"""Runs the jobs that the judge asks for: lays each one's files, runs the check on them, and remembers the result."""

import asyncio
import contextlib
import os
import shlex
import stat
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from fanlane.compare import building
from fanlane.compare.diagnosis import diagnose
from fanlane.compare.execution import REPORTS, Execute, Execution, Job, Packages, Work
from fanlane.ecosystems.environments import python_environments
from fanlane.fs.tree_reader import TreeReader
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Change, Mode
from fanlane.model.lane import LaneSpec
from fanlane.model.run import BaseFailure, RunFacts, Surroundings
from fanlane.model.snapshot import Setup, Snapshot
from fanlane.model.text import one_line
from fanlane.runner.checks.cache import digest, forget, remembered
from fanlane.runner.checks.files_read import are_recorded
from fanlane.runner.commands import MOST_OUTPUT, run_command
from fanlane.runner.installation import with_cause
from fanlane.runner.own_work import lane_snapshot
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.setups import Setups
from fanlane.runner.shielding import in_thread
from fanlane.store.paths import LaneHome
from fanlane.workspace.lane.builds import compiles, save_builds
from fanlane.workspace.lane.copy_budget import FOR_A_CHECK, NO_COPIES, CopyBudget
from fanlane.workspace.lane.dependencies import Dependencies, is_build_folder, packages_digest
from fanlane.workspace.lane.packages import save_packages, site_folders
from fanlane.workspace.lane.prepare import lay_changes
from fanlane.workspace.lane.saved_folders import find_saved
from fanlane.workspace.outside.caches import caches_of, lay_caches
from fanlane.workspace.outside.mounts import COPIES
from fanlane.workspace.outside.siblings import siblings_digest
from fanlane.workspace.snapshot.store import SnapshotFiles, file_paths, record_of
from fanlane_providers.api import Bind, ProviderError

if TYPE_CHECKING:
    from fanlane.compare.judge import Judge

_MOST_REPORTS = 2000


def base_results(snapshot: Snapshot) -> Path:
    """What the check gave on the base is remembered with the snapshot, for every run that starts from it."""
    return snapshot.location / "results"


def surroundings_of(facts: RunFacts) -> Surroundings:
    snapshot = facts.snapshot
    # A snapshot of the disk is reused only while the files are unchanged, so the user's builds up to the run's start
    # match it. With unsaved buffers or a revision, only builds from before the snapshot count.
    is_of_the_disk = not snapshot.unsaved and not snapshot.revision
    until = facts.created if is_of_the_disk else (snapshot.location / "record.json").stat().st_mtime
    return facts.surroundings or Surroundings(tuple(record_of(snapshot).dependencies), (), until)


class Checks:
    def __init__(
        self, sandboxes: Sandboxes, blobs: Blobs, command: str | None = None, *, remembers: bool = True
    ) -> None:
        """Without `remembers`, only the base's results are remembered."""
        self.sandboxes, self._blobs, self._remembers = sandboxes, blobs, remembers
        self.command = command or sandboxes.settings.check
        self.setups = Setups(sandboxes)
        self._judges: dict[str | None, Judge] = {}
        self._installers: dict[str, LaneHome] = {}
        self._slots = asyncio.Semaphore(min(sandboxes.settings.parallel, max(2, os.cpu_count() or 1)))
        self._warming = asyncio.Lock()
        self._conditions: asyncio.Task[str] | None = None
        self._next: Checks | None = None

    @property
    def is_current(self) -> bool:
        """Whether its base is still the run's."""
        run = self.sandboxes.run
        return self.sandboxes.store.runs.refreshes(run.id) in (None, len(run.facts.earlier))

    def current(self) -> "Checks":
        """Those on the run's base as it is now. A refresh does not wait for runners."""
        sandboxes = self.sandboxes
        if self._next is None and not self.is_current and (run := sandboxes.store.runs.get(sandboxes.run.id)):
            self._next = Checks(sandboxes.on(run), self._blobs, self.command)
        return self._next.current() if self._next else self

    async def close(self) -> None:
        await self.setups.close()
        if self._next:
            await self._next.close()

    def judge(self, spec: LaneSpec) -> "Judge":
        from fanlane.compare.judge import Judge

        assert self.command
        if spec.image not in self._judges:
            sandboxes = self.sandboxes
            self._judges[spec.image] = Judge(
                self.command,
                self.execution_in(spec),
                self._blobs,
                SnapshotFiles(sandboxes.snapshot).read,
                folder=sandboxes.snapshot.project.folder,
                cross_tests=sandboxes.settings.cross_tests,
            )
        return self._judges[spec.image]

    def execution_in(self, spec: LaneSpec) -> Execute:
        return partial(self._execute, replace(spec, installed=None))

    async def work(self, lane: str, changes: tuple[Change, ...]) -> Work:
        """A lane's changes, and the packages that it installed. Its sandbox must have ended."""
        sandboxes, paths = self.sandboxes, [change.path for change in changes]
        home = sandboxes.store.home.lane(sandboxes.run.id, lane)
        snapshot = lane_snapshot(sandboxes.store, sandboxes.run, lane)
        kept = await in_thread(save_packages, snapshot, home.workspace, caches_of(home.home), paths, home.packages)
        if kept is None:
            return Work(changes)
        self._installers[kept.id] = home
        return Work(changes, Packages(kept.id, tuple(kept.names)))

    async def base_failure(self, spec: LaneSpec) -> BaseFailure | None:
        """Checks the base. A failure that the user can fix is not cached, so that the next check sees the fix."""
        snapshot, base = self.sandboxes.snapshot, await self.judge(spec).check(Work(()))
        start = f"{snapshot.project.folder}/".lstrip("/")
        files = [path.removeprefix(start) for path in self._files if path.startswith(start)]
        given = {change.path for change in self._surroundings.files}
        left_out = [path for path in snapshot.ignored if path not in given]
        if found := await in_thread(diagnose, base, snapshot.project.root / start, files, left_out):
            forget(base_results(snapshot))
        if found and found.install and self.sandboxes.settings.install:
            # Installing it on this machine would not reach the lanes.
            return replace(found, install="", option=found.option or "setup")
        return found

    @cached_property
    def _files(self) -> list[str]:
        return file_paths(self.sandboxes.snapshot)

    @cached_property
    def _compiles(self) -> bool:
        return compiles(self._files)

    @cached_property
    def _surroundings(self) -> Surroundings:
        return surroundings_of(self.sandboxes.run.facts)

    def _digest_conditions(self) -> str:
        """All that a result depends on, beside the job."""
        sandboxes, around = self.sandboxes, self._surroundings
        settings = replace(sandboxes.settings, parallel=0, ask=False, cross_tests=True, publish=(), keep_sandbox=False)
        folders = [sandboxes.run.root / path for path in around.dependencies]
        folders = [folder for folder in folders if not is_build_folder(folder)]
        folders += python_environments(sandboxes.run.root / sandboxes.snapshot.project.folder, sandboxes.environ)
        packages = packages_digest(dict.fromkeys((*folders, *settings.linked)))
        siblings = siblings_digest(sandboxes.store.home.run(sandboxes.run.id) / COPIES)
        path = sandboxes.environ.get("PATH")
        return digest(sandboxes.snapshot.id, settings, sandboxes.gpu, path, around.files, packages, siblings)

    async def _conditions_of(self, spec: LaneSpec) -> tuple[str, Path]:
        """Their digest, and where the base's builds under them are kept."""
        sandboxes = self.sandboxes
        await sandboxes.views(spec)  # This copies the siblings, which are among the conditions.
        self._conditions = self._conditions or asyncio.create_task(in_thread(self._digest_conditions))
        conditions = digest(await asyncio.shield(self._conditions), spec.provider, spec.image)
        name = digest(conditions, self.command, sandboxes.run.facts.surroundings)
        return conditions, sandboxes.snapshot.location / "builds" / name

    async def lay_for(self, spec: LaneSpec, job: Job, folder: Path) -> tuple[Setup | None, str]:
        """Lays a job's files in `folder` as a check has them, for a caller that runs its command. Gives that too."""
        setup, (_, builds) = await self.setups.of(spec), await self._conditions_of(spec)
        allowance = NO_COPIES if (await self.sandboxes.probe(spec.provider)).needs_image else FOR_A_CHECK
        await in_thread(self._lay, job, folder, setup, builds, allowance)
        return setup, self._with_own_environments(job)

    async def _execute(self, spec: LaneSpec, job: Job) -> Execution:
        sandboxes, is_base = self.sandboxes, not job.changes and not job.packages
        warms = is_base and job.is_whole and job.attempt == 1
        try:
            spec = spec.for_shell
            async with self._warming if warms else contextlib.nullcontext():
                if not warms and self._compiles:
                    async with self._warming:
                        pass
                conditions, builds = await self._conditions_of(spec)
                run = partial(self._run, spec, job, builds, warms=warms)
                if not is_base and not self._remembers:
                    return await run()
                results = (
                    base_results(sandboxes.snapshot) if is_base else sandboxes.store.home.results(sandboxes.run.id)
                )
                return await remembered(results, digest(conditions, job), run)
        except (FanlaneError, ProviderError, OSError) as error:
            return Execution(None, b"", problem=f"did not start: {with_cause(one_line(str(error)))}")

    async def _run(self, spec: LaneSpec, job: Job, builds: Path, *, warms: bool) -> Execution:
        sandboxes, setup = self.sandboxes, await self.setups.of(spec)
        needs_image = (await sandboxes.probe(spec.provider)).needs_image
        async with self._slots, sandboxes.temporary_folder() as folder:
            # An overlay records reads even where the disk below it does not.
            allowance = NO_COPIES if needs_image or not are_recorded(folder) else FOR_A_CHECK
            await in_thread(self._lay, job, folder, setup, builds, allowance)
            sources = await in_thread(self._sources, job.changes) if job.is_whole else []
            (folder / "reports").mkdir()
            ran = await run_command(
                sandboxes,
                spec,
                folder,
                self._with_own_environments(job),
                dict(job.env),
                more=[Bind(folder / "reports", Path(REPORTS), writable=True)],
                setup=setup,
                watched=list(dict.fromkeys(path for source in sources for path in source.witnesses)),
                warms=warms,
                is_check=True,
            )
            if warms and self._compiles and ran.status is not None:
                with contextlib.suppress(FanlaneError):  # Without these builds, later checks only take longer.
                    await in_thread(save_builds, sandboxes.snapshot, folder / "workspace", builds)
            unbuilt = () if ran.read is None else building.unbuilt(sources, ran.read)
            reports = await in_thread(_reports, folder / "reports")
            return Execution(ran.status, ran.output, reports, ran.problem, unbuilt, was_stopped=bool(ran.problem))

    def _with_own_environments(self, job: Job) -> str:
        """The job's command, with any virtualenv that a lane made, and the user lacks, on its PYTHONPATH."""
        root, found = self.sandboxes.run.root, []
        for kept in filter(None, (find_saved(self._installers[name].packages) for name in job.packages)):
            made = (folder for folder in kept.folders if not (root / folder).exists())
            found += [str(root / path) for folder in made for path in site_folders(kept, folder)]
        added = shlex.quote(":".join(found))
        return f'export PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}"{added}; {job.command}' if found else job.command

    def _lay(self, job: Job, folder: Path, setup: Setup | None, builds: Path, allowance: CopyBudget) -> None:
        around, homes = self._surroundings, [self._installers[name] for name in job.packages]
        kept = filter(None, map(find_saved, (builds, *(home.packages for home in homes))))
        dependencies = Dependencies(around.dependencies, around.built_before, list(kept))
        changes = {change.path: change for change in (*around.files, *job.changes)}
        snapshot = self.sandboxes.snapshot
        lay_changes(snapshot, folder / "workspace", list(changes.values()), self._blobs, setup, allowance, dependencies)
        for caches in (*([setup.caches] if setup else ()), *(caches_of(home.home) for home in homes)):
            lay_caches(caches, caches_of(folder / "home"))

    def _sources(self, changes: Sequence[Change]) -> list[building.Watched]:
        written = [change.path for change in changes if change.new and change.new.mode != Mode.SYMLINK]
        files = {*self._files, *written} - {change.path for change in changes if change.new is None}
        generated = tuple(self.sandboxes.snapshot.generated)
        new, base = {change.path: change.new for change in changes}, SnapshotFiles(self.sandboxes.snapshot)

        def read(path: str) -> bytes:
            return self._blobs.read(found.oid) if (found := new.get(path)) else base.read(path) or b""

        own = {path for path in files if not path.startswith(generated)}
        return building.watched(written, own, read, self.command or "") if written else []


def _reports(folder: Path) -> list[bytes]:
    reports: list[bytes] = []
    bytes_left = 4 * MOST_OUTPUT
    with TreeReader(folder, unlock=True) as files:
        for path, found in files.walk():
            if path.endswith(".xml") and stat.S_ISREG(found.st_mode) and found.st_size <= bytes_left:
                with contextlib.suppress(OSError), files.open(path) as file:
                    reports.append(file.read(found.st_size))
                    bytes_left -= found.st_size
            if len(reports) == _MOST_REPORTS:
                break
    return reports
