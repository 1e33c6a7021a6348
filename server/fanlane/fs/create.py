"""Makes folders where no lane can write: of any depth, or as drafts that appear whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path

from fanlane.fs.remove import remove_tree


def make_with_parents(folder: Path) -> None:
    """For our own folders, as it follows links. `Path.mkdir` recurses, and so fails a thousand levels down."""
    try:
        folder.mkdir(exist_ok=True)
    except FileNotFoundError:
        missing = list(takewhile(lambda each: not each.exists(), folder.parents))
        for each in (*reversed(missing), folder):
            each.mkdir(exist_ok=True)


@contextmanager
def building(staging: Path) -> Iterator[Path]:
    """An empty folder, which is gone afterwards. What must last is renamed, so it appears whole or not at all."""
    remove_tree(staging)
    staging.mkdir(parents=True)
    try:
        yield staging
    finally:
        remove_tree(staging)
