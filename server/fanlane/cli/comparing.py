"""`compare`, `check`, `import`, `rank` and `stats`."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fanlane.cli.arguments import (
    AsJson,
    Check,
    CrossTests,
    Detach,
    NoCheck,
    Providers,
    Revision,
    RunName,
    check_command,
    here,
    the_run,
)
from fanlane.cli.next_steps import advice
from fanlane.cli.output import complain, grid, say, say_json, say_rows, say_table, say_wire_table
from fanlane.cli.previews import say_previews
from fanlane.cli.questions import say_question
from fanlane.cli.referee import say_referee
from fanlane.model.errors import UsageError
from fanlane.model.text import one_line, shown_path

if TYPE_CHECKING:
    from fanlane.model.run import Run
    from fanlane.protocol.wire import Comparison
    from fanlane.service.context import Context

Patches = Annotated[list[Path], typer.Argument(metavar="PATCH...", show_default=False)]


def compare(run: RunName, as_json: AsJson = False) -> None:
    """Rank a run's lanes, with the reason for each place.

    Example: fanlane compare last
    """
    _show_comparison(*the_run(run), as_json=as_json)


def _show_comparison(context: "Context", run: "Run", *, as_json: bool) -> None:
    from fanlane.model.run import Tally
    from fanlane.views import unneeded
    from fanlane.views.base_failure import remedy

    compared = comparison_of(context, run)
    if as_json:
        say_json({**compared.model_dump(), "evidence": run.facts.evidence and asdict(run.facts.evidence)})
    else:
        say_comparison(compared)
        say_previews(compared.previews, run.id)
        if compared.question:
            say()
            say_question(run.id, compared.question)
        if compared.referee_offer:
            say(f"\n{compared.referee_offer} To start one: fanlane referee {run.id}", "yellow")
        if found := compared.unneeded:
            ways = unneeded.ways(run, run.lane(found.lane), run.tallies.get(found.lane, Tally()))
            for line in (*([found.text] if found.hunks is not None or run.search else []), *advice(ways)):
                say(line, "dim")
        for line in advice([remedy(run.facts.trouble, run.id)] if run.facts.trouble else []):
            say(line, "yellow")


def comparison_of(context: "Context", run: "Run") -> "Comparison":
    from fanlane.service.previews.gallery import gallery
    from fanlane.service.review.comparing import ranking
    from fanlane.service.review.listing import placed_hunks
    from fanlane.views.comparison import comparison
    from fanlane.views.hunks import tallies

    return comparison(run, ranking(context, run), tallies(placed_hunks(context, run)), gallery(context, run))


def say_comparison(compared: "Comparison") -> None:
    # A terminal has no room for the summaries beside the rest.
    rows = [row.model_copy(update={"cells": row.cells[:-1]}) for row in compared.table.rows]
    say_wire_table(compared.table.model_copy(update={"columns": compared.table.columns[:-1], "rows": rows}))
    say()
    say(compared.headline, "bold")
    say_table(
        grid(("", ""), ((f"{place}. {each.lane}", each.reason) for place, each in enumerate(compared.verdicts, 1)))
    )
    if summaries := [(each.lane, one_line(each.summary, 400)) for each in compared.verdicts if each.summary]:
        say()
        say_table(grid(("Lane", "Summary"), summaries))
    if compared.grid:
        say()
        say_wire_table(compared.grid)
    for each in compared.referees:
        say()
        say_referee(each)
    say()
    for line in compared.notes:
        say(line, "dim")


def _with_lanes(*names: str, metavar: str, help: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel="With --lanes", show_default=False)


def check(
    run: RunName,
    check: Check = None,
    lanes: Annotated[
        bool, typer.Option("--lanes", help="Check the base and every lane again, with today's settings and packages.")
    ] = False,
    include: Annotated[list[str] | None, _with_lanes("--include", metavar="PATH", help="An ignored file.")] = None,
    hosts: Annotated[list[str] | None, _with_lanes("--allow-host", metavar="HOST", help="A host to reach.")] = None,
    ports: Annotated[list[int] | None, _with_lanes("--allow-port", metavar="PORT", help="A port to reach.")] = None,
    time_limit: Annotated[str | None, _with_lanes("--time-limit", metavar="30m", help="For each check.")] = None,
    memory: Annotated[str | None, _with_lanes("--memory", metavar="4G", help="For each check.")] = None,
    cross_tests: CrossTests = None,
    as_json: AsJson = False,
) -> None:
    """Test the project as it is now, with the hunks that you accepted, in a sandbox.

    Example: fanlane check last
    """
    from fanlane.cli.watching import watch
    from fanlane.service.review.rechecking import check_lanes
    from fanlane.service.start.request import Request

    given = Request(
        task="",
        allow_hosts=hosts or [],
        allow_ports=ports or [],
        include=include or [],
        time_limit=time_limit,
        memory=memory,
        cross_tests=cross_tests,
    )
    if not lanes and given != Request(task=""):
        raise UsageError("Only --check and --json apply to the accepted hunks. Add --lanes, or leave the rest out.")
    check = check_command(check)
    context, found = the_run(run)
    if lanes:
        found = watch(context, check_lanes(context, found, given.model_copy(update={"check": check})), quietly=as_json)
        _show_comparison(context, found, as_json=as_json)
    else:
        _check_mix(context, found, check, as_json=as_json)


def _check_mix(context: "Context", run: "Run", command: str | None, *, as_json: bool) -> None:
    from fanlane.service.review.comparing import check_mix
    from fanlane.views.cards import check_rows
    from fanlane.views.runs import check_view

    result = check_mix(context, run, command=command)
    if as_json:
        say_json({**asdict(result), **check_view(result).model_dump()})
    else:
        if result.state != "passed":
            say(result.output)
        say_rows(check_rows(result))
    if result.state != "passed":
        complain(f"The project does not pass its check: {result.reason}")
        raise typer.Exit(1)


def import_(
    patches: Patches,
    check: Check = None,
    no_check: NoCheck = False,
    cross_tests: CrossTests = None,
    provider: Providers = None,
    revision: Revision = None,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Bring patches in as the lanes of a new run, to be checked, compared and reviewed.

    Example: fanlane import first.patch second.patch
    """
    from fanlane.cli.watching import attend
    from fanlane.service.start.importing import import_patches
    from fanlane.service.start.request import Request

    context = here()
    request = Request(
        task="",
        check=check_command(check, no_check),
        providers=provider or [],
        revision=revision,
        cross_tests=cross_tests,
    )
    attend(context, import_patches(context, patches, request), detach=detach, as_json=as_json)


def rank(patches: Patches, as_json: AsJson = False) -> None:
    """Order patch files by how far they agree. It needs no project, and runs nothing.

    Example: fanlane rank one.patch two.patch three.patch
    """
    from fanlane.service.start.patch_files import rank_files

    order = rank_files(patches)
    if as_json:
        say_json({"order": order})
    else:
        say("\n".join(f"{place}. {shown_path(str(patches[index]))}" for place, index in enumerate(order, 1)))


def stats(as_json: AsJson = False) -> None:
    """Show which agents and models your kept hunks came from, and at what cost.

    Example: fanlane stats
    """
    from fanlane.service.admin.statistics import earned, statistics
    from fanlane.views.cards import statistics_table
    from fanlane.views.spending import suggestion

    records = statistics(here())
    best = [each.label for each in earned(records)]
    if as_json:
        say_json({"agents": [asdict(record) for record in records], "suggested": best})
    elif records:
        say_wire_table(statistics_table(records))
        say(suggestion(records))
        if best:
            say(f"Next: fanlane run TASK {' '.join(f'--agent {shlex.quote(each)}' for each in best)}", "dim")
    else:
        say("No lane has run yet.")
