"""How much disk some folders take, whoever wrote them."""

import contextlib
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path

from fanlane.fs.untrusted import Untrusted


def disk_used(folders: Iterable[Path]) -> int:
    """Hard links count once, and reflinks in full. It changes nothing, so it skips a folder that it may not read."""
    blocks = {}
    for folder in folders:
        with contextlib.suppress(OSError), Untrusted(folder, unlock=False) as files:
            for _, found in files.walk():
                blocks[found.st_dev, found.st_ino] = found.st_blocks
    return 512 * sum(blocks.values())


def is_within(folder: Path, limit: int) -> bool:
    """Whether a copy would take at most this many bytes. It stops counting at the limit."""
    with contextlib.suppress(OSError), Untrusted(folder, unlock=False) as files:
        return all(used <= limit for used in accumulate(max(found.st_size, 4096) for _, found in files.walk()))
    return True
