"""Commands to a browser lane: `watch`, `pause`, `take-over` and `hand-back`."""

from typing import Annotated

import typer

from fanlane.cli.arguments import LaneName, RunName, the_run
from fanlane.cli.output import note, say
from fanlane.model.control import Control

Opens = Annotated[bool, typer.Option("--open/--no-open", help="Open the page in your browser.")]


def watch(run: RunName, lane: LaneName, opens: Opens = True) -> None:
    """Watch a browser lane's desktop in your own browser, and print the page's address.

    Example: fanlane watch last A
    """
    from fanlane.cli.pages import open_page
    from fanlane.service.lanes import watching
    from fanlane.views.watching import lane_page

    context, found = the_run(run)
    page = lane_page(found, found.lane(lane), watching.address(context, found, lane))
    if opens:
        open_page(page)
    else:
        say(page.url)


def pause(run: RunName, lane: LaneName) -> None:
    """Stop the agent of a browser lane, and its time limit, until `hand-back`.

    Example: fanlane pause last A
    """
    say(_hand(run, lane, "paused"))


def take_over(run: RunName, lane: LaneName, opens: Opens = True) -> None:
    """Pause a browser lane, and use its desktop yourself until `hand-back`.

    Example: fanlane take-over last A
    """
    note(_hand(run, lane, "user"))
    watch(run, lane, opens)


def hand_back(run: RunName, lane: LaneName) -> None:
    """Let the agent go on, after `pause` or `take-over`.

    Example: fanlane hand-back last A
    """
    say(_hand(run, lane, "agent"))


def _hand(run: str, lane: str, control: Control) -> str:
    from fanlane.service.lanes import watching
    from fanlane.views.watching import handed

    return handed(watching.hand(*the_run(run), lane, control))
