"""Saves the build folders of the base's check, so that the lanes' checks compile only what they changed."""

from collections.abc import Iterable
from pathlib import Path

from fanlane.ecosystems.file_kinds import is_dependency
from fanlane.ecosystems.table import ECOSYSTEMS
from fanlane.fs.copy import Copier, require_room_to_copy
from fanlane.fs.create import building, make_with_parents
from fanlane.fs.errors import explained
from fanlane.fs.folder import is_content, is_real_folder
from fanlane.fs.locks import locked
from fanlane.fs.tree_reader import TreeReader
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.lane.copy_budget import CopyBudget
from fanlane.workspace.lane.dependencies import is_build_folder
from fanlane.workspace.lane.layout import open_lane
from fanlane.workspace.lane.saved_folders import Difference, SavedFolders, new_folders

_LARGEST_WHOLE_COPY = CopyBudget(20_000, 500 << 20)
"""Of a larger folder of the user's, only what the check built is saved."""


def compiles(files: Iterable[str]) -> bool:
    endings = tuple(ending for each in ECOSYSTEMS if each.compiles for ending in each.sources)
    return any(path.endswith(endings) for path in files)


def save_builds(snapshot: Snapshot, folder: Path, at: Path) -> None:
    """`folder` is that of the base's check, whose sandbox has ended."""
    lane, copier, root = open_lane(folder), Copier(), snapshot.project.root
    folders = [path for path in lane.apart if is_build_folder(root / path) and is_real_folder(lane.files / path)]
    made = new_folders(snapshot, lane, lambda path: is_dependency(lane.files / path))
    made = [path for path in made if is_build_folder(lane.files / path)]
    # What a set-up built is in every lane already.
    folders += [path for path in made if path not in lane.origin(snapshot).stamps]
    at.parent.mkdir(parents=True, exist_ok=True)
    with explained("The base's build cannot be saved"), locked(at.parent), building(at.with_suffix(".new")) as draft:
        if at.exists():
            return
        whole = []
        for path in folders:
            target, lower = draft / "files" / path, lane.lower(snapshot, path)
            upper = lane.upper(lane.overlays[path]) if path in lane.overlays else None
            make_with_parents(target)
            if upper and not _LARGEST_WHOLE_COPY.less([lower]):
                with TreeReader(upper, unlock=True) as files:
                    built = {name: found for name, found in files.walk() if is_content(found)}
                Difference(upper, "", built).copy_to(target)
                continue
            sources = [lower, upper] if upper else [lane.files / path]
            require_room_to_copy(sources, draft, "The base's build", "discard older runs")
            copier.copy_folder(sources[0], target, ours=not upper)
            if upper:
                copier.apply_upper(upper, target)
            whole.append(path)
        SavedFolders(draft, "", folders, whole=whole).save()
        draft.rename(at)
