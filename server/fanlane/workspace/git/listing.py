"""Asks git about a project's files, for what must be known before there is a snapshot."""

import os
import re
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane.fs.copy import Copier
from fanlane.fs.paths import ancestors
from fanlane.workspace.git.ignore import PLAIN_FOLDER_RULES, bare_rules, rules_reader, write_files
from fanlane.workspace.git.repository import Reader, open_repository

_INSTALLED = frozenset(("node_modules", ".venv", "venv", ".tox", ".nox"))


@dataclass(frozen=True)
class Listing:
    """Nothing in it is ignored."""

    tracked: frozenset[str]
    untracked: list[str]
    links: list[str]

    def is_users_own(self, path: str) -> bool:
        """Whether nothing at this path came with the repository, whose author may be a stranger."""
        inside = f"{path}/"
        return self.tracked.isdisjoint((path, *ancestors(path))) and not any(
            each.startswith(inside) for each in self.tracked
        )


def has_git(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.lexists(folder / ".git/HEAD")


def list_project(root: Path) -> Listing:
    if has_git(root):
        repository = open_repository(root)
        git, sparse = repository.git, list[str]()
        if repository.settings.get("index.sparse") == "true":
            # To fill in a sparse index, git would write tree objects.
            git = replace(git, settings=(*git.settings, "sparse.expectFilesOutsideOfPatterns=true"))
            sparse = ["--sparse"]
        with ThreadPoolExecutor(1) as pool:
            # Git's walk of the folders takes longest, so the index is read meanwhile.
            others = pool.submit(git.names, "ls-files", "-z", "--others", "--exclude-standard", *sparse)
            staged = git.read("ls-files", "-z", "--stage", *sparse)
            tracked = frozenset(re.findall(r"\t([^\0]*)", staged))
            links = re.findall(r"\x00120000 [^\t]*\t([^\0]*)", f"\0{staged}")
            untracked = others.result()
    else:
        with _with_rules(root, PLAIN_FOLDER_RULES) as (git, _):
            tracked, links = frozenset(), []
            untracked = git.names("ls-files", "-z", "--others", "--exclude-standard")
    links += (path for path in untracked if os.path.islink(f"{root}/{path}"))
    return Listing(tracked, untracked, links)


def matching(root: Path, patterns: str) -> list[str]:
    """The files that patterns in gitignore's syntax match. Installed packages come in whole anyway."""
    with _with_rules(root, patterns.encode()) as (git, rules):
        found = git.names("ls-files", "-z", "--others", "--ignored", f"--exclude-from={rules}")
    return [path.rstrip("/") for path in found if _INSTALLED.isdisjoint(path.split("/")[:-1])]


@contextmanager
def _with_rules(root: Path, rules: bytes) -> Iterator[tuple[Reader, Path]]:
    """A git that tracks nothing, and its file of rules."""
    with tempfile.TemporaryDirectory() as folder:
        write_files(bare_rules(rules), Path(folder), Copier())
        yield rules_reader(Path(folder), root), Path(folder, "info/exclude")
