"""The moves of one step, forward and back.

Nothing of the user's is overwritten or unlinked where it stands. It is renamed to a temporary name, examined there,
where no editor will save to it, and deleted only if it is what the step expected. The way back is worked out from
what is on the disk, so it can be interrupted and repeated.
"""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from fanlane.fs import disk
from fanlane.fs.attributes import Attributes, give
from fanlane.fs.names import basename, parent
from fanlane.keep.steps import FOLDER, Item, WriteStep
from fanlane.keep.worktree import Worktree
from fanlane.model.files import Blobs, Entry, Mode


@dataclass(frozen=True, slots=True)
class Swap:
    root: Path
    step: WriteStep
    label: str

    @property
    def _staged(self) -> str:
        return f".fanlane-{self.label}.new"

    @property
    def _displaced(self) -> str:
        return f".fanlane-{self.label}.old"

    @property
    def _rebuilt(self) -> str:
        return f".fanlane-{self.label}.part"

    def stage(self, blobs: Blobs, sync: bool) -> WriteStep:
        """Returns the step as it will turn out: some volumes have no executable bit."""
        new = self.step.new
        if new is None:
            return self.step
        with disk.opened(self.root, self.step.home) as home:
            _make(home, self._staged, new, self.step.gets, blobs, sync)
            mode = disk.mode_of(os.lstat(self._staged, dir_fd=home).st_mode)
        return replace(self.step, new=replace(new, mode=mode)) if isinstance(new, Entry) else self.step

    def advance(self) -> None:
        step, name = self.step, basename(self.step.path)
        with disk.opened(self.root, step.home) as home, disk.opened(self.root, parent(step.path)) as folder:
            if step.old and step.new and disk.exchange(home, self._staged, folder, name):
                disk.move(home, self._staged, home, self._displaced)
                return
            if step.old:
                disk.move(folder, name, home, self._displaced)
            if step.new:
                disk.move(home, self._staged, folder, name)

    def displaced_as_expected(self) -> bool:
        if self.step.old is None:
            return True
        with disk.opened(self.root, self.step.home) as home:
            return _look(home, self._displaced) == self.step.old

    def retreat(self, kept: Blobs) -> None:
        """Puts back what was there, unless the user has since put something else there."""
        with (
            disk.unless_gone(),
            disk.opened(self.root, self.step.home) as home,
            disk.opened(self.root, parent(self.step.path)) as folder,
        ):
            self._retreat(home, folder, kept)

    def _retreat(self, home: int, folder: int, kept: Blobs) -> None:
        step, name = self.step, basename(self.step.path)
        staged, displaced = _look(home, self._staged), disk.status(home, self._displaced) is not None
        if step.old and not displaced and staged not in (None, step.new):
            # The write stopped just after the exchange.
            disk.move(home, self._staged, home, self._displaced)
            staged, displaced = None, True
        # On a volume that folds case, the name could also open what another step has yet to move.
        here = _look(folder, name) if staged is None and Worktree(self.root).status(step.path) else None
        done = staged is None and here == step.new
        if step.old and not displaced and staged is None and here in (step.new, None):
            # The temporary files have been swept away, by `git clean` for one.
            _remove(home, self._rebuilt)
            _make(home, self._rebuilt, step.old, step.had, kept, sync=True)
            disk.move(home, self._rebuilt, home, self._displaced)
            displaced = True
        if done and step.new:
            disk.move(folder, name, home, self._staged)
        if displaced:
            with suppress(FileExistsError):
                disk.move(home, self._displaced, folder, name)

    def drop_staged(self) -> None:
        with disk.unless_gone(), disk.opened(self.root, self.step.home) as home:
            _remove(home, self._staged)

    def tidy(self, landed: bool) -> list[str]:
        """Deletes the temporary files. One that holds work of the user's gets a visible name, which is returned."""
        step, rescued = self.step, []
        with disk.unless_gone(), disk.opened(self.root, step.home) as home:
            _remove(home, self._rebuilt)
            for name in (self._staged, self._displaced):
                found = _look(home, name)
                # A write that did not land has no undo, so an earlier version that could not go back must stay.
                if found in (None, FOLDER, step.new) or (
                    found == step.old and (landed or Worktree(self.root).entry(step.path) == found)
                ):
                    _remove(home, name)
                    continue
                visible = f"{basename(step.path)[:40]}.saved-{self.label}-{name[-3:]}"
                disk.move(home, name, home, visible)
                rescued.append(os.path.join(step.home, visible))
        return rescued


def _look(folder: int, name: str) -> Item | Literal["other"] | None:
    found = disk.status(folder, name)
    if found is None:
        return None
    if not stat.S_ISDIR(found.st_mode):
        return disk.entry(folder, name) or "other"
    inner = disk.open_folder(folder, name)
    try:
        return "other" if os.listdir(inner) else FOLDER
    finally:
        os.close(inner)


def _make(folder: int, name: str, item: Item, attributes: Attributes | None, blobs: Blobs, sync: bool) -> None:
    # What is to have permissions of its own is private until it has them.
    if isinstance(item, Entry):
        disk.create(folder, name, item, blobs, 0o600 if attributes else 0o666)
        if item.mode is Mode.SYMLINK:
            return
    else:
        os.mkdir(name, 0o700 if attributes else 0o777, dir_fd=folder)
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        if attributes:
            give(descriptor, attributes)
        if sync:
            disk.sync(descriptor)
    finally:
        os.close(descriptor)


def _remove(folder: int, name: str) -> None:
    if found := disk.status(folder, name):
        (os.rmdir if stat.S_ISDIR(found.st_mode) else os.unlink)(name, dir_fd=folder)
