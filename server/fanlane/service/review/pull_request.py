"""Opens a pull request through the user's own `gh`, on the host."""

import shutil
import subprocess

from fanlane.git import Git
from fanlane.keep.commit import branch_of
from fanlane.model.errors import FanlaneError, instead
from fanlane.model.run import Run
from fanlane.service.context import Context
from fanlane.service.review.hooks import check_hooks


def obstacle(context: Context, run: Run) -> FanlaneError | None:
    user = Git(run.root)
    remotes, branch = (user.ask("remote") or "").split(), branch_of(user)
    heads = filter(None, (user.ask("symbolic-ref", "--short", f"refs/remotes/{each}/HEAD") for each in remotes))
    if not shutil.which("gh", path=context.environ.get("PATH")):
        return FanlaneError("GitHub's gh is not on the PATH. Install it, and log in with it.")
    if not remotes:
        return FanlaneError("This repository has no remote to push to. Add one with git remote add.")
    if not branch or branch in ({each.partition("/")[2] for each in heads} or {"main", "master"}):
        way = instead("Commit on a new one", "commit", run=run.id, branch=...)
        return FanlaneError("A pull request needs a branch of its own.", way)
    return None


def open_pull_request(context: Context, run: Run, *, run_hooks: bool) -> int:
    """`gh` takes over the terminal, and asks where to push."""
    context.check_own(run)
    if error := obstacle(context, run):
        raise error
    if not run_hooks:
        check_hooks(context, run, context.store.hunks.offers(run.id, accepted_only=True), "Push")
    return subprocess.run(["gh", "pr", "create", "--fill"], cwd=run.root, env=context.environ, check=False).returncode
