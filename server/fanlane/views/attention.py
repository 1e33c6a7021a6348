"""What is worth interrupting the user for, and the line that sums up all runs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from fanlane.model.lane import Lane
from fanlane.model.run import DIRECT_LABEL, Run, Tally
from fanlane.model.text import counted, one_line
from fanlane.protocol import wire
from fanlane.views import words
from fanlane.views.actions import action, lane_actions, run_actions
from fanlane.views.base_failure import in_run, remedy
from fanlane.views.next_steps import as_actions

_TROUBLED = ("failed", "timed_out", "interrupted")


def attention(before: Run | None, run: Run, *, is_news: bool) -> Iterator[wire.Attention]:
    """What has happened between two looks at a run. Without `is_news`, only what still waits for the user."""
    earlier = {lane.id: lane for lane in before.lanes} if before else {}

    def about(lane: Lane, level: Literal["info", "warning", "error"], message: str, *wanted: str) -> wire.Attention:
        actions = [each for each in lane_actions(run, lane, run.tallies.get(lane.id, Tally())) if each.id in wanted]
        return wire.Attention(run=run.id, lane=lane.id, level=level, message=message, actions=actions)

    trouble = run.facts.trouble
    if trouble and (is_news or run.is_running) and not (before and before.facts.trouble == trouble):
        message, actions = in_run(trouble, run.id), as_actions([remedy(trouble, run.id)])
        yield wire.Attention(run=run.id, lane=None, level="warning", message=message, actions=actions)

    watchable = next((lane for lane in run.lanes if lane.control), None)
    if watchable and not any(lane.control for lane in earlier.values()):
        yield about(watchable, "info", f"Lane {watchable.id} of run {run.id} has a browser.", "watch")

    ended, by_reason = [], defaultdict(list)
    for lane in run.lanes:
        was, name = earlier.get(lane.id), f"Lane {lane.id} ({words.agent(lane)}) of run {run.id}"
        if lane.question and not (was and was.question == lane.question):
            other = "deny" if lane.question.request else "log"
            yield about(lane, "warning", f"{name} {words.latest(lane)}", "answer", other)
        known = was.denied if was and was.turn == lane.turn else ()
        for host in lane.denied if is_news or not lane.has_ended else ():
            if host not in known:
                yield _denied(
                    run, lane, host, about(lane, "warning", f"{name} was denied {one_line(host)}.", "network")
                )
        if is_news and lane.has_ended and not (was and was.has_ended and was.turn == lane.turn):
            ended.append(lane)
    told = {(lane.state, lane.reason) for lane in earlier.values()}
    for lane in ended:
        if lane.state in _TROUBLED and (lane.state, lane.reason) not in told:
            by_reason[words.state(lane), words.latest(lane)].append(lane)
    for (state, reason), lanes in by_reason.items():
        names = words.lanes_named(lane.id for lane in lanes)
        yield about(lanes[0], "error", f"L{names[1:]} of run {run.id} {state}: {reason}", "budget", "log")

    done = [lane for lane in ended if lane.state == "done" and lane.files]
    if is_news and not run.is_running and (before.is_running if before else True):
        wanted = ("plans",) if run.facts.settings.plan else ("review", "compare")
        actions = [each for each in run_actions(run, under_review=False) if each.id in wanted]
        message = f"Run {run.id} has finished: {words.summary(run)}."
        yield wire.Attention(run=run.id, lane=None, level="info", message=message, actions=actions)
    elif (
        done
        and not all(lane.has_ended for lane in run.lanes)
        and not any(lane.state == "done" and lane.files for lane in earlier.values())
    ):
        yield about(
            done[0],
            "info",
            f"Lane {done[0].id} ({words.agent(done[0])}) is the first one done in run {run.id}: {words.size(done[0])}.",
            "review",
        )


def _denied(run: Run, lane: Lane, host: str, news: wire.Attention) -> wire.Attention:
    allow = action("allow", f"Allow {one_line(host)}", "allow", run=run.id, lane=lane.id, host=host)
    return news.model_copy(update={"actions": [allow, *news.actions]})


def overview(runs: Sequence[tuple[Run, Mapping[str, Tally]]]) -> wire.Overview:
    active = [run for run, _ in runs if run.is_running]
    states = Counter(words.state(lane) for run in active for lane in run.lanes)
    waiting = sum(tally.open > 0 for tally in runs[0][1].values()) if runs else 0
    level: Literal["idle", "working", "blocked", "ready"]
    if active:
        direct = DIRECT_LABEL if any(run.facts.settings.direct for run in active) else ""
        status = words.joined(", ".join(f"{count} {state}" for state, count in states.items()), direct)
        level = "blocked" if states["blocked"] else "working"
    else:
        status, level = (f"{counted(waiting, 'lane')} to review", "ready") if waiting else ("", "idle")
    return wire.Overview(runs=[run.id for run, _ in runs], status=status, level=level)
