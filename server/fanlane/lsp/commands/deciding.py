"""Commands about hunks: review, accept, reject, undo, and the check of what was accepted."""

import asyncio
from collections.abc import Callable

from lsprotocol import types

from fanlane.lsp.applying import apply
from fanlane.lsp.commands.call import Call, in_thread
from fanlane.lsp.uris import named_path
from fanlane.model.errors import UsageError
from fanlane.model.text import counted
from fanlane.protocol import commands, markdown, wire, words, writings
from fanlane.protocol.cards import check_rows
from fanlane.service import review as reviewing
from fanlane.service.comparing import check_mix
from fanlane.service.ledger import Writing, carry_out
from fanlane.service.rechecking import check_lanes
from fanlane.service.request import Request
from fanlane.service.seen import Buffers


async def review(call: Call, params: commands.ReviewParams) -> wire.Reply:
    if params.stop:
        await asyncio.to_thread(call.review.stop)
        return wire.Reply(message="The review has ended. Its hunks stay on offer.")
    run = await asyncio.to_thread(call.find, params.run)
    await asyncio.to_thread(call.review.choose, run, params.lane and run.lane(params.lane).id)
    call.board.adopt(run)
    await call.board.load()
    await call.review.refresh(call.board.runs)
    files = call.review.files()
    if not call.client.can.plugin and not files.keys() & call.client.documents.by_path.keys():
        for path, file in files.items():
            if path.is_file():
                call.client.show(path, line=file.rows(file.hunks[0]).start)
                break
    return wire.Reply(message=call.review.summary())


def _selection(params: commands.HunksParams, *, agreed: bool = False) -> reviewing.Selection:
    if {"hunks", "files"} & params.model_fields_set and not (params.hunks or params.files):
        raise UsageError("No hunk or file is named. To decide on all of them, leave `hunks` and `files` out.")
    files = [str(named_path(name) or name) for name in params.files]
    return reviewing.Selection(params.lane, params.hunks, files, agreed)


async def accept(call: Call, params: commands.AcceptParams) -> wire.Reply:
    def plan(buffers: Buffers) -> Writing:
        run = call.find(params.run)
        return reviewing.plan_accept(
            call.context,
            run,
            _selection(params, agreed=params.agreed),
            buffers,
            theirs=params.theirs,
            allow_secrets=params.allow_secrets,
            offers=call.review.offers(run),
        )

    return await _write(call, plan, dry_run=params.dry_run)


async def undo(call: Call, params: commands.DryRunParams) -> wire.Reply:
    def plan(buffers: Buffers) -> Writing:
        root = reviewing.project_to_undo(call.context)
        # Only an editor can tell that its own undo has taken an accept back, and that it is not merely unsaved.
        while not (writing := reviewing.plan_undo(call.context, root, buffers)).changes and not params.dry_run:
            carry_out(call.context, writing)
        return writing

    return await _write(call, plan, dry_run=params.dry_run)


async def _write(call: Call, plan: Callable[[Buffers], Writing], *, dry_run: bool) -> wire.Reply:
    async with call.window.writing:
        if dry_run:
            writing = await asyncio.to_thread(plan, call.buffers())
            lines = [*await asyncio.to_thread(writings.file_lines, writing), *writing.warnings]
            lines += writings.hunk_lines(writing)
            return wire.Reply(message=writings.headline(writing, dry_run=True), lines=lines)
        applied = await apply(call.client, call.context, plan)
    call.window.edited.update(applied.writing.root / path for path in applied.in_buffers)
    if applied.unconfirmed:
        return wire.Reply(message=f"The editor has not confirmed the edit to {words.listed(applied.unconfirmed)}.")
    several = len(applied.writing.changes) > 1 and applied.in_buffers
    unsaved = [f"Not saved yet: {words.listed(applied.in_buffers)}."] if several else []
    return wire.Reply(
        message=writings.headline(applied.writing), lines=[*unsaved, *applied.notes, *applied.writing.warnings]
    )


@in_thread
def reject(call: Call, params: commands.HunksParams) -> wire.Reply:
    count = reviewing.reject(call.context, call.find(params.run), _selection(params), call.buffers())
    return wire.Reply(message=f"Rejected {counted(count, 'hunk')}.")


@in_thread
def restore(call: Call, params: commands.HunksParams) -> wire.Reply:
    count = reviewing.restore(call.context, call.find(params.run), _selection(params), call.buffers())
    return wire.Reply(message=f"{counted(count, 'hunk')} on offer again.")


@in_thread
def check(call: Call, params: commands.CheckParams) -> wire.Reply:
    run = call.find(params.run)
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
