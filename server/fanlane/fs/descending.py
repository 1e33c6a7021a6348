"""Makes folders of any depth, in a place that no lane can write to."""

from itertools import takewhile
from pathlib import Path


def make_with_parents(folder: Path) -> None:
    """For our own folders, as it follows links. `Path.mkdir` recurses, and so fails a thousand levels down."""
    try:
        folder.mkdir(exist_ok=True)
    except FileNotFoundError:
        missing = list(takewhile(lambda each: not each.exists(), folder.parents))
        for each in (*reversed(missing), folder):
            each.mkdir(exist_ok=True)
