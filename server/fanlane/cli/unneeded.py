"""`unneeded`."""

import sys
from contextlib import ExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AsJson, RunName, the_run
from fanlane.cli.next_steps import advice
from fanlane.cli.output import console, grid, note, say, say_json, say_table
from fanlane.model.unneeded import MOST_RUNS

if TYPE_CHECKING:
    from fanlane.model.unneeded import FindingState, Search
    from fanlane.protocol.tones import Tone

_TONES: "dict[FindingState, Tone]" = {"unneeded": "warning", "unclear": "plain", "untried": "plain", "needed": "muted"}


def unneeded(
    run: RunName,
    lane: Annotated[str | None, typer.Argument(metavar="LANE", help="Without one, the pick.")] = None,
    runs: Annotated[int, typer.Option(metavar="N", help="At most so many runs of the check.")] = MOST_RUNS,
    as_json: AsJson = False,
) -> None:
    """Find the hunks that no test needs, by testing a lane without them. Your files stay as they are.

    Example: fanlane unneeded last
    """
    from fanlane.model.run import Tally
    from fanlane.service.review.choosing import where
    from fanlane.service.review.listing import placed_hunks
    from fanlane.service.review.unneeded import find
    from fanlane.views import unneeded as view
    from fanlane.views.hunks import tallies

    context, found = the_run(run)
    with ExitStack() as stack:
        status = stack.enter_context(console().status("")) if sys.stdout.isatty() and not as_json else None

        def on_run(search: "Search") -> None:
            if status:
                status.update(view.progress(search))
            elif search.runs == 1:
                note(view.progress(search))

        found, searched = find(context, found, lane, runs, on_run)
    findings, placed = searched.findings, placed_hunks(context, found, searched.id)
    assert findings
    if as_json:
        say_json({"lane": searched.id, **asdict(findings)})
        return
    shown = [(each, findings.hunks[each.id]) for each in placed if each.id in findings.hunks]
    rows = [
        (each.id, where(each), (finding.reason, tone))
        for state, tone in _TONES.items()
        for each, finding in shown
        if finding.state == state
    ]
    if rows:
        say_table(grid(("", "", ""), rows))
        say()
    say(view.summary(searched.id, findings), "bold")
    say(view.cost(findings), "dim")
    for line in advice(view.ways(found, searched, tallies(placed).get(searched.id, Tally()))):
        note(line)
