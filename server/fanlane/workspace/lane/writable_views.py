"""Shows a folder to a sandbox so that its writes land in an upper layer, whether or not the provider has overlays."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fanlane.fs.copy import Copier, require_room_to_copy
from fanlane.fs.create import building, make_with_parents
from fanlane.fs.folder import is_content, is_real_folder
from fanlane.fs.overlay import hide
from fanlane.fs.paths import parent
from fanlane.fs.remove import remove_tree
from fanlane.fs.space import is_within
from fanlane.fs.tree_reader import TreeReader
from fanlane.workspace.snapshot.layer import stamp
from fanlane_providers.api import Bind, Mount, Overlay

LARGEST_COPY = 512 << 20
"""Without overlays, every sandbox needs a copy of its own."""


@contextmanager
def copy_on_write(
    lower: Path | None, target: Path, layer: Path, *, overlay: bool, works_read_only: bool = False
) -> Iterator[Mount]:
    """Once the sandbox has ended and this is left, `layer/files` is an upper layer with all its changes."""
    upper, work = layer / "files", layer / "work"
    upper.mkdir(parents=True, exist_ok=True)
    if lower and overlay:
        work.mkdir(exist_ok=True)
        yield Overlay(lower, target, upper, work)
    elif lower and is_within(lower, LARGEST_COPY):
        with building(layer / "copy") as copy, _changes_recorded(lower, copy, upper):
            yield Bind(copy, target, writable=True)
    elif lower and works_read_only:
        yield Bind(lower, target)
    else:
        yield Bind(upper, target, writable=True)


@contextmanager
def _changes_recorded(lower: Path, copy: Path, upper: Path) -> Iterator[None]:
    require_room_to_copy([lower], copy, "A copy of a cache", "use a provider that has overlays (see fanlane doctor)")
    Copier().copy_folder(lower, copy, ours=False)
    with TreeReader(copy, unlock=True) as files:
        before = {path: stamp(found) for path, found in files.walk()}
    Copier().apply_upper(upper, copy)
    try:
        yield
    finally:
        with building(upper.with_name("next")) as draft, TreeReader(copy, unlock=True) as files:
            for path, found in files.walk():
                changed = before.pop(path, None) != stamp(found)
                if changed and (stat.S_ISDIR(found.st_mode) or is_content(found)):
                    _copy_change(copy / path, draft / path, is_folder=stat.S_ISDIR(found.st_mode))
            for path in before:
                if parent(path) not in before and is_real_folder(copy / parent(path)):
                    with suppress(OSError):
                        hide(draft, path)
            remove_tree(upper)
            draft.rename(upper)


def _copy_change(source: Path, target: Path, *, is_folder: bool) -> None:
    with suppress(PermissionError):
        make_with_parents(target if is_folder else target.parent)
        if not is_folder:
            Copier().copy(source, target)
