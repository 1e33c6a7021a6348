"""What the user tells lanes that are under way: cancel, an answer, a host that they may reach."""

from fanlane.model.errors import FanlaneError, instead
from fanlane.model.lane import Allow, Answer, Cancel, Lane
from fanlane.model.network import check_host
from fanlane.model.run import Run
from fanlane.service.context import Context
from fanlane.service.runs import wait


def cancel(context: Context, run: Run, lane: str | None) -> list[Lane]:
    """Returns the lanes that were under way, once they have ended. Their work so far is kept."""
    active = {each.id: each for each in run.chosen(lane) if each.is_busy}
    runners = {lease.token for lease in run.leases if lease.drives} | {each.runner for each in active.values()}
    runners = runners if lane in (None, "all") else set()
    with context.store.database.transaction():
        for each in active.values():
            context.store.runs.order(each.runner, each.id, Cancel())
        for token in runners:
            context.store.runs.order(token, None, Cancel())

    def has_stopped(now: Run) -> bool:
        waiting = (each for each in now.lanes if each.id in active and each.turn == active[each.id].turn)
        return not any(each.is_busy for each in waiting) and runners.isdisjoint(lease.token for lease in now.leases)

    return [each for each in wait(context, run, has_stopped).lanes if each.id in active]


def answer(context: Context, run: Run, lane_name: str, text: str, question: str | None = None) -> str:
    """Returns the answer as the agent gets it. `question` is the id of the one that the user is answering."""
    lane = run.lane(lane_name)
    if lane.question is None:
        raise FanlaneError(
            f"Lane {lane.id} is {lane.state}, and is not asking anything.",
            instead("Tell it more once it has ended", "followUp", run=run.id, lane=lane.id, text=...),
        )
    if question not in (None, lane.question.id):
        raise FanlaneError(
            f"Nothing was sent: lane {lane.id} has moved on from that question. It now asks: {lane.question.text}",
            instead("Answer that", "answer", run=run.id, lane=lane.id, text=..., question=lane.question.id),
        )
    chosen = lane.question.choose(text)
    context.store.runs.order(lane.runner, lane.id, Answer(lane.question.id, chosen))
    wait(context, run, lambda now: now.lane(lane.id).question != lane.question)
    return chosen


def allow(context: Context, run: Run, lane_name: str, host: str) -> Lane:
    """In force when it returns, and in the lane's later turns. No key goes to the host."""
    lane, host = run.lane(lane_name), check_host(host)
    if not lane.has_ended:
        context.store.runs.order(lane.runner, lane.id, Allow(host))
        run = wait(context, run, lambda now: (it := now.lane(lane.id)).has_ended or host in it.spec.policy.hosts)
    context.store.runs.change_lane(run.id, lane.id, lambda now: now.allowing(host))
    return run.lane(lane.id)
