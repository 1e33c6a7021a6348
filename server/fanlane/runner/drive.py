"""Drives the lanes of one lease, and passes the user's orders on to them."""

import asyncio
import contextlib
import importlib
import os
import resource
import signal
from collections.abc import Coroutine

from fanlane.broker.certificates import make_authority
from fanlane.ecosystems.tools import Tools
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change
from fanlane.model.hunk import Hunk
from fanlane.model.lane import Cancel, Lane
from fanlane.model.run import RunFacts
from fanlane.runner.checks.comparing import check_base, compare
from fanlane.runner.checks.jobs import Checks
from fanlane.runner.in_turn import InTurn
from fanlane.runner.launch import Handover
from fanlane.runner.liveness.heartbeat import heartbeat
from fanlane.runner.liveness.lease import HEARTBEAT_SECONDS, end_lease, lock_file
from fanlane.runner.liveness.watchdog import Watchdog
from fanlane.runner.next_turn import Queue
from fanlane.runner.previews.leases import start_photographer
from fanlane.runner.referee import add_automatic
from fanlane.runner.restoring import RestoringPaths
from fanlane.runner.retry import begin_retry
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.total_budget import within_total
from fanlane.runner.turn import TurnDriver
from fanlane.store.codec import decode, prepare
from fanlane.store.store import Store

_MOST_FILES = 16384


def warm_up() -> None:
    """Imports and builds what every run needs, while the runner waits for its work."""
    prepare(Handover, RunFacts, Lane, Hunk, tuple[Change, ...])
    Tools((), str, ())  # Compiles its patterns.
    make_authority()  # The first loads most of its library.
    for module in ("fanlane_providers.bubblewrap", "pygit2"):
        importlib.import_module(module)


def main(text: str) -> None:
    handover: Handover = decode(Handover, text)
    os.environ.update(handover.secrets.keyless_environ())
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError):
        # Each lane takes a dozen descriptors.
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _MOST_FILES)), hard))
    signal.signal(signal.SIGUSR1, signal.SIG_DFL)  # `revoke` relies on it, and a parent may have ignored it.
    store = Store(RestoringPaths(handover.home.state, handover.home.cache), durable=False)
    if handover.photographs:
        from fanlane.runner.previews.photographer import photograph_run

        asyncio.run(photograph_run(store, handover))
    else:
        asyncio.run(_drive(store, handover))
    end_lease(store, handover.lease)


async def _drive(store: Store, handover: Handover) -> None:
    run, lease = store.runs.get(handover.lease.run), handover.lease
    if run and run.facts.previews:
        with contextlib.suppress(FanlaneError, OSError):  # The lanes matter more. Their pictures then show as missing.
            start_photographer(store, run.id, handover.secrets)
    if run and handover.follows_up and not any(lane.runner == lease.token for lane in run.lanes):
        # The run is read again afterwards, as the wait may be long.
        with heartbeat(lock_file(store, lease)):
            run = store.runs.get(run.id) if await Queue(store, lease).next_lanes() else None
    if run is None:
        return
    async with Sandboxes(store, run, handover.lease, handover.secrets) as sandboxes:
        driver = _Driver(sandboxes)
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, driver.interrupt)
        await driver.drive()


class _Driver:
    def __init__(self, sandboxes: Sandboxes) -> None:
        self._sandboxes, self._checks = sandboxes, Checks(sandboxes, sandboxes.store.home.objects(sandboxes.run.id))
        self._slots = asyncio.Semaphore(sandboxes.settings.parallel)
        own = [lane for lane in sandboxes.run.lanes if lane.runner == sandboxes.lease.token]
        self._turns = {lane.id: self._turn_of(lane) for lane in own}
        self._in_turn = InTurn(sandboxes, self._checks, own)
        self._stopped = asyncio.Event()

    def _turn_of(self, lane: Lane) -> TurnDriver:
        checks = self._checks.current() if lane.is_referee else self._checks  # It applies the lanes' present patches.
        sandboxes = checks.sandboxes
        return TurnDriver(sandboxes, within_total(sandboxes.store.home, sandboxes.run, lane), checks, self._slots)

    def interrupt(self) -> None:
        self._stopped.set()
        self._in_turn.stop("its runner was told to stop")
        for turn in self._turns.values():
            turn.stop("interrupted", "its runner was told to stop")

    async def drive(self) -> None:
        listening = asyncio.create_task(self._listen())
        listening.add_done_callback(lambda _: self.interrupt())  # Lanes must not go on where no cancel reaches them.
        base = asyncio.create_task(check_base(self._sandboxes, self._checks))
        driving = [asyncio.create_task(self._drive_lane(lane)) for lane in self._turns if lane not in self._in_turn]
        for _ in range(min(self._sandboxes.run.facts.spending.at_once or 0, len(self._turns))):
            driving.append(asyncio.create_task(self._in_turn.work(self._drive_and_judge)))
        await self._unless_stopped(self._drive_waiting(driving))
        for failure in await asyncio.gather(*driving, return_exceptions=True):
            if failure:
                raise failure  # The runner dies holding its lease, so another process recovers the lane.
        run = self._sandboxes.store.runs.get(self._sandboxes.run.id)
        # A follow-up's runner compares, but checks no lane besides its own.
        if not (self._turns and run and any(lane.next_up for lane in run.lanes)):
            await self._unless_stopped(compare(self._sandboxes, self._checks, checks_lanes=not self._turns))
            if self._turns and not self._stopped.is_set() and (referee := add_automatic(self._sandboxes)):
                await self._drive_referee(referee)
        base.cancel()
        await asyncio.wait([base])
        await self._checks.close()
        if held := [turn.holding for turn in self._turns.values() if turn.holding]:
            self._sandboxes.store.runs.stop_driving(self._sandboxes.lease)
            await asyncio.gather(*held)
        listening.cancel()

    async def _drive_lane(self, lane: str) -> None:
        await self._turns[lane].drive()
        if not self._turns[lane].is_stopped and (again := begin_retry(self._sandboxes, lane)):
            self._turns[lane] = self._turn_of(again)
            await self._turns[lane].drive()

    async def _drive_referee(self, lane: Lane) -> None:
        self._turns[lane.id] = turn = self._turn_of(lane)
        driving, stopped = asyncio.create_task(turn.drive()), asyncio.create_task(self._stopped.wait())
        await asyncio.wait([driving, stopped], return_when=asyncio.FIRST_COMPLETED)
        stopped.cancel()
        if not driving.done():  # A cancel of the run may have been sent before there was such a lane to name.
            turn.stop("cancelled", "you cancelled it")
        await driving
        await self._unless_stopped(compare(self._sandboxes, self._checks, checks_lanes=False))

    async def _drive_and_judge(self, lane: str) -> None:
        await self._drive_lane(lane)
        await self._unless_stopped(self._in_turn.judge(lane))

    async def _drive_waiting(self, driving: list[asyncio.Task[None]]) -> None:
        """Adds to `driving` the turn of each follow-up that waits under this lease, as its lane comes free."""
        queue = Queue(self._sandboxes.store, self._sandboxes.lease)
        while lanes := await queue.next_lanes():
            for lane in lanes:
                self._turns[lane.id] = self._turn_of(lane)
                driving.append(asyncio.create_task(self._drive_lane(lane.id)))

    async def _unless_stopped(self, work: Coroutine[None, None, None]) -> None:
        if self._stopped.is_set():
            work.close()
            return
        task, stopped = asyncio.create_task(work), asyncio.create_task(self._stopped.wait())
        await asyncio.wait([task, stopped], return_when=asyncio.FIRST_COMPLETED)
        stopped.cancel()
        task.cancel()
        await asyncio.wait([task])

    async def _listen(self) -> None:
        store, watchdog, loop = self._sandboxes.store, Watchdog(), asyncio.get_running_loop()
        while True:
            left = (turn.deadline - loop.time() for turn in self._turns.values() if turn.deadline)
            watchdog.expect(min(left, default=self._sandboxes.settings.time_limit))
            await asyncio.sleep(HEARTBEAT_SECONDS)
            if not lock_file(store, self._sandboxes.lease).exists():
                self.interrupt()  # The run's folder is gone, so nobody could see or stop its lanes.
            # A full disk may pass, and the lanes go on meanwhile.
            with contextlib.suppress(FanlaneError, OSError):
                os.utime(lock_file(store, self._sandboxes.lease))
                for lane, order in store.runs.take_orders(self._sandboxes.lease.token):
                    if lane is None and isinstance(order, Cancel):
                        self._stopped.set()
                    elif lane and lane in self._in_turn and isinstance(order, Cancel):
                        with contextlib.suppress(FanlaneError):  # It is recorded again at the end.
                            self._in_turn.cancel(lane)
                    elif lane in self._turns:
                        with contextlib.suppress(FanlaneError):  # The later orders have left the store, and must run.
                            await self._turns[lane].handle_order(order)
                if changed := [turn.reporter for turn in self._turns.values() if turn.reporter.has_pending]:
                    with store.database.transaction():
                        for reporter in changed:
                            reporter.report()
