"""Carries a lane's changes from the files that it started with onto newer ones.

Each change's `old` is what the two sides last had in common. A conflict within a text is marked there. Any other, as
over a binary or a deleted file, is one of the whole file, which stays as the lane has it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from fanlane.fs.paths import ancestors
from fanlane.model.files import Blobs, Change, Entry, Mode
from fanlane.model.text import shown_path
from fanlane.review.lines import TEXT_LIMIT
from fanlane.review.merge_lines import has_markers, merge_again, merge_text, sides
from fanlane.review.renames import find_renames

_BOTH = "the project has another version"


class Tree(Protocol):
    def entry(self, path: str) -> Entry | None:
        """Its content can then be read from the blobs."""

    def files_below(self, folder: str) -> Sequence[str]: ...

    def renames(self, gone: Sequence[Change], taken: Collection[str]) -> Mapping[str, str]:
        """Where the tree now has these files that it lacks. It is at none of `taken`."""


@dataclass(frozen=True)
class Merged:
    """All three sets of changes start from the newer files."""

    files: tuple[Change, ...]
    """With conflict markers. It is what a lane is given."""
    changes: tuple[Change, ...]
    """With every conflict settled for the lane. It is what is offered."""
    clean: tuple[Change, ...]
    """With every conflict settled for the project."""
    marked: tuple[str, ...]
    whole: Mapping[str, str]
    """The files that are in conflict as a whole, and why."""


def merge(
    changes: Sequence[Change], onto: Tree, blobs: Blobs, *, unsettled: Collection[str] = (), is_marked: bool = False
) -> Merged:
    """An earlier merge may have left files `unsettled` as a whole, and with `is_marked` markers in any of them."""
    merging = _Merging(onto, blobs)
    merging.add([each for each in changes if each.old != each.new])
    merging.whole = {path: _BOTH for path in unsettled if path in merging.files} | merging.whole
    merging.clear_the_way()
    files, own, clean, marked = {}, {}, {}, []
    for path, entry in sorted(merging.files.items()):
        now = onto.entry(path)
        files[path] = own[path] = entry
        clean[path] = now if path in merging.whole else entry
        text = merging.text(entry) if is_marked or path in merging.marked else None
        if entry and text and has_markers(text) and not has_markers(merging.text(now) or b""):
            lane, project = sides(text)
            own[path] = merging.stored(lane, entry.mode)
            if lane == project or own[path] == now:  # The user has settled it, by taking or rejecting the hunk.
                files[path] = clean[path] = own[path]
            else:
                clean[path] = now if project is None else merging.stored(project, entry.mode)
                marked.append(path)

    def as_changes(entries: Mapping[str, Entry | None]) -> tuple[Change, ...]:
        return tuple(Change(path, onto.entry(path), new) for path, new in entries.items() if new != onto.entry(path))

    whole = {path: why for path, why in merging.whole.items() if files[path] != onto.entry(path)}
    return Merged(as_changes(files), as_changes(own), as_changes(clean), tuple(marked), whole)


class _Merging:
    def __init__(self, onto: Tree, blobs: Blobs) -> None:
        self._onto, self._blobs = onto, blobs
        self.files: dict[str, Entry | None] = {}
        self.whole: dict[str, str] = {}
        self.marked: set[str] = set()

    def add(self, changes: Sequence[Change]) -> None:
        entry = self._onto.entry
        is_any_rename_met = any(each.new is None and entry(each.path) != each.old for each in changes)
        by_lane = dict(find_renames(changes, self._blobs)) if is_any_rename_met else {}
        taken = {each.path for each in changes} - {each.path for each in by_lane.values()}
        by_user = self._onto.renames([each for each in changes if each.old and not entry(each.path)], taken)
        done = set[Change]()
        for gone, new in by_lane.items():
            source = by_user.get(gone.path, gone.path)
            if source == new.path or not entry(new.path):
                self._add_rename(gone, new, source)
                done |= {gone, new}
        for each in changes:
            if each not in done:
                path = by_user.get(each.path, each.path)
                self._add(path, each.old, each.new, entry(path))
                if path != each.path and each.new is None:
                    self.whole[path] = f"the lane deleted {shown_path(each.path)}, which now has this name"

    def _add_rename(self, gone: Change, new: Change, source: str) -> None:
        """`source` is where the project has the file."""
        self.files[source] = None
        self._add(new.path, gone.old, new.new, self._onto.entry(source))
        if source not in (gone.path, new.path) or not self._onto.entry(source):
            self.whole |= dict.fromkeys((source, new.path), f"the project renamed or deleted {shown_path(gone.path)}")
            self.files[new.path] = self.files[new.path] or new.new

    def _add(self, path: str, old: Entry | None, new: Entry | None, now: Entry | None) -> None:
        self.files[path] = now if new == old else new
        if new == old or now in (old, new):
            return
        if not (new and now):
            self.whole[path] = (
                "the project has deleted it" if new else "the lane deleted it, and the project changed it"
            )
            return
        if any(each and each.mode == Mode.SYMLINK for each in (old, new, now)):
            self.whole[path] = _BOTH
            return
        mode = now.mode if old and new.mode == old.mode else new.mode
        if new.oid == now.oid or (old and old.oid in (new.oid, now.oid)):
            self.files[path] = replace(now if old and new.oid == old.oid else new, mode=mode)
            return
        base, lane, project = self.text(old) if old else b"", self.text(new), self.text(now)
        # Markers that are the project's own text could not be told from those of a conflict.
        if base is None or lane is None or project is None or has_markers(project):
            self.whole[path] = _BOTH
            return
        merged = (merge_again if has_markers(lane) else merge_text)(base, lane, project)
        self.files[path] = self.stored(merged, mode)
        if has_markers(merged):
            self.marked.add(path)

    def clear_the_way(self) -> None:
        """A file of the lane's cannot be where the project has a folder, nor inside what is a file there."""
        for path in [path for path, entry in self.files.items() if entry and not self._onto.entry(path)]:
            in_the_way = (*filter(self._onto.entry, ancestors(path)), *self._onto.files_below(path))
            if staying := [each for each in in_the_way if self.files.get(each, True)]:
                self.files |= dict.fromkeys(staying)
                self.whole |= dict.fromkeys((path, *staying), "one side has a file where the other has a folder")

    def text(self, entry: Entry | None) -> bytes | None:
        if entry is None or entry.mode == Mode.SYMLINK or entry.size > TEXT_LIMIT:
            return None
        return None if b"\0" in (content := self._blobs.read(entry.oid)) else content

    def stored(self, content: bytes, mode: Mode) -> Entry:
        return Entry(mode, self._blobs.put(content), len(content))
