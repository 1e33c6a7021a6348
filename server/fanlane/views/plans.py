"""A run's plans, one after the other."""

from collections.abc import Mapping

from fanlane.model.run import Run
from fanlane.protocol import wire
from fanlane.views import words
from fanlane.views.actions import action


def plans_text(run: Run, plans: Mapping[str, str]) -> str:
    def section(name: str, plan: str) -> str:
        lane = run.lane(name)
        title = f"Lane {name} ({words.agent(lane)})"
        missing = f"No plan: {words.joined(words.state(lane), lane.reason)}"
        return "\n".join([title, *(f"  {line}".rstrip() for line in (plan or missing).split("\n"))])

    return "\n\n".join(section(*each) for each in plans.items()) + "\n"


def plans_reply(run: Run, plans: Mapping[str, str]) -> wire.Reply:
    source = wire.Source(revision=run.review_revision, action=action("plans", "Read the plans", "plans", run=run.id))
    text = plans_text(run, plans)
    ready = [name for name, plan in plans.items() if plan]
    return wire.Reply(
        message="Choose a plan. You can edit it before it is fanned out." if ready else "",
        document=wire.Document(title=f"Plans of run {run.id}", language="text", text=text, run=run.id, source=source),
        actions=[action("implement", f"Use the plan of {name}", "implement", run=run.id, lane=name) for name in ready],
    )
