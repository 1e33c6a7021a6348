"""`preview`, and what other commands say of a run's pictures."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AsJson, RunName, the_run
from fanlane.cli.output import note, say, say_json
from fanlane.model.errors import UsageError

if TYPE_CHECKING:
    from fanlane.model.run import Run
    from fanlane.protocol.wire import Previews
    from fanlane.service.context import Context

_OUTPUT_LINES = 8


def preview(
    run: RunName,
    lane: Annotated[
        str | None,
        typer.Argument(metavar="LANE", help="Open this lane's live app, or `base`'s.", show_default=False),
    ] = None,
    command: Annotated[
        str | None, typer.Option("--preview", metavar="SHELL", help="Serves the app. By default, as before.")
    ] = None,
    page: Annotated[list[str] | None, typer.Option("--page", metavar="PATH", help="A page to photograph.")] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Take the pictures again, though nothing has changed.")
    ] = False,
    serves: Annotated[
        bool | None,
        typer.Option(
            "--open/--no-open", help="Serve the page until Ctrl-C. By default, in a terminal.", show_default=False
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Photograph the app of the base and of each lane, and show the pictures side by side.

    Example: fanlane preview last --preview "npm run dev" --page /settings
    """
    from fanlane.model.preview import live_title
    from fanlane.service.previews.taking import live_subject, take_pictures
    from fanlane.views import preview_page

    if as_json and (lane or serves):
        raise UsageError("A page cannot be served with --json. Leave one of them out.")
    if lane and serves is False:
        raise UsageError("A live app is only shown in a page. Leave out the lane, or --no-open.")
    context, found = the_run(run)
    name = lane and live_subject(found, lane)
    found = take_pictures(context, found, command, page or (), again=again)
    if name:
        _serve(context, found, live_title(found.id, name), preview_page.live_path(name, 1))
        return
    found = wait_for_pictures(context, found)
    shown = previews_of(context, found)
    assert shown
    if as_json:
        say_json(shown)
        return
    say_previews(shown)
    if sys.stdout.isatty() if serves is None else serves:
        _serve(context, found, preview_page.title(found), "")


def _serve(context: "Context", run: "Run", title: str, path: str) -> None:
    import asyncio
    import signal

    from fanlane.cli.pages import open_page
    from fanlane.service.previews.serving import served
    from fanlane.views.pages import page
    from fanlane.views.preview_page import render

    async def until_stopped() -> None:
        stopped = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, stopped.set)
        async with served(context, run.id, render) as url:
            open_page(page(title, url + path))
            note("Ctrl-C ends it.")
            await stopped.wait()

    asyncio.run(until_stopped())


def wait_for_pictures(context: "Context", run: "Run") -> "Run":
    from fanlane.service.runs import wait

    def is_over(now: "Run") -> bool:
        # A runner that has only just been started has yet to start its photographer.
        return not (now.is_photographing or (now.is_running and now.facts.previews))

    try:
        if not is_over(run) and sys.stderr.isatty():
            note("Taking pictures of the app. Ctrl-C leaves that going.")
        return wait(context, run, is_over)
    except KeyboardInterrupt:
        note(f"The pictures are still being taken. To see them: fanlane preview {run.id}")
        raise typer.Exit(130) from None


def previews_of(context: "Context", run: "Run") -> "Previews | None":
    from fanlane.service.previews.gallery import gallery
    from fanlane.views.previews import previews

    return previews(run, shown) if (shown := gallery(context, run)) else None


def say_previews(shown: "Previews | None", run: str | None = None) -> None:
    """With `run`, it also says how to see them."""
    from fanlane.views.previews import error_line, summary

    for page in shown.pages if shown else ():
        say(f"Pictures of {page.path}", "bold")
        for each in page.pictures:
            say(f"  {each.title}: {summary(each)}")
            for error in each.errors:
                if not error.on_base:
                    say(f"    {error_line(error)}", "red" if each.lane else "")
            output = [] if each.file else each.output.splitlines()[-_OUTPUT_LINES:]
            for line in (*each.notes, *(f"| {line}" for line in output), *filter(None, [each.file])):
                say(f"    {line}", "dim")
    if shown and run:
        say(f"To see them side by side, and to open a lane's app: fanlane preview {run}", "dim")
