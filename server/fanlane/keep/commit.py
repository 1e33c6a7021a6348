"""Makes a commit of given changes with the user's own git, so with their identity, signing and hooks.

As for `git commit --only`, the commit is made from an index of its own. The user's index gets the changes first, so a
kill at any point leaves them staged or committed, and never staged in reverse.
"""

import os
import shutil
import subprocess
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from fanlane.fs.paths import ancestors, enclosing
from fanlane.git import GITLINK, Git, Staged, terminated
from fanlane.keep.branch import check_branch_name, head_of
from fanlane.keep.storing import store_files
from fanlane.keep.worktree import Worktree
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Change
from fanlane.model.text import printable, shown_path

_UNDER_WAY = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
_ELSEWHERE = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR")
_GONE = Staged("0", "")


class Version:
    """Some files of a commit or of the index, as a checkout would write them."""

    def __init__(self, user: Git, commit: str | None, paths: Collection[str], folder: Path) -> None:
        """The commit `index` stands for the user's index."""
        self._user, self._folder = user, folder
        (folder / "tree").mkdir(parents=True)
        self.git = user.with_index(folder / "index", folder / "tree")
        self.git.run("read-tree", commit if commit and commit != "index" else "--empty")
        if commit == "index":
            self.git.set_entries(_staged(user))
        self.entries = self.git.entries()
        wanted = [path for path in paths if path in self.entries and self.entries[path].mode != GITLINK]
        self.git.run("checkout-index", "-z", "--stdin", feed=terminated(wanted))
        self.files = Worktree(folder / "tree")

    def stored(self, changes: Sequence[Change], blobs: Blobs) -> dict[str, Staged]:
        """What an index holds for each path once the changes are made."""
        gone = {change.path: _GONE for change in changes if not change.new}
        return gone | store_files(self._user, self.git, changes, blobs, self._folder)


def branch_of(user: Git) -> str | None:
    return user.ask("branch", "--show-current") or None


def check_can_commit(user: Git, branch: str | None) -> None:
    for name, what in _UNDER_WAY.items():
        if user.ask("rev-parse", "--verify", "--quiet", name):
            raise FanlaneError(f"A {what} is under way, and this commit would end it. Finish or abort it first.")
    if user.run("ls-files", "--unmerged"):
        raise FanlaneError("Git has unresolved conflicts. Resolve them and stage those files first.")
    if branch and branch != branch_of(user):
        check_branch_name(user, branch)


def uncommittable(user: Git, head: Version, paths: Collection[str]) -> dict[str, str]:
    """Why each of these paths that no commit of this repository should hold stays out."""
    known = head.entries | user.entries()
    inner = {path for path, entry in known.items() if entry.mode == GITLINK}
    folders = {folder for path in paths for folder in ancestors(path)}
    inner |= {folder for folder in folders if os.path.lexists(user.folder / folder / ".git")}
    why = {path: f"{shown_path(at)} is a repository of its own" for path in paths if (at := enclosing(path, inner))}
    untracked = [f"./{path}" for path in paths if path not in known and path not in why]
    ignored = user.content("check-ignore", "--no-index", "-z", "--stdin", feed=terminated(untracked))
    return why | {path.removeprefix("./"): "git ignores it" for path in os.fsdecode(ignored).split("\0") if path}


def hooks_of(root: Path, environ: Mapping[str, str]) -> list[Path]:
    """The files of the hooks that git would run. One that is a setting stands as the root."""
    folder = root / _own_git(root, environ, "rev-parse", "--git-path", "hooks").stdout.rstrip("\n")
    files = [each for each in folder.glob("*") if each.suffix != ".sample" and each.is_file()]
    configured = [root] if Git.at(root).settings else []
    return [*(each.resolve() for each in files if os.access(each, os.X_OK)), *configured]


def make_commit(
    head: Version,
    user: Git,
    committed: Mapping[str, Staged],
    staged: Mapping[str, Staged],
    message: str,
    branch: str | None,
    environ: Mapping[str, str],
    *,
    hooks: bool,
) -> str:
    """`committed` changes `head`, and `staged` the user's index. Returns the commit's id."""
    root, before, parent = user.folder, user.entries(), head_of(user)
    _put(head.git, committed)
    planned, index = head.git.entries(), Path(head.git.variables["GIT_INDEX_FILE"])
    own = Git(root, {"GIT_INDEX_FILE": str(index)}, user.settings)
    _as_users_index(user, own, index, planned)
    (text := index.with_name("message")).write_text(message, errors="replace")
    came_from = branch_of(user)
    is_new = bool(branch) and branch != came_from
    _put(user, staged)
    try:
        if branch and is_new:
            user.run("switch", "--quiet", "--no-track", "--create", branch)
        quiet = (
            () if hooks else [word for each in ("core.hooksPath=/dev/null", *user.settings) for word in ("-c", each)]
        )
        arguments = (*quiet, "commit", "--quiet", "--cleanup=whitespace", f"--file={text}")
        done = _own_git(root, environ, *arguments, index=index)
    finally:
        if (made := head_of(user)) == parent:
            _put(user, {path: before.get(path, _GONE) for path in staged})
            if branch and is_new and branch_of(user) == branch:
                _switch_back(user, branch, came_from, parent)
    if made is None or made == parent:
        said = "\n".join(printable(done.stdout.replace("\r", "\n")).strip().split("\n")[-40:])
        raise FanlaneError(f"Nothing was committed. Put right what git says, and commit again:\n{said}")
    # A hook, such as a formatter, may have staged more.
    after, now = own.entries(), user.entries()
    hooked = (path for path in after.keys() | planned.keys() if after.get(path) != planned.get(path))
    _put(user, {path: after.get(path, _GONE) for path in hooked if now.get(path) == planned.get(path)})
    user.ask("update-index", "-q", "--refresh")
    return made


def _as_users_index(user: Git, own: Git, index: Path, planned: Mapping[str, Staged]) -> None:
    """Remakes it from the user's, which knows the files' times, and which of them a sparse checkout leaves out."""
    theirs = user.folder / user.run("rev-parse", "--git-path", "index")
    if theirs.exists():
        shutil.copy2(theirs, index)
        has = _staged(own)
        paths = (path for path in own.entries().keys() | planned.keys() if has.get(path, _GONE) != planned.get(path))
        _put(own, {path: planned.get(path, _GONE) for path in paths})


def _staged(git: Git) -> dict[str, Staged]:
    """Less the empty entries of `git add --intent-to-add`, which say nothing of their files."""
    intended = set(git.run("diff-files", "-z", "--name-only", "--diff-filter=A").split("\0"))
    return {path: entry for path, entry in git.entries().items() if path not in intended}


def _put(git: Git, entries: Mapping[str, Staged]) -> None:
    """Keeps what git was told of each file with `--skip-worktree` or `--assume-unchanged`."""
    if not entries:
        return
    tags = [(line[0], line[2:]) for line in git.run("ls-files", "-z", "-v").split("\0") if line]
    git.update_index("--force-remove", paths=(path for path, entry in entries.items() if entry is _GONE))
    kept = {path: entry for path, entry in entries.items() if entry is not _GONE}
    git.set_entries(kept)
    for option, marks in (("--skip-worktree", "Ss"), ("--assume-unchanged", "hs")):
        if paths := [path for tag, path in tags if tag in marks and path in kept]:
            git.update_index(option, paths=paths)


def _switch_back(user: Git, branch: str, came_from: str | None, commit: str | None) -> None:
    if came_from:
        user.run("symbolic-ref", "HEAD", f"refs/heads/{came_from}")
    elif commit:
        user.run("update-ref", "--no-deref", "HEAD", commit)
    if commit:
        user.run("update-ref", "-d", f"refs/heads/{branch}", commit)


def _own_git(
    root: Path, environ: Mapping[str, str], *arguments: str, index: Path | None = None
) -> subprocess.CompletedProcess[str]:
    env = {name: value for name, value in environ.items() if name not in _ELSEWHERE}
    return subprocess.run(
        ["git", *arguments],
        cwd=root,
        env=env | ({"GIT_INDEX_FILE": str(index)} if index else {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="surrogateescape",
        check=False,
    )
