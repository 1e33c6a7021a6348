"""A lane's changed files, for an editor's diff of them all."""

from fanlane.lsp.commands.call import Call, in_thread
from fanlane.protocol import commands, wire
from fanlane.service.lanes import reading
from fanlane.service.review.listing import placed_hunks
from fanlane.views.changes import lane_changes


@in_thread
def changes(call: Call, params: commands.ChangesParams) -> wire.LaneChanges:
    run = call.find(params)
    found = reading.changes_between(call.context, run, params.lane, params.against)
    placed = [] if params.against else placed_hunks(call.context, run, params.lane, call.buffers())
    return lane_changes(run, found, placed, call.context.home.objects(run.id), call.client.uri)
