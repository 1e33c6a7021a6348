"""Finding the hunks that no test needs."""

from fanlane.lsp.commands.call import Call, in_thread
from fanlane.model.run import Tally
from fanlane.protocol import commands, wire
from fanlane.service.review.unneeded import find
from fanlane.views import unneeded as view
from fanlane.views.actions import action

_TITLES = {"accept-without-unneeded": "Accept the rest", "reject-unneeded": "Reject them", "unneeded": "Try more"}
"""Beside the message they need say no more, and a notification cuts long ones short."""


@in_thread
def unneeded(call: Call, params: commands.UnneededParams) -> wire.Reply:
    run, lane = find(call.context, call.find(params), params.lane, params.runs)
    assert lane.findings
    review = action("review", "Review", "review", run=run.id, lane=lane.id)
    tally = call.review.state.tallies_of(run).get(lane.id, Tally())
    offered = [each.model_copy(update={"title": _TITLES[each.id]}) for each in view.actions(run, lane, tally)]
    return wire.Reply(
        message=view.summary(lane.id, lane.findings), lines=[view.cost(lane.findings)], actions=[review, *offered]
    )
