"""fanlane's own build caches. Only the base's check adds to one, so no lane can change what another is built from.

BUILDS/NAME/NUMBER      a generation. It never changes, because an overlay's lower layer must not
"""

import fcntl
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from fanlane.fs.copy import Copier
from fanlane.fs.create import building
from fanlane.fs.folder import is_content
from fanlane.fs.locks import locked
from fanlane.fs.remove import remove_tree
from fanlane.fs.space import is_within
from fanlane.fs.tree_reader import TreeReader

_LARGEST = 8 << 30


@contextmanager
def newest_generation(cache: Path) -> Iterator[Path | None]:
    """Locks the newest generation, so that it is not pruned during the body."""
    with ExitStack() as stack:
        cache.mkdir(parents=True, exist_ok=True)
        with locked(cache, shared=True):
            newest = max(_generations(cache), key=_number, default=None)
            if newest:
                stack.enter_context(locked(newest, shared=True))
        yield newest


def add_generation(cache: Path, start: Path | None, upper: Path) -> None:
    """`upper` is what a sandbox changed in `start`. A cache only saves time, so a full disk is no error."""
    with suppress(OSError), ExitStack() as stack:
        if not os.listdir(upper):
            return
        with locked(cache, shared=True):  # Or a pruner could find the draft before it is held.
            draft = stack.enter_context(building(cache / f"building-{secrets.token_hex(4)}"))
            stack.enter_context(locked(draft, shared=True))
        copier = Copier()
        if start:
            _link_all(start, draft, copier)
        copier.apply_upper(upper, draft)
        if not is_within(draft, _LARGEST):
            # The next check of the base fills it again, with only what is still in use.
            for entry in draft.iterdir():
                remove_tree(entry)
        with locked(cache):
            draft.rename(cache / str(max(map(_number, _generations(cache)), default=0) + 1))


def prune_generations(cache: Path, *, keep_newest: bool = True) -> None:
    """Removes a cache's old generations, except those in use."""
    with suppress(FileNotFoundError), locked(cache):
        newest = max(_generations(cache), key=_number, default=None)
        for folder in cache.iterdir():
            if folder != newest or not keep_newest:
                _remove_unless_held(folder)


def _remove_unless_held(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        with suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            remove_tree(folder)
    finally:
        os.close(descriptor)


def _link_all(source: Path, target: Path, copier: Copier) -> None:
    with TreeReader(source, unlock=False) as files:
        for path, found in files.walk():
            if stat.S_ISDIR(found.st_mode):
                copier.folder(target / path)
            elif is_content(found):
                copier.link(source / path, target / path)


def _generations(cache: Path) -> list[Path]:
    return [folder for folder in cache.iterdir() if folder.name.isdigit()]


def _number(generation: Path) -> int:
    return int(generation.name)
