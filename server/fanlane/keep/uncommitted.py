"""How a snapshot differs from a commit, as the user's own git would see it. Writes nothing to the repository."""

import os
import stat
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from fanlane.fs.paths import ancestors, enclosing, parent
from fanlane.git import GITLINK, Git, Staged
from fanlane.keep.tree import listing
from fanlane.screening.secret_files import untracked_secrets


@dataclass(frozen=True, slots=True)
class Uncommitted:
    added: tuple[str, ...]
    modified: tuple[str, ...]
    deleted: tuple[str, ...]
    submodules: tuple[tuple[str, Staged], ...]
    """Those that are staged and not yet committed."""
    repositories: frozenset[str]
    """Every submodule and nested clone. No commit of this repository can hold their files."""
    secrets: frozenset[str]
    """Untracked files that no commit should hold."""
    hidden: frozenset[str]
    """The edited files that git was told not to look at. Their edits are not among the others."""

    def __len__(self) -> int:
        return len(self.added) + len(self.modified) + len(self.deleted) + len(self.submodules)


def uncommitted(user: Git, base: str | None, tree: Path, excluded: Collection[str], scratch: Path) -> Uncommitted:
    """A path in `excluded` stays as the commit has it, whether or not the snapshot has it."""
    # Hashing runs the clean filters, and Git LFS stores whatever it cleans.
    git = user.with_index(scratch / "index", tree).with_setting(f"lfs.storage={scratch / 'lfs'}")
    git.run("read-tree", base or "--empty")
    committed, staged, modes = git.entries(), user.entries(), listing(tree)
    folders = {folder for path in modes for folder in ancestors(path)}
    folders |= {path for path, mode in modes.items() if stat.S_ISDIR(mode)}
    files = modes.keys() - folders

    submodules = {path: entry for path, entry in staged.items() if entry.mode == GITLINK and path in folders}
    tracked_folders = {folder for path in (*committed, *staged) for folder in ancestors(path)}
    repositories = {folder for folder in folders - tracked_folders if os.path.lexists(user.folder / folder / ".git")}
    repositories |= submodules.keys()
    repositories |= {
        path
        for path, entry in committed.items()
        if entry.mode == GITLINK
        and path not in files
        and path not in tracked_folders
        and (path in folders or path in staged)
    }

    untouchable = {*excluded, *repositories}
    own = {path for path in files if not enclosing(path, untouchable)}
    untracked = own - staged.keys() - committed.keys()
    secrets = untracked_secrets(tree, {path: os.lstat(tree / path).st_size for path in untracked})
    git.update_index("--add", "--replace", "--info-only", paths=sorted(own - secrets))
    hashed, hidden = git.entries(), {path for path, entry in staged.items() if entry.hidden}
    offered = sorted(own - secrets - hidden)
    untouchable |= hidden
    missing = {path for path in committed.keys() - files if not enclosing(path, untouchable)}
    return Uncommitted(
        added=tuple(path for path in offered if path not in committed),
        modified=tuple(path for path in offered if path in committed and hashed[path] != committed[path]),
        deleted=tuple(sorted(missing - _never_checked_out(user, missing, staged, folders))),
        submodules=tuple((path, entry) for path, entry in submodules.items() if _is_new(committed.get(path))),
        repositories=frozenset(repositories),
        secrets=frozenset(secrets),
        hidden=frozenset(path for path in own & hidden if hashed.get(path) != committed.get(path)),
    )


def _is_new(committed: Staged | None) -> bool:
    return committed is None or committed.mode != GITLINK


def _never_checked_out(user: Git, missing: set[str], staged: Mapping[str, Staged], folders: set[str]) -> set[str]:
    """The files of a sparse checkout's other folders that later commits removed, so that the index cannot tell."""
    unknown = {path for path in missing if path not in staged and parent(path) and parent(path) not in folders}
    if not unknown or user.ask("config", "--type=bool", "core.sparseCheckout") != "true":
        return set()
    return unknown - set((user.ask("ls-tree", "-r", "-z", "--name-only", "HEAD") or "").split("\0"))
