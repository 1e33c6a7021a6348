"""`branch`, `export` and `discard`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fanlane.cli.arguments import AnyLane, DryRun, LaneName, RunName, the_run, the_run_here
from fanlane.cli.output import note, say
from fanlane.model.errors import FanlaneError, UsageError

if TYPE_CHECKING:
    from fanlane.model.run import Run
    from fanlane.service.context import Context
    from fanlane.service.keeping import Keeping


def branch(
    run: RunName, lane: LaneName, name: Annotated[str, typer.Argument(metavar="NAME")], dry_run: DryRun = False
) -> None:
    """Keep a lane as a new branch. Your files, index and HEAD stay as they are.

    Example: fanlane branch last A retries
    """
    from fanlane.service.keeping import as_branch

    context, found = the_run_here(run)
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
    from fanlane.service.keeping import as_export

    if worktree and patch:
        raise UsageError("An export is a worktree or a patch. Give one of --worktree and --patch.")
    context, found = the_run(run)
    keeping = as_export(context, found, lane, "worktree" if worktree else "patch" if patch else "folder", to)
    _keep(context, found, lane, keeping, dry_run)


def _keep(context: "Context", run: "Run", lane: str, keeping: "Keeping", dry_run: bool) -> None:
    from fanlane.service.keeping import keep

    if dry_run:
        say("\n".join(keeping.lines))
        return
    keep(context, run, lane, keeping)
    say(f"Kept lane {run.lane(lane).id} as {keeping.what}")
    for warning in keeping.warnings:
        note(warning)


def discard(
    run: RunName,
    lane: AnyLane = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Even if there is work that you have not reviewed.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Remove a lane or a whole run for good. What you accepted stays.

    Example: fanlane discard last --yes
    """
    from fanlane.protocol import words
    from fanlane.service import discarding

    context, found = the_run(run)
    what, losses = words.discarded(found, lane), [] if yes and not dry_run else discarding.losses(context, found, lane)
    if dry_run:
        say("\n".join([f"Would discard {what}.", *losses]))
        return
    if losses:
        if not sys.stdin.isatty():
            raise FanlaneError(" ".join([*losses[:5], f"To discard {what} all the same, add --yes."]))
        note("\n".join(losses))
        typer.confirm(f"Discard {what}?", abort=True, err=True)
    discarding.discard(context, found, lane)
    say(f"Discarded {what}.")
