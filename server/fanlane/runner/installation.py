"""Notices that fanlane was removed or upgraded under a process, which then fails in ways that look like bugs."""

import os
import sys
import time
from contextlib import suppress

REPLACED = "fanlane or its Python was removed or upgraded meanwhile"

_STARTED = time.time()
# An installer may give new files an old time.
_INODE = os.stat(__file__).st_ino


def is_replaced() -> bool:
    """Slow, as it examines every loaded module's file. Call it only to explain a failure."""
    files = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    with suppress(OSError):
        times = [os.stat(file).st_mtime for file in (sys.executable, *files) if file and os.path.isabs(file)]
        return os.stat(__file__).st_ino != _INODE or any(_STARTED < each <= time.time() for each in times)
    return True


def with_cause(problem: str) -> str:
    return f"{problem}; {REPLACED}" if REPLACED not in problem and is_replaced() else problem
