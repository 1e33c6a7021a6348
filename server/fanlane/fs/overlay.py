"""How an overlay's upper layer says that something of the lower layer is gone. No other module knows the format.

    a deleted path                          a whiteout: a character device numbered 0
    a folder that was deleted and remade    an opaque folder: one with the attribute user.overlay.opaque=y

Anything but a folder also hides all that the lower layer has below its path.
"""

import errno
import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from fanlane.fs.folder import Folder
from fanlane.fs.paths import enclosing, joined, parent
from fanlane.fs.remove import remove_tree
from fanlane.fs.tree_reader import TreeReader

_OPAQUE = "user.overlay.opaque"


def is_whiteout(found: os.stat_result) -> bool:
    return stat.S_ISCHR(found.st_mode) and found.st_rdev == 0


def make_whiteout(place: Path) -> None:
    os.mknod(place, stat.S_IFCHR, 0)


def is_opaque(folder: Folder) -> bool:
    handle = folder.descriptor
    return sys.platform == "linux" and _OPAQUE in os.listxattr(handle) and os.getxattr(handle, _OPAQUE) == b"y"


def make_opaque(folder: Path) -> None:
    if sys.platform != "linux":
        raise OSError(errno.ENOTSUP, "only Linux has overlays")
    os.setxattr(folder, _OPAQUE, b"y")


def can_hide(folder: Path) -> bool:
    """Whether this user can make whiteouts on the volume of a folder."""
    if sys.platform != "linux":
        return False
    probe = folder / "whiteout"
    remove_tree(probe)
    try:
        make_whiteout(probe)
    except OSError:
        return False
    probe.unlink()
    return True


def hide(upper: Path, path: str) -> None:
    """Deletes a path from the overlay, in an upper layer that no sandbox is using."""
    with Folder.at(upper) as top:
        try:
            top.below(parent(path), make=True).close()
        except NotADirectoryError:
            return  # What is in the place of a folder above it hides it already.
    if os.path.lexists(upper / path):
        remove_tree(upper / path)
    make_whiteout(upper / path)


def hide_contents(folder: Path, lower: Path) -> None:
    """Makes a new folder of an upper layer look empty. Unlike an opaque folder, this needs no extended attributes."""
    for name in os.listdir(lower):
        make_whiteout(folder / name)


def hidden_paths(upper: TreeReader, start: str, entries: Mapping[str, os.stat_result], lower: Path) -> list[str]:
    """What the folder `start` of an upper layer has deleted from `lower`.

    `entries` are what a walk of that folder found. Their paths, and those returned, begin at it.
    """
    hidden = [path for path, found in entries.items() if is_whiteout(found)]
    opaque: set[str] = set()
    for path in ("", *(path for path, found in entries.items() if stat.S_ISDIR(found.st_mode))):
        with suppress(OSError):
            if "" in opaque or enclosing(path, opaque) or is_opaque(upper.folder(joined(start, path))):
                opaque.add(path)
                hidden += {joined(path, name) for name in os.listdir(lower / path)} - entries.keys()
    return hidden
