"""The plans that a run's lanes wrote, and the request that fans one of them out."""

from fanlane.agents.transcript_reading import turns
from fanlane.model.errors import FanlaneError, instead
from fanlane.model.run import Run
from fanlane.service.context import Context
from fanlane.service.review.listing import check_ended
from fanlane.service.start.attachments import copies_in
from fanlane.service.start.repeating import request_again
from fanlane.service.start.request import Request


def plans(context: Context, run: Run) -> dict[str, str]:
    """By lane. It is empty for one that is at work, or did not get to the end of its turn."""
    if not run.facts.settings.plan:
        way = instead("Ask for plans", "run", task=..., plan=True)
        raise FanlaneError(f"Run {run.id} was not asked for plans.", way)
    return {lane.id: _plan(context, run, lane.id) if lane.state == "done" else "" for lane in run.lanes}


def _plan(context: Context, run: Run, lane: str) -> str:
    """The agent's last message, after its own list of steps if that says more. A command's plan is its output."""
    said = [each for turn in turns(context.home.lane(run.id, lane).transcript)[-1:] for each in turn.said]
    last = {each.kind: each.text.strip() for each in said if each.text.strip()}
    message, steps = last.get("message", ""), last.get("plan", "")
    output = "\n".join(line for each in said for line in each.output)
    return (f"{steps}\n\n{message}" if len(steps) > len(message) else message or output).strip()


def request_to_implement(context: Context, run: Run, lane: str) -> Request:
    """For the agents that planned, with the same options, and the attachments that the plan was written from."""
    plan = plans(context, run)[name := run.lane(lane).id]
    check_ended(run, name)
    if not plan:
        way = instead("Ask it for one", "followUp", run=run.id, lane=name, text=...)
        raise FanlaneError(f"Lane {name} has no plan.", way)
    task = f"{run.facts.task.rstrip()}\n\nFollow this plan:\n\n{plan}\n"
    attach = copies_in(context.home.lane(run.id, name))
    return request_again(context, run).model_copy(update={"task": task, "plan": False, "attach": attach})
