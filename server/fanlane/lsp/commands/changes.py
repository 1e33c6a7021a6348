"""A lane's changed files, for an editor's diff of them all."""

from fanlane.lsp.commands.call import Call, in_thread
from fanlane.protocol import commands, wire
from fanlane.service.lanes import reading
from fanlane.service.review.listing import placed_hunks
from fanlane.views.changes import lane_changes


@in_thread
def changes(call: Call, params: commands.ChangesParams) -> wire.LaneChanges:
    run = call.find(params)
    sides = reading.compared(call.context, run, params.lane, params.against)
    placed = [] if params.against or sides.is_live else placed_hunks(call.context, run, params.lane, call.buffers())
    shown = lane_changes(run, reading.changes_between(sides), placed, sides.blobs, call.client.uri)
    return shown.model_copy(update={"live": sides.is_live})
