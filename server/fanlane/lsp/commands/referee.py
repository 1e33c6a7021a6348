"""The command that starts a referee."""

import asyncio

from fanlane.lsp.commands.call import Call
from fanlane.protocol import commands, wire
from fanlane.views import referee as view


async def referee(call: Call, params: commands.RefereeParams) -> wire.Reply:
    from fanlane.service.lanes import refereeing

    run = await asyncio.to_thread(call.find, params)
    if params.agent is None and params.command is None:
        return view.choice(run, await asyncio.to_thread(refereeing.candidates, call.context, run), params.budget)
    run, new = await asyncio.to_thread(
        refereeing.start_referee, call.context, run, params.agent, params.command, params.budget
    )
    call.run_list.adopt(run)
    return wire.Reply(message=view.started(new))
