"""How much disk some folders take, whoever wrote them, and whether there is room for more."""

import contextlib
import shutil
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

from fanlane.fs.tree_reader import TreeReader
from fanlane.model.errors import FanlaneError
from fanlane.model.text import byte_size, shown_path

BLOCK = 4096
_SPARE = 64 << 20


def disk_used(folders: Iterable[Path]) -> int:
    """Hard links count once, and reflinks in full. It changes nothing, so it skips a folder that it may not read."""
    blocks = {}
    for folder in folders:
        with contextlib.suppress(OSError), TreeReader(folder, unlock=False) as files:
            for _, found in files.walk():
                blocks[found.st_dev, found.st_ino] = found.st_blocks
    return 512 * sum(blocks.values())


def is_within(folder: Path, limit: int) -> bool:
    """Whether a copy would take at most this many bytes. It stops counting at the limit."""
    with contextlib.suppress(OSError), TreeReader(folder, unlock=False) as files:
        return all(used <= limit for used in accumulate(max(found.st_size, 4096) for _, found in files.walk()))
    return True


def on_disk(size: int) -> int:
    return -(-size // BLOCK) * BLOCK


def require_room(place: Path, needed: int, what: str, fix: str) -> None:
    free = shutil.disk_usage(place).free
    if needed + _SPARE > free:
        raise FanlaneError(
            f"{what} needs about {byte_size(needed)}, with {byte_size(_SPARE)} to spare, and the disk of "
            f"{shown_path(str(place))} has {byte_size(free)} free. Free some space, or {fix}."
        )
