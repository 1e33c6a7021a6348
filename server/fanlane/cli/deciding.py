"""`accept`, `reject`, `restore` and `undo`."""

from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AnyLane, AsJson, DryRun, RunName, here, the_run, the_run_here
from fanlane.cli.output import note, say, say_json
from fanlane.cli.showing import say_hunk
from fanlane.model.text import counted, encodable

if TYPE_CHECKING:
    from fanlane.service.context import Context
    from fanlane.service.ledger import Writing

_PREVIEWED = 200

Hunks = Annotated[list[str] | None, typer.Option("--hunk", metavar="ID", help="One hunk.", show_default=False)]
Files = Annotated[
    list[str] | None,
    typer.Option("--file", metavar="PATH", help="The hunks of a file or a folder.", show_default=False),
]


def accept(
    run: RunName,
    lane: AnyLane = None,
    hunks: Hunks = None,
    files: Files = None,
    agreed: Annotated[bool, typer.Option("--agreed", help="The hunks that most lanes propose.")] = False,
    theirs: Annotated[bool, typer.Option("--theirs", help="In a conflict, take the lane's side.")] = False,
    allow_secrets: Annotated[bool, typer.Option("--allow-secrets", help="Even hunks that look like a secret.")] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Write hunks into your files: all that were chosen, or none.

    Example: fanlane accept last A --file src/client.py
    """
    from fanlane.protocol.hunks import hunk_views
    from fanlane.service.ledger import exclusively
    from fanlane.service.review import Selection, plan_accept

    context, found = the_run_here(run)
    selection = Selection(lane, hunks or (), files or (), agreed)
    with exclusively(context, found.root):
        writing = plan_accept(context, found, selection, theirs=theirs, allow_secrets=allow_secrets)
        if dry_run and not as_json:
            for hunk in hunk_views(found, writing.chosen[:_PREVIEWED], writing.draft):
                say_hunk(hunk)
        _write(context, writing, dry_run=dry_run, as_json=as_json)
    if writing.changes and not (dry_run or as_json):
        untested = f"This mix is untested: fanlane check {found.id}. " if found.facts.settings.check else ""
        say(f"{untested}To take it back: fanlane undo", "dim")


def undo(dry_run: DryRun = False, as_json: AsJson = False) -> None:
    """Take back the last accept. Your later edits stay; where they would not, it refuses.

    Example: fanlane undo
    """
    from fanlane.service.ledger import exclusively
    from fanlane.service.review import plan_undo, project_to_undo
    from fanlane.service.runs import recover_runs

    context = here()
    recover_runs(context)
    root = project_to_undo(context)
    with exclusively(context, root):
        _write(context, plan_undo(context, root), dry_run=dry_run, as_json=as_json)


def _write(context: "Context", writing: "Writing", *, dry_run: bool, as_json: bool) -> None:
    from fanlane.protocol import writings
    from fanlane.service.ledger import carry_out

    lines = writings.file_lines(writing)
    if dry_run:
        writing.check_obstacles()
    else:
        carry_out(context, writing)
    if as_json:
        files = [encodable(change.path) for change in writing.changes]
        say_json({"hunks": writing.accept.taken, "files": files, "written": not dry_run})
    else:
        say(writings.headline(writing, dry_run=dry_run))
        for line in lines if dry_run or len(lines) <= 10 else ():
            say(f"  {line}")
    for warning in writing.warnings:
        note(warning)


def reject(
    run: RunName, lane: AnyLane = None, hunks: Hunks = None, files: Files = None, as_json: AsJson = False
) -> None:
    """Turn hunks down. Nothing is written, and `restore` offers them again.

    Example: fanlane reject last --hunk 3f9a1c
    """
    from fanlane.service import review

    count = review.reject(*the_run(run), review.Selection(lane, hunks or (), files or ()))
    say_json({"rejected": count}) if as_json else say(f"Rejected {counted(count, 'hunk')}.")


def restore(run: RunName, lane: AnyLane = None, hunks: Hunks = None, files: Files = None) -> None:
    """Offer rejected hunks again.

    Example: fanlane restore last B
    """
    from fanlane.service import review

    count = review.restore(*the_run(run), review.Selection(lane, hunks or (), files or ()))
    say(f"{counted(count, 'hunk')} on offer again.")
