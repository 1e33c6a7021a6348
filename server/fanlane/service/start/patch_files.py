"""Reads patch files, and puts them in order without a project."""

from collections.abc import Sequence
from pathlib import Path

from fanlane.compare.agreement import rank_patches
from fanlane.model.errors import UsageError
from fanlane.model.text import shown_path
from fanlane.patches.patch import Patch
from fanlane.patches.read import SIZE_LIMIT, read_patch


def read_patch_file(path: Path) -> Patch:
    try:
        with path.open("rb") as file:
            content = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise UsageError(f"{shown_path(str(path))} cannot be read ({error.strerror}). Name a patch file.") from None
    return read_patch(content, shown_path(str(path)))


def rank_files(paths: Sequence[Path]) -> list[int]:
    """The indexes of the patches, best first, by agreement alone."""
    return rank_patches([read_patch_file(path) for path in paths])
