"""Finds the project's files by a part of their path, for `@` in a task."""

import heapq
from pathlib import Path

from fanlane.fs.paths import basename
from fanlane.model.text import shown_path
from fanlane.workspace.git.listing import list_project


def matching_paths(root: Path, query: str, most: int) -> list[str]:
    """`sess` finds `sessions.py`, then `test_sessions.py`, then `sessions/a.py`, then `src/errors.py`."""
    listing, wanted = list_project(root), query.casefold()

    def misfit(path: str) -> int | None:
        name, letters = basename(path), iter(path)
        for rank, fits in enumerate((name.startswith(wanted), wanted in name, wanted in path)):
            if fits:
                return rank
        return 3 if all(letter in letters for letter in wanted) else None

    ranked = ((misfit(path.casefold()), path) for path in (*listing.tracked, *listing.untracked))
    found = ((rank, len(path), path) for rank, path in ranked if rank is not None and shown_path(path) == path)
    return [path for *_, path in heapq.nsmallest(most, found)]
