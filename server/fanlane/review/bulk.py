"""Folds masses of files into a few decisions, so that the real edits beside them stay reviewable.

Three thousand new files in `vendor/` and an edit of `app.py` are one fold, and one change that is in none.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from fanlane.model.files import Change

# Wide refactorings are real work, so edits fold much later than additions and deletions.
_FOLD_FROM = {"new": 500, "deleted": 500, "changed": 5000}
_FEW = 10
_MOST_STRAYS = 50


@dataclass(frozen=True)
class Fold:
    folder: str
    """With a final slash, or empty for the project's root."""
    what: str
    changes: tuple[Change, ...]


def fold(changes: Sequence[Change]) -> tuple[list[Fold], list[Change]]:
    """Returns the folds, and the changes that are in none."""
    kinds = defaultdict(list)
    for change in changes:
        kinds["new" if change.old is None else "deleted" if change.new is None else "changed"].append(change)
    folds, loose = [], []
    todo = [("", what, group) for what, group in kinds.items()]
    while todo:
        folder, what, group = todo.pop()
        rest = []
        for name, part in _parts(folder, group).items():
            if name.endswith("/") and len(part) >= _FOLD_FROM[what]:
                todo.append((folder + name, what, part))
            else:
                rest.append(part)
        if sum(map(len, rest)) < _FOLD_FROM[what]:
            loose += [change for part in rest for change in part]
            continue
        # A few files of their own kind, next to a mass of others, were probably written on purpose.
        strays = {change for part in rest if len(part) <= _FEW for change in part}
        if len(strays) > _MOST_STRAYS:
            strays = set()
        loose += strays
        folds.append(Fold(folder, what, tuple(change for part in rest for change in part if change not in strays)))
    return folds, sorted(loose, key=lambda change: change.path)


def _parts(folder: str, changes: Sequence[Change]) -> dict[str, list[Change]]:
    """Groups by subfolder, and the folder's own files by suffix."""
    parts = defaultdict(list)
    for change in changes:
        name, slash, _ = change.path[len(folder) :].partition("/")
        parts[name + slash if slash else PurePosixPath(name).suffix].append(change)
    return parts
