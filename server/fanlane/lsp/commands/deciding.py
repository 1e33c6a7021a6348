"""Commands about hunks: accept, reject, undo, and the check of what was accepted."""

import asyncio
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

from lsprotocol import types

from fanlane.lsp.applying import OpenBuffers
from fanlane.lsp.check_output import check_document
from fanlane.lsp.commands.call import Call
from fanlane.lsp.uris import named_path
from fanlane.model.errors import UsageError
from fanlane.protocol import commands, wire
from fanlane.service.confirming import GoAhead
from fanlane.service.review import accepting, undoing
from fanlane.service.review import listing as reviewing
from fanlane.service.review.applying import Editor
from fanlane.service.review.choosing import Accepting, HunkSelection
from fanlane.service.review.comparing import check_mix
from fanlane.service.review.intents import Writing
from fanlane.service.review.rechecking import check_lanes
from fanlane.service.review.working_copy import Buffers
from fanlane.service.start.request import Request
from fanlane.views import needs, replies, words, write_summary
from fanlane.views.next_steps import as_actions


def _selection(params: commands.HunksParams) -> HunkSelection:
    if {"hunks", "files"} & params.model_fields_set and not (params.hunks or params.files):
        raise UsageError("No hunk or file is named. To decide on all of them, leave `hunks` and `files` out.")
    return HunkSelection(params.lane, params.hunks, [str(named_path(name) or name) for name in params.files])


async def accept(call: Call, params: commands.AcceptParams) -> wire.Reply:
    selection = replace(
        _selection(params), agreed=params.agreed, swept=params.swept, without_unneeded=params.without_unneeded
    )
    how = {each.name: getattr(params, each.name) for each in fields(Accepting) if each.name != "selection"}
    asked, go, trial = Accepting(selection, **how), GoAhead(shown=params.shown), None
    if params.agreed and not params.dry_run:  # The window's other accepts do not wait for the check.
        buffers = OpenBuffers(call.client)
        trial = await asyncio.to_thread(
            lambda: accepting.try_first(call.context, call.find(params), asked, go, buffers)
        )

    def verb(editor: Editor) -> Writing:
        run = call.find(params)
        known = call.review.state.known(run)
        return accepting.accept(call.context, run, asked, go, editor, dry_run=params.dry_run, known=known, trial=trial)

    return await write(call, verb, dry_run=params.dry_run)


async def undo(call: Call, params: commands.UndoParams) -> wire.Reply:
    context, reviewed = call.context, call.review.state.run
    if reviewed and reviewed.root.is_relative_to(context.cwd):  # One folder can hold several projects.
        context = replace(context, cwd=reviewed.root)

    def also_in() -> list[Path]:
        return [root for root in call.window.projects if not params.folder or root.is_relative_to(call.context.cwd)]

    if params.log:
        return replies.undo_log(await asyncio.to_thread(undoing.undo_log, context, also_in()), params.folder)

    def verb(editor: Editor) -> Writing:
        asked = undoing.Undoing(params.accept, params.partly, also_in())
        return undoing.undo(context, asked, GoAhead(shown=params.shown), editor, dry_run=params.dry_run)

    return await write(call, verb, dry_run=params.dry_run)


async def write(call: Call, verb: Callable[[Editor], Writing], *, dry_run: bool) -> wire.Reply:
    editor = OpenBuffers(call.client)
    async with call.window.deciding, call.window.writing:
        writing = await asyncio.to_thread(verb, editor)
    if not dry_run:
        return await written(call, editor, writing)
    lines = [
        *await asyncio.to_thread(write_summary.file_lines, writing),
        *write_summary.tested(writing),
        *writing.warnings,
        *needs.lacking(accepting.lacks_of(call.context, writing, dry_run=True)),
        *write_summary.hunk_lines(writing),
    ]
    return wire.Reply(message=write_summary.headline(writing, dry_run=True), lines=lines, shown=writing.fingerprint)


async def written(call: Call, editor: OpenBuffers, writing: Writing) -> wire.Reply:
    """Tells the editor of an accept or an undo that has been carried out."""
    call.window.projects.add(writing.root)
    in_buffers = [change.path for change in writing.changes if change.path in editor.edited and change.new]
    call.window.edited.update(writing.root / path for path in in_buffers)
    if on_disk := [change.path for change in writing.changes if change.path not in editor.edited]:
        uris = await asyncio.to_thread(lambda: [call.client.uri(writing.root / path) for path in on_disk[:1000]])
        call.client.notify(wire.Written(uris=uris))
    if editor.unconfirmed:
        return wire.Reply(message=f"The editor has not confirmed the edit to {words.listed(editor.unconfirmed)}.")
    unsaved = [f"Not saved yet: {words.listed(in_buffers)}."] if len(writing.changes) > 1 and in_buffers else []
    if isinstance(writing, accepting.Accepted):
        lacks = writing.lacks
    else:
        lacks = await asyncio.to_thread(accepting.lacks_of, call.context, writing, dry_run=False)
    return wire.Reply(
        message=write_summary.headline(writing),
        lines=[*unsaved, *editor.notes, *write_summary.tested(writing), *writing.warnings, *needs.lacking(lacks)],
        actions=as_actions(needs.ways_to_meet(writing.accept.run, lacks)),
        go_to=next((placed.id for lack in lacks for placed, _ in lack.hunks if placed.is_open), None),
    )


async def _in_turn[T](call: Call, decide: Callable[[], T]) -> T:
    async with call.window.deciding:
        return await asyncio.to_thread(decide)


async def reject(call: Call, params: commands.RejectParams) -> wire.Reply:
    selection = replace(_selection(params), unneeded=params.unneeded)
    done = await _in_turn(call, lambda: reviewing.reject(call.context, call.find(params), selection, call.buffers()))
    return replies.rejected(done)


async def restore(call: Call, params: commands.HunksParams) -> wire.Reply:
    selection = _selection(params)
    done = await _in_turn(call, lambda: reviewing.restore(call.context, call.find(params), selection, call.buffers()))
    return replies.restored(done)


async def check(call: Call, params: commands.CheckParams) -> wire.Reply:
    return await asyncio.to_thread(_check, call, params, await call.settled_buffers())


def _check(call: Call, params: commands.CheckParams, buffers: Buffers) -> wire.Reply:
    run = call.find(params)
    if params.lanes:
        given = Request(task="", **params.model_dump(include=set(Request.model_fields)))
        check_lanes(call.context, run, given)
        return wire.Reply(message=f"Checking the lanes of run {run.id} again.")
    result = check_mix(call.context, run, buffers, params.check)
    details = check_document(f"Check of the accepted mix of run {run.id}", run, result, call.client.uri)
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
