"""The free space of the state's disk: what is left to the user, and what is set aside for freeing more."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SPARE = 64 << 20
"""Lanes and their stored contents leave this much free, so that the user's own saves go on working."""

_RESERVE, _SLICE = 4 << 20, 256 << 10


def free_space(folder: Path) -> int:
    return shutil.disk_usage(folder).free


@dataclass(frozen=True)
class Reserve:
    """A file that is given up when the disk is full: recording that a lane has stopped, or is gone, takes space too."""

    path: Path

    def fill(self) -> None:
        """Never out of what is left to the user."""
        with suppress(OSError), self.path.open("ab") as file:
            if (missing := min(_RESERVE - file.tell(), free_space(self.path.parent) - SPARE)) > 0:
                file.write(os.urandom(missing))  # Zeros take no space on a volume that compresses.

    def make_room(self) -> None:
        """Gives up a slice at a time, since whatever filled the disk may take that too."""
        with suppress(OSError):
            if free_space(self.path.parent) < _SLICE:
                os.truncate(self.path, max(0, self.path.stat().st_size - _SLICE))

    def release(self) -> None:
        with suppress(OSError):
            self.path.unlink()
