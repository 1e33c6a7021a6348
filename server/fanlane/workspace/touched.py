"""Finds the paths that a lane may have changed, without reading a file's content or entering an ignored folder."""

import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fanlane.workspace.copying import read_content
from fanlane.workspace.ignore import FrozenRules
from fanlane.workspace.keep.names import basename, enclosing
from fanlane.workspace.layer import FOLDER, Layer, stamp
from fanlane.workspace.layout import Lane
from fanlane.workspace.untrusted import Untrusted, is_content, is_whiteout

_CACHE_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")


@dataclass
class Touched:
    present: dict[str, os.stat_result] = field(default_factory=dict)
    gone: set[str] = field(default_factory=set)
    ignored: set[str] = field(default_factory=set)
    special: set[str] = field(default_factory=set)
    unreadable: set[str] = field(default_factory=set)
    repositories: set[str] = field(default_factory=set)


def find_touched(
    lane: Lane, files: Untrusted, base: Layer, origin: Layer, start: Mapping[str, int] | None, rules: FrozenRules
) -> Touched:
    """`start` has the stamps of a whole copy before the lane ran. Without it, `files` is an overlay's upper layer."""
    touched, apart = Touched(), set(lane.apart)
    seen: set[str] = set()
    # In an upper layer, a file that was never in the lower one goes without leaving a whiteout.
    doubtful = set(start) if start is not None else {path for path, _ in origin.written}
    level = [""]
    while level:
        found: dict[str, os.stat_result] = {}
        for folder in level:
            try:
                entries = files.entries(folder)
                if start is None and folder and files.is_opaque(folder):
                    doubtful.update(origin.below(folder))
            except OSError:
                touched.unreadable.add(folder)
                continue
            if folder and folder not in base.stamps and _is_cache(files, folder, entries, origin):
                touched.ignored.add(folder)
            else:
                found |= entries
        for path, entry in list(found.items()):
            if start is None and not (stat.S_ISDIR(entry.st_mode) and origin.stamps.get(path) == FOLDER):
                doubtful.update((path, *origin.below(path)))
            if basename(path) == ".git" and path not in apart and path not in origin.stamps:
                touched.repositories.add(path)
            if basename(path) == ".git" or path in apart or is_whiteout(entry):
                del found[path]
            elif is_content(entry):
                seen.add(path)
                if start is not None and start.get(path) == stamp(entry):
                    del found[path]
        folders = {path for path, entry in found.items() if stat.S_ISDIR(entry.st_mode)}
        left_out = rules.ignored(found.keys() - folders - base.stamps.keys(), folders - base.stamps.keys())
        touched.ignored |= left_out
        for path in found.keys() - folders - left_out:
            if is_content(found[path]):
                touched.present[path] = found[path]
            else:
                touched.special.add(path)
        level = sorted(folders - left_out)
    if "" not in touched.unreadable:
        lost = (path for path in doubtful - seen if base.holds_file(path) and origin.holds_file(path))
        touched.gone = {
            path for path in lost if ".git" not in path.split("/") and not enclosing(path, touched.unreadable)
        }
    touched.ignored -= origin.stamps.keys()
    return touched


def _is_cache(files: Untrusted, folder: str, entries: Mapping[str, os.stat_result], origin: Layer) -> bool:
    """Whether a folder that the lane or its set-up made is a virtualenv or a cache that has git ignore all of it."""
    if not any(f"{folder}/{mark}" in entries or origin.holds_file(f"{folder}/{mark}") for mark in _CACHE_MARKS):
        return False
    rules = f"{folder}/.gitignore"
    try:
        if rules not in entries and origin.holds_file(rules):
            return b"*" in read_content(Path(origin.locate(rules))).data.splitlines()
        with files.open(rules) as file:
            return b"*" in file.read(4096).splitlines()
    except OSError:
        return False
