"""What the user tells lanes that are under way: cancel, an answer, a host that they may reach."""

import time
from collections.abc import Callable, Collection

from fanlane.model.agent import Question
from fanlane.model.errors import FanlaneError, NextStep, instead
from fanlane.model.lane import Allow, Answer, Cancel, Lane, Order
from fanlane.model.network import check_host
from fanlane.model.run import Run
from fanlane.model.text import duration
from fanlane.runner.liveness.stalls import resume, revoke
from fanlane.service.context import Context
from fanlane.service.lanes.held_requests import mark_shown, was_shown
from fanlane.service.runs import StallWatch, follow

_QUIET_SECONDS, _ORDER_SECONDS, _ENDING_SECONDS = 4, 20, 120


def cancel(context: Context, run: Run, lane: str | None) -> list[Lane]:
    """Returns the lanes that were under way, once they have ended. Their work so far is kept."""
    with context.store.database.transaction():
        run = context.store.runs.get(run.id) or run  # A follow-up that waited may have begun since.
        active = {each.id: each for each in run.chosen(lane) if each.is_busy}
        runners = {lease.token for lease in run.leases if lease.drives} | {each.runner for each in active.values()}
        runners = runners | run.giving_way if lane in (None, "all") else set()
        involved = runners | {each.runner for each in active.values()}
        for each in run.chosen(lane):
            if each.next_up:
                context.store.runs.change_lane(run.id, each.id, Lane.holding_back)
        for each in active.values():
            context.store.runs.order(each.runner, each.id, Cancel())
        for token in runners:
            context.store.runs.order(token, None, Cancel())

    def has_stopped(now: Run) -> bool:
        waiting = (each for each in now.lanes if each.id in active and each.turn == active[each.id].turn)
        return not any(each.is_busy for each in waiting) and runners.isdisjoint(lease.token for lease in now.leases)

    ended = _wait_for_cancel(context, run, has_stopped, involved, active.keys())
    return [each for each in ended.lanes if each.id in active]


def _wait_for_cancel(
    context: Context, run: Run, has_stopped: Callable[[Run], bool], tokens: set[str], lanes: Collection[str]
) -> Run:
    """Waits for the leases of `tokens` to end `lanes`. One that does not is revoked, unless it drives other lanes."""
    started, stalls, has_spoken = time.monotonic(), StallWatch(context, is_quiet=True), False
    revoked: set[str] = set()
    for now in follow(context, run, has_stopped, stalls):
        if has_stopped(now):
            break
        waited = time.monotonic() - started
        if waited > _QUIET_SECONDS and not has_spoken:
            context.warn(f"Waiting for the sandboxes of run {run.id} to end, and for their work to be saved.")
            has_spoken = True
        needed = {each.runner for each in now.lanes if each.is_busy and each.id not in lanes}
        late = now.leases if waited > _ENDING_SECONDS else stalls.look(now)
        for lease in (each for each in late if each.token in tokens - revoked):
            if lease.token in needed:
                resume(context.store, lease)
            elif revoke(context.store, lease):
                revoked.add(lease.token)
                started, waited = time.monotonic(), 0
                context.warn(f"Process {lease.pid} of run {run.id} does not answer. Ending its lanes without it.")
        if waited > _ENDING_SECONDS:
            raise FanlaneError(
                f"Run {run.id} has been told to cancel, but has not done so in {duration(_ENDING_SECONDS)}.",
                *([instead("Cancel the whole run", "cancel", run=run.id)] if needed else []),
            )
    return now


def give_order(context: Context, run: Run, lane: Lane, order: Order, is_done: Callable[[Run], bool]) -> Run:
    context.store.runs.order(lane.runner, lane.id, order)
    started, has_spoken = time.monotonic(), False
    for now in follow(context, run, is_done):
        waited = 0 if is_done(now) else time.monotonic() - started
        if waited > _ORDER_SECONDS:
            raise FanlaneError(
                f"The runner of lane {lane.id} has not answered in {_ORDER_SECONDS} s. "
                "It will be told if it comes back.",
                instead("End the lane and keep its work", "cancel", run=run.id, lane=lane.id),
            )
        if waited > _QUIET_SECONDS and not has_spoken:
            context.warn(f"Waiting for the runner to pass that on to lane {lane.id}.")
            has_spoken = True
    return now


def answer(context: Context, run: Run, lane_name: str, text: str, question: str | None = None) -> str:
    """Returns the answer as the agent gets it. `question` is the id of the one that the user is answering."""
    from fanlane.service.configuration import configuration
    from fanlane.service.start.guarded_keys import guarded_keys, keyless_text

    lane = run.lane(lane_name)
    asked = _asked(run, lane, question)
    keys = guarded_keys(context, configuration(context, run.root), [lane.spec])
    chosen = asked.choose(keyless_text(context, keys, text))
    is_named = question is not None or text.casefold().split()[1:] == [asked.id]
    if asked.request and chosen == asked.approval and not (is_named or was_shown(asked.request)):
        raise FanlaneError(
            "Nothing was sent, as this may not be the request that you have read. "
            + "\n  ".join((f"Lane {lane.id} now waits to send this:", *asked.request.opening)),
            instead("Read all of it", "answer", run=run.id, lane=lane.id),
            instead("Approve it", "answer", run=run.id, lane=lane.id, text="approve", question=asked.id),
        )
    give_order(context, run, lane, Answer(asked.id, chosen), lambda now: now.lane(lane.id).question != asked)
    return chosen


def held_request(run: Run, lane: Lane, question: str | None = None) -> tuple[Question, str]:
    """The gate's question, and the whole of the request that it is about."""
    asked = _asked(run, lane, question)
    if asked.request is None:
        raise FanlaneError(f"Lane {lane.id} asks: {asked.text}", _answering(run, lane, asked))
    try:
        whole = asked.request.file.read_text(encoding="utf-8")
    except FileNotFoundError:
        raise FanlaneError(f"That request of lane {lane.id} no longer waits. Its transcript says why.") from None
    mark_shown([lane])
    return asked, whole


def _answering(run: Run, lane: Lane, asked: Question) -> NextStep:
    if asked.request:
        return instead("Read that", "answer", run=run.id, lane=lane.id, question=asked.id)
    return instead("Answer that", "answer", run=run.id, lane=lane.id, text=..., question=asked.id)


def _asked(run: Run, lane: Lane, question: str | None) -> Question:
    if lane.question is None:
        raise FanlaneError(
            f"Lane {lane.id} is {lane.state}, and is not asking anything.",
            instead("Tell it more", "followUp", run=run.id, lane=lane.id, text=...),
        )
    if question not in (None, lane.question.id):
        raise FanlaneError(
            f"Nothing was sent: lane {lane.id} has moved on from that question. It now asks: {lane.question.text}",
            _answering(run, lane, lane.question),
        )
    return lane.question


def allow(context: Context, run: Run, lane_name: str, host: str) -> Lane:
    """In force when it returns, and in the lane's later turns. No key goes to the host."""
    lane, host = run.lane(lane_name), check_host(host)
    if lane.spec.module:
        raise FanlaneError(f"Lane {lane.id} is a WASI module, which has no network. Run it on another provider.")
    if not lane.has_ended:

        def is_allowed(now: Run) -> bool:
            return (it := now.lane(lane.id)).has_ended or host in it.spec.policy.hosts

        run = give_order(context, run, lane, Allow(host), is_allowed)
    context.store.runs.change_lane(run.id, lane.id, lambda now: now.allowing(host))
    return run.lane(lane.id)
