"""Commands to whole lanes: steer them, go on with them, keep them or discard them."""

import asyncio
from pathlib import Path

from fanlane.lsp.commands.call import Call, in_terminal, in_thread
from fanlane.model.quantities import dollars
from fanlane.model.run import Run
from fanlane.protocol import commands, wire
from fanlane.service.admin import garbage_collection
from fanlane.service.confirming import GoAhead
from fanlane.service.lanes import discarding, follow_ups, keeping, steering
from fanlane.views import cards, gate, replies, words


@in_thread
def cancel(call: Call, params: commands.LanesParams) -> wire.Reply:
    run = call.find(params)
    return wire.Reply(message=words.cancelled(run, steering.cancel(call.context, run, params.lane), params.lane))


@in_thread
def discard(call: Call, params: commands.DiscardParams) -> wire.Reply:
    run = call.find(params)
    if params.dry_run:
        return replies.discarded(discarding.plan_discard(call.context, run, params.lane), dry_run=True)
    return replies.discarded(discarding.discard(call.context, run, params.lane, GoAhead(params.yes, params.shown)))


@in_thread
def gc(call: Call, params: commands.DryRunParams) -> wire.Reply:
    found = garbage_collection.survey(call.context)
    if params.dry_run:
        lines = [words.joined(*row.cells) for row in cards.disk_table(found).rows]
        message = "This removes the runs that you have fully reviewed, in all projects."
        return wire.Reply(message=message, lines=lines, shown=found.fingerprint)
    left = garbage_collection.collect_garbage(call.context, found, GoAhead(shown=params.shown))
    return wire.Reply(message=cards.freed(found.total, left))


@in_thread
def answer(call: Call, params: commands.AnswerParams) -> wire.Reply:
    if params.text is None:
        run = call.find(params)
        lane = run.lane(params.lane)
        return gate.whole(run, lane, *steering.held_request(run, lane, params.question))
    sent = steering.answer(call.context, call.find(params), params.lane, params.text, params.question)
    return wire.Reply(message=f"Answered: {sent}")


@in_thread
def allow(call: Call, params: commands.AllowParams) -> wire.Reply:
    lane = steering.allow(call.context, call.find(params), params.lane, params.host)
    later = " It has ended, so follow up to have it try again." * lane.has_ended
    return wire.Reply(message=f"Lane {lane.id} may now reach {params.host}.{later}")


async def fork(call: Call, params: commands.ForkParams) -> wire.Reply:
    budget = None if params.budget is None else dollars(params.budget)
    found = await asyncio.to_thread(call.find, params)
    run, new = await asyncio.to_thread(follow_ups.fork, call.context, found, params.lane, params.text, budget)
    call.run_list.adopt(run)
    return wire.Reply(message=f"Lane {new.id} starts from lane {new.parent}.")


@in_thread
def shell(call: Call, params: commands.LaneParams) -> wire.Reply:
    run = call.find(params)
    return in_terminal("shell", run.id, run.lane(params.lane).id)


@in_thread
def branch(call: Call, params: commands.BranchParams) -> wire.Reply:
    run = call.find(params)
    return _keep(call, run, params.lane, keeping.as_branch(call.context, run, params.lane, params.name), params)


@in_thread
def export(call: Call, params: commands.ExportParams) -> wire.Reply:
    run = call.find(params)
    form = keeping.export_form(worktree=params.worktree, patch=params.patch)
    plan = keeping.as_export(call.context, run, params.lane, form, Path(params.to) if params.to else None)
    return _keep(call, run, params.lane, plan, params)


def _keep(call: Call, run: Run, lane: str, plan: keeping.Keeping, params: commands.DryRunParams) -> wire.Reply:
    if not params.dry_run:
        keeping.keep(call.context, run, lane, plan, GoAhead(shown=params.shown))
    return replies.kept(run.lane(lane).id, plan, dry_run=params.dry_run)
