"""Reads the host's side of a mount as a sandbox would see it, following no link."""

import contextlib
import os
import stat
from pathlib import Path

from fanlane_providers.api import Bind, Mount
from fanlane_providers.sync.trees import is_opaque

type Tree = dict[str, str]
"""For each path that is no folder: a file's text, with `+x ` before it if it is executable, or `-> ` and a target."""


def tree(mount: Mount | Path) -> Tree:
    if isinstance(mount, Path):
        return _laid_over({}, mount, "")
    if isinstance(mount, Bind):
        return tree(mount.source)
    return _laid_over(tree(mount.lower), mount.upper, "")


def _laid_over(found: Tree, folder: Path, prefix: str) -> Tree:
    for path in folder.iterdir():
        name, mode = prefix + path.name, path.lstat().st_mode
        found.pop(name, None)
        if not stat.S_ISDIR(mode) or _opaque(path):
            found = {each: text for each, text in found.items() if not each.startswith(f"{name}/")}
        if stat.S_ISDIR(mode):
            found = _laid_over(found, path, f"{name}/")
        elif stat.S_ISLNK(mode):
            found[name] = f"-> {os.readlink(path)}"
        elif stat.S_ISREG(mode):
            found[name] = ("+x " if mode & stat.S_IXUSR else "") + os.fsdecode(path.read_bytes())
    return found


def _opaque(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        return is_opaque(folder)
    return False


def differences(found: Tree, wanted: Tree) -> list[str]:
    return sorted(name for name in found.keys() | wanted.keys() if found.get(name) != wanted.get(name))
