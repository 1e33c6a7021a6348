"""Commands to a browser lane: watch it, pause it, take over, hand back."""

from fanlane.lsp.commands.call import Call, in_thread
from fanlane.protocol import commands, wire
from fanlane.service.lanes import watching
from fanlane.views.watching import handed, lane_page


@in_thread
def watch(call: Call, params: commands.LaneParams) -> wire.Reply:
    run = call.find(params)
    return wire.Reply(page=lane_page(run, run.lane(params.lane), watching.address(call.context, run, params.lane)))


@in_thread
def pause(call: Call, params: commands.LaneParams) -> wire.Reply:
    return wire.Reply(message=handed(watching.hand(call.context, call.find(params), params.lane, "paused")))


@in_thread
def take_over(call: Call, params: commands.LaneParams) -> wire.Reply:
    lane = watching.hand(call.context, call.find(params), params.lane, "user")
    run = call.find(params)
    return wire.Reply(message=handed(lane), page=lane_page(run, lane, watching.address(call.context, run, lane.id)))


@in_thread
def hand_back(call: Call, params: commands.LaneParams) -> wire.Reply:
    return wire.Reply(message=handed(watching.hand(call.context, call.find(params), params.lane, "agent")))
