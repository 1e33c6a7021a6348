"""Commands that talk to a lane: comments, follow-ups and its conversation."""

import asyncio

from fanlane.lsp.attaching import attached
from fanlane.lsp.commands.call import Call, in_thread
from fanlane.lsp.uris import named_path
from fanlane.model.errors import UsageError
from fanlane.model.quantities import dollars
from fanlane.model.run import Tally
from fanlane.protocol import commands, wire
from fanlane.service.lanes import comments, sending
from fanlane.service.lanes.conversation import conversation as read_conversation
from fanlane.service.review.seen import note_look
from fanlane.service.start.attachments import gathered
from fanlane.views import talk

_MOST_ENTRIES = 400


@in_thread
def comment(call: Call, params: commands.CommentParams) -> wire.Reply:
    run = call.find(params)
    if params.comment is not None:
        comments.change(call.context, run, params.comment, params.text)
        return wire.Reply(message=f"{'Changed' if params.text.strip() else 'Removed'} comment {params.comment}.")
    subject: str | comments.Lines
    if params.hunk:
        subject = params.hunk
    elif params.file and params.start is not None:
        file = named_path(params.file) or run.root / params.file
        end = params.start + 1 if params.end in (None, params.start) else params.end
        subject = comments.Lines(str(file), params.start, end or 0)
    else:
        raise UsageError("fanlane.comment needs `hunk`, or `file` and `start`, or `comment`.")
    return talk.commented(comments.add(call.context, run, params.lane, subject, params.text, call.buffers()))


async def follow_up(call: Call, params: commands.FollowUpParams) -> wire.Reply:
    buffers = await call.settled_buffers()
    run = await asyncio.to_thread(call.find, params)
    if params.drop:
        return talk.dropped(await asyncio.to_thread(sending.drop, call.context, run, params.lane))
    if (review := call.review.state).is_of(run):
        in_view = [lane.id for lane in run.chosen(None if review.viewpoint.shows_all else review.lane)]
        await asyncio.to_thread(note_look, call.context, run, in_view)
    budget = None if params.budget is None else dollars(params.budget)
    given = await asyncio.to_thread(attached, run.root, params.text, params.attachments)
    files = await asyncio.to_thread(gathered, call.context, [*params.attach, *given.paths], given.files)
    wish = sending.Wish(given.text, budget, params.steer, params.refresh, files, params.held_back)
    sent = await asyncio.to_thread(sending.follow_up, call.context, run, params.lane, wish, buffers)
    call.run_list.adopt(sent.run)
    return talk.sent(sent)


async def conversation(call: Call, params: commands.LaneParams) -> wire.Conversation:
    view = await _conversation(call, params)
    if not call.client.can.plugin:
        call.client.show(await asyncio.to_thread(call.run_list.write_document, talk.conversation_page(view)))
    return view


@in_thread
def _conversation(call: Call, params: commands.LaneParams) -> wire.Conversation:
    run = call.find(params)
    lane = run.lane(params.lane)
    entries, earlier = read_conversation(call.context, run, lane, _MOST_ENTRIES)
    tally = call.review.state.tallies_of(run).get(lane.id, Tally())
    return talk.conversation_view(run, lane, entries, earlier, tally, call.client.uri)
