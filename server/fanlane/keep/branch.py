"""Keeps a lane as a new branch. The user's index, files, HEAD and stash are not touched."""

import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane.fs.paths import enclosing
from fanlane.git import Git
from fanlane.keep.hidden import without_hidden_edit
from fanlane.keep.path_rules import check_paths
from fanlane.keep.storing import store_files
from fanlane.keep.uncommitted import Uncommitted, uncommitted
from fanlane.keep.work import LaneWork
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.files import Blobs, Change
from fanlane.model.text import counted, printable, shown_path

_LISTED = 200
_SNAPSHOT_MESSAGE = "Uncommitted work that the lane started from"
_ENTANGLED = (
    "since the lane's change touches an edit of yours that git was told to skip. Accept that file, or export the lane."
)


@dataclass(frozen=True, slots=True)
class BranchPlan:
    root: Path
    name: str
    base: str | None
    tree: Path
    uncommitted: Uncommitted
    changes: tuple[Change, ...]
    """Those that go into the lane's commit."""
    message: str
    warnings: tuple[str, ...]
    """What the user should hear even without a dry run. `lines` ends with them."""
    lines: tuple[str, ...]


def plan_branch(root: Path, name: str, work: LaneWork, message: str = "Keep the work of a lane") -> BranchPlan:
    check_paths(work.changes)
    user, head, tree = repository_at(root, "branch"), work.head, work.tree.absolute()
    private = {path.rstrip("/") for path in work.private}
    check_branch_name(user, name)
    base = head if head and user.ask("cat-file", "-e", f"{head}^{{tree}}") is not None else None
    warnings = []
    if base is None:
        base = head_of(user)
        if head:
            warnings.append(
                f"The commit that the lane started from, {head[:12]}, is gone. The branch first restores the files as "
                "they were then, so cherry-pick its last commit rather than merge it."
            )
    with _scratch() as scratch:
        dirty = uncommitted(user, base, tree, {*private, *work.absent}, scratch)
        included, left_out = _to_commit(user, base, work, private, dirty, scratch)
    warnings += abridged([f"Not in the branch: {shown_path(path)}, {why}" for path, why in sorted(left_out.items())])

    start = f"on top of {base[:12]}" if base else "with no history before it"
    lines = [f"Create the branch {shown_path(name)} in {shown_path(str(root))}, {start}."]
    if dirty:
        lines.append(f"Commit your uncommitted work, {counted(len(dirty), 'file')}:")
        added = (*dirty.added, *(path for path, _ in dirty.submodules))
        groups = (("add", added), ("modify", dirty.modified), ("delete", dirty.deleted))
        lines += abridged([f"  {verb} {shown_path(path)}" for verb, paths in groups for path in paths])
    if included:
        lines += [f"Commit the lane's changes, {counted(len(included), 'file')}:", *described(included)]
    else:
        lines.append("The lane has no changes to commit.")
    return BranchPlan(
        user.folder, name, base, tree, dirty, tuple(included), message, tuple(warnings), (*lines, *warnings)
    )


def _to_commit(
    user: Git, base: str | None, work: LaneWork, private: Collection[str], dirty: Uncommitted, scratch: Path
) -> tuple[list[Change], dict[str, str]]:
    """The lane's changes less what is private to the user, and why each other path stays out."""
    included, left_out = [], dict.fromkeys(dirty.secrets, "which is untracked and seems to be a secret.")
    for change in work.changes:
        path, source = change.path, work.sources.get(change.path, change)
        if enclosing(path, private):
            left_out[path] = "which git ignores."
        elif path in dirty.secrets:
            continue
        elif enclosing(source.path, private) or source.path in dirty.secrets:
            left_out[path] = f"which is your private {shown_path(source.path)} under another name."
        elif inner := enclosing(path, dirty.repositories):
            left_out[path] = (
                f"since {shown_path(inner)} is a repository of its own. Accept that file, or export the lane."
            )
        elif not (source.path in dirty.hidden and source.old and change.new):
            included.append(change)
        elif new := without_hidden_edit(user, base, source.path, source.old, change.new, work.blobs, scratch):
            included.append(replace(change, new=new))
        else:
            left_out |= dict.fromkeys((path, source.path), _ENTANGLED)
    return sorted((each for each in included if each.path not in left_out), key=lambda each: each.path), left_out


def make_branch(plan: BranchPlan, blobs: Blobs) -> str:
    """Returns the id of the branch's last commit."""
    user, dirty, tip = Git.at(plan.root), plan.uncommitted, plan.base
    check_branch_name(user, plan.name)
    with _scratch() as scratch:
        git = user.with_index(scratch / "index", plan.tree)
        git.run("read-tree", plan.base or "--empty")
        if dirty:
            git.update_index("--force-remove", paths=dirty.deleted)
            git.update_index("--add", "--replace", paths=(*dirty.added, *dirty.modified))
            git.set_entries(dict(dirty.submodules))
            tip = _commit(git, tip, _SNAPSHOT_MESSAGE)
        if plan.changes or tip is None:
            entries = store_files(user, git, plan.changes, blobs, scratch)
            git.update_index("--force-remove", paths=(change.path for change in plan.changes if not change.new))
            git.set_entries(entries)
            tip = _commit(git, tip, plan.message)
    # The empty old value makes git refuse a branch that has appeared meanwhile.
    _with_identity(user).run("update-ref", "-m", "fanlane: keep a lane", f"refs/heads/{plan.name}", tip, "")
    return tip


def described(changes: Iterable[Change]) -> list[str]:
    verbs = ((change, "add" if not change.old else "modify" if change.new else "delete") for change in changes)
    return abridged([f"  {verb} {shown_path(change.path)}" for change, verb in verbs])


def abridged(lines: list[str]) -> list[str]:
    return lines if len(lines) <= _LISTED else [*lines[:_LISTED], f"  and {len(lines) - _LISTED:,} more"]


def head_of(user: Git) -> str | None:
    return user.ask("rev-parse", "--verify", "--quiet", "HEAD^{commit}")


def repository_at(root: Path, what: str) -> Git:
    git = Git.at(root.absolute())
    if git.ask("rev-parse", "--show-cdup") == "":
        return git
    if (root / ".git").exists():
        # Git has a reason of its own, such as an owner that it does not trust.
        git.run("rev-parse", "--show-toplevel")
    raise FanlaneError(
        f"{shown_path(str(root))} is not the top of a git repository, so it cannot have a {what}. "
        "Run git init there, or export the lane as a folder."
    )


def check_branch_name(user: Git, name: str) -> None:
    ref, shown = f"refs/heads/{name}", shown_path(name)
    if name in ("HEAD", "@") or name.startswith("-") or shown != name or user.ask("check-ref-format", ref) is None:
        raise UsageError(f"'{shown}' is not a valid branch name. Choose one such as try-a or lanes/fix-login.")
    taken = user.run("for-each-ref", "--format=%(refname)", "refs/heads").split("\n")
    # A checkout with no commit yet has a branch too, and making that would move its HEAD.
    checkouts = user.run("worktree", "list", "--porcelain").split("\n")
    taken += [line.removeprefix("branch ") for line in checkouts if line.startswith("branch ")]
    if ref in taken:
        raise FanlaneError(f"The branch {shown} already exists. Choose another name.")
    for other in taken:
        if other.startswith(f"{ref}/") or ref.startswith(f"{other}/"):
            existing = shown_path(other.removeprefix("refs/heads/"))
            raise FanlaneError(f"Git cannot have a branch {shown} beside {existing}. Choose another name.")


def _commit(git: Git, parent: str | None, message: str) -> str:
    # A partial clone lacks the blobs that were never checked out.
    tree = git.run("write-tree", "--missing-ok")
    parents = ("-p", parent) if parent else ()
    text = printable(message).strip() + "\n"
    return _with_identity(git).run("commit-tree", "--no-gpg-sign", *parents, tree, feed=[text.encode()])


def _with_identity(git: Git) -> Git:
    variables = dict(git.variables)
    for role in ("AUTHOR", "COMMITTER"):
        if git.ask("var", f"GIT_{role}_IDENT") is None:
            variables |= {f"GIT_{role}_NAME": "fanlane", f"GIT_{role}_EMAIL": "fanlane@localhost"}
    return replace(git, variables=variables)


@contextmanager
def _scratch() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="fanlane-branch-") as folder:
            yield Path(folder)
    except OSError as error:
        raise FanlaneError(
            f"The branch cannot be prepared ({printable(str(error))}). Check the temporary folder, or set TMPDIR."
        ) from error
