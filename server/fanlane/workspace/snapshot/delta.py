"""Stores a scan's files: as a small difference from the project's newest tree, or else as a new tree."""

import hashlib
import os
import secrets
import stat
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched
from pathlib import Path

from fanlane.fs.copy import Copier, MemoryFile, read_content
from fanlane.fs.space import BLOCK, require_room
from fanlane.workspace.snapshot.layer import FOLDER, UNSURE, Layer, save_stamps, shared
from fanlane.workspace.snapshot.scan import Scan

# Every overlay lane gets its own copy of a delta, so a larger difference becomes a tree of its own.
DELTA_PATHS, DELTA_BYTES = 64, 384 << 10
# Files that are not in the page cache keep one thread waiting for the disk most of the time.
_COPIERS, _BATCH = 4, 250


@dataclass(frozen=True)
class Delta:
    tree: Path
    files: dict[str, MemoryFile]
    folders: list[str]
    removed: list[str]


def store_files(scan: Scan, trees: Path, scratch: Path, copier: Copier) -> Delta:
    """Files that have vanished since the scan, or cannot be read, are taken out of it."""
    names = [name for name in os.listdir(trees) if not name.startswith(".")]
    last = shared(Layer(trees / max(names))) if names else None
    known = last.stamps if last else {}
    changed = {path for path, stamp in scan.stamps.items() if known.get(path) != stamp or stamp == UNSURE}
    if last:
        changed -= {path for path in changed if known.get(path) == UNSURE and _is_same(scan, path, last.locate(path))}
    size = _size_of(scan, changed)
    changed.intersection_update(scan.stamps)
    removed = sorted(known.keys() - scan.stamps.keys())
    # A delta only covers a file of its tree, and a lane on another machine gets the whole tree.
    is_clean = known.keys().isdisjoint((*scan.keyed, *scan.secrets))
    if last and is_clean and len(changed) + len(removed) <= DELTA_PATHS and size <= DELTA_BYTES:
        files = {}
        for path in sorted(path for path in changed if scan.stamps[path] != FOLDER):
            try:
                files[path] = scan.made.get(path) or read_content(scan.source / path)
            except (FileNotFoundError, PermissionError) as error:
                _drop(scan, path, error)
                if path in known:
                    removed.append(path)
        return Delta(last.tree, files, sorted(path for path in changed if scan.stamps.get(path) == FOLDER), removed)

    require_room(trees, size + BLOCK * len(changed) // 2, "The snapshot", "have git ignore what lanes do not need")
    draft = scratch / "tree"
    draft.mkdir()
    _fill(draft / "files", scan, changed, last, copier)
    copier.allocated += save_stamps(draft, scan.stamps)
    # Numbered, because the clock may be set back. The rest of the name is never used twice, even after pruning.
    tree = trees / f"{int(max(names, default='0')[:8]) + 1:08}-{secrets.token_hex(6)}"
    draft.rename(tree)
    return Delta(tree, {}, [], [])


def _fill(target: Path, scan: Scan, changed: set[str], last: Layer | None, copier: Copier) -> None:
    copier.folder(target)
    to_copy = []
    for path in sorted(scan.stamps):
        if scan.stamps[path] == FOLDER:
            copier.folder(f"{target}/{path}")
        elif last and path not in changed:
            copier.link(last.locate(path), f"{target}/{path}")
        elif path in scan.made:
            copier.write(scan.made[path], target / path)
        else:
            to_copy.append(path)
    with ThreadPoolExecutor(_COPIERS) as pool:
        for allocated, failures in pool.map(partial(_copy, scan.source, target), batched(to_copy, _BATCH)):
            copier.allocated += allocated
            for path, error in failures.items():
                _drop(scan, path, error)


def _copy(source: Path, target: Path, paths: Iterable[str]) -> tuple[int, dict[str, OSError]]:
    """Returns the disk used, and the files that have vanished or cannot be read."""
    copier, failures = Copier(), dict[str, OSError]()
    for path in paths:
        try:
            copier.copy(f"{source}/{path}", f"{target}/{path}")
        except (FileNotFoundError, PermissionError) as error:
            failures[path] = error
    return copier.allocated, failures


def _size_of(scan: Scan, paths: Iterable[str]) -> int:
    size = 0
    for path in paths:
        if path in scan.made:
            size += len(scan.made[path].data)
        elif scan.stamps[path] != FOLDER:
            try:
                size += os.lstat(f"{scan.source}/{path}").st_size
            except OSError as error:
                _drop(scan, path, error)
    return size


def _drop(scan: Scan, path: str, error: OSError) -> None:
    del scan.stamps[path]
    if not isinstance(error, FileNotFoundError):
        scan.unreadable.append(path)


def _is_same(scan: Scan, path: str, stored: str) -> bool:
    with suppress(OSError):
        kept = os.lstat(stored)
        if made := scan.made.get(path):
            return kept.st_size == len(made.data) and made == replace(read_content(Path(stored)), mtime_ns=None)
        source = scan.source / path
        found = source.lstat()
        if (found.st_mode, found.st_mtime_ns) != (kept.st_mode, kept.st_mtime_ns):
            return False
        if stat.S_ISLNK(found.st_mode):
            return os.readlink(source) == os.readlink(stored)
        with source.open("rb") as now, open(stored, "rb") as then:
            return hashlib.file_digest(now, "sha256").digest() == hashlib.file_digest(then, "sha256").digest()
    return False
