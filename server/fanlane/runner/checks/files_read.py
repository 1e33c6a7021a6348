"""Finds which files a command read, by their access times. It is asked of the sandbox, so any provider can tell."""

import os
from collections.abc import Sequence
from pathlib import Path

from fanlane_providers.api import Sandbox

_LONG_AGO = 946_684_800
# The first file shows whether this file system records a read at all.
_WATCH = """
forget() { TZ=UTC xargs -0 touch -c -a -t 200001010000; }
printf '%s\\0' "$0" | forget; head -c 1 "$0" >/dev/null; stat -c %X "$0"; forget
"""


def are_recorded(folder: Path) -> bool:
    """Whether the host's disk there keeps access times. Only Linux has the flag."""
    return not os.statvfs(folder).f_flag & getattr(os, "ST_NOATIME", 0)


async def watch(sandbox: Sandbox, root: Path, paths: Sequence[str]) -> bool:
    """Whether reads of these files can be seen from now on."""
    printed = await _ask(sandbox, _WATCH, root, paths)
    return printed.strip().isdigit() and int(printed) != _LONG_AGO


async def were_read(sandbox: Sandbox, root: Path, paths: Sequence[str]) -> set[str]:
    """A file that is gone counts as read."""
    printed = await _ask(sandbox, "xargs -0 stat -c '%X %n'", root, paths)
    unread = set(printed.splitlines())
    return {path for path in paths if b"%d %s" % (_LONG_AGO, os.fsencode(root / path)) not in unread}


async def _ask(sandbox: Sandbox, script: str, root: Path, paths: Sequence[str]) -> bytes:
    process = await sandbox.exec(("sh", "-c", script, str(root / paths[0])), {})
    printed, _ = await process.communicate(b"".join(os.fsencode(root / path) + b"\0" for path in paths))
    return printed
