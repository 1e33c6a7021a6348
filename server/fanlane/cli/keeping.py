"""`branch`, `export`, `discard` and `gc`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AnyLane, AsJson, DryRun, LaneName, RunName, here, the_run
from fanlane.cli.output import note, say, say_json, say_reply, say_wire_table
from fanlane.model.text import encodable

if TYPE_CHECKING:
    from fanlane.model.run import Run
    from fanlane.service.context import Context
    from fanlane.service.lanes.keeping import Keeping


def branch(
    run: RunName, lane: LaneName, name: Annotated[str, typer.Argument(metavar="NAME")], dry_run: DryRun = False
) -> None:
    """Keep a lane as a new branch. Your files, index and HEAD stay as they are.

    Example: fanlane branch last A retries
    """
    from fanlane.service.lanes.keeping import as_branch

    context, found = the_run(run)
    _keep(context, found, lane, as_branch(context, found, lane, name), dry_run)


def export(
    run: RunName,
    lane: LaneName,
    worktree: Annotated[bool, typer.Option("--worktree", help="As a git worktree, on a new branch.")] = False,
    patch: Annotated[bool, typer.Option("--patch", help="As a patch that `git apply` takes.")] = False,
    to: Annotated[Path | None, typer.Option(metavar="PATH", help="In place of the next free ../PROJECT-boxN.")] = None,
    dry_run: DryRun = False,
) -> None:
    """Keep a lane as a new folder beside the project, a worktree or a patch.

    Example: fanlane export last A --worktree
    """
    from fanlane.service.lanes.keeping import as_export, export_form

    form = export_form(worktree=worktree, patch=patch)
    context, found = the_run(run)
    keeping = as_export(context, found, lane, form, to)
    _keep(context, found, lane, keeping, dry_run)


def _keep(context: "Context", run: "Run", lane: str, keeping: "Keeping", dry_run: bool) -> None:
    from fanlane.service.lanes.keeping import keep
    from fanlane.views import replies

    if not dry_run:
        keep(context, run, lane, keeping)
    reply = replies.kept(run.lane(lane).id, keeping, dry_run=dry_run)
    say(reply.message)
    for line in reply.lines:
        say(line) if dry_run else note(line)


def discard(
    run: RunName,
    lane: AnyLane = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Even if there is work that you have not reviewed.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Remove a lane or a whole run for good. What you accepted stays.

    It asks before it cancels a lane or removes work that you have not reviewed.

    Example: fanlane discard last --yes
    """
    from fanlane.cli.confirming import confirmed
    from fanlane.service.lanes import discarding
    from fanlane.views import replies

    context, found = the_run(run)
    if dry_run:
        say_reply(replies.discarded(discarding.plan_discard(context, found, lane), dry_run=True))
    else:
        say_reply(replies.discarded(confirmed(lambda go: discarding.discard(*the_run(found.id), lane, go), yes=yes)))


def gc(
    everything: Annotated[
        bool, typer.Option("--all", help="Also the finished runs that you have not reviewed.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before --all.")] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Show the disk that fanlane uses, in all projects, and free that of fully reviewed runs.

    A run that is in use stays, and so does a folder that the database has no record of.

    Example: fanlane gc --dry-run
    """
    from fanlane.cli.confirming import confirmed
    from fanlane.service.admin.garbage_collection import collect_garbage, survey
    from fanlane.views.cards import disk_table, freed

    context = here()
    found = survey(context, everything=everything)
    if not as_json:
        say_wire_table(disk_table(found))
    after = found.total if dry_run else confirmed(lambda go: collect_garbage(context, found, go), yes=yes)
    if as_json:
        left = context.store.runs.revision
        runs = [{"id": each.run.id, "bytes": each.size, "removed": left(each.run.id) is None} for each in found.runs]
        unrecorded = [{"folder": encodable(str(each.folder)), "bytes": each.size} for each in found.unrecorded]
        say_json({"bytes_before": found.total, "bytes": after, "runs": runs, "unrecorded": unrecorded})
    elif not dry_run:
        say(freed(found.total, after))
