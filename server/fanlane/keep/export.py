"""Keeps a lane as a new folder outside the project: a plain one, or a git worktree on a new branch."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from fanlane.fs.create import make_with_parents
from fanlane.fs.folder import Folder
from fanlane.fs.remove import remove_tree
from fanlane.git import GITLINK, Git
from fanlane.keep.branch import BranchPlan, described, make_branch, plan_branch
from fanlane.keep.path_rules import check_paths
from fanlane.keep.tree import fill, listing
from fanlane.keep.work import LaneWork
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.text import counted, shown_path


@dataclass(frozen=True, slots=True)
class ExportPlan:
    destination: Path
    root: Path
    work: LaneWork
    branch: BranchPlan | None
    """Makes the folder a worktree."""
    lines: tuple[str, ...]


def plan_export(root: Path, work: LaneWork, destination: Path | None = None) -> ExportPlan:
    """It needs nothing of the project, which may have moved."""
    check_paths(work.changes)
    destination = _destination(root.resolve(), destination)
    files = sum(not stat.S_ISDIR(mode) for mode in listing(work.tree).values())
    lines = [f"Create {shown_path(str(destination))} with the {counted(files, 'file')} that the lane started from."]
    if work.private:
        lines.append(f"That includes what git ignores: {', '.join(map(shown_path, sorted(work.private)))}.")
    if work.changes:
        ordered = sorted(work.changes, key=lambda change: change.path)
        lines += [f"Make the lane's changes there, {counted(len(ordered), 'file')}:", *described(ordered)]
    return ExportPlan(destination, root, work, None, tuple(lines))


def plan_worktree(
    root: Path, work: LaneWork, message: str = "Keep the work of a lane", destination: Path | None = None
) -> ExportPlan:
    """The branch is named after the folder."""
    folder = plan_export(root, work, destination)
    name = _free_branch(root, folder.destination)
    branch = plan_branch(root, name, work, message)
    lines = (*branch.lines, *folder.lines, f"Register that folder as a worktree with {shown_path(name)} checked out.")
    return replace(folder, branch=branch, lines=lines)


def export(plan: ExportPlan) -> Path:
    """Carries out either plan. The folder appears whole or not at all, and replaces nothing."""
    destination = plan.destination
    try:
        with _staging_beside(destination) as staging:
            draft = staging / destination.name
            if plan.branch:
                _make_worktree(plan, plan.branch, draft)
            else:
                draft.mkdir()
                fill(draft, plan.work)
                _publish(draft, plan)
    except OSError as error:
        raise FanlaneError(
            f"{shown_path(str(destination))} cannot be made ({error.strerror}). Put that right, or choose another."
        ) from error
    return destination


def _make_worktree(plan: ExportPlan, branch: BranchPlan, draft: Path) -> None:
    user, tip = Git.at(branch.root), make_branch(branch, plan.work.blobs)
    try:
        # A checkout would run smudge filters of the lane's choosing, among the lane's files.
        user.run("worktree", "add", "--quiet", "--no-checkout", "--", str(draft), branch.name)
        fill(draft, plan.work)
        git = Git.at(draft)
        git.run("read-tree", tip)
        entries = git.entries()
        absent = {path: entry for path, entry in entries.items() if not os.path.lexists(draft / path)}
        sparse = git.ask("config", "--type=bool", "core.sparseCheckout") == "true"
        for path, entry in absent.items():
            if entry.mode == GITLINK and not sparse:
                make_with_parents(draft / path)
        # The folder has the user's hidden edits too, which a commit made there must not pick up.
        moved = {path for path, source in plan.work.sources.items() if source.path in branch.uncommitted.hidden}
        hidden = entries.keys() & {*branch.uncommitted.hidden, *moved}
        skipped = {*hidden, *(path for path in absent if not os.path.lexists(draft / path))}
        git.update_index("--skip-worktree", paths=skipped)
        registration = Path(git.run("rev-parse", "--absolute-git-dir"), "gitdir")
        _publish(draft, plan)
    except BaseException:
        user.ask("worktree", "remove", "--force", "--force", str(draft))
        user.ask("update-ref", "-d", f"refs/heads/{branch.name}", tip)
        raise
    # `git worktree repair` would also rewrite the user's other worktrees, and `move` refuses submodules.
    registration.write_bytes(bytes(plan.destination / ".git") + b"\n")


def _publish(draft: Path, plan: ExportPlan) -> None:
    for folder, _, _ in draft.walk():
        # What is private in the project stays so. Some volumes have no permissions, and the project may be gone.
        with suppress(OSError):
            if folder == draft:
                folder.chmod(stat.S_IRWXU)
            if stat.S_ISDIR(mode := (plan.root / folder.relative_to(draft)).stat().st_mode):
                folder.chmod(mode & 0o777 | stat.S_IRWXU)
    with Folder.at(draft.parent) as source, Folder.at(plan.destination.parent) as target:
        source.move(draft.name, target, plan.destination.name)


@contextmanager
def _staging_beside(destination: Path) -> Iterator[Path]:
    staging = destination.with_name(f".fanlane-export-{secrets.token_hex(6)}")
    staging.mkdir(mode=0o700)
    try:
        yield staging
    finally:
        with suppress(FanlaneError):
            remove_tree(staging)


def _destination(root: Path, chosen: Path | None) -> Path:
    if chosen is None:
        boxes = (root.parent / f"{root.name}-box{number}" for number in count(1))
        chosen = next(box for box in boxes if not os.path.lexists(box))
    shown = shown_path(str(chosen))
    if os.path.lexists(chosen):
        raise FanlaneError(f"{shown} already exists, and an export replaces nothing. Choose a new folder.")
    chosen = Path(os.path.realpath(chosen))
    if chosen.is_relative_to(root):
        raise UsageError(f"{shown} is inside the project. Choose a folder outside it, or accept the lane.")
    if not os.path.isdir(chosen.parent) or not os.access(chosen.parent, os.W_OK | os.X_OK):
        raise FanlaneError(f"{shown} cannot be made: the folder above it is missing or read-only. Choose another.")
    return chosen


def _free_branch(root: Path, destination: Path) -> str:
    stem = "".join(letter if letter.isalnum() or letter == "_" else "-" for letter in destination.name).strip("-")
    names = ((stem or "lane") + (f"-{number}" if number > 1 else "") for number in count(1))
    user = Git.at(root)
    return next(name for name in names if user.ask("show-ref", "--verify", f"refs/heads/{name}") is None)
