"""What a check's dependency folders hold: today's packages with the lane's over them, and no later build."""

import hashlib
import os
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from fanlane.ecosystems.environments import is_environment
from fanlane.ecosystems.table import PACKAGE_FOLDERS
from fanlane.fs.copying import Copier, is_real_folder, make_whiteout
from fanlane.fs.names import ancestors, basename, enclosing, parent
from fanlane.fs.remove import remove_tree
from fanlane.fs.untrusted import Untrusted
from fanlane.model.snapshot import Setup, Snapshot
from fanlane.workspace.lane.create import make_folders
from fanlane.workspace.lane.layout import LaneFolder
from fanlane.workspace.lane.saved_folders import SavedFolders
from fanlane.workspace.snapshot.store import layer_of

_CACHES = frozenset(("__pycache__", ".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".lock"))


def is_build_folder(folder: Path) -> bool:
    """Of a dependency folder: whether it holds a compiler's work rather than installed packages."""
    return folder.name not in (".git", *PACKAGE_FOLDERS) and not is_environment(folder)


def is_cache(path: str) -> bool:
    """Whether running the code, rather than installing it, makes this path of a package folder."""
    return basename(path) in _CACHES


def packages_digest(folders: Iterable[Path]) -> str:
    """Changes when a package in one of these folders does."""
    digest = hashlib.sha256()
    for folder in filter(is_real_folder, folders):
        with Untrusted(folder, unlock=False) as files:
            walk = files.walk(lambda path: not is_cache(path))
            found = ((path, each) for path, each in walk if not stat.S_ISDIR(each.st_mode) and not is_cache(path))
            digest.update(ascii(sorted((path, each.st_size, each.st_mtime_ns) for path, each in found)).encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Dependencies:
    folders: Sequence[str]
    """The user's. They may be more than the snapshot knew of."""
    built_before: float
    """What the user has built since may be of other code than the snapshot's, and yet look up to date."""
    kept: Sequence[SavedFolders] = ()
    """Laid over the user's, the last on top."""

    def lowers(self, snapshot: Snapshot, setup: Setup | None) -> dict[str, Path]:
        root, known = snapshot.project.root, layer_of(snapshot).stamps

        def is_set_up(path: str) -> bool:
            return setup is not None and os.path.lexists(setup.location / "files" / path)

        found = {path: root / path for path in self.folders if path not in known and not is_set_up(path)}
        for kept in self.kept:
            for path in kept.folders:
                is_there = is_set_up(path) or (path in found and is_real_folder(found[path]))
                if path in kept.whole or not (is_there or enclosing(parent(path), found)):
                    found[path] = kept.files / path
        return found

    def lay(self, snapshot: Snapshot, lane: LaneFolder) -> None:
        for path in lane.apart:
            lower = lane.lower(snapshot, path)
            if lower == snapshot.project.root / path and is_build_folder(lower) and is_real_folder(lower):
                _remove(snapshot, lane, path, self._built_later(lower))
        for kept in self.kept:
            for path in kept.folders:
                if lane.lower(snapshot, path) != kept.files / path:
                    removed = [each[len(path) + 1 :] for each in kept.removed if each.startswith(f"{path}/")]
                    Copier().copy_folder(kept.files / path, _remove(snapshot, lane, path, removed), ours=True)

    def _built_later(self, folder: Path) -> list[str]:
        with Untrusted(folder, unlock=False) as files:
            later = ((path, found) for path, found in files.walk() if found.st_ctime > self.built_before)
            return [path for path, found in later if not stat.S_ISDIR(found.st_mode)]


def _remove(snapshot: Snapshot, lane: LaneFolder, folder: str, paths: Iterable[str]) -> Path:
    """Returns where the lane's writes to the folder go."""
    make_folders(lane, folder, lane.origin(snapshot))
    target = lane.upper(lane.overlays[folder]) if folder in lane.overlays else lane.files / folder
    is_upper = folder in lane.overlays or lane.method == "overlay"
    for path in paths:
        for above in sorted(ancestors(path)) if is_upper else ():
            if is_real_folder((target / above).parent) and not os.path.lexists(target / above):
                (target / above).mkdir()
        if is_real_folder((target / path).parent):
            remove_tree(target / path)
            if is_upper:
                make_whiteout(target / path)
    return target
