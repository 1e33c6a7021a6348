"""Keeps what an install made, so that later snapshots with the same lists of dependencies need none.

BUILDS/installed-KEY/1/files      what it added to the project. Its changes to the project's own files are dropped
BUILDS/installed-KEY/1/caches     what it downloaded outside the project

Each is a build cache with one generation, so it is locked and pruned as those are.
"""

import os
import secrets
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from fanlane.fs.copy import Copier, require_room_to_copy
from fanlane.fs.create import building, make_with_parents
from fanlane.fs.errors import explained
from fanlane.fs.folder import is_content
from fanlane.fs.locks import locked
from fanlane.fs.paths import basename, parent
from fanlane.fs.tree_reader import TreeReader
from fanlane.model.snapshot import Setup, Snapshot
from fanlane.workspace.lane.layout import open_lane
from fanlane.workspace.lane.setup import make_setup
from fanlane.workspace.outside.build_caches import newest_generation, prune_generations
from fanlane.workspace.outside.caches import lay_caches
from fanlane.workspace.snapshot.layer import FOLDER
from fanlane.workspace.snapshot.store import layer_of

_MOST_KEPT = 3
"""For each project: enough to go back and forth between branches."""


def save_installed(snapshot: Snapshot, builds: Path, key: str, folder: Path, caches: Path) -> None:
    """`folder` is the lane in which the install has succeeded, and whose sandbox has ended."""
    cache, lane, known = builds / f"installed-{key}", open_lane(folder), layer_of(snapshot).stamps
    with explained("The installed dependencies cannot be saved"):
        cache.mkdir(parents=True, exist_ok=True)
        with locked(cache), building(cache / f"building-{secrets.token_hex(4)}") as draft:
            if (cache / "1").exists():
                return
            require_room_to_copy([lane.files], draft, "What was installed", "discard older runs")
            (draft / "files").mkdir()
            copier = Copier()
            with TreeReader(lane.files, unlock=True) as files:
                for path, found in files.walk(lambda path: path not in lane.apart):
                    if path not in known and path not in lane.apart and basename(path) != ".git":
                        make_with_parents(draft / "files" / (path if stat.S_ISDIR(found.st_mode) else parent(path)))
                        if is_content(found):
                            copier.copy_entry(files, path, found, draft / "files" / path)
            lay_caches(caches, draft / "caches")
            draft.rename(cache / "1")
        for old in sorted(builds.glob("installed-*"), key=lambda each: each.stat().st_mtime)[:-_MOST_KEPT]:
            prune_generations(old, keep_newest=False)
            os.utime(old, (0, 0))


def with_installed(snapshot: Snapshot, builds: Path, key: str) -> Setup | None:
    """The snapshot with what was saved under this key, if anything was."""
    cache = builds / f"installed-{key}"
    with explained("The installed dependencies cannot be read"), newest_generation(cache) as saved:
        if saved is None:
            return None
        with suppress(OSError):
            os.utime(cache)
        return make_setup(snapshot, key, _laying(snapshot, saved / "files"), saved / "caches")


def _laying(snapshot: Snapshot, installed: Path) -> Callable[[Path], list[str]]:
    def lay(target: Path) -> list[str]:
        layer, copier = layer_of(snapshot), Copier()
        known = layer.stamps
        layer.lay_out(target, copier, copier.link)
        with TreeReader(installed, unlock=False) as files:
            # What the project has by now comes first, and nothing is put behind one of its links.
            for path, found in files.walk(lambda path: known.get(path, FOLDER) == FOLDER):
                if path in known:
                    continue
                if stat.S_ISDIR(found.st_mode):
                    copier.folder(target / path)
                else:
                    copier.link(installed / path, target / path)
        return []

    return lay
