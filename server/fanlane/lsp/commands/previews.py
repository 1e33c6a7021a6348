"""Pictures of the lanes' apps, and the live apps."""

import asyncio

from fanlane.lsp.commands.call import Call
from fanlane.model.preview import live_title
from fanlane.model.run import Run
from fanlane.protocol import commands, wire
from fanlane.service.previews.choosing import suggestion
from fanlane.service.previews.taking import knows_app, live_subject, take_pictures
from fanlane.views import preview_page
from fanlane.views.preview_actions import choice_of_commands

_LOOK_SECONDS = 30


async def preview(call: Call, params: commands.PreviewParams) -> wire.Reply:
    context, run = call.context, await asyncio.to_thread(call.find, params)
    if params.preview is None and not await asyncio.to_thread(knows_app, context, run):
        return choice_of_commands(run, await asyncio.to_thread(suggestion, context, run.facts.snapshot.project))
    pages = [params.pages] * bool(params.pages.strip()) if isinstance(params.pages, str) else params.pages
    run = await asyncio.to_thread(take_pictures, context, run, params.preview, pages, again=params.again)
    call.run_list.adopt(run)
    return await _showing(call, run, preview_page.title(run), "") if params.show else wire.Reply()


async def live(call: Call, params: commands.LiveParams) -> wire.Reply:
    run = await asyncio.to_thread(call.find, params)
    name = live_subject(run, params.lane)
    if run.facts.previews is None:
        run = await asyncio.to_thread(take_pictures, call.context, run)
    return await _showing(call, run, live_title(run.id, name), preview_page.live_path(name, params.page))


async def _showing(call: Call, run: Run, title: str, path: str) -> wire.Reply:
    from fanlane.views.pages import page

    if run.id not in call.window.pictures:
        call.window.pictures[run.id] = asyncio.get_running_loop().create_future()
        call.spawn(_serve(call, run.id))
    return wire.Reply(page=page(title, await call.window.pictures[run.id] + path))


async def _serve(call: Call, run: str) -> None:
    """For as long as the window and the run last."""
    address = call.window.pictures[run]
    try:
        from fanlane.service.previews.serving import served

        async with served(call.context, run, preview_page.render) as url:
            address.set_result(url)
            while await asyncio.to_thread(call.context.store.runs.revision, run) is not None:
                await asyncio.sleep(_LOOK_SECONDS)
    except Exception as error:
        if address.done():
            raise
        address.set_exception(error)
    finally:
        del call.window.pictures[run]
