"""One turn of one lane, from the queue to its end. Whatever goes wrong is that lane's result, and no other's."""

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from fanlane.agents.conversation import converse
from fanlane.agents.launch import NOT_NESTED, AgentLaunch
from fanlane.agents.mcp import with_servers
from fanlane.agents.prepare import prepare
from fanlane.fs.space import disk_used
from fanlane.fs.syscalls import sync_volume
from fanlane.model.agent import Notice
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change
from fanlane.model.lane import Allow, Answer, Cancel, Footprint, Hand, Lane, LaneState, Order, Steer
from fanlane.model.text import byte_size, duration
from fanlane.runner.authority_card import card, conformance
from fanlane.runner.checks.comparing import NOT_CHECKED, check_lane
from fanlane.runner.checks.jobs import Checks
from fanlane.runner.collection import (
    collect,
    fetch_uncollected,
    mark_remote,
    mark_uncollected,
    remote_sandbox,
    sandbox_name,
)
from fanlane.runner.controls import Controls
from fanlane.runner.failures import explain
from fanlane.runner.gating import ON_THE_CARD
from fanlane.runner.given import give_attached, given_to
from fanlane.runner.installation import with_cause
from fanlane.runner.managed import managed_mounts
from fanlane.runner.modules import module_launch, module_sandbox
from fanlane.runner.monitors import wait_for_disk_limit, watch_load, watch_size
from fanlane.runner.own_work import lane_snapshot
from fanlane.runner.reporter import Ending, Reporter
from fanlane.runner.sandboxes import BrokerUse, OpenSandbox, Sandboxes
from fanlane.runner.saved_turns import save_turn
from fanlane.runner.shielding import in_thread
from fanlane.runner.time_limit import TimeLimit
from fanlane.workspace.lane.copy_budget import FOR_A_LANE, NO_COPIES
from fanlane.workspace.lane.prepare import Workspace, prepare_direct, prepare_lane
from fanlane.workspace.outside.caches import caches_of, lay_caches
from fanlane_providers.api import Measured, Probe, ProviderError, Publishing, Sandbox


class TurnDriver:
    def __init__(self, sandboxes: Sandboxes, lane: Lane, checks: Checks, slots: asyncio.Semaphore) -> None:
        self._sandboxes, self._lane, self._checks, self._slots = sandboxes, lane, checks, slots
        self._home = sandboxes.store.home.lane(sandboxes.run.id, lane.id)
        decide = partial(sandboxes.broker.decide, lane.id)
        self.reporter = Reporter(sandboxes.store, sandboxes.run.id, lane, self.stop, decide)
        self._stop: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self._allowed: list[str] = []
        self._ended = asyncio.Event()
        self.holding: asyncio.Task[None] | None = None
        """Lasts as long as a sandbox that the user asked to keep."""
        self._held_until: float | None = None
        reached = f"it reached its time limit of {duration(sandboxes.settings.time_limit)}"
        self._limit = TimeLimit(sandboxes.settings.time_limit, partial(self.stop, "timed_out", reached))
        hold_calls = partial(sandboxes.broker.hold_lane, lane.id)
        self._controls = Controls(self.reporter, self._limit, hold_calls, is_command=lane.spec.is_command)

    @property
    def deadline(self) -> float | None:
        """When the lane's sandbox has to end, by the event loop's clock. A paused lane has none."""
        return self._limit.deadline or self._held_until

    def stop(self, state: LaneState, reason: str) -> None:
        if not self._stop.done():
            self._stop.set_result((state, reason))

    @property
    def is_stopped(self) -> bool:
        return self._stop.done()

    async def handle_order(self, order: Order) -> None:
        match order:
            case Cancel():
                self.stop("cancelled", "you cancelled it")
            case Answer(question, text):
                self.reporter.asking.answer(question, text)
            case Steer(follow_up):
                self.reporter.steerer.pass_on(follow_up)
            case Hand(control):
                self._controls.hand(control)
            case Allow(host):
                self._allowed.append(host)
                with suppress(FanlaneError):  # Its sandbox has not started, or has ended.
                    await self._sandboxes.broker.allow(self._lane.id, host)
                self.reporter.allowed(host)

    async def drive(self) -> None:
        """Raises only if the lane's end cannot be recorded."""
        sandboxes, lane, reporter = self._sandboxes, self._lane, self.reporter
        if lane.spec.installed is None:
            reporter.enter("preparing")
            await self._end(("done", ""), is_collected=True)
            return
        ending = await self._unless_stopped(self._work())
        reporter.report(lambda lane: (lane if self.holding else lane.without_sandbox()).stopped_at(time.time()))
        ending, changes = await self._collect(ending)
        run = sandboxes.store.runs.get(sandboxes.run.id)
        is_idle = changes == () and (run is None or run.lane(lane.id).is_empty)
        await self._end(
            reporter.end(ending, has_changes=not is_idle or sandboxes.settings.plan), is_collected=changes is not None
        )

    async def _collect(self, ending: Ending) -> tuple[Ending, tuple[Change, ...] | None]:
        sandboxes, (state, reason) = self._sandboxes, ending
        if self.holding and remote_sandbox(self._home):
            mark_uncollected(sandboxes.store, sandboxes.run, self._lane.id)
            self.reporter.note({"ending": ending})
            return (state, "; ".join(filter(None, (reason, "its changes come back when its sandbox ends")))), None
        found = await collect(sandboxes.store, sandboxes.run, self._lane)
        reason = with_cause(reason) if state == "failed" else reason
        if found.changes is None:
            self.reporter.note({"ending": (state, reason)})
        return found.with_remark(state, reason), found.changes

    async def _end(self, ending: Ending, *, is_collected: bool) -> None:
        state, reason = ending
        if state == "done" and is_collected and self._checks.command and not self._stop.done():
            self.reporter.enter("checking", reason)
            outcome, why = await self._unless_stopped(self._check())
            if outcome != "done":
                reason = "; ".join(filter(None, (reason, NOT_CHECKED + why)))
        self.reporter.enter(state, reason)
        self._ended.set()

    async def _check(self) -> Ending:
        await check_lane(self._sandboxes, self._checks, self._lane.id, self._lane.turn)
        return "done", ""

    async def _unless_stopped(self, work: Coroutine[None, None, Ending]) -> Ending:
        task = asyncio.create_task(work)
        await asyncio.wait([task, self._stop], return_when=asyncio.FIRST_COMPLETED)
        task.cancel()
        await asyncio.wait([task])
        error = None if task.cancelled() else task.exception()
        if self._stop.done():
            return self._stop.result()
        log = self._sandboxes.store.home.runner_log(self._sandboxes.run.id)
        return ("failed", explain(error, log)) if error else task.result()

    async def _work(self) -> Ending:
        sandboxes, lane = self._sandboxes, self._lane
        self.reporter.begin()
        await fetch_uncollected(sandboxes.store, sandboxes.run, lane)
        if lane.previous:
            try:
                await in_thread(save_turn, sandboxes.store, sandboxes.run.id, lane)
            except FanlaneError as error:  # As on a full disk. The turn matters more than the way back.
                self.reporter.on_agent_event(Notice(str(error)))
        give_attached(self._home, lane.to_give)
        self.reporter.note({"to_give": ()})
        if lane.is_referee:
            from fanlane.runner.referee_files import give_lanes

            await in_thread(give_lanes, sandboxes.store, sandboxes.run.id, lane)
        setup = await self._checks.setups.of(lane.spec)
        async with self._slots:
            self.reporter.enter("preparing")
            probe = await sandboxes.probe(lane.spec.provider)
            if sandboxes.settings.direct:
                # The snapshot is about to hold the only copy of what the lane overwrites.
                await in_thread(sync_volume, sandboxes.snapshot.location)
                workspace = await in_thread(prepare_direct, sandboxes.snapshot, self._home.workspace)
            else:
                # A provider that needs an image is remote, so each lane's copy would have to be uploaded.
                allowance = NO_COPIES if probe.needs_image else FOR_A_LANE.shared_by(len(sandboxes.run.lanes))
                folder, snapshot = self._home.workspace, lane_snapshot(sandboxes.store, sandboxes.run, lane.id)
                workspace = await in_thread(prepare_lane, snapshot, folder, probe.overlay, setup, allowance)
            if lane.footprint is None:
                footprint = Footprint(workspace.method, workspace.seconds, workspace.allocated)
                self._lane = replace(lane, footprint=footprint)
                self.reporter.note({"footprint": footprint})
            if setup and not caches_of(self._home.home).exists():
                await in_thread(lay_caches, setup.caches, caches_of(self._home.home))
            launch = await in_thread(self._set_up_agent, probe, await sandboxes.views(lane.spec))
            return await self._converse(launch, workspace, probe)

    def _set_up_agent(self, probe: Probe, views: tuple[Path, ...]) -> AgentLaunch:
        sandboxes, spec = self._sandboxes, self._lane.spec
        assert spec.installed
        self._home.home.mkdir(mode=0o700, exist_ok=True)
        if spec.module:
            return module_launch(self._lane)
        launch = prepare(
            spec.installed,
            model=spec.model,
            credential=spec.credential,
            home=self._home.home,
            lane_home=sandboxes.lane_home,
            user_home=sandboxes.lane_home,
            environ=sandboxes.environ,
            project=sandboxes.run.root,
            nested=probe.nested and not sandboxes.settings.gpu,
            views=views,
            keys=sandboxes.keys,
            web_search=spec.policy.web_search,
        )
        if probe.nested and launch.inner_sandbox == NOT_NESTED:
            launch = replace(launch, inner_sandbox="off: it would hide the GPU")
        return replace(launch, env={**launch.env, "FANLANE_LANE": self._lane.id})

    async def _converse(self, launch: AgentLaunch, workspace: Workspace, probe: Probe) -> Ending:
        sandboxes, lane, spec, reporter = self._sandboxes, self._lane, self._lane.spec, self.reporter
        assert spec.installed
        servers, log = sandboxes.servers(spec), self._home.network_log
        connection = BrokerUse(
            lane.id, spec.policy, log, reporter.on_broker_event, lane.usage, servers=servers, asks=True
        )
        given = given_to(self._home)
        launch = replace(launch, env={**launch.env, **given.env})
        parts = await sandboxes.browser_parts(spec) if sandboxes.settings.browser else None
        async with AsyncExitStack() as stack:
            mounts = [*given.mounts, *managed_mounts(launch, self._home)]
            sandbox = sandboxes.sandbox(spec, workspace, self._home.home, connection, mounts, browser=parts)
            if spec.module:
                sandbox = module_sandbox(sandboxes, spec, workspace, given.mounts)
            opened = await stack.enter_async_context(sandbox)
            if probe.needs_image:
                mark_remote(self._home, sandbox_name(sandboxes.lease, opened.scratch))
            for host in self._allowed:
                await sandboxes.broker.allow(lane.id, host)
            proof = conformance(sandboxes.store.home, sandboxes.run, spec.provider, probe)
            facts = card(
                sandboxes.run, workspace, opened.sandbox.authority, launch.inner_sandbox, proof, sandboxes.lane_home
            )
            facts += tuple(given.facts)
            browser = None
            page: AbstractAsyncContextManager[None] = nullcontext()
            if parts:
                from fanlane.runner.browsing import browsing
                from fanlane.runner.watching import watchable

                opening = browsing(opened, parts, spec, probe, sandboxes.run.root, workspace.workdir)
                browser = await stack.enter_async_context(opening)
                facts, servers = (*facts, ON_THE_CARD, *browser.facts), [*servers, *browser.servers]
                launch = replace(launch, env={**launch.env, **browser.env})
                page = watchable(sandboxes, lane, browser.desktop, self._controls)
            reporter.note({"facts": facts, "published": await self._publish(opened.sandbox), "started": time.time()})
            launch = await with_servers(launch, spec.installed.definition.kind, servers, opened.sandbox, opened.env)
            prompt = await reporter.prompt(sandboxes.run, sandboxes.keys)
            prompt += f"\n\n{browser.told}" if browser and browser.told else ""
            reporter.enter("running")
            async with self._watched(opened, probe, workspace), page:
                outcome = await converse(
                    launch,
                    opened.sandbox,
                    workdir=workspace.workdir,
                    prompt=prompt,
                    images=given.images_in(lane.prompt),
                    session=lane.session,
                    lane_env=opened.env,
                    tell=self._controls.on_agent_event,
                    ask=reporter.asking.ask,
                    on_prompted=reporter.steerer.open,
                    on_started=self._controls.on_started,
                    unattended=not sandboxes.settings.ask,
                )
            if outcome.session:
                reporter.note({"session": outcome.session})
            breach = opened.breach
            if sandboxes.settings.keep_sandbox and not breach:
                await sandboxes.broker.close_lane(lane.id)  # A kept sandbox must not be able to spend.
                self.holding = asyncio.create_task(self._hold(stack.pop_all()))
                reporter.note({"is_held": True})
            elif probe.needs_image:
                with suppress(ProviderError):  # Collecting tries once more, and tells what became of the changes.
                    await stack.aclose()
        return ("failed", breach) if breach else reporter.ending(outcome, is_command=launch.protocol == "command")

    async def _publish(self, sandbox: Sandbox) -> tuple[tuple[int, int], ...]:
        ports = self._sandboxes.settings.publish
        return tuple([(port, await sandbox.publish(port)) for port in ports]) if isinstance(sandbox, Publishing) else ()

    @asynccontextmanager
    async def _watched(self, opened: OpenSandbox, probe: Probe, workspace: Workspace) -> AsyncIterator[None]:
        """Holds the turn to its limits of time and disk, and reports its size and load meanwhile."""
        self._limit.run()
        watchers = [asyncio.create_task(watch_size(self._sandboxes, self._lane, self.reporter.note))]
        watchers.append(asyncio.create_task(self._limit_disk(opened.scratch, workspace)))
        if "metrics" in probe.capabilities and isinstance(opened.sandbox, Measured):
            watchers.append(asyncio.create_task(watch_load(opened.sandbox, self.reporter.note)))
        try:
            yield
        finally:
            self._limit.stop()
            for watcher in watchers:
                watcher.cancel()
            await asyncio.wait(watchers)

    async def _limit_disk(self, scratch: Path, workspace: Workspace) -> None:
        limit = self._sandboxes.settings.disk
        given = self._sandboxes.snapshot.size if workspace.method == "reflink" else workspace.allocated
        given += await in_thread(disk_used, [self._home.turns]) if self._lane.previous else 0
        await wait_for_disk_limit([self._home.folder, scratch], limit, given)
        self.stop("failed", f"it passed its disk limit of {byte_size(limit)}")

    async def _hold(self, sandbox: AsyncExitStack) -> None:
        """Keeps the sandbox until the user cancels the lane, or for one more time limit."""
        sandboxes = self._sandboxes
        self._held_until = asyncio.get_running_loop().time() + sandboxes.settings.time_limit
        with suppress(ProviderError):  # Collecting tries once more.
            async with sandbox:
                await asyncio.wait([self._stop], timeout=sandboxes.settings.time_limit)
                self._held_until = None
                await self._ended.wait()
        found = await collect(sandboxes.store, sandboxes.run, self._lane)
        self.reporter.report(lambda lane: found.applied(lane).without_sandbox())
