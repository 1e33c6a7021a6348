"""`plans` and `implement`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from fanlane.cli.arguments import AsJson, Detach, LaneName, RunName, the_run
from fanlane.cli.editing import edited
from fanlane.cli.output import note, say, say_json
from fanlane.cli.running import start_again


def plans(run: RunName, as_json: AsJson = False) -> None:
    """Show what the lanes of a run with --plan propose to do.

    Example: fanlane plans last
    """
    from fanlane.service.start.plans import plans
    from fanlane.views.plans import plans_text

    context, found = the_run(run)
    written = plans(context, found)
    if as_json:
        say_json({"plans": [{"lane": lane, "text": text} for lane, text in written.items()]})
    else:
        say(plans_text(found, written))
        note(f"To fan one out: fanlane implement {found.id} LANE")


def implement(
    run: RunName,
    lane: LaneName,
    edit: Annotated[bool, typer.Option("--edit", help="Edit the task and plan first, in $VISUAL or $EDITOR.")] = False,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Start a new run in which the same agents all follow one lane's plan.

    Example: fanlane implement last B --edit
    """
    from fanlane.cli.watching import attend
    from fanlane.service.start.plans import request_to_implement

    context, found = the_run(run)
    request = request_to_implement(context, found, lane)
    with ExitStack() as stack:
        if edit:
            task = stack.enter_context(edited(request.task, "plan.md", "fanlane run -"))
            request = request.model_copy(update={"task": task})
        started = start_again(context, found, request)
    attend(context, started, detach=detach, as_json=as_json)
