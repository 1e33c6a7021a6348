"""Commands about earlier runs: find one, open it, run it again, or fan out one of its plans."""

import asyncio

from fanlane.lsp.commands.call import Call, in_terminal, in_thread
from fanlane.model.run import Run
from fanlane.protocol import commands, wire
from fanlane.service.runs import projects_in, search_runs
from fanlane.service.start import plans as written
from fanlane.service.start.repeating import request_again
from fanlane.service.start.request import Choice, Request
from fanlane.views.plans import plans_reply
from fanlane.views.run_list import run_list
from fanlane.views.runs import run_view


@in_thread
def runs(call: Call, params: commands.SearchParams) -> wire.RunList:
    context = call.context
    projects = projects_in(context, [context.cwd] if params.folder or not context.folders else context.folders)
    return run_list(search_runs(context, projects, params.query, params.limit))


async def open_(call: Call, params: commands.RunParams) -> wire.Run:
    run = await asyncio.to_thread(call.find, params)
    call.run_list.adopt(run)
    await call.run_list.load()
    await call.run_list.draw()
    if not call.client.can.plugin:
        call.client.show(call.context.home.status_page(run.id))
    return run_view(run, call.context.home, call.review.state.tallies_of(run))


@in_thread
def again(call: Call, params: commands.LanesParams) -> wire.Reply:
    run = call.find(params)
    request = request_again(call.context, run, params.lane)
    if not call.client.can.plugin:
        return in_terminal("again", run.id, *(["--lane", run.lane(params.lane).id] if params.lane else []))
    return _draft(call, run, request)


@in_thread
def plans(call: Call, params: commands.RunParams) -> wire.Reply:
    run = call.find(params)
    return plans_reply(run, written.plans(call.context, run))


@in_thread
def implement(call: Call, params: commands.LaneParams) -> wire.Reply:
    run = call.find(params)
    request = written.request_to_implement(call.context, run, params.lane)
    if not call.client.can.plugin:
        return in_terminal("implement", run.id, run.lane(params.lane).id, "--edit")
    return _draft(call, run, request)


def _draft(call: Call, run: Run, request: Request) -> wire.Reply:
    draft = wire.Draft(
        task=request.task,
        choice=Choice.model_validate(request.model_dump(include=set(Choice.model_fields))),
        attach=request.attach,
        more=request.model_dump(exclude={*Choice.model_fields, "task", "attach"}, exclude_defaults=True),
        folder=call.client.uri(run.root / run.facts.snapshot.project.folder),
    )
    return wire.Reply(draft=draft)
