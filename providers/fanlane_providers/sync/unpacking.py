"""Lays a layer that came back onto the host's side of a mount. The stream is untrusted.

It has names and no paths, and an entry can only go in the folder that the stream has just made or entered. So nothing
is written through a link or outside the mount, even where the file system ignores case.
"""

import errno
import json
import os
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from fanlane_providers.common.records import Landing, remove_tree
from fanlane_providers.guest.packing import ENTRY_COST, LONGEST_PATH
from fanlane_providers.guest.paths import ONE_FILE, OPAQUE
from fanlane_providers.guest.wire import PIECE
from fanlane_providers.sync.trees import is_opaque

_FORBIDDEN = "\0/"
# A Mac takes only UTF-8 in a name, and 1,024 bytes in a path.
_UNFIT = (errno.EILSEQ, errno.ENAMETOOLONG)
_FIELDS: dict[str, dict[str, type]] = {
    "file": {"name": str, "mode": int, "time": int, "size": int},
    "folder": {"name": str, "mode": int, "opaque": bool},
    "link": {"name": str, "target": str},
    "gone": {"name": str},
    "end": {"left_out": list},
}


@dataclass(frozen=True)
class _Folder:
    path: str
    relative: str
    lower: str | None
    """The folder that shows through it."""
    mode: int
    ignored: bool = False
    names: set[str] = field(default_factory=set)
    """What is in it, exactly as spelled."""


def unpack(stream: IO[bytes], landing: Landing, room: int) -> list[str]:
    """Returns some names of what was left out. Raises ValueError for a bad stream, before anything is changed."""
    start = stream.tell()
    *_, last = _entries(stream, room)
    stream.seek(start)
    entries, left_out = _entries(stream, room), list(map(str, last["left_out"][:3]))
    if os.path.isdir(landing.place):
        left_out += _lay_folder(stream, entries, landing)
    elif (entry := next(entries))["kind"] == "file" and entry["name"] == ONE_FILE:
        _write(stream, entry, landing.place, "wb")
    return left_out[:3]


def _entries(stream: IO[bytes], room: int) -> Iterator[dict[str, Any]]:
    """At a file's entry, the stream stands at its bytes."""
    lengths = [0]
    while lengths:
        line = stream.readline(PIECE)
        try:
            entry = json.loads(line or b"0")
        except RecursionError:
            entry = None
        fields = _FIELDS.get(str(entry.get("kind"))) if isinstance(entry, dict) else None
        if not fields or any(type(entry.get(name)) is not kind for name, kind in fields.items()):
            raise ValueError("it is cut short, or has an entry of no known form")
        size = entry["size"] if entry["kind"] == "file" else 0
        if entry["kind"] == "end":
            lengths.pop()
        else:
            name, room = entry["name"], room - ENTRY_COST - size
            length = lengths[-1] + 1 + len(os.fsencode(name))
            if name in ("", ".", "..") or any(each in name for each in _FORBIDDEN) or length > LONGEST_PATH:
                raise ValueError(f"{name[:80]!r} cannot name a file")
            if entry["kind"] == "link" and (not entry["target"] or "\0" in entry["target"]):
                raise ValueError(f"the link {name[:80]!r} has no proper target")
            if size < 0 or room < 0:
                raise ValueError("it is larger than was allowed")
            if entry["kind"] == "folder":
                lengths.append(length)
        after = stream.tell() + size
        yield entry
        stream.seek(after)


def _lay_folder(stream: IO[bytes], entries: Iterator[dict[str, Any]], landing: Landing) -> list[str]:
    """Returns the paths that this file system cannot hold."""
    top = landing.place
    folders, unfit = [_Folder(top, "", landing.lower, os.stat(top).st_mode, names=set(os.listdir(top)))], []
    for entry in entries:
        folder, kind = folders[-1], entry["kind"]
        if kind == "end":
            if not folders.pop().ignored:
                os.chmod(folder.path, folder.mode & 0o777 | 0o500)
            continue
        path, relative = os.path.join(folder.path, entry["name"]), f"{folder.relative}/{entry['name']}"
        lower = folder.lower and os.path.join(folder.lower, entry["name"])
        if not folder.ignored and relative not in landing.covered:
            if _lay(stream, entry, folder, lower):
                if kind == "folder":
                    below = _enter(path, lower, entry["opaque"])
                    folders.append(_Folder(path, relative, below, entry["mode"], names=set(os.listdir(path))))
                continue
            unfit += [relative[1:201]] * (kind != "gone")
        if kind == "folder":
            folders.append(_Folder(path, relative, None, 0, ignored=True))
    return unfit


def _lay(stream: IO[bytes], entry: dict[str, Any], folder: _Folder, lower: str | None) -> bool:
    """Returns whether the entry's name can be in the folder. A folder that is there already is left to `_enter`."""
    kind, name = entry["kind"], entry["name"]
    path, is_new = os.path.join(folder.path, name), name not in folder.names
    # Where letter case is ignored, the name opens another file.
    if is_new and os.path.lexists(path):
        return False
    try:
        if kind != "folder":
            _remove(path)
        if kind == "folder" and is_new:
            os.mkdir(path)
        elif kind == "file":
            _write(stream, entry, path, "xb")
        elif kind == "link":
            os.symlink(entry["target"], path)
        elif kind == "gone" and lower and os.path.lexists(lower):
            os.mknod(path, stat.S_IFCHR)
    except OSError as error:
        if error.errno not in _UNFIT:
            raise
        return False
    if os.path.lexists(path):
        folder.names.add(name)
    else:
        folder.names.discard(name)
    return True


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _enter(path: str, lower: str | None, opaque: bool) -> str | None:
    """Makes `path` a real folder that can be written. Returns the folder that shows through it."""
    lower = lower if lower and _is_folder(lower) else None
    if opaque or not _is_folder(path):
        hides = opaque or os.path.lexists(path)
        _remove(path)
        os.mkdir(path)
        if hides and lower:
            _make_opaque(path)
    os.chmod(path, 0o700)
    return None if lower and is_opaque(path) else lower


def _make_opaque(path: str) -> None:
    if sys.platform != "linux":
        raise OSError(errno.ENOTSUP, "only Linux can hold an overlay's upper layer")
    os.setxattr(path, OPAQUE, b"y")


def _write(stream: IO[bytes], entry: dict[str, Any], path: str, mode: str) -> None:
    with open(path, mode) as file:
        left = entry["size"]
        while data := stream.read(min(left, PIECE)):
            left -= file.write(data)
    # Its owner can always read it, so that it can travel again.
    os.chmod(path, entry["mode"] & 0o777 | 0o400)
    time = min(max(entry["time"], 0), 1 << 62)
    os.utime(path, ns=(time, time))


def _remove(path: str) -> None:
    if _is_folder(path):
        remove_tree(path)
    elif os.path.lexists(path):
        os.unlink(path)
