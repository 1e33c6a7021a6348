"""What a check's dependency folders hold: today's packages with the lane's over them, and no later build."""

import hashlib
import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fanlane.ecosystems.environments import is_environment
from fanlane.ecosystems.table import PACKAGE_FOLDERS
from fanlane.fs.copy import Copier
from fanlane.fs.folder import is_real_folder
from fanlane.fs.overlay import hide
from fanlane.fs.paths import basename, enclosing, parent
from fanlane.fs.remove import remove_tree
from fanlane.fs.tree_reader import TreeReader
from fanlane.model.snapshot import Setup, Snapshot
from fanlane.workspace.lane.create import make_folders
from fanlane.workspace.lane.layout import LaneFolder
from fanlane.workspace.lane.saved_folders import SavedFolders
from fanlane.workspace.snapshot.store import layer_of

_CACHES = frozenset(("__pycache__", ".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".lock"))


def is_build_folder(folder: Path) -> bool:
    """Whether a dependency folder holds a compiler's work rather than installed packages."""
    return folder.name not in (".git", *PACKAGE_FOLDERS) and not is_environment(folder)


def is_cache(path: str) -> bool:
    """Whether running the code, rather than installing it, makes this path of a package folder."""
    return basename(path) in _CACHES


def packages_digest(folders: Iterable[Path]) -> str:
    """Changes when a package in one of these folders does."""
    digest = hashlib.sha256()
    for folder in filter(is_real_folder, folders):
        with TreeReader(folder, unlock=False) as files:
            walk = files.walk(lambda path: not is_cache(path))
            found = ((path, each) for path, each in walk if not stat.S_ISDIR(each.st_mode) and not is_cache(path))
            digest.update(ascii(sorted((path, each.st_size, each.st_mtime_ns) for path, each in found)).encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Dependencies:
    folders: Sequence[str]
    """The user's. They may be more than the snapshot knew of."""
    built_before: float
    """The user's builds after this time are left out: they may be of later code, and yet look up to date."""
    saved: Sequence[SavedFolders] = ()
    """Laid over the user's, the last on top."""

    def lowers(self, snapshot: Snapshot, setup: Setup | None) -> dict[str, Path]:
        root, known = snapshot.project.root, layer_of(snapshot).stamps

        def is_set_up(path: str) -> bool:
            return setup is not None and os.path.lexists(setup.location / "files" / path)

        found = {path: root / path for path in self.folders if path not in known and not is_set_up(path)}
        for saved in self.saved:
            for path in saved.folders:
                is_there = is_set_up(path) or (path in found and is_real_folder(found[path]))
                if path in saved.whole or not (is_there or enclosing(parent(path), found)):
                    found[path] = saved.files / path
        return found

    def lay(self, snapshot: Snapshot, lane: LaneFolder) -> None:
        for path in lane.apart:
            lower = lane.lower(snapshot, path)
            if lower == snapshot.project.root / path and is_build_folder(lower) and is_real_folder(lower):
                remove_from(snapshot, lane, path, self._built_later(lower))
        for saved in self.saved:
            for path in saved.folders:
                if lane.lower(snapshot, path) != saved.files / path:
                    removed = [each[len(path) + 1 :] for each in saved.removed if each.startswith(f"{path}/")]
                    Copier().copy_folder(saved.files / path, remove_from(snapshot, lane, path, removed), ours=True)

    def _built_later(self, folder: Path) -> list[str]:
        with TreeReader(folder, unlock=False) as files:
            later = ((path, found) for path, found in files.walk() if found.st_ctime > self.built_before)
            return [path for path, found in later if not stat.S_ISDIR(found.st_mode)]


def remove_from(snapshot: Snapshot, lane: LaneFolder, folder: str, paths: Iterable[str]) -> Path:
    """Deletes paths from a dependency folder of a new lane. Returns where the lane's writes to that folder go."""
    make_folders(lane, folder, lane.origin(snapshot))
    target = lane.upper(lane.overlays[folder]) if folder in lane.overlays else lane.files / folder
    is_upper = folder in lane.overlays or lane.method == "overlay"
    for path in paths:
        if is_upper:
            hide(target, path)
        elif is_real_folder((target / path).parent):
            remove_tree(target / path)
    return target
