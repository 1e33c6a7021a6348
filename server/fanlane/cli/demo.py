"""`demo`: three real lanes on a sample project, with no key and no network."""

import os
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import Providers, here
from fanlane.cli.output import console, say
from fanlane.model.errors import FanlaneError
from fanlane.model.text import printable

if TYPE_CHECKING:
    from fanlane.model.run import Run
    from fanlane.service.context import Context


def demo(
    folder: Annotated[
        Path | None, typer.Argument(help="A new folder for the sample project.", show_default=False)
    ] = None,
    provider: Providers = None,
) -> None:
    """Run three sandboxed lanes on a sample project. It needs no key and no network.

    Example: fanlane demo
    """
    from fanlane.cli.comparing import comparison_of, say_comparison
    from fanlane.cli.watching import watch
    from fanlane.service.start.demo import start_demo
    from fanlane.views import words

    context = here()
    run = start_demo(context, folder, tuple(provider or ()))
    context = replace(context, cwd=run.root)
    say(f"Sample project: {run.root}")
    say("These three lanes are scripts, not AI agents. Their sandboxes, tests and hunks are real.\n", "yellow")
    run = watch(context, run, quietly=False)
    say(words.title(run), "bold")
    compared = comparison_of(context, run)
    _side_by_side(context, run)
    say_comparison(compared)
    say(words.footprint(run), "dim")
    if failed := [lane for lane in run.lanes if lane.state != "done"]:
        raise FanlaneError(f"Lane {failed[0].id} of the demo {words.state(failed[0])}: {failed[0].reason}")
    program = "fanlane" if shutil.which("fanlane") else shlex.quote(os.path.abspath(sys.argv[0]))
    say(
        f"""
Nothing in the project has changed. Take the hunks that you want:

  cd {shlex.quote(str(run.root))}
  {program} hunks last
  {program} accept last {compared.order[0]}      (and: {program} undo)

Or review them inline in an editor that has fanlane's plugin:

  Neovim    nvim slug.sh, then :Fanlane review                     (docs/neovim.md)
  VS Code   code . and, in the palette, "Fanlane: Review"          (docs/vscode.md)
  Others    attach `fanlane lsp`, and run its command fanlane.review  (docs/lsp.md)

Then, in your own project: {program} run "YOUR TASK\""""
    )


def _side_by_side(context: "Context", run: "Run") -> None:
    from rich.table import Table
    from rich.text import Text

    from fanlane.review.place import Placed
    from fanlane.service.review.listing import placed_hunks

    def column(placed: list[Placed]) -> Text:
        lines = []
        for each in placed:
            hunk = each.offer.hunk
            lines.append(
                Text(f"{each.path}:{each.start + 1}" if hunk.kind == "lines" else f"{each.path}: {hunk.summary}", "dim")
            )
            for sign, text, style in (("-", each.old_text, "red"), ("+", each.new_text, "green")):
                lines += [Text(f"{sign}{printable(line)}", style) for line in text.splitlines()]
        return Text("\n").join(lines)

    table = Table(
        *(f"{lane.id} {lane.spec.agent}" for lane in run.lanes), width=min(console().width, 150), header_style="bold"
    )
    for each in table.columns:
        each.overflow, each.ratio = "fold", 1
    table.add_row(*(column(placed_hunks(context, run, lane.id)) for lane in run.lanes))
    console().print(table)
