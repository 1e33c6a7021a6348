"""Turns a layer of an overlay into a stream: a line of JSON for each entry, and after a file's line its bytes.

An entry has a name and no path. A folder's entries follow it, up to an `end`, which also closes the layer.
"""

import json
import os
import stat
from collections.abc import Iterator

from .paths import OPAQUE
from .wire import PIECE

LONGEST_PATH = 3000
ENTRY_COST = 4096
"""What an entry counts towards the limit besides its content, so that the limit bounds their number too."""


def pack(root: str, room: int) -> Iterator[bytes]:
    """What does not fit in `room` bytes is left out, the largest first. The last line names some of it."""
    left_out: list[str] = []
    too_large = _too_large(root, room)
    pending = [(root, _names(root))]
    while pending:
        folder, names = pending[-1]
        if not names:
            pending.pop()
            yield _line(kind="end", left_out=[] if pending else left_out[:3])
            continue
        name = names.pop()
        path = f"{folder}/{name}"
        if _too_long(path, root) or path in too_large or room < _cost(found := os.lstat(path)):
            left_out.append(path[len(root) + 1 :][:200])
            continue
        room -= _cost(found)
        if stat.S_ISDIR(found.st_mode):
            opaque = OPAQUE in os.listxattr(path) and os.getxattr(path, OPAQUE) == b"y"
            yield _line(kind="folder", name=name, mode=found.st_mode, opaque=opaque)
            pending.append((path, _names(path)))
        elif stat.S_ISLNK(found.st_mode):
            yield _line(kind="link", name=name, target=os.readlink(path))
        elif stat.S_ISREG(found.st_mode):
            yield _line(kind="file", name=name, mode=found.st_mode, time=found.st_mtime_ns, size=found.st_size)
            with open(path, "rb") as file:
                yield from iter(lambda: file.read(PIECE), b"")
        else:
            # A deletion. Or a fifo or a socket, which stays behind, though it has replaced what was there.
            yield _line(kind="gone", name=name)


def _line(**fields: object) -> bytes:
    return json.dumps(fields).encode() + b"\n"


def _names(folder: str) -> list[str]:
    """The last is packed first. Deletions lead, since on a Mac `notes` must be gone before `Notes` can come."""
    if not os.path.isdir(folder):
        return []
    kept = {each.name: each.is_symlink() or each.is_file() or each.is_dir() for each in os.scandir(folder)}
    return sorted(kept, key=lambda name: (kept[name], name), reverse=True)


def _too_long(path: str, root: str) -> bool:
    return len(os.fsencode(path)) - len(root) > LONGEST_PATH


def _cost(found: os.stat_result) -> int:
    return ENTRY_COST + (found.st_size if stat.S_ISREG(found.st_mode) else 0)


def _too_large(root: str, room: int) -> set[str]:
    costs, pending = [], [root]
    while pending:
        folder = pending.pop()
        for path in (f"{folder}/{name}" for name in _names(folder)):
            if not _too_long(path, root):
                costs.append((_cost(found := os.lstat(path)), path))
                if stat.S_ISDIR(found.st_mode):
                    pending.append(path)
    costs.sort()
    total, chosen = sum(cost for cost, _ in costs), set()
    while total > room and costs[-1][0] > ENTRY_COST:
        cost, path = costs.pop()
        total -= cost
        chosen.add(path)
    return chosen
