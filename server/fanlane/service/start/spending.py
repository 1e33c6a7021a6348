"""Resolves what a request says about spending less: lanes in turn, a retry and a total budget."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fanlane.model.errors import UsageError, again
from fanlane.model.lane import LaneSpec, lane_id
from fanlane.model.quantities import dollars
from fanlane.model.spending import Spending
from fanlane.service.configuration import Configuration
from fanlane.service.start.request import Request

_ALL_AT_ONCE = again("Start all lanes at once", until_pass=None)
_NO_RETRY = again("Do without a retry", retry=None)


def spending_of(configured: Configuration, request: Request, lanes: Sequence[LaneSpec]) -> Spending:
    config, has_one_turn = configured.config, request.direct or request.keep_sandbox
    if request.plan and request.until_pass:
        raise UsageError("No test can judge a plan, so no lane would ever pass.", _ALL_AT_ONCE)
    if request.retry and request.plan:
        raise UsageError("No test can judge a plan, so there would be no failures to give back.", _NO_RETRY)
    if request.retry and has_one_turn:
        raise UsageError("A direct lane, or one whose sandbox is kept, cannot take another turn by itself.", _NO_RETRY)
    places = sorted(range(len(lanes)), key=lambda place: _dearness(lanes[place], configured.tiers))
    return Spending(
        at_once=(request.parallel or 1) if request.until_pass else None,
        order=tuple(map(lane_id, places)) if request.until_pass else (),
        retry=(config.retry if request.retry is None else request.retry) and not has_one_turn,
        total_budget=config.total_budget if request.total_budget is None else dollars(request.total_budget),
    )


def without_check(spending: Spending, request: Request) -> Spending:
    """Refuses what was asked for and needs a check. The configuration's `retry` is for the runs that have one."""
    give = again("Give the test command", check=...)
    if spending.at_once:
        raise UsageError("This run has no test command, so no lane could be seen to pass.", give, _ALL_AT_ONCE)
    if spending.retry and request.retry:
        raise UsageError("This run has no test command, so there would be no failures to give back.", give, _NO_RETRY)
    return replace(spending, retry=False)


def _dearness(lane: LaneSpec, tiers: Mapping[str, Sequence[str]]) -> tuple[bool, int]:
    """A plain command with no key is free. Of the tiers, only the two built-in ones say what they cost."""

    def is_in(tier: str) -> bool:
        entries = (entry.partition(":") for entry in tiers[tier])
        # claude:haiku also stands for claude:claude-haiku-4-5.
        return any(
            agent == lane.agent and (f"-{model}-" in f"-{lane.model}-" if model else lane.model is None)
            for agent, _, model in entries
        )

    is_free = lane.agent == "command" and not lane.policy.credentials
    return not is_free, 0 if is_in("fast") else 2 if is_in("frontier") else 1
