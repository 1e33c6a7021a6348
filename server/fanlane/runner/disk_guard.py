"""Ends a sandbox before it fills the disk that the user's own files may be on."""

import asyncio
import shutil
from contextlib import suppress
from pathlib import Path

from fanlane.model.text import byte_size, shown_path
from fanlane.store.space import SPARE, free_space
from fanlane_providers.api import ProviderError, Sandbox, Stoppable

_FASTEST_WRITER = 8 << 30
"""In bytes a second. The nearer the limit, the more often the disk is looked at."""
_PAUSES = 0.002, 0.5
_MARGINS = 12 << 20, 256 << 20
"""The least and most space to allow for writes between the last measurement and the end of the sandbox."""
_TO_CLEAR_UP = 1 << 20
"""What a sandbox may write if the disk is short when it starts. The user may have started it to delete files."""


class DiskGuard:
    def __init__(self, folder: Path, sandbox: Sandbox) -> None:
        self.breach: str | None = None
        self._task = asyncio.create_task(self._watch(folder, sandbox))

    def close(self) -> None:
        self._task.cancel()

    async def _watch(self, folder: Path, sandbox: Sandbox) -> None:
        with suppress(OSError, ProviderError):  # The state has been removed, or the sandbox has ended by itself.
            await _nearly_full(folder)
            self.breach = (
                f"stopped to leave you {byte_size(SPARE)}: the disk of {shown_path(str(folder))} is nearly full. "
                "Free some space, or discard older runs"
            )
            await (sandbox.stop() if isinstance(sandbox, Stoppable) else sandbox.hand_back())


async def _nearly_full(folder: Path) -> None:
    disk = shutil.disk_usage(folder)
    least, most = SPARE + _within(_MARGINS, disk.total // 100), disk.free
    while (bytes_left := (free := free_space(folder)) - max(min(least, most - _TO_CLEAR_UP), _TO_CLEAR_UP)) > 0:
        most = max(most, free)
        await asyncio.sleep(_within(_PAUSES, bytes_left / _FASTEST_WRITER))


def _within[T: (int, float)](bounds: tuple[T, T], value: T) -> T:
    return max(bounds[0], min(bounds[1], value))
