"""Commands that change what a lane goes on from: refresh, rewind and combine."""

import asyncio

from fanlane.lsp.commands.call import Call
from fanlane.model.errors import NextStep
from fanlane.protocol import commands, wire
from fanlane.views import keeping_up, words
from fanlane.views.actions import action
from fanlane.views.next_steps import as_actions


async def refresh(call: Call, params: commands.LanesParams) -> wire.Reply:
    from fanlane.service.lanes import refreshing

    run = await asyncio.to_thread(call.find, params)
    async with call.window.writing:  # An accept into a buffer must be in both the buffers and the store, or in neither.
        done = await asyncio.to_thread(refreshing.refresh, call.context, run, params.lane, call.buffers())
    call.run_list.adopt(done.run)
    return _with_ways(*keeping_up.refreshed(done, params.lane))


async def rewind(call: Call, params: commands.RewindParams) -> wire.Reply:
    from fanlane.service.lanes import rewinding

    run = await asyncio.to_thread(call.find, params)
    if params.turn is None:
        ends = await asyncio.to_thread(rewinding.saved_ends, call.context, run, params.lane)
        return keeping_up.turns_to_pick(run, run.lane(params.lane), ends)
    done = await asyncio.to_thread(rewinding.rewind, call.context, run, params.lane, params.turn)
    call.run_list.adopt(done.run)
    return _with_ways(*keeping_up.rewound(done))


async def combine(call: Call, params: commands.CombineParams) -> wire.Reply:
    from fanlane.service.lanes import combining

    run = await asyncio.to_thread(call.find, params)
    if not params.text.strip() and len(params.lanes) > 1:
        return _asking(run.id, [run.lane(name).id for name in params.lanes])
    run, new = await asyncio.to_thread(combining.combine, call.context, run, params.lanes, params.text)
    call.run_list.adopt(run)
    others = words.lanes_named(run.lane(name).id for name in params.lanes[1:])
    return wire.Reply(message=f"Lane {new.id} starts from lane {new.parent}, and can read {others}.")


def _asking(run: str, lanes: list[str]) -> wire.Reply:
    """An action asks for one thing, so the words come in a second step."""
    prompt = f"Run {run}: what should a fork of lane {lanes[0]} make of {words.lanes_named(lanes[1:])}?"
    ask = wire.Input(argument="text", prompt=prompt, kind="text", value="Combine the best of them.")
    step = action("combine-text", f"Combine {words.lanes_named(lanes)}", "combine", ask, run=run, lanes=lanes)
    return wire.Reply(message=f"Run {run}", actions=[step], is_choice=True)


def _with_ways(reply: wire.Reply, ways: list[NextStep]) -> wire.Reply:
    return reply.model_copy(update={"actions": as_actions(ways)})
