"""`accept`, `reject`, `restore` and `undo`."""

from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AnyLane, AsJson, DryRun, RunName, here, the_run
from fanlane.cli.next_steps import advice
from fanlane.cli.output import note, say, say_json, say_reply
from fanlane.cli.showing import say_hunk
from fanlane.model.text import counted, encodable

if TYPE_CHECKING:
    from collections.abc import Sequence

    from fanlane.model.files import Change
    from fanlane.service.context import Context
    from fanlane.service.review.intents import Writing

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
    with_needs: Annotated[
        bool, typer.Option("--with-needs", help="Also the hunks that define or import the names that these use.")
    ] = False,
    instead: Annotated[
        bool, typer.Option("--instead", help="The lane's files, in place of what you accepted there from other lanes.")
    ] = False,
    agreed: Annotated[
        bool, typer.Option("--agreed", help="The hunks that most lanes propose, if they stand and pass the check.")
    ] = False,
    without_unneeded: Annotated[
        bool, typer.Option("--without-unneeded", help="The lane, less the hunks that `unneeded` has marked.")
    ] = False,
    skip_check: Annotated[bool, typer.Option("--skip-check", help="With --agreed, do not run the check.")] = False,
    theirs: Annotated[bool, typer.Option("--theirs", help="In a conflict, take the lane's side.")] = False,
    ours: Annotated[bool, typer.Option("--ours", help="Reject the hunks in conflict, and take the others.")] = False,
    skip_conflicts: Annotated[
        bool, typer.Option("--skip-conflicts", help="Leave the hunks in conflict open, and take the others.")
    ] = False,
    allow_secrets: Annotated[bool, typer.Option("--allow-secrets", help="Even hunks that look like a secret.")] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Write hunks into your files: all that were chosen, or none.

    Example: fanlane accept last A --file src/client.py
    """
    from fanlane.service.review import accepting
    from fanlane.service.review.choosing import Accepting, HunkSelection
    from fanlane.views.hunks import hunk_views

    context, found = the_run(run)
    selection = HunkSelection(lane, hunks or (), files or (), agreed, without_unneeded=without_unneeded)
    asked = Accepting(selection, theirs, allow_secrets, with_needs, instead, ours, skip_conflicts, skip_check)
    writing = accepting.accept(context, found, asked, dry_run=dry_run)
    if dry_run and not as_json:
        for hunk in hunk_views(found, writing.chosen[:_PREVIEWED], writing.draft):
            say_hunk(hunk)
        if (more := len(writing.chosen) - _PREVIEWED) > 0:
            say(f"And {counted(more, 'more hunk')}. To see them all: fanlane hunks {found.id}", "dim")
    show(context, writing, dry_run=dry_run, as_json=as_json)


def undo(
    accept: Annotated[
        int | None, typer.Argument(metavar="ACCEPT", help="Its number in the log. Without one, the last.")
    ] = None,
    log: Annotated[bool, typer.Option("--log", help="List the accepts that can be undone.")] = False,
    partly: Annotated[
        bool, typer.Option("--partly", help="Take back what is still as it was accepted, and forget the rest.")
    ] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Take back one accept. Your later edits stay; where they would not, it refuses.

    Example: fanlane undo
    """
    from fanlane.service.review import undoing
    from fanlane.views import replies

    context = here()
    if not log:
        writing = undoing.undo(context, undoing.Undoing(accept, partly), dry_run=dry_run)
        show(context, writing, dry_run=dry_run, as_json=as_json)
    elif as_json:
        entries = [
            {"number": number, "run": each.run, "summary": each.summary, "files": _paths(each.changes)}
            for number, each in undoing.undo_log(context)
        ]
        say_json({"accepts": entries})
    else:
        say_reply(replies.undo_log(undoing.undo_log(context), None))


def _paths(changes: "Sequence[Change]") -> list[str]:
    return [encodable(change.path) for change in changes]


def show(context: "Context", writing: "Writing", *, dry_run: bool, as_json: bool) -> None:
    """Says what an accept or an undo writes, what that leaves undefined, and what to do next."""
    from fanlane.service.review.accepting import Accepted, lacks_of
    from fanlane.views import needs, write_summary

    lacks = lacks_of(context, writing, dry_run=dry_run)
    if as_json:
        needed = list(dict.fromkeys(placed.id for lack in lacks for placed, _ in lack.hunks))
        files = _paths(writing.changes)
        say_json({"hunks": writing.accept.taken, "files": files, "written": not dry_run, "needs": needed})
    else:
        say(write_summary.headline(writing, dry_run=dry_run))
        kept = None if dry_run else context.home.undo_contents(writing.root)
        for line in write_summary.file_lines(writing, kept) if dry_run or len(writing.changes) <= 10 else ():
            say(f"  {line}")
    ways = [] if dry_run else needs.ways_to_meet(writing.accept.run, lacks)
    for line in (*write_summary.tested(writing), *writing.warnings, *needs.lacking(lacks), *advice(ways)):
        note(line)
    if writing.changes and writing.undoes is None and not (dry_run or as_json):
        run, is_tested = context.store.runs.get(writing.accept.run), isinstance(writing, Accepted) and writing.check
        is_untested = writing.is_mix and not is_tested and run and run.facts.settings.check
        untested = f"This mix is untested: fanlane check {writing.accept.run}. " if is_untested else ""
        say(f"{untested}To take it back: fanlane undo", "dim")


def reject(
    run: RunName,
    lane: AnyLane = None,
    hunks: Hunks = None,
    files: Files = None,
    unneeded: Annotated[bool, typer.Option("--unneeded", help="The hunks that `unneeded` has marked.")] = False,
    as_json: AsJson = False,
) -> None:
    """Turn hunks down. Nothing is written, and `restore` offers them again.

    Example: fanlane reject last --hunk 3f9a1c
    """
    from fanlane.service.review import listing
    from fanlane.service.review.choosing import HunkSelection
    from fanlane.views import needs, replies

    done = listing.reject(*the_run(run), HunkSelection(lane, hunks or (), files or (), unneeded=unneeded))
    reply = replies.rejected(done)
    if as_json:
        say_json({"rejected": done.count, "needed_by": [placed.id for placed, _ in done.needing]})
    else:
        say(reply.message)
    for line in (*reply.lines, *advice(needs.ways_after_rejecting(done))):
        note(line)


def restore(run: RunName, lane: AnyLane = None, hunks: Hunks = None, files: Files = None) -> None:
    """Offer rejected hunks again.

    Example: fanlane restore last B
    """
    from fanlane.service.review import listing
    from fanlane.service.review.choosing import HunkSelection
    from fanlane.views import replies

    count = listing.restore(*the_run(run), HunkSelection(lane, hunks or (), files or ()))
    say_reply(replies.restored(count))
