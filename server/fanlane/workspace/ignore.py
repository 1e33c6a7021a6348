"""Asks git which paths are ignored: in the project, and later by the copy of its rules that a snapshot keeps."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from fanlane.workspace.copying import Content, Copier
from fanlane.workspace.keep.git import terminated
from fanlane.workspace.keep.names import ancestors
from fanlane.workspace.repository import Reader

PLAIN_FOLDER_RULES = b"""\
.env
.env.*
!.env.example
!.env.sample
!.env.template
.hg/
.svn/
.jj/
.venv/
.tox/
node_modules/
__pycache__/
"""
"""Stand in for the rules that a folder without git has had no reason to write."""


def ignored(git: Reader, paths: Sequence[str]) -> set[str]:
    """Those of `paths` that are ignored. A folder that is not in git's work tree must end in `/`."""
    if not paths:
        return set()
    # Without "./", a name that starts with a colon would be read as an instruction.
    asked = terminated(f"./{path}" for path in paths)
    answer = git.read(
        "check-ignore", "--no-index", "-z", "--stdin", "--verbose", "--non-matching", feed=asked, fine=(0, 1)
    )
    found = set()
    for path, pattern in zip(paths, answer.split("\0")[2::4], strict=True):
        # "logs/*" matches the empty name in "logs/", which says nothing of the folder: "!logs/keep" may follow.
        vacuous = path.endswith("/") and not pattern.rstrip("/").rpartition("/")[2].strip("*")
        if pattern and not pattern.startswith("!") and not vacuous:
            found.add(path)
    return found


def rules_reader(git_dir: Path, work_tree: Path) -> Reader:
    """Reads only the rules in those two folders, whatever the user's settings have become."""
    variables = {
        "GIT_DIR": str(git_dir),
        "GIT_WORK_TREE": str(work_tree),
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    return Reader(work_tree, variables, (f"core.excludesFile={os.devnull}",))


def bare_rules(excludes: bytes, *, ignore_case: bool = False) -> dict[str, Content]:
    """The least that git takes for a `.git`."""
    return {
        "HEAD": Content(b"ref: refs/heads/main\n"),
        "config": Content(b"[core]\n\tignorecase = true\n" if ignore_case else b""),
        "info/exclude": Content(excludes),
        "objects/info/alternates": Content(b""),
        "refs/.keep": Content(b""),
    }


def write_files(files: Mapping[str, Content], folder: Path, copier: Copier) -> None:
    for path, content in files.items():
        copier.write(content, folder / path)


class FrozenRules:
    """`folder/N` holds the rules of the repository whose top is `tops[N]`. The first is the project's root."""

    def __init__(self, folder: Path, tops: Sequence[str]) -> None:
        self._places = {top: folder / str(number) for number, top in enumerate(tops)}

    def ignored(self, files: Iterable[str], folders: Collection[str]) -> set[str]:
        asked: defaultdict[str, dict[str, str]] = defaultdict(dict)
        for path in (*files, *folders):
            top = max((above for above in ancestors(path) if above in self._places), key=len, default="")
            inner = path[len(top) + 1 :] if top else path
            asked[top][f"{inner}/" if path in folders else inner] = path
        found = set()
        for top, paths in asked.items():
            place = self._places[top]
            found |= {paths[inner] for inner in ignored(rules_reader(place / ".git", place), list(paths))}
        return found
