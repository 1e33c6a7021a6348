"""A subject's app in a sandboxed browser that the user drives. A front end holds the sandbox while someone watches."""

import asyncio
import os
from collections.abc import Callable

from fanlane.browser.desktop import Desktop, open_desktop
from fanlane.compare.execution import Work
from fanlane.model.errors import FanlaneError
from fanlane.model.preview import BASE
from fanlane.model.run import Lease, Run
from fanlane.model.text import one_line
from fanlane.runner.checks.jobs import Checks
from fanlane.runner.failures import explain
from fanlane.runner.launch import Secrets
from fanlane.runner.liveness.heartbeat import heartbeat
from fanlane.runner.liveness.lease import end_lease, lock_file
from fanlane.runner.previews.app import Heard, running_app
from fanlane.runner.previews.leases import is_cancelled, take_preview_lease
from fanlane.runner.previews.subjects import Subject, as_apps_see, conditions, subjects
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.shielding import in_thread
from fanlane.store.store import Store

_LOOK_SECONDS = 0.2
_UNWATCHED_SECONDS = 5
"""Long enough for a page to be loaded again."""


class LiveApp:
    def __init__(self, store: Store, run_id: str, name: str, page: int, secrets: Callable[[Run], Secrets]) -> None:
        self._store, self._run_id, self._name, self._page, self._secrets = store, run_id, name, page, secrets
        self._task: asyncio.Task[None] | None = None
        self._desktop: asyncio.Future[Desktop] | None = None
        """While it starts or runs."""
        self._viewers: list[asyncio.StreamWriter] = []
        self._stopped = False
        self.is_outdated = False
        """Whether the subject has changed since its app was started."""

    @property
    def is_starting(self) -> bool:
        return self._desktop is not None and not self._desktop.done()

    async def connect(self) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Starts the app, unless another viewer has and the subject is still the same."""
        if self._stopped:
            raise FanlaneError("The app has been ended.")
        if self._desktop is None or self.is_outdated:
            self._desktop, self.is_outdated = asyncio.get_running_loop().create_future(), False
            self._task = asyncio.create_task(self._hold(self._desktop, self._task))
        reader, writer = await (await asyncio.shield(self._desktop)).connect()
        self._viewers.append(writer)
        return reader, writer

    async def close(self) -> None:
        self._stopped = True
        if self._task:
            await asyncio.wait([self._task])

    async def _hold(self, desktop: asyncio.Future[Desktop], earlier: asyncio.Task[None] | None) -> None:
        store, heard, cause = self._store, Heard(), "it was ended"
        try:
            if earlier:
                await asyncio.wait([earlier])
            lease, descriptor = await in_thread(take_preview_lease, store, self._run_id, photographs=False)
            try:
                with heartbeat(lock_file(store, lease)):
                    await self._while_wanted(lease, desktop, heard)
            finally:
                await in_thread(end_lease, store, lease)
                os.close(descriptor)
        except Exception as error:
            cause = one_line(explain(error, store.home.runner_log(self._run_id)), 400).rstrip(".")
        finally:
            if self._desktop is desktop:
                self._desktop = None
            if not desktop.done():
                said = f" It said: {heard.output.last_line}" if heard.output.last_line else ""
                desktop.set_exception(FanlaneError(f"{cause[:1].upper()}{cause[1:]}.{said}"))

    async def _while_wanted(self, lease: Lease, desktop: asyncio.Future[Desktop], heard: Heard) -> None:
        run, subject = await in_thread(self._look)
        if not (run and subject):
            raise FanlaneError(f"Run {self._run_id} has no work of lane {self._name} to show")
        if not subject.is_ready:
            raise FanlaneError("The lane is still at work. Open its app once it has ended")
        self.is_outdated, loop = False, asyncio.get_running_loop()
        showing = asyncio.create_task(self._show(run, subject, lease, desktop, heard))
        try:
            watched, revision = loop.time(), run.revision
            while not (await asyncio.wait([showing], timeout=_LOOK_SECONDS))[0]:
                self._viewers = [each for each in self._viewers if not each.is_closing()]
                if self._viewers or not desktop.done():
                    watched = loop.time()
                is_ended = self._stopped or await in_thread(is_cancelled, self._store, lease)
                if is_ended or self._desktop is not desktop or loop.time() - watched > _UNWATCHED_SECONDS:
                    return
                if revision != await in_thread(self._store.runs.revision, run.id):
                    later, now = await in_thread(self._look)
                    if not (later and now):
                        return
                    revision = later.revision
                    self.is_outdated = now.changes != subject.changes or conditions(later) != conditions(run)
            showing.result()
        finally:
            if self._desktop is desktop:
                self._desktop = None  # Whoever comes now gets a new sandbox.
            showing.cancel()
            await asyncio.wait([showing])

    def _look(self) -> tuple[Run | None, Subject | None]:
        run = self._store.runs.get(self._run_id)
        return run, subjects(self._store, run).get(self._name) if run else None

    async def _show(
        self, run: Run, subject: Subject, lease: Lease, desktop: asyncio.Future[Desktop], heard: Heard
    ) -> None:
        assert run.facts.previews
        app = run.facts.previews.app
        async with Sandboxes(self._store, as_apps_see(run), lease, await in_thread(self._secrets, run)) as sandboxes:
            checks = Checks(sandboxes, self._store.home.objects(run.id))
            try:
                work = Work(()) if subject.id == BASE else await checks.work(subject.id, subject.changes)
                async with running_app(sandboxes, checks, subject.spec, work, app, heard) as running:
                    url = running.origin + app.pages[self._page if self._page < len(app.pages) else 0]
                    async with open_desktop(running.opened.sandbox, running.parts, running.opened.env, url) as opened:
                        desktop.set_result(opened)
                        while not running.opened.breach:
                            await asyncio.sleep(_LOOK_SECONDS)
            finally:
                await checks.close()
