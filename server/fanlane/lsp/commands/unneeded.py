"""Finding the hunks that no test needs."""

from fanlane.lsp.commands.call import Call, in_thread
from fanlane.model.run import Tally
from fanlane.protocol import commands, wire
from fanlane.service.review.unneeded import find
from fanlane.views import unneeded as view
from fanlane.views.actions import action


@in_thread
def unneeded(call: Call, params: commands.UnneededParams) -> wire.Reply:
    run, lane = find(call.context, call.find(params), params.lane, params.runs)
    assert lane.findings
    review = action("review", f"Review lane {lane.id}", "review", run=run.id, lane=lane.id)
    offered = view.actions(run, lane, call.review.state.tallies_of(run).get(lane.id, Tally()))
    return wire.Reply(
        message=view.summary(lane.id, lane.findings), lines=[view.cost(lane.findings)], actions=[review, *offered]
    )
