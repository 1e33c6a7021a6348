"""Starts a referee: a lane that reads the others' work, and writes tests that tell them apart."""

from dataclasses import dataclass, replace

from fanlane.model.errors import FanlaneError, UsageError, again, instead
from fanlane.model.lane import Lane
from fanlane.model.quantities import dollars
from fanlane.model.run import Run
from fanlane.runner.referee import add_referee, judged_lanes
from fanlane.service.configuration import Configuration, configuration
from fanlane.service.context import Context, check_present
from fanlane.service.lanes.follow_ups import current_specs
from fanlane.service.lanes.holding import latest
from fanlane.service.lanes.recovering import check_collected
from fanlane.service.review.comparing import ranking
from fanlane.service.runs import find_run
from fanlane.service.start.agents import MOST_LANES, AgentResolver
from fanlane.service.start.guarded_keys import refuse_command
from fanlane.service.start.referee import first_agent, resolved
from fanlane.service.start.request import Request, Wanted
from fanlane.service.start.starting import handed_to_runner


@dataclass(frozen=True)
class Candidates:
    agents: dict[str, str]
    """Those that can run, the default first, each with its version and whose key pays."""
    budget: float | None


def candidates(context: Context, run: Run) -> Candidates:
    _check_ready(run)
    configured, given = configuration(context, run.root), _given(run)
    found = AgentResolver(context, configured, given.credentials).availability()
    usable = {each.name: each.detail for each in found if each.usable}
    names = [configured.config.referee or "", *(lane.spec.label for lane in run.attempts), *usable]
    agents = {name: usable[agent] for name in names if (agent := name.partition(":")[0]) in usable}
    return Candidates(agents, _budget(run, configured))


def start_referee(
    context: Context, run: Run, agent: str | None = None, command: str | None = None, budget: float | None = None
) -> tuple[Run, Lane]:
    if agent is not None and command is not None:
        raise UsageError("A referee is one agent or one command. Leave one of them out.")
    _check_ready(run)
    context = replace(context, cwd=run.root)
    configured = configuration(context, run.root)
    if command is not None:
        wanted = Wanted("command", command)
    else:
        wanted = Wanted("agent", _default(context, run, configured) if agent is None else agent)
    cap = _budget(run, configured) if budget is None else dollars(budget)
    spec, settings = resolved(context, wanted, cap, _given(run), judged_lanes(run)[0].spec, run.facts.settings)
    (spec,), secrets, _ = current_specs(context, run, [Lane("", spec, "")], None, "")
    refuse_command(secrets.guarded, "The referee's command, or its agent's settings,", repr(spec))
    level = ranking(context, run).level
    with handed_to_runner(context, run.id, secrets) as lease:
        _check_ready(run := latest(context, run))
        context.store.runs.update(run.id, settings=replace(run.facts.settings, recipes=settings.recipes))
        new = add_referee(context.store, run, spec, lease.token, level)
    return find_run(context, run.id), new


def _given(run: Run) -> Request:
    return Request.model_validate({**(run.facts.request or {}), "task": run.facts.task})


def _budget(run: Run, configured: Configuration) -> float | None:
    given, config = _given(run), configured.config
    a_lanes = given.budget or run.lanes[0].spec.policy.budget or config.budget
    return given.referee_budget or config.referee_budget or a_lanes


def _default(context: Context, run: Run, configured: Configuration) -> str:
    if name := configured.config.referee or first_agent([lane.spec for lane in run.attempts]):
        return name
    if usable := AgentResolver(context, configured).default_lanes():
        return usable[0]
    raise UsageError(
        "No agent is ready to referee.",
        instead("Be led through the set-up", "setup"),
        again("Have any program referee", command=...),
    )


def _check_ready(run: Run) -> None:
    check_present(run)
    settings, lanes = run.facts.settings, judged_lanes(run)
    if settings.plan:
        raise FanlaneError("No test can judge a plan.", instead("Read the plans", "plans", run=run.id))
    if not settings.check:
        raise FanlaneError(
            f"Run {run.id} has no test command, so a referee's tests could not be run.",
            instead("Give one, and check the lanes", "check", run=run.id, lanes=True, check=...),
        )
    if busy := next((lane for lane in run.lanes if not lane.has_ended or lane.next_up), None):
        doing = "about to start a follow-up" if busy.has_ended else f"still {busy.state}"
        raise FanlaneError(
            f"Lane {busy.id} is {doing}, and a referee starts only once all lanes have ended.",
            instead("Wait for it", "status", run=run.id, wait=True),
            instead("Stop it, and keep its work so far", "cancel", run=run.id, lane=busy.id),
        )
    for lane in run.attempts:
        check_collected(run, lane.id)
    if len(lanes) < 2:
        has = f"only lane {lanes[0].id} has" if lanes else "no lane has"
        raise FanlaneError(f"A referee tells two lanes or more apart, and in run {run.id} {has} changed anything.")
    if len({lane.spec.image for lane in lanes}) > 1:
        raise FanlaneError("These lanes ran in different images, so no test is run on all of them. Use one image.")
    if len(run.lanes) >= MOST_LANES:
        raise FanlaneError(f"A run has at most {MOST_LANES} lanes. Discard one first.")
