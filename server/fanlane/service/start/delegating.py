"""Starts runs for the user's own agent, within the limits of `[delegate]`. The agent can grant nothing."""

import time
from collections.abc import Sequence
from dataclasses import replace

from fanlane.fs.locks import take_lock
from fanlane.model.errors import FanlaneError
from fanlane.model.run import Run
from fanlane.model.text import counted, one_line
from fanlane.service.configuration import configuration
from fanlane.service.context import Context
from fanlane.service.lanes.steering import cancel
from fanlane.service.start.planning import plan_run
from fanlane.service.start.request import Request
from fanlane.service.start.starting import start
from fanlane.workspace.project import find_project

_DAY = 24 * 3600
_NOTE = "An agent of yours started this run, through fanlane mcp."
_RAISE = "Only the user can change that, under [delegate] in fanlane's config.toml."


def start_for_agent(context: Context, task: str, agents: Sequence[str], count: int | None) -> Run:
    config = configuration(context, find_project(context.cwd).root).config
    limits = config.delegate
    budget = min(filter(None, (config.budget, limits.budget)), default=None)
    request = Request(task=task, agents=list(agents or limits.agents), count=count, budget=budget, referee_budget=0)
    plan = plan_run(context, request)
    if len(plan.lanes) > limits.lanes and not (agents or count):
        plan = plan_run(context, request.model_copy(update={"count": limits.lanes}))
    if len(plan.lanes) > limits.lanes:
        raise FanlaneError(f"A run that you start has at most {counted(limits.lanes, 'lane')}. {_RAISE}")
    for lane in plan.lanes if limits.agents else ():
        if lane.label not in limits.agents and lane.agent not in limits.agents:
            raise FanlaneError(f"You may use {', '.join(limits.agents)}, and not {one_line(lane.label)}. {_RAISE}")
    context.home.make()
    # The count is of all projects, and outlives the runs, so that neither moving nor discarding resets it.
    with (context.home.state / "delegated").open("a+") as starts:
        take_lock(starts.fileno(), "starting a run")
        starts.seek(0)
        if sum(float(each) > time.time() - _DAY for each in starts) >= limits.runs_a_day:
            raise FanlaneError(f"You may start {counted(limits.runs_a_day, 'run')} in 24 hours, and have. {_RAISE}")
        run = start(context, replace(plan, notes=(*plan.notes, _NOTE)))
        print(time.time(), file=starts)
    return run


def cancel_for_agent(context: Context, run: Run) -> None:
    if _NOTE not in run.facts.notes:
        raise FanlaneError(f"The user started run {run.id}, so only they can cancel it.")
    cancel(context, run, None)
