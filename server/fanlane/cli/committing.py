"""`commit` and `pull-request`."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from fanlane.cli.arguments import DryRun, RunName, the_run
from fanlane.cli.output import note, say, say_reply

RunHooks = Annotated[
    bool, typer.Option("--run-hooks", help="Run your git hooks, though an accepted hunk is flagged runs-on-host.")
]


def commit(
    run: RunName,
    message: Annotated[
        str | None, typer.Option("--message", "-m", metavar="TEXT", help="By default, drafted from the lane's summary.")
    ] = None,
    branch: Annotated[str | None, typer.Option(metavar="NAME", help="Switch to this new branch first.")] = None,
    with_mine: Annotated[
        bool, typer.Option("--with-mine", help="Commit a file whole if a hunk in it rests on your uncommitted work.")
    ] = False,
    run_hooks: RunHooks = False,
    no_hooks: Annotated[bool, typer.Option("--no-hooks", help="Run none of your git hooks.")] = False,
    dry_run: DryRun = False,
) -> None:
    """Commit the hunks that you accepted, and nothing else. Your other edits stay as they are, staged or not.

    Example: fanlane commit last --branch retries
    """
    from fanlane.service.review import committing
    from fanlane.service.review.hooks import HooksAtRisk
    from fanlane.service.review.pull_request import obstacle
    from fanlane.views import commits

    context, found = the_run(run)
    request = committing.CommitRequest(message, branch, run_hooks, no_hooks, with_mine)
    if dry_run:
        plan = committing.plan_commit(context, found, replace(request, no_hooks=True))
        say_reply(commits.preview(plan))
        say(f"\n{plan.message.rstrip()}")
        return
    try:
        oid, plan = committing.commit(context, found, request)
    except HooksAtRisk as risk:
        _ask(risk)
        oid, plan = committing.commit(context, found, replace(request, run_hooks=True))
    say_reply(commits.committed(found.id, oid, plan, can_propose=False))
    if message is None:
        say(f"\n{plan.message.rstrip()}\n")
        note("To change that message: git commit --amend --only")
    if not obstacle(context, found):
        note(f"To open a pull request: fanlane pull-request {found.id}")


def pull_request(run: RunName, run_hooks: RunHooks = False) -> None:
    """Push the present branch and open a pull request, with your own gh.

    Example: fanlane pull-request last
    """
    from fanlane.service.review.hooks import HooksAtRisk
    from fanlane.service.review.pull_request import open_pull_request

    context, found = the_run(run)
    try:
        status = open_pull_request(context, found, run_hooks=run_hooks)
    except HooksAtRisk as risk:
        _ask(risk)
        status = open_pull_request(context, found, run_hooks=True)
    raise typer.Exit(bool(status))


def _ask(risk: Exception) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise risk
    note(str(risk))
    typer.confirm("Run the hooks?", abort=True, err=True)
