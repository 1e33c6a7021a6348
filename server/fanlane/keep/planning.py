"""Turns changes into the steps of a write, having checked them against the project. Only reads."""

import stat
from collections.abc import Collection, Mapping, Sequence
from functools import cache

from fanlane.fs.folder import Folder
from fanlane.fs.paths import ancestors, basename, parent
from fanlane.keep.attributes import Attributes, attributes_of
from fanlane.keep.path_rules import check_paths, refusal
from fanlane.keep.steps import FOLDER, Receipt, WriteStep
from fanlane.keep.worktree import Worktree, is_current_folder
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change, Entry, Mode
from fanlane.model.text import shown_path


def changed_meanwhile(path: str) -> FanlaneError:
    return FanlaneError(
        f"{shown_path(path)} has changed, and writing it would destroy that edit. Nothing was written. "
        "Look at the file, then try again."
    )


def plan_steps(
    worktree: Worktree, changes: Sequence[Change], undoing: Receipt | None, moves: Mapping[str, str]
) -> tuple[WriteStep, ...]:
    """Removals, deepest first, then everything else, outermost first: so a name is free before it is taken."""
    check_paths(changes)
    removed = {change.path for change in changes if change.old and not change.new}
    for change in changes:
        if reason := worktree.obstacle(change, removed):
            raise refusal(change.path, reason)
        if worktree.entry(change.path) != change.old:
            raise changed_meanwhile(change.path)
    changes = [change for change in changes if change.old != change.new]
    earlier = undoing.steps if undoing else ()
    former_files = {step.path: step for step in earlier if isinstance(step.old, Entry)}
    former_folders = {step.path: step.had for step in earlier if step.old == FOLDER}

    is_folder = cache(worktree.is_folder)
    written = {change.path for change in changes if change.new}
    needed = {folder for path in written for folder in ancestors(path)}
    for folder in sorted(former_folders):
        # Folders that were empty come back too, where there is room for them.
        has_parent = not parent(folder) or parent(folder) in needed or is_folder(parent(folder))
        if has_parent and folder not in written and (folder in removed or not worktree.spelled(folder)):
            needed |= {folder, *ancestors(folder)}
    made = {folder for folder in needed if not is_folder(folder)}

    candidates = {folder for path in removed for folder in ancestors(path)}
    if undoing:
        candidates = {step.path for step in earlier if step.new == FOLDER and is_folder(step.path)}
    for path in made | {change.path for change in changes if not change.old}:
        if (spelled := worktree.spelled(path)) and is_folder(spelled):
            candidates |= {each for each, found in worktree.walk(spelled) if stat.S_ISDIR(found.st_mode)}
    pruned = _emptied(worktree, candidates - needed, removed)

    homes: dict[str, str] = {}

    def home(path: str) -> str:
        """The nearest folder above it that is neither made nor removed."""
        return homes.get(parent(path), parent(path))

    for folder in sorted(made | pruned):
        homes[folder] = home(folder)

    steps = [WriteStep(path, home(path), FOLDER, None, had=_attributes(worktree, path)) for path in pruned]
    steps += [WriteStep(path, home(path), None, FOLDER, gets=former_folders.get(path)) for path in made]
    files = {change.path for change in changes if change.old and change.old.mode is not Mode.SYMLINK}
    sources = {target: source for source, target in moves.items() if source in files}
    for change in changes:
        had = _attributes(worktree, change.path) if change.old and change.old.mode is not Mode.SYMLINK else None
        source = sources.get(change.path)
        like = _attributes(worktree, source) if source and change.new and change.new.mode is not Mode.SYMLINK else had
        gets = _inherited(change.new, like, former_files.get(change.path))
        steps.append(WriteStep(change.path, home(change.path), change.old, change.new, had, gets))
    steps.sort(key=lambda step: step.path)
    return (*(step for step in reversed(steps) if not step.new), *(step for step in steps if step.new))


def _emptied(worktree: Worktree, candidates: Collection[str], removed: Collection[str]) -> set[str]:
    emptied: set[str] = set()
    for path in sorted(candidates, reverse=True):
        with Folder.at(worktree.root, parent(path)) as outer, outer.below(basename(path)) as folder:
            found = folder.stat()
            is_unremovable = found.st_dev != outer.stat().st_dev or not outer.is_writable()
            contents = (f"{path}/{name}" for name in folder.names())
            if (
                not is_unremovable
                and not is_current_folder(found)
                and all(each in removed or each in emptied for each in contents)
            ):
                emptied.add(path)
    return emptied


def _attributes(worktree: Worktree, path: str) -> Attributes:
    with Folder.at(worktree.root, parent(path)) as folder:
        return attributes_of(folder, basename(path))


def _inherited(new: Entry | None, had: Attributes | None, undone: WriteStep | None) -> Attributes | None:
    if new is None or new.mode is Mode.SYMLINK:
        return None
    # An undo restores what the file had, unless the user has set something else since.
    if undone and undone.had and (had is None or had == undone.gets):
        return undone.had if new == undone.old else undone.had.carried_over(new.mode)
    return had and had.carried_over(new.mode)
