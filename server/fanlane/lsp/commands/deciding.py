"""Commands about hunks: review, accept, reject, undo, and the check of what was accepted."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from lsprotocol import types

from fanlane.lsp.applying import OpenBuffers
from fanlane.lsp.commands.call import Call, in_thread
from fanlane.lsp.uris import named_path
from fanlane.model.errors import UsageError
from fanlane.model.lane import work_elsewhere
from fanlane.protocol import commands, wire
from fanlane.service.confirming import GoAhead
from fanlane.service.lanes.recovering import check_collected
from fanlane.service.review import accepting, undoing
from fanlane.service.review import listing as reviewing
from fanlane.service.review.applying import Editor
from fanlane.service.review.choosing import HunkSelection
from fanlane.service.review.comparing import check_mix
from fanlane.service.review.intents import Writing
from fanlane.service.review.rechecking import check_lanes
from fanlane.service.start.request import Request
from fanlane.views import markdown, replies, words, write_summary
from fanlane.views.cards import check_rows


async def review(call: Call, params: commands.ReviewParams) -> wire.Reply:
    if params.stop:
        await call.review.stop()
        return wire.Reply(message="The review has ended. Its hunks stay on offer.")
    run = await asyncio.to_thread(call.find, params)
    check_collected(run, params.lane)
    await call.review.choose(run, params.lane and run.lane(params.lane).id)
    call.run_list.adopt(run)
    await call.run_list.load()
    await call.review.refresh(call.run_list.runs)
    files = call.review.state.files
    needs_opening = not call.client.can.plugin and not files.keys() & call.client.documents.by_path.keys()
    if needs_opening and (path := await asyncio.to_thread(lambda: next(filter(Path.is_file, files), None))):
        call.client.show(path, line=files[path].rows(files[path].shown[0]).start)
    lanes = run.chosen(params.lane)
    return wire.Reply(message=call.review.summary(), lines=[*words.uncollected(lanes), *work_elsewhere(lanes)])


def _selection(params: commands.HunksParams) -> HunkSelection:
    if {"hunks", "files"} & params.model_fields_set and not (params.hunks or params.files):
        raise UsageError("No hunk or file is named. To decide on all of them, leave `hunks` and `files` out.")
    return HunkSelection(params.lane, params.hunks, [str(named_path(name) or name) for name in params.files])


async def accept(call: Call, params: commands.AcceptParams) -> wire.Reply:
    selection = replace(_selection(params), agreed=params.agreed, swept=params.swept)
    asked, go = accepting.Accepting(selection, params.theirs, params.allow_secrets), GoAhead(shown=params.shown)

    def verb(editor: Editor) -> Writing:
        run = call.find(params)
        known = call.review.state.known(run)
        return accepting.accept(call.context, run, asked, go, editor, dry_run=params.dry_run, known=known)

    return await write(call, verb, dry_run=params.dry_run)


async def undo(call: Call, params: commands.UndoParams) -> wire.Reply:
    context, reviewed = call.context, call.review.state.run
    if reviewed and reviewed.root.is_relative_to(context.cwd):  # One folder can hold several projects.
        context = replace(context, cwd=reviewed.root)
    also_in = [root for root in call.window.projects if not params.folder or root.is_relative_to(call.context.cwd)]
    if params.log:
        return replies.undo_log(await asyncio.to_thread(undoing.undo_log, context, also_in), params.folder)
    asked, go = undoing.Undoing(params.accept, params.partly, also_in), GoAhead(shown=params.shown)
    return await write(call, partial(undoing.undo, context, asked, go, dry_run=params.dry_run), dry_run=params.dry_run)


async def write(call: Call, verb: Callable[[Editor], Writing], *, dry_run: bool) -> wire.Reply:
    editor = OpenBuffers(call.client)
    async with call.window.writing:
        writing = await asyncio.to_thread(verb, editor)
    message = write_summary.headline(writing, dry_run=dry_run)
    if dry_run:
        lines = [
            *await asyncio.to_thread(write_summary.file_lines, writing),
            *writing.warnings,
            *write_summary.hunk_lines(writing),
        ]
        return wire.Reply(message=message, lines=lines, shown=writing.fingerprint)
    call.window.projects.add(writing.root)
    in_buffers = [change.path for change in writing.changes if change.path in editor.edited and change.new]
    call.window.edited.update(writing.root / path for path in in_buffers)
    if on_disk := [change.path for change in writing.changes if change.path not in editor.edited]:
        uris = await asyncio.to_thread(lambda: [call.client.uri(writing.root / path) for path in on_disk[:1000]])
        call.client.notify(wire.Written(uris=uris))
    if editor.unconfirmed:
        return wire.Reply(message=f"The editor has not confirmed the edit to {words.listed(editor.unconfirmed)}.")
    unsaved = [f"Not saved yet: {words.listed(in_buffers)}."] if len(writing.changes) > 1 and in_buffers else []
    return wire.Reply(message=message, lines=[*unsaved, *editor.notes, *writing.warnings])


@in_thread
def reject(call: Call, params: commands.HunksParams) -> wire.Reply:
    return replies.rejected(reviewing.reject(call.context, call.find(params), _selection(params), call.buffers()))


@in_thread
def restore(call: Call, params: commands.HunksParams) -> wire.Reply:
    return replies.restored(reviewing.restore(call.context, call.find(params), _selection(params), call.buffers()))


@in_thread
def check(call: Call, params: commands.CheckParams) -> wire.Reply:
    run = call.find(params)
    if params.lanes:
        given = Request(task="", **params.model_dump(include=set(Request.model_fields)))
        check_lanes(call.context, run, given)
        return wire.Reply(message=f"Checking the lanes of run {run.id} again.")
    result = check_mix(call.context, run, call.buffers(), params.check)
    details = markdown.page(
        "Check of the accepted mix",
        markdown.bullets(check_rows(result)),
        [markdown.fenced(result.output, "text")],
        run=run.id,
    )
    message = f"The check of the project as it is now: {words.verdict(result)}."
    return wire.Reply(message=message, document=None if result.state == "passed" else details)


async def confirm(call: Call, params: commands.ConfirmParams) -> wire.Reply:
    """For a client with no plugin: previews an action, asks, and then runs it."""
    chosen = params.action
    preview = await call.execute(chosen.command, [{**chosen.arguments, "dry_run": True}])
    assert isinstance(preview, wire.Reply)
    question = types.ShowMessageRequestParams(
        type=types.MessageType.Warning,
        message="\n".join([f"{chosen.title}?", preview.message, *preview.lines[:20]]),
        actions=[types.MessageActionItem(title="Go ahead"), types.MessageActionItem(title="Cancel")],
    )
    answer = await call.client.server.window_show_message_request_async(question)
    if answer is None or answer.title != "Go ahead":
        return wire.Reply(message="Nothing was done.")
    reply = await call.execute(chosen.command, [{**chosen.arguments, "shown": preview.shown}])
    assert isinstance(reply, wire.Reply)
    return reply
