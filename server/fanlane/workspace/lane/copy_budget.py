"""How much is worth copying for a lane. A copy is preferred, since an overlay cannot rename a lower folder."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fanlane.fs.folder import is_real_folder
from fanlane.fs.space import on_disk
from fanlane.fs.tree_reader import TreeReader

_SHARE_OF_FREE_DISK = 50


@dataclass(frozen=True)
class CopyBudget:
    entries: int
    size: int

    def shared_by(self, lanes: int) -> "CopyBudget":
        """The budget of each of `lanes`, such that together they cost no more than eight would."""
        parts = max(lanes, 8)
        return CopyBudget(self.entries * 8 // parts, self.size * 8 // parts)

    def on_disk_of(self, folder: Path) -> "CopyBudget":
        return CopyBudget(self.entries, min(self.size, shutil.disk_usage(folder).free // _SHARE_OF_FREE_DISK))

    def less(self, folders: Iterable[Path]) -> "CopyBudget | None":
        """What is left after copying these. `None` if they are too large, which is found without walking them all."""
        entries, size = self.entries, self.size
        for folder in filter(is_real_folder, folders):
            with TreeReader(folder, unlock=False) as files:
                for _, found in files.walk():
                    entries, size = entries - 1, size - on_disk(found.st_size)
                    if entries < 0 or size < 0:
                        return None
        return CopyBudget(entries, size)


NO_COPIES = CopyBudget(-1, 0)
FOR_A_LANE = CopyBudget(8000, 200 << 20)
"""About a second's work."""
FOR_A_CHECK = CopyBudget(1500, 40 << 20)
"""A run has many more checks than lanes."""
