"""Commands about cost: start lanes that a run did without, change its total budget, and see which agents pay off."""

import asyncio

from fanlane.lsp.commands.call import Call, in_thread
from fanlane.model.errors import FanlaneError
from fanlane.protocol import commands, wire
from fanlane.service.admin.statistics import earned, statistics
from fanlane.service.lanes.spending import set_total_budget, start_lanes
from fanlane.service.start.request import Choice
from fanlane.views import cards, markdown, spending, words
from fanlane.views.actions import action
from fanlane.workspace.project import find_project


async def start(call: Call, params: commands.LanesParams) -> wire.Reply:
    found = await asyncio.to_thread(call.find, params)
    run, lanes = await asyncio.to_thread(start_lanes, call.context, found, params.lane)
    call.run_list.adopt(run)
    return wire.Reply(message=spending.started(lanes))


@in_thread
def budget(call: Call, params: commands.BudgetParams) -> wire.Reply:
    return wire.Reply(message=spending.total(set_total_budget(call.context, call.find(params), params.amount)))


@in_thread
def stats(call: Call, params: commands.StatsParams) -> wire.Reply:
    records = statistics(call.context)
    best = [each.label for each in earned(records)]
    if params.draft:
        if not best:
            raise FanlaneError(spending.suggestion(records))
        return wire.Reply(draft=wire.Draft(task="", choice=_with_agents(call, best), folder=params.folder))
    parts = [markdown.wire_table(cards.statistics_table(records)), [markdown.escaped(spending.suggestion(records))]]
    page = markdown.page("Where your kept hunks came from", *(parts if records else [["No lane has run yet."]]))
    if not (best and call.client.can.plugin):
        return wire.Reply(document=page)
    where = {"folder": params.folder} if params.folder else {}
    title = f"Start a run with {words.listed(best)}"
    offer = action("earned", title, "stats", None, confirm=False, draft=True, **where)
    return wire.Reply(document=page, message=spending.suggestion(records), actions=[offer])


def _with_agents(call: Call, agents: list[str]) -> Choice:
    """The user's last limits and options still hold. A server is granted anew, as the form may not offer it now."""
    last = call.context.store.recall(find_project(call.context.cwd).root, "last-choice")
    choice = Choice.model_validate_json(last) if last else Choice()
    return choice.model_copy(update={"agents": agents, "commands": [], "count": None, "mix": None, "mcp": []})
