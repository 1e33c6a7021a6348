"""Mounts what lies outside a project for one sandbox."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from fanlane.workspace.lane.writable_views import copy_on_write
from fanlane.workspace.outside.build_caches import add_generation, newest_generation, prune_generations
from fanlane.workspace.outside.find import Outside
from fanlane_providers.api import Bind, Mount

COPIES = "outside"
"""The name of a run's folder of copied and filtered files."""


@contextmanager
def mounted(
    outside: Outside, caches: Path, scratch: Path, builds: Path | None, *, overlay: bool, warms: bool
) -> Iterator[list[Mount]]:
    """Leave it after the sandbox has ended. Its layers stay in `caches`, and what it built goes with `scratch`."""
    with ExitStack() as stack:
        views = [
            copy_on_write(
                each.source, each.target, caches / each.name, overlay=overlay, works_read_only=each.works_read_only
            )
            for each in outside.views
        ]
        if builds:
            views += (
                _build_cache(builds / name, target, scratch / f"build-{name}", overlay=overlay, warms=warms)
                for name, target in outside.builds.items()
            )
        yield [*outside.binds, *map(stack.enter_context, views)]


def laid_over(binds: Iterable[Bind], outside: Sequence[Mount]) -> list[Mount]:
    """Leaves out the read-only binds that would cover a part of what `mounted` gave."""
    writable = {each.target for each in outside if not isinstance(each, Bind) or each.writable}
    kept = (bind for bind in binds if writable.isdisjoint((bind.target, *bind.target.parents)))
    own = {bind.target: bind for bind in kept}
    # The user's `mounts` show a sibling whole.
    return list(({each.target: each for each in outside} | own).values())


def kind_of(mount: Mount) -> str:
    """What a mount outside the project shows of the user's, read from where it leads. Empty if nothing."""
    folder = mount.source if isinstance(mount, Bind) else mount.upper
    if isinstance(mount, Bind) and not mount.writable:
        if folder in (mount.target, Path(os.path.realpath(mount.target))):
            return "read-only"
        copy = folder.parent if folder.name == "files" else folder
        if copy.parent.parent.name == COPIES:
            return copy.parent.name
        # A cache that was too large to copy can be at another path than the user's.
        return "" if mount.target.is_relative_to("/run") else "read-only"
    kind = folder.parent.name.partition("-")[0]
    is_empty = isinstance(mount, Bind) and folder.name == "files"
    return "" if is_empty and kind != "build" else kind


@contextmanager
def _build_cache(cache: Path, target: Path, layer: Path, *, overlay: bool, warms: bool) -> Iterator[Mount]:
    with newest_generation(cache) as start:
        with copy_on_write(start, target, layer, overlay=overlay) as mount:
            yield mount
        if warms:
            add_generation(cache, start, layer / "files")
    prune_generations(cache)
