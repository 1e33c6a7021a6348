"""Commands that adjust a hunk before it goes in, and the one that takes the last decision back."""

import asyncio

from fanlane.lsp.applying import OpenBuffers
from fanlane.lsp.commands.call import Call, in_thread
from fanlane.lsp.commands.deciding import write, written
from fanlane.model.text import counted
from fanlane.protocol import commands, wire
from fanlane.service.confirming import GoAhead
from fanlane.service.review import adjusting, last_decision
from fanlane.service.review.applying import Editor
from fanlane.service.review.intents import Writing
from fanlane.service.review.links import links
from fanlane.views.hunks import hunk_views
from fanlane.views.viewpoint import Viewpoint


@in_thread
def hunk(call: Call, params: commands.HunkParams) -> wire.Hunk:
    run = call.find(params)
    placed, placement = adjusting.one_hunk(call.context, run, params.hunk, call.buffers())
    offers = placement.offers
    viewpoint = Viewpoint(links=links(call.context, run, offers), hunks={each.hunk.id: each.hunk for each in offers})
    return hunk_views(run, [placed], placement.draft, viewpoint)[0]


async def adjust(call: Call, params: commands.AdjustParams) -> wire.Reply:
    form = adjusting.form_of(params.text, params.added, params.removed, params.both, params.rival)
    asked, go = adjusting.Adjusting(params.hunk, form, params.allow_secrets), GoAhead(shown=params.shown)
    still_open = list[str]()

    def verb(editor: Editor) -> Writing:
        writing = adjusting.adjust(call.context, call.find(params), asked, go, editor, dry_run=params.dry_run)
        still_open.extend(name for name, each in writing.accept.adjusted.items() if each.how == "lines")
        return writing

    reply = await write(call, verb, dry_run=params.dry_run)
    if still_open and not (reply.go_to or params.dry_run):
        return reply.model_copy(update={"go_to": still_open[0]})
    return reply


async def undo_decision(call: Call, params: commands.RunParams) -> wire.Reply:
    if (reviewed := call.review.state.run) and "run" not in params.model_fields_set:
        params = params.model_copy(update={"run": reviewed.id})
    editor = OpenBuffers(call.client)
    async with call.window.deciding, call.window.writing:
        run = await asyncio.to_thread(call.find, params)
        undone = await asyncio.to_thread(last_decision.undo_decision, call.context, run, editor)
    if isinstance(what := undone.what, Writing):
        reply = await written(call, editor, what)
    elif what.was_reject:
        reply = wire.Reply(message=f"Undid a reject: {counted(what.hunks, 'hunk')} on offer again.")
    else:
        reply = wire.Reply(message=f"Undid a restore: {counted(what.hunks, 'hunk')} rejected again.")
    passed = [f"Passed over {counted(undone.passed_over, 'later accept')}, no longer in your files."]
    return reply.model_copy(update={"go_to": undone.reopened, "lines": reply.lines + passed * bool(undone.passed_over)})
