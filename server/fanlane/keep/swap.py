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

from fanlane.fs.folder import Folder, sync, unless_gone
from fanlane.fs.paths import basename, parent
from fanlane.keep.attributes import Attributes, set_attributes
from fanlane.keep.entries import create_entry, mode_of, read_entry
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

    def stage(self, blobs: Blobs, durable: bool) -> WriteStep:
        """Returns the step as it will turn out: some volumes have no executable bit."""
        new = self.step.new
        if new is None:
            return self.step
        with Folder.at(self.root, self.step.home) as home:
            _make(home, self._staged, new, self.step.gets, blobs, durable)
            mode = mode_of(home.lstat(self._staged).st_mode)
        return replace(self.step, new=replace(new, mode=mode)) if isinstance(new, Entry) else self.step

    def advance(self) -> None:
        step, name = self.step, basename(self.step.path)
        with Folder.at(self.root, step.home) as home, Folder.at(self.root, parent(step.path)) as folder:
            if step.old and step.new and home.exchange(self._staged, folder, name):
                home.move(self._staged, home, self._displaced)
                return
            if step.old:
                folder.move(name, home, self._displaced)
            if step.new:
                home.move(self._staged, folder, name)

    def displaced_as_expected(self) -> bool:
        if self.step.old is None:
            return True
        with Folder.at(self.root, self.step.home) as home:
            return _item_at(home, self._displaced) == self.step.old

    def retreat(self, undo_contents: Blobs) -> None:
        """Puts back what was there, unless the user has since put something else there."""
        with (
            unless_gone(),
            Folder.at(self.root, self.step.home) as home,
            Folder.at(self.root, parent(self.step.path)) as folder,
        ):
            self._retreat(home, folder, undo_contents)

    def _retreat(self, home: Folder, folder: Folder, undo_contents: Blobs) -> None:
        step, name = self.step, basename(self.step.path)
        staged, displaced = _item_at(home, self._staged), home.status(self._displaced) is not None
        if step.old and not displaced and staged not in (None, step.new):
            # The write stopped just after the exchange.
            home.move(self._staged, home, self._displaced)
            staged, displaced = None, True
        # On a volume that folds case, the name could also open what another step has yet to move.
        here = _item_at(folder, name) if staged is None and Worktree(self.root).status(step.path) else None
        done = staged is None and here == step.new
        if step.old and not displaced and staged is None and here in (step.new, None):
            # The temporary files have been swept away, by `git clean` for one.
            _remove(home, self._rebuilt)
            _make(home, self._rebuilt, step.old, step.had, undo_contents, durable=True)
            home.move(self._rebuilt, home, self._displaced)
            displaced = True
        if done and step.new:
            folder.move(name, home, self._staged)
        if displaced:
            with suppress(FileExistsError):
                home.move(self._displaced, folder, name)

    def drop_staged(self) -> None:
        with unless_gone(), Folder.at(self.root, self.step.home) as home:
            _remove(home, self._staged)

    def tidy(self, landed: bool) -> list[str]:
        """Deletes the temporary files. One that holds work of the user's gets a visible name, which is returned."""
        step, rescued = self.step, []
        with unless_gone(), Folder.at(self.root, step.home) as home:
            _remove(home, self._rebuilt)
            for name in (self._staged, self._displaced):
                found = _item_at(home, name)
                # A write that did not land has no undo, so an earlier version that could not go back must stay.
                if found in (None, FOLDER, step.new) or (
                    found == step.old and (landed or Worktree(self.root).entry(step.path) == found)
                ):
                    _remove(home, name)
                    continue
                visible = f"{basename(step.path)[:40]}.saved-{self.label}-{name[-3:]}"
                home.move(name, home, visible)
                rescued.append(os.path.join(step.home, visible))
        return rescued


def _item_at(folder: Folder, name: str) -> Item | Literal["other"] | None:
    found = folder.status(name)
    if found is None:
        return None
    if not stat.S_ISDIR(found.st_mode):
        return read_entry(folder, name) or "other"
    with folder.below(name) as inner:
        return "other" if inner.names() else FOLDER


def _make(folder: Folder, name: str, item: Item, attributes: Attributes | None, blobs: Blobs, durable: bool) -> None:
    # What is to have permissions of its own is private until it has them.
    if isinstance(item, Entry):
        create_entry(folder, name, item, blobs, 0o600 if attributes else 0o666)
        if item.mode is Mode.SYMLINK:
            return
    else:
        folder.mkdir(name, 0o700 if attributes else 0o777)
    with folder.descriptor_of(name) as descriptor:
        if attributes:
            set_attributes(descriptor, attributes)
        if durable:
            sync(descriptor)


def _remove(folder: Folder, name: str) -> None:
    if found := folder.status(name):
        folder.remove(name, found.st_mode)
