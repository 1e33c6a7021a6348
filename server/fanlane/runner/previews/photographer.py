"""The process that photographs the base, and each lane as it ends. It lasts until no runner is left to wait for."""

import asyncio
import os
import signal
from dataclasses import replace

from fanlane.compare.execution import Work
from fanlane.model.errors import FanlaneError
from fanlane.model.preview import BASE, Preview, Shot
from fanlane.model.run import Lease, Run
from fanlane.model.text import one_line, printable, without_colour
from fanlane.runner.checks.jobs import Checks
from fanlane.runner.failures import explain
from fanlane.runner.launch import Handover
from fanlane.runner.liveness.heartbeat import heartbeat
from fanlane.runner.liveness.lease import abandoned, lock_file
from fanlane.runner.previews import camera, files
from fanlane.runner.previews.app import Heard, running_app
from fanlane.runner.previews.leases import is_cancelled
from fanlane.runner.previews.subjects import Subject, as_apps_see, conditions, is_ready, is_set_up, subjects
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.shielding import in_thread
from fanlane.store.store import Store

_LOOK_SECONDS = 0.2


async def photograph_run(store: Store, handover: Handover) -> None:
    if run := store.runs.get(handover.lease.run):
        stopped = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stopped.set)
        with heartbeat(lock_file(store, handover.lease)):
            async with Sandboxes(store, as_apps_see(run), handover.lease, handover.secrets) as sandboxes:
                await _Photographer(sandboxes).work(stopped)
        files.prune_pictures(store, run.id)


class _Photographer:
    def __init__(self, sandboxes: Sandboxes) -> None:
        self._sandboxes, self._store, self._run = sandboxes, sandboxes.store, sandboxes.run
        assert self._run.facts.previews
        self._app = self._run.facts.previews.app
        self._checks = Checks(sandboxes, self._store.home.objects(self._run.id))
        # A dev server and a browser take about two processors, and the lanes' checks come first.
        self._slots = asyncio.Semaphore(min(sandboxes.settings.parallel, max(2, (os.cpu_count() or 1) // 4)))
        self._tasks: dict[str, asyncio.Task[None]] = {}
        """By subject."""
        self._previews: dict[str, asyncio.Task[None]] = {}
        """By key."""

    async def work(self, stopped: asyncio.Event) -> None:
        try:
            seen = None
            while not stopped.is_set() and (run := self._wanted()):
                finished = [name for name, task in self._tasks.items() if task.done()]
                for name in finished:
                    self._tasks.pop(name).result()
                lanes = [(lane.id, lane.turn, lane.state, is_ready(run, lane)) for lane in run.lanes]
                if finished or seen != (run.review_revision, lanes, is_set_up(run)):
                    seen = run.review_revision, lanes, is_set_up(run)
                    self._begin_due(run)
                if not self._tasks and not any(each.drives and self._is_alive(each) for each in run.leases):
                    return
                await asyncio.sleep(_LOOK_SECONDS)
        finally:
            tasks = [*self._tasks.values(), *self._previews.values()]
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            await self._checks.close()

    def _wanted(self) -> Run | None:
        """The run, for as long as these pictures are the ones that it wants."""
        lease, run = self._sandboxes.lease, self._store.runs.get(self._run.id)
        is_own = run and run.facts.previews and run.facts.previews.photographer == lease.token
        is_same = run and is_own and conditions(run) == conditions(self._run)
        return run if is_same and not is_cancelled(self._store, lease) else None

    def _is_alive(self, lease: Lease) -> bool:
        with abandoned(self._store, lease) as is_dead:
            return not is_dead

    def _begin_due(self, run: Run) -> None:
        assert run.facts.previews
        if not (is_set_up(run) or run.facts.previews.round):
            return  # A setup that has failed is tried again only when the user asks.
        for name, subject in subjects(self._store, run).items():
            is_taken = run.facts.previews.taken.get(name) == subject.stamp and self._load(subject)
            if subject.is_ready and not is_taken and name not in self._tasks:
                self._tasks[name] = asyncio.create_task(self._take(subject))

    def _load(self, subject: Subject) -> Preview | None:
        return files.load(files.folder_of(self._store.home, self._run.id, subject.key))

    def _now(self) -> dict[str, Subject]:
        run = self._store.runs.get(self._run.id)
        return subjects(self._store, run) if run and conditions(run) == conditions(self._run) else {}

    async def _take(self, before: Subject) -> None:
        work: Work | Exception = Work(())
        try:
            work = work if before.id == BASE else await self._checks.work(before.id, before.changes)
        except (FanlaneError, OSError) as error:
            work = error
        subject = self._now().get(before.id)  # Its key now has the packages.
        if subject and subject.is_ready and subject.changes == before.changes:
            await self._have(subject, work)
            with self._store.database.transaction():
                run = self._store.runs.get(self._run.id)
                if run and run.facts.previews and self._now().get(subject.id) == subject:
                    taken = {**run.facts.previews.taken, subject.id: subject.stamp}
                    self._store.runs.update(run.id, previews=replace(run.facts.previews, taken=taken))

    async def _have(self, subject: Subject, work: Work | Exception) -> None:
        if not self._load(subject):
            if subject.key not in self._previews or self._previews[subject.key].done():
                self._previews[subject.key] = asyncio.create_task(self._photograph(subject, work))
            await asyncio.shield(self._previews[subject.key])

    async def _photograph(self, subject: Subject, work: Work | Exception) -> None:
        sandboxes, heard, pictures = self._sandboxes, Heard(), dict[int, bytes]()
        try:
            if isinstance(work, Exception):
                raise work
            async with self._slots, running_app(sandboxes, self._checks, subject.spec, work, self._app, heard) as app:
                taken = await camera.photograph(app, self._app.pages)
            shots, pictures = await camera.mark(sandboxes, subject.spec, taken, await self._base_pictures(subject))
        except Exception as error:  # One app's failure is a value, which takes no other down.
            cause = one_line(explain(error, self._store.home.runner_log(self._run.id)), 400)
            shots = (Shot(cause),) * len(self._app.pages)
        preview = Preview(shots, printable(without_colour(heard.output.text).replace("\r", "")), tuple(heard.denied))
        async with sandboxes.temporary_folder() as scratch:
            folder = files.folder_of(self._store.home, self._run.id, subject.key)
            await in_thread(files.save, preview, pictures, scratch / "draft", folder)

    async def _base_pictures(self, subject: Subject) -> dict[int, bytes]:
        base = self._now().get(BASE)
        if base is None or base.key == subject.key:
            return {}
        await self._have(base, Work(()))
        folder, preview = files.folder_of(self._store.home, self._run.id, base.key), self._load(base)
        pages = (page for page, shot in enumerate(preview.shots if preview else ()) if not shot.problem)
        return {page: files.picture_in(folder, page).read_bytes() for page in pages}
