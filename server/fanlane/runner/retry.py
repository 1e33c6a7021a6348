"""Gives a lane that breaks tests its failures back, for one more turn."""

import secrets
from dataclasses import replace

from fanlane.model.check import Check
from fanlane.model.lane import FollowUp, Lane
from fanlane.model.text import one_line
from fanlane.runner.next_turn import begin_turn
from fanlane.runner.sandboxes import Sandboxes
from fanlane.runner.total_budget import is_total_spent

_MOST_FAILURES, _MOST_OUTPUT = 20, 4000


def begin_retry(sandboxes: Sandboxes, name: str) -> Lane | None:
    """Begins that turn under this runner, if the lane, which has just ended, is due for it."""
    store, token = sandboxes.store, sandboxes.lease.token
    if not sandboxes.run.facts.spending.retry:
        return None
    with store.database.transaction():
        run = store.runs.get(sandboxes.run.id)
        lane = next((each for each in (run.attempts if run else ()) if (each.id, each.runner) == (name, token)), None)
        if not (run and lane and lane.check and _is_due(lane)):
            return None
        if lane.spec.policy.credentials and is_total_spent(store.home, run):
            return None
        text = sandboxes.keys.hidden_in(_failures(lane.check, run.facts.settings.check or ""))
        # A command has no conversation that would hold its task.
        text = f"{lane.prompt}\n\n{text}" if lane.spec.is_command else text
        follow_up = FollowUp(secrets.token_hex(4), text, lane.spec.installed, lane.spec.payers, runner=token)
        return begin_turn(store, run.id, replace(lane, retried=True), follow_up)


def _is_due(lane: Lane) -> bool:
    """What the user has written to it comes first."""
    if lane.retried or lane.state != "done" or lane.is_held or lane.waiting or lane.spec.installed is None:
        return False
    budget, cost = lane.spec.policy.budget, lane.usage.cost
    return bool(lane.check and lane.check.regressed) and (budget is None or (cost is not None and cost < budget))


def _failures(check: Check, command: str) -> str:
    messages = {failure.name: failure.message for failure in check.failures}
    named = [f"- {one_line(name, 200)}: {messages.get(name, '')}".rstrip(": ") for name in check.regressions]
    more = [f"- and {len(named) - _MOST_FAILURES:,} more"] * (len(named) > _MOST_FAILURES)
    output = "\n".join(f"    {line}" for line in check.output[-_MOST_OUTPUT:].splitlines())
    parts = (
        f"Your changes break tests that passed before them. The check is: {one_line(command, 1000)}",
        "\n".join([*named[:_MOST_FAILURES], *more]) or f"Its verdict: {check.reason}",
        output and f"The end of its output:\n{output}",
        "Make them pass again, and still do the task. Do not delete, skip or weaken a test to that end. "
        "If the task itself changes what a test should expect, update that test and say so.",
    )
    return "\n\n".join(filter(None, parts))
