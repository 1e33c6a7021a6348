"""Asks git which paths are ignored: in the project, and later in a lane, by copies of the lane's rules."""

import os
import re
import stat
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path

from fanlane.fs.copy import Copier, MemoryFile
from fanlane.fs.paths import ancestors
from fanlane.git import terminated
from fanlane.workspace.git.repository import Reader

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

_TOOL_CACHE = re.compile(
    r"(?:\A|/)(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.hypothesis|\.nyc_output|\.parcel-cache"
    r"|\.(?:eslint|stylelint)cache|\.coverage(?:\.[^/]+\.\d+\.\w+)?|[^/]*\.tsbuildinfo)(?:/|\Z)"
)
_STARS, _MOST_STARS = re.compile(rb"\*+"), 4
_DEEP = 16


def is_tool_cache(path: str) -> bool:
    """Whether it is bytecode or a tool's cache, or is in one. Nobody means those, even where no rule ignores them."""
    return bool(_TOOL_CACHE.search(path))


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


def look_ahead(
    level: Iterable[str], depth: int, entries: Callable[[str], Mapping[str, os.stat_result]]
) -> dict[str, bool]:
    """Some paths below a level of a walk, and whether each is a folder, to ask git about before their turn.

    A walk starts git once for each level. From `_DEEP` on, this makes that once each time the depth doubles.
    """
    found: dict[str, bool] = {}
    pending = deque(level if depth >= _DEEP and depth.bit_count() == 1 else ())
    while pending and len(found) < 8 * depth:
        inside = entries(folder := pending.popleft())
        for path, entry in () if f"{folder}/.git" in inside else inside.items():
            found[path] = stat.S_ISDIR(entry.st_mode)
            pending += [path] * found[path]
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


def bare_rules(excludes: bytes, *, ignore_case: bool = False) -> dict[str, MemoryFile]:
    """The least that git takes for a `.git`."""
    return {
        "HEAD": MemoryFile(b"ref: refs/heads/main\n"),
        "config": MemoryFile(b"[core]\n\tignorecase = true\n" if ignore_case else b""),
        "info/exclude": MemoryFile(excludes),
        "objects/info/alternates": MemoryFile(b""),
        "refs/.keep": MemoryFile(b""),
    }


def write_files(files: Mapping[str, MemoryFile], folder: Path, copier: Copier) -> None:
    for path, content in files.items():
        copier.write(content, folder / path)


class LaneRules:
    """A lane's own `.gitignore` files, with the snapshot's other rules. Git sees only copies of them, in `scratch`.

    `folder/N/.git` holds the other rules of the repository whose top is `tops[N]`. The first is the project's root.
    """

    def __init__(self, folder: Path, tops: Sequence[str], scratch: Path) -> None:
        self._folder, self._scratch = folder, scratch
        self._numbers = {top: str(number) for number, top in enumerate(tops)}
        self._answers: dict[tuple[str, bool], bool] = {}

    def add(self, path: str, rules: bytes) -> None:
        """Give each `.gitignore` before asking about what is below its folder."""
        number, inner = self._locate(path)
        # Git's time to match a pattern is exponential in its wildcards.
        lines = (line for line in rules.split(b"\n") if len(_STARS.findall(line)) <= _MOST_STARS)
        Copier().write(MemoryFile(b"\n".join(lines)), self._scratch / number / inner)

    def ignored(self, files: Iterable[str], folders: Collection[str]) -> set[str]:
        asked: defaultdict[str, dict[str, str]] = defaultdict(dict)
        questions = [(path, path in folders) for path in (*files, *folders)]
        for path, is_folder in questions:
            if (path, is_folder) not in self._answers:
                number, inner = self._locate(path)
                asked[number][f"{inner}/" if is_folder else inner] = path
        for number, paths in asked.items():
            (self._scratch / number).mkdir(exist_ok=True)
            git = rules_reader(self._folder / number / ".git", self._scratch / number)
            found = ignored(git, list(paths))
            self._answers |= {(path, path in folders): inner in found for inner, path in paths.items()}
        return {path for path, is_folder in questions if self._answers[path, is_folder]}

    def _locate(self, path: str) -> tuple[str, str]:
        top = next((above for above in ancestors(path) if above in self._numbers), "")
        return self._numbers[top], path[len(top) + 1 :] if top else path
