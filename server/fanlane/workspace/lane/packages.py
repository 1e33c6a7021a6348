"""Finds and saves what a lane installed. It is no part of the lane's diff, but the lane's check needs it."""

import hashlib
import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from fanlane.ecosystems.table import ECOSYSTEMS, PACKAGE_FOLDERS
from fanlane.fs.create import building
from fanlane.fs.errors import explained
from fanlane.fs.folder import is_real_folder
from fanlane.fs.locks import locked
from fanlane.fs.paths import basename, enclosing
from fanlane.fs.remove import remove_tree
from fanlane.model.snapshot import Setup, Snapshot
from fanlane.workspace.lane.dependencies import is_build_folder, is_cache, packages_digest
from fanlane.workspace.lane.layout import find_lane
from fanlane.workspace.lane.saved_folders import (
    Difference,
    SavedFolders,
    difference,
    find_saved,
    new_folders,
    upper_difference,
)
from fanlane.workspace.outside.caches import environment_uppers, package_uppers

_PACKAGE = re.compile(r".*(?:^|/)(?:site-packages|node_modules|vendor)/((?:@[^/]+/)?[^/]+)")
_BOOKKEEPING = re.compile(r"\..*|.*\.(?:dist-info|egg-info|egg-link|pth)|_virtualenv\.py|__editable__.*")
_LOOSE = re.compile(r"bin/[^/]+|.*/site-packages/[^/]+\.pth")
_RECORD = re.compile(r".*\.(?:dist-info|egg-info|egg-link)(?:/.*)?|pyvenv\.cfg")
"""An installer writes one of these. Without any, a loose file of an environment was put there by hand."""
_FLAT = ("deps", "Pods", "bower_components")
_REINSTALLED = (".tox", ".nox")
"""Every test run installs the project itself into these."""


def save_packages(
    snapshot: Snapshot, folder: Path, caches: Path, changed: Collection[str], at: Path
) -> SavedFolders | None:
    """`folder` and `caches` are the lane's, and `changed` are the paths of its diff. `None` if it installed nothing."""
    lane = find_lane(folder)
    if lane is None or lane.method == "direct":
        return None

    def holds_packages(path: str) -> bool:
        is_named = basename(path) in PACKAGE_FOLDERS or os.path.lexists(lane.files / path / "pyvenv.cfg")
        return is_named and not any(enclosing(each, {path}) for each in changed)

    with explained("What the lane installed cannot be saved"), locked(folder):
        own = [path for path in lane.apart if path != ".git" and not is_build_folder(snapshot.project.root / path)]
        folders = [*own, *new_folders(snapshot, lane, holds_packages)]
        found = {path: difference(snapshot, lane, path, is_cache) for path in folders}
        found = {path: each for path, each in found.items() if each.written or each.removed}
        names = {name for path, each in found.items() for name in _names(path, each)}
        for upper in environment_uppers(caches):
            set_up = Setup(lane.origin(snapshot).tree).caches / upper.parent.name / upper.name
            names.update(_names("", upper_difference(Difference(upper, ""), set_up, is_cache)))
        # Every use of a package manager touches its cache, so that alone says nothing.
        needs_more = any(each.lists_dependencies(basename(path)) for path in changed for each in ECOSYSTEMS)
        uppers = package_uppers(caches) if names or needs_more else []
        if not found and not uppers:
            remove_tree(at)
            return None
        parts = [(path, each.digest()) for path, each in sorted(found.items())]
        name = hashlib.sha256(ascii((parts, packages_digest(uppers))).encode()).hexdigest()[:16]
        if (saved := find_saved(at)) and saved.id == name:
            return saved
        with building(at.with_name("packages-building")) as draft:
            for path, each in found.items():
                each.copy_to(draft / "files" / path)
            removed = [f"{path}/{gone}" for path, each in found.items() for gone in each.removed]
            SavedFolders(draft, name, list(found), removed, names=sorted(names)).save()
            remove_tree(at)
            draft.rename(at)
    return find_saved(at)


def _names(folder: str, found: Difference) -> Iterable[str]:
    if basename(folder) in _REINSTALLED:
        return
    is_by_hand = not any(map(_RECORD.fullmatch, found.written))
    for path in (*found.written, *found.removed):
        if basename(folder) in _FLAT:
            yield path.partition("/")[0]
        elif is_by_hand and _LOOSE.fullmatch(path):
            yield basename(path)
        elif package := _PACKAGE.match(f"{folder}/{path}"):
            if not _BOOKKEEPING.fullmatch(package[1]):
                yield package[1].removesuffix(".py")
        elif path in found.removed and folder:
            yield f"{folder}/{path}"


def site_folders(saved: SavedFolders, folder: str) -> list[Path]:
    """Where a saved virtualenv has its packages, from the project's root."""
    found = (saved.files / folder).glob("lib/python*/site-packages")
    return [path.relative_to(saved.files) for path in found if is_real_folder(path)]
