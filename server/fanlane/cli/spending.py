"""`start` and `budget`."""

from typing import Annotated

import typer

from fanlane.cli.arguments import AsJson, Detach, RunName, the_run
from fanlane.cli.output import note, say, say_json


def start(
    run: RunName,
    lane: Annotated[
        str | None, typer.Argument(metavar="LANE", help="Without one, the rest in turn.", show_default=False)
    ] = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Start a lane that `--until-pass` did without.

    Example: fanlane start last C
    """
    from fanlane.cli.watching import attend
    from fanlane.service.lanes.spending import start_lanes
    from fanlane.views.spending import started

    context, found = the_run(run)
    found, lanes = start_lanes(context, found, lane)
    note(started(lanes))
    attend(context, found, detach=detach, as_json=as_json, lanes=lanes)


def budget(
    run: RunName,
    amount: Annotated[
        str | None, typer.Argument(metavar="USD", help="The new total, with what is spent.", show_default=False)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show a run's total budget, or change it.

    Example: fanlane budget last 10
    """
    from fanlane.service.lanes.spending import require_total_budget, set_total_budget
    from fanlane.views.spending import total

    context, found = the_run(run)
    require_total_budget(found)
    if amount is not None:
        found = set_total_budget(context, found, amount)
    if as_json:
        say_json({"total_budget": found.facts.spending.total_budget, "spent": found.spent})
    else:
        say(total(found))
