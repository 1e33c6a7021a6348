"""Resolves who referees a run, and whether one may start by itself."""

from dataclasses import replace
from typing import TYPE_CHECKING

from fanlane.model.errors import FanlaneError, UsageError, again
from fanlane.model.lane import LaneSpec
from fanlane.model.quantities import dollars
from fanlane.model.run import Settings
from fanlane.service.context import Context
from fanlane.service.start.request import Request, Wanted

if TYPE_CHECKING:
    from fanlane.service.start.planning import RunPlan

_WITHOUT = again("Do without a referee", referee_budget=None)


def first_agent(specs: list[LaneSpec]) -> str | None:
    """As NAME or NAME:MODEL. A shell command that was written to do the task cannot referee it."""
    return next((each.label for each in specs if each.installed and each.agent != "command"), None)


def resolved(
    context: Context, wanted: Wanted, budget: float | None, given: Request, like: LaneSpec, settings: Settings
) -> tuple[LaneSpec, Settings]:
    """It gets the sandbox of the lane `like`, and the network and credentials that the run was `given`.

    Also returns the run's settings, with the image that has to be built for another agent.
    """
    from fanlane.service.start.planning import plan_run

    like = like.for_shell
    request = Request(
        task="referee",
        agents=[wanted.text] * (wanted.kind == "agent"),
        commands=[wanted.text] * (wanted.kind == "command"),
        providers=[like.provider],
        images=[like.image] if like.image and like.image not in settings.recipes else given.images[:1],
        network="none" if settings.preset == "none" else "model",
        credentials=given.credentials,
        budget=budget,
        preview="",
        referee_budget=0,
    )
    plan = plan_run(context, request)
    spec = plan.lanes[0]
    assert spec.installed
    own = () if settings.preset == "none" else spec.installed.definition.hosts
    hosts = tuple(dict.fromkeys((*settings.keyless.hosts, *own)))
    spec = replace(spec, policy=replace(spec.policy, hosts=hosts, ports=settings.keyless.ports))
    return spec, replace(settings, recipes={**settings.recipes, **plan.settings.recipes})


def with_referee(context: Context, plan: "RunPlan") -> "RunPlan":
    """The configuration's `referee_budget` is for the runs that a referee can serve. A flag that cannot is refused."""
    request, config = plan.request, plan.configuration.config
    budget = config.referee_budget if request.referee_budget is None else request.referee_budget
    if not budget:
        return plan
    budget, agent = dollars(budget), config.referee or first_agent(list(plan.lanes))
    if problem := _problem(plan, agent):
        return _refused(plan, problem)
    if len(plan.lanes) < 2:
        notes = ["No referee will start, as there is only one lane."] * bool(request.referee_budget)
        return replace(plan, notes=(*plan.notes, *notes))
    assert agent
    try:
        spec, settings = resolved(context, Wanted("agent", agent), budget, request, plan.lanes[0], plan.settings)
    except FanlaneError as error:
        raise UsageError(f"The referee cannot run. {error}", again("Do without it", referee_budget=0)) from None
    return replace(plan, referee=spec, settings=settings)


def without_referee(plan: "RunPlan") -> "RunPlan":
    """For when the snapshot has shown that there is no check."""
    return _refused(plan, "this run has no test command to run its tests with") if plan.referee else plan


def _problem(plan: "RunPlan", agent: str | None) -> str:
    if plan.request.plan:
        return "no test can judge a plan"
    if len({lane.image for lane in plan.lanes}) > 1:
        return "lanes in different images are not run on each other's tests"
    return "" if agent else "this run has no agent. Name one as `referee` in your config.toml"


def _refused(plan: "RunPlan", problem: str) -> "RunPlan":
    if plan.request.referee_budget:
        raise UsageError(f"No referee could start: {problem}.", _WITHOUT)
    return replace(plan, referee=None)
