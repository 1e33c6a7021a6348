"""`adjust`."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AsJson, DryRun, RunName, the_run
from fanlane.cli.deciding import show
from fanlane.cli.editing import edited
from fanlane.cli.showing import say_hunk
from fanlane.model.errors import UsageError
from fanlane.model.text import one_line

if TYPE_CHECKING:
    from fanlane.model.run import Run
    from fanlane.service.context import Context
    from fanlane.service.review.adjusting import Adjusting
    from fanlane.service.review.intents import Writing

_RANGE = re.compile(r"([1-9][0-9]{0,5})(?:-([1-9][0-9]{0,5}))?")


def adjust(
    run: RunName,
    hunk: Annotated[str, typer.Option("--hunk", metavar="ID", help="The hunk.", show_default=False)],
    added: Annotated[
        str | None, typer.Option(metavar="LINES", help="Take only these of its + lines, such as 1,3-5, or none.")
    ] = None,
    removed: Annotated[str | None, typer.Option(metavar="LINES", help="Give up only these of its - lines.")] = None,
    edit: Annotated[bool, typer.Option("--edit", help="Edit its text first, in $VISUAL or $EDITOR.")] = False,
    text: Annotated[
        str | None, typer.Option("--text", metavar="TEXT", help="Use this text, or with - the standard input.")
    ] = None,
    both: Annotated[bool, typer.Option("--both", help="Keep it and the lines that another lane adds there.")] = False,
    rival: Annotated[str | None, typer.Option(metavar="ID", help="With --both, which hunk of several.")] = None,
    allow_secrets: Annotated[bool, typer.Option("--allow-secrets", help="Even if it looks like a secret.")] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Accept one hunk in another form: some of its lines, edited, or together with a rival.

    Example: fanlane adjust last --hunk 3f9a1c --added 1-2
    """
    from fanlane.service.review import adjusting

    if edit and text is not None:
        raise UsageError("--edit and --text both give the text. Leave one out.")
    if text == "-":
        text = sys.stdin.buffer.read().decode(errors="surrogateescape")
    form = adjusting.form_of("" if edit else text, _rows("--added", added), _rows("--removed", removed), both, rival)
    context, found = the_run(run)
    asked = adjusting.Adjusting(hunk, form, allow_secrets)
    if edit:
        writing = _edit_and_adjust(context, found, asked, dry_run=dry_run)
    else:
        writing = adjusting.adjust(context, found, asked, dry_run=dry_run)
    if dry_run and not as_json:
        from fanlane.views.hunks import hunk_views

        say_hunk(hunk_views(found, writing.chosen, writing.draft)[0])
    show(context, writing, dry_run=dry_run, as_json=as_json)


def _rows(flag: str, given: str | None) -> list[int] | None:
    """A terminal counts from 1."""
    if given is None or given == "none":
        return None if given is None else []
    rows = list[int]()
    for part in given.split(","):
        match = _RANGE.fullmatch(part.strip())
        if not (match and (found := range(int(match[1]) - 1, int(match[2] or match[1])))):
            raise UsageError(f"{flag} takes lines of the hunk from 1, such as 1,3-5, and not '{one_line(given, 40)}'.")
        rows += found
    return rows


def _edit_and_adjust(context: "Context", run: "Run", asked: "Adjusting", *, dry_run: bool) -> "Writing":
    from fanlane.service.confirming import GoAhead
    from fanlane.service.review import adjusting

    text, path, shown = adjusting.to_edit(context, run, asked.hunk)
    # The name is not the lane's, but for an ending that picks the editor's language.
    suffix = Path(path).suffix
    with edited(text, f"hunk{suffix if re.fullmatch(r'[.]\w{1,10}', suffix) else ''}", "--text -") as typed:
        asked = replace(asked, form=adjusting.form_of(typed, None, None, False, None))
        return adjusting.adjust(context, run, asked, GoAhead(shown=shown), dry_run=dry_run)
