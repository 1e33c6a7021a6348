"""Gives a follow-up its turn: at once, or when the lane is free.

A follow-up that waits is stored with its lane, and has a runner of its own from the start. That runner takes the lane
in one transaction, so it does not matter when the earlier turn ends.
"""

import asyncio
from dataclasses import replace

from fanlane.model.lane import FollowUp, Lane
from fanlane.model.run import Lease, Run
from fanlane.runner.liveness.lease import HEARTBEAT_SECONDS, abandoned, lock_file
from fanlane.store.store import Store


def begin_turn(store: Store, run: str, lane: Lane, follow_up: FollowUp) -> Lane:
    """Call it in the transaction that found the lane free."""
    policy = replace(lane.spec.policy, budget=follow_up.budget or lane.spec.policy.budget)
    spec = replace(lane.spec, installed=follow_up.installed, payers=follow_up.payers, policy=policy)
    prompt = lane.prompt_after(follow_up.text)
    lane = replace(
        lane.entering("queued").without(follow_up.id),
        spec=spec,
        prompt=prompt,
        # A prompt that has the task in it is itself repeated until an agent has heard it.
        starting=follow_up if prompt == follow_up.text else None,
        runner=follow_up.runner,
        to_give=(*lane.to_give, *follow_up.attached),
        turn=lane.turn + 1,
        action="",
        check=None,
        denied=(),
        summary="",
    )
    if lane.unstarted:  # This is its first turn, so there is none to save.
        lane = replace(lane, unstarted=False, turn=1, previous=None)
    store.runs.put_lane(run, lane)
    store.lane_records.begin_turn(run, lane.id)
    store.runs.update(run, evidence=None)
    return lane


class Queue:
    """The follow-ups that wait under one lease."""

    def __init__(self, store: Store, lease: Lease) -> None:
        self._store, self._lease = store, lease

    async def next_lanes(self) -> list[Lane]:
        """Waits until it has begun some turns. Empty once nothing waits."""
        store, lease = self._store, self._lease
        while lock_file(store, lease).exists() and (run := store.runs.get(lease.run)) and (lanes := self._lanes(run)):
            if any(map(self._is_due, lanes)) and (begun := self._begin_turns()):
                return begun
            self._hold_behind_the_dead(run, lanes)
            await asyncio.sleep(2 * HEARTBEAT_SECONDS)
        return []

    def _lanes(self, run: Run) -> list[Lane]:
        return [lane for lane in run.lanes if any(each.runner == self._lease.token for each in lane.waiting)]

    def _is_due(self, lane: Lane) -> bool:
        return not lane.is_busy and lane.next_up is not None and lane.next_up.runner == self._lease.token

    def _begin_turns(self) -> list[Lane]:
        with self._store.database.transaction():
            run = self._store.runs.get(self._lease.run)
            due = filter(self._is_due, run.lanes if run else ())
            return [begin_turn(self._store, self._lease.run, lane, lane.next_up) for lane in due if lane.next_up]

    def _hold_behind_the_dead(self, run: Run, lanes: list[Lane]) -> None:
        """Nobody may be there to recover a dead runner, and this one must not keep its keys for ever."""
        for lease in run.leases:
            behind = [lane for lane in lanes if lease.token == _ahead(lane) != self._lease.token]
            if behind:
                with abandoned(self._store, lease) as is_dead:
                    pass
                for lane in behind if is_dead else ():
                    self._store.runs.change_lane(run.id, lane.id, Lane.holding_back)


def _ahead(lane: Lane) -> str:
    """The lease that has the lane, or gets it next."""
    return lane.next_up.runner if lane.next_up and not lane.is_busy else lane.runner
