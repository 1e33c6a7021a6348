"""Commands that commit what was accepted, and propose it."""

import asyncio
from dataclasses import replace

from fanlane.lsp.commands.call import Call, in_terminal, in_thread
from fanlane.model.errors import FanlaneError, again
from fanlane.protocol import commands, wire
from fanlane.service.confirming import GoAhead
from fanlane.service.review.working_copy import Buffers


async def commit(call: Call, params: commands.CommitParams) -> wire.Reply:
    return await asyncio.to_thread(_commit, call, params, await call.settled_buffers())


def _commit(call: Call, params: commands.CommitParams, buffers: Buffers) -> wire.Reply:
    from fanlane.service.review import committing
    from fanlane.service.review.pull_request import obstacle
    from fanlane.views import commits

    run = call.find(params)
    request = committing.CommitRequest(
        params.message, params.branch, params.run_hooks, params.no_hooks, params.with_mine
    )
    if params.message is None:
        # Whatever needs consent is asked once the user has chosen.
        plan = committing.plan_commit(call.context, run, replace(request, no_hooks=True, with_mine=True), buffers)
        return commits.choice(run.id, plan, None if params.branch else committing.free_branch(run, plan))
    if params.dry_run:
        return commits.preview(committing.plan_commit(call.context, run, request, buffers))
    try:
        oid, plan = committing.commit(call.context, run, request, buffers, GoAhead(shown=params.shown))
    except FanlaneError as error:
        # An editor has no history from which to take the message again.
        error.ways = error.ways or (again("Commit again with the same message", message=params.message),)
        raise
    return commits.committed(run.id, oid, plan, can_propose=not obstacle(call.context, run))


@in_thread
def pull_request(call: Call, params: commands.RunParams) -> wire.Reply:
    from fanlane.service.review.pull_request import obstacle

    run = call.find(params)
    if error := obstacle(call.context, run):
        raise error
    return in_terminal("pull-request", run.id)
