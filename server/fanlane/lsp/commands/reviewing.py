"""Commands that open a review, and that look at one of its hunks."""

import asyncio
from pathlib import Path

from lsprotocol import types

from fanlane.lsp.commands import inspecting
from fanlane.lsp.commands.call import Call
from fanlane.model.lane import work_elsewhere
from fanlane.model.run import Run
from fanlane.protocol import commands, wire
from fanlane.service.lanes.recovering import check_collected
from fanlane.service.review.opening import LaneChoice, opening
from fanlane.service.review.seen import note_look
from fanlane.service.review.situation import conflict, situation
from fanlane.service.runs import find_run
from fanlane.views import display, words
from fanlane.views.hunk_actions import hunk_actions
from fanlane.views.hunks import shown_hunks
from fanlane.views.introduction import choice_of_lanes
from fanlane.views.viewpoint import Viewpoint


async def review(call: Call, params: commands.ReviewParams) -> wire.Reply:
    if params.stop:
        await call.review.stop()
        return wire.Reply(message="The review has ended. Its hunks stay on offer.")
    run = await asyncio.to_thread(call.find, params)
    lane = params.lane and run.lane(params.lane).id
    if params.best and not lane:
        tallies = call.review.state.tallies_of(run)
        best = await asyncio.to_thread(opening, call.context, run, tallies)
        if isinstance(best, LaneChoice):
            return await _ask(call, choice_of_lanes(run, best, tallies, alternatives=params.alternatives))
        lane = best
    check_collected(run, lane)
    await asyncio.to_thread(note_look, call.context, run, [each.id for each in run.chosen(lane)])
    await call.review.choose(run, lane, alternatives=params.alternatives)
    call.run_list.adopt(run)
    await call.run_list.load()
    await call.review.refresh(call.run_list.runs)
    state, lanes = call.review.state, run.chosen(lane)
    lines = [*words.uncollected(lanes), *work_elsewhere(lanes)]
    if not call.client.can.plugin:
        await _open_first_file(call)
        rows = (f"{row.label}: {row.value}" for row in state.heading.about)
        lines += filter(None, (*call.review.besides(run).get("notes", ()), state.heading.headline, *rows))
    return wire.Reply(message=call.review.summary(), lines=lines)


async def _ask(call: Call, choice: wire.Reply) -> wire.Reply:
    """A plugin lists the choice itself."""
    if call.client.can.plugin:
        return choice
    items = [types.MessageActionItem(title=each.title) for each in choice.actions]
    question = types.ShowMessageRequestParams(type=types.MessageType.Info, message=choice.message, actions=items)
    answer = await call.client.server.window_show_message_request_async(question)
    if chosen := next((each for each in choice.actions if answer and each.title == answer.title), None):
        return await review(call, commands.ReviewParams(**chosen.arguments))
    return choice


async def _open_first_file(call: Call) -> None:
    files = call.review.state.files
    if files.keys() & call.client.documents.by_path.keys():
        return
    if path := await asyncio.to_thread(lambda: next(filter(Path.is_file, files), None)):
        call.client.show(path, line=files[path].rows(files[path].shown[0]).start)


async def actions(call: Call, params: commands.ActionsParams) -> wire.Menu:
    if params.hunk is None:
        return await inspecting.actions(call, params)
    return await asyncio.to_thread(_hunk_menu, call, params, params.hunk)


def _hunk_menu(call: Call, params: commands.ActionsParams, hunk: str) -> wire.Menu:
    state = call.review.state
    run = find_run(call.context, params.run or (state.run.id if state.run else "last"))
    lane = run.lane(params.lane).id if params.lane else state.lane if state.is_of(run) else None
    found = situation(call.context, run, hunk, call.buffers())
    viewpoint = Viewpoint(lane, links=found.links, hunks={each.hunk.id: each.hunk for each in found.offers})
    shown = shown_hunks(run, [found.placed, *found.rivals], call.context.home.objects(run.id), viewpoint=viewpoint)
    drawing = next(each.drawing for each in shown if each.look.id == found.placed.id)
    sees_rivals = state.is_of(run) and state.viewpoint.shows_all
    return wire.Menu(actions=list(hunk_actions(run, lane, drawing, found, sees_rivals=sees_rivals)))


async def diff(call: Call, params: commands.DiffParams) -> wire.Reply:
    reply = await inspecting.diff(call, params)
    if params.hunk is None or reply.document is None:
        return reply
    run = await asyncio.to_thread(call.find, params)
    document = await asyncio.to_thread(_with_your_side, call, run, params.hunk, reply.document)
    return reply.model_copy(update={"document": document})


def _with_your_side(call: Call, run: Run, hunk: str, document: wire.Document) -> wire.Document:
    if (found := conflict(call.context, run, hunk, call.buffers())) is None:
        return document
    placed, yours = found
    text = display.both_sides(placed.reason, yours.decode(errors="surrogateescape"), placed.offer.lanes, document.text)
    return document.model_copy(update={"title": f"Both sides of hunk {placed.id} of run {run.id}", "text": text})
