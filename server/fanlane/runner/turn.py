"""One turn of one lane, from the queue to its end. Whatever goes wrong is that lane's result, and no other's."""

import asyncio
import contextlib
import time
import traceback
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from fanlane.agents.conversation import converse
from fanlane.agents.prepare import prepare
from fanlane.agents.transcript import Transcript
from fanlane.model import agent, network
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change
from fanlane.model.lane import Allow, Answer, Cancel, Footprint, Lane, LaneState, Order
from fanlane.model.text import duration, one_line
from fanlane.runner.checks import Checks
from fanlane.runner.facts import card
from fanlane.runner.live import watch_size
from fanlane.runner.patience import in_thread
from fanlane.runner.results import collect_lane
from fanlane.runner.site import Connection, Site
from fanlane.workspace.lane import Workspace, prepare_direct, prepare_lane
from fanlane_providers.api import ProviderError

type Ending = tuple[LaneState, str]

_MOST_DENIED = 50


class Turn:
    def __init__(self, site: Site, lane: Lane, checks: Checks, slots: asyncio.Semaphore) -> None:
        self._site, self._lane, self._checks, self._slots = site, lane, checks, slots
        self._home = site.store.home.lane(site.run.id, lane.id)
        self._stop: asyncio.Future[Ending] = asyncio.get_running_loop().create_future()
        self._news: dict[str, Any] = {}
        self._transcript: Transcript | None = None
        self._awaited: tuple[str, asyncio.Future[str]] | None = None
        self._denied = dict.fromkeys(lane.denied)
        self._allowed: list[str] = []
        self._refusals: dict[str, network.VendorRefused] = {}
        self._troubles: list[str] = []
        self._recorded = False

    @property
    def has_news(self) -> bool:
        return bool(self._news)

    def report(self, change: Callable[[Lane], Lane] = lambda lane: lane) -> None:
        self._site.store.runs.change_lane(
            self._site.run.id, self._lane.id, lambda lane: change(replace(lane, **self._news))
        )
        self._news = {}

    def check_recorded(self) -> None:
        """A runner that could not record an ending must die with its lease, so that the lane is recovered."""
        if not self._recorded:
            raise FanlaneError(f"The end of lane {self._lane.id} could not be recorded.")

    def stop(self, state: LaneState, reason: str) -> None:
        if not self._stop.done():
            self._stop.set_result((state, reason))

    async def obey(self, order: Order) -> None:
        match order:
            case Cancel():
                self.stop("cancelled", "you cancelled it")
            case Answer(question, text):
                if self._awaited and self._awaited[0] == question and not self._awaited[1].done():
                    self._awaited[1].set_result(text)
            case Allow(host):
                self._allowed.append(host)
                with contextlib.suppress(FanlaneError):  # Its sandbox has not started, or has ended.
                    await self._site.broker.allow(self._lane.id, host)
                self._denied.pop(host, None)
                self._tell(agent.Notice(f"You allowed {host}."))
                self.report(lambda lane: replace(lane, denied=tuple(self._denied)).allowing(host))

    async def drive(self) -> None:
        site, lane = self._site, self._lane
        if lane.spec.installed is None:
            self._enter("preparing")
            await self._end(("done", ""), site.store.hunks.result(site.run.id, lane.id))
            return
        state, reason = await self._unless_stopped(self._work())
        self.report(lambda lane: lane.stopped_at(time.time()))
        try:
            changes = await in_thread(collect_lane, site.store, site.run, lane.id)
        except Exception as error:
            state, reason, changes = "failed", f"its changes could not be collected: {self._explain(error)}", ()
        denied = f"was denied {', '.join(list(self._denied)[:3])}" if self._denied else ""
        idle = "changed nothing" if state == "done" and not changes else ""
        reason = one_line("; ".join(filter(None, (reason, idle, denied, *self._troubles[-1:]))), 600)
        if self._transcript:
            with contextlib.suppress(OSError), self._transcript as transcript:
                transcript.end(agent.Outcome(state == "done", reason))
            self._transcript = None
        await self._end((state, reason), changes)

    async def _end(self, ending: Ending, changes: tuple[Change, ...]) -> None:
        state, reason = ending
        if state == "done" and self._checks.command and not self._stop.done():
            self._enter("checking", reason)
            outcome, why = await self._unless_stopped(self._check(changes))
            if outcome != "done":
                reason = "; ".join(filter(None, (reason, f"not checked: {why}")))
        self._enter(state, reason)
        self._recorded = True

    async def _check(self, changes: tuple[Change, ...]) -> Ending:
        self._news["check"] = await self._checks.judge(self._lane.spec).check(changes)
        return "done", ""

    async def _unless_stopped(self, work: Coroutine[None, None, Ending]) -> Ending:
        task = asyncio.create_task(work)
        await asyncio.wait([task, self._stop], return_when=asyncio.FIRST_COMPLETED)
        task.cancel()
        await asyncio.wait([task])
        error = None if task.cancelled() else task.exception()
        if self._stop.done():
            return self._stop.result()
        return ("failed", self._explain(error)) if error else task.result()

    def _explain(self, error: BaseException) -> str:
        if isinstance(error, FanlaneError | ProviderError | OSError):
            return str(error)
        traceback.print_exception(error)
        return f"fanlane met a bug ({error!r}). Please report {self._site.store.home.runner_log(self._site.run.id)}"

    def _enter(self, state: LaneState, reason: str = "") -> None:
        self.report(lambda lane: lane.entering(state, reason))

    async def _work(self) -> Ending:
        site, lane = self._site, self._lane
        self._home.folder.mkdir(parents=True, exist_ok=True)
        self._transcript = Transcript(self._home.transcript)
        self._transcript.begin(lane.prompt)
        setup = await self._checks.setup(lane.spec)
        async with self._slots:
            self._enter("preparing")
            probe = await site.probe(lane.spec.provider)
            if site.settings.direct:
                workspace = await in_thread(prepare_direct, site.snapshot, self._home.workspace)
            else:
                workspace = await in_thread(prepare_lane, site.snapshot, self._home.workspace, probe.overlay, setup)
            if lane.footprint is None:
                self._news["footprint"] = Footprint(workspace.method, workspace.seconds, workspace.allocated)
            return await self._converse(workspace, nested=probe.nested)

    async def _converse(self, workspace: Workspace, *, nested: bool) -> Ending:
        site, lane, spec = self._site, self._lane, self._lane.spec
        assert spec.installed
        self._home.home.mkdir(mode=0o700, exist_ok=True)
        launch = await in_thread(
            prepare,
            spec.installed,
            model=spec.model,
            credential=spec.credential,
            home=self._home.home,
            lane_home=site.lane_home,
            user_home=site.lane_home,
            environ=site.environ,
            project=site.run.root,
            nested=nested,
        )
        launch = replace(launch, env={**launch.env, "FANLANE_LANE": lane.id})
        connection = Connection(lane.id, spec.policy, self._home.network_log, self._hear, lane.usage)
        async with site.sandbox(spec, workspace, self._home.home, connection) as opened:
            for host in self._allowed:
                await site.broker.allow(lane.id, host)
            facts = card(site.run, workspace, opened.sandbox.authority, launch.inner_sandbox, site.lane_home)
            self._news |= {"facts": facts, "started": time.time()}
            self._enter("running")
            limit = site.settings.time_limit
            timer = asyncio.get_running_loop().call_later(
                limit, self.stop, "timed_out", f"it reached its time limit of {duration(limit)}"
            )
            watching = asyncio.create_task(watch_size(site, self._home.workspace, lambda size: self._news.update(size)))
            try:
                outcome = await converse(
                    launch,
                    opened.sandbox,
                    workdir=workspace.workdir,
                    prompt=lane.prompt,
                    session=lane.session,
                    lane_env=opened.env,
                    tell=self._tell,
                    ask=self._ask,
                    unattended=not site.settings.ask,
                )
            finally:
                timer.cancel()
                watching.cancel()
                await asyncio.wait([watching])
            if outcome.session:
                self._news["session"] = outcome.session
            if breach := opened.sandbox.breach:
                return "failed", breach
        return self._ending(outcome, is_command=launch.protocol == "command")

    def _ending(self, outcome: agent.Outcome, *, is_command: bool) -> Ending:
        """The broker saw what the vendor last said, which a command's exit status need not show."""
        refusal = next(reversed(self._refusals.values()), None)
        if refusal is None or not (outcome.ok or is_command):
            return "done" if outcome.ok else "failed", outcome.reason
        is_fatal = not outcome.ok or (is_command and refusal.status in (401, 429))
        return "failed" if is_fatal else "done", "; ".join(filter(None, (refusal.reason, outcome.reason)))

    def _tell(self, event: agent.Event) -> None:
        if isinstance(event, agent.SessionStarted):
            self._news["session"] = event.session
        elif self._transcript:
            with contextlib.suppress(OSError):  # A full disk must not cut the agent off.
                self._transcript.tell(event)
            self._news["action"] = self._transcript.last_action

    async def _ask(self, question: agent.Question) -> str:
        answer: asyncio.Future[str] = asyncio.get_running_loop().create_future()
        self._awaited = question.id, answer
        self.report(lambda lane: replace(lane.entering("blocked"), question=question))
        try:
            return await answer
        finally:
            self._enter("running")

    def _hear(self, event: network.Event) -> None:
        match event:
            case network.UsageUpdated(usage=usage):
                self._news["usage"] = usage
            case network.HostDenied(host=host) if len(self._denied) < _MOST_DENIED:
                self._denied[host] = None
                self._news["denied"] = tuple(self._denied)
                self._tell(
                    agent.Notice(
                        f"Denied {host}. To allow it: fanlane allow {self._site.run.id} {self._lane.id} {host}"
                    )
                )
            case network.BudgetReached(reason=reason):
                self.stop("failed", reason)
            case network.VendorRefused(host=host, reason=reason):
                self._refusals[host] = event
                self._tell(agent.Notice(reason))
            case network.VendorRecovered(host=host):
                self._refusals.pop(host, None)
            case network.BrokerTrouble(reason=reason):
                self._troubles.append(reason)
                self._tell(agent.Notice(reason))
