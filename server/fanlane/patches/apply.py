"""Turns a patch into changes to the snapshot, as if a lane had made them."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Change, Entry, Mode, blob_id
from fanlane.model.text import shown_path
from fanlane.patches.binary import apply_binary
from fanlane.patches.hunks import apply_hunks
from fanlane.patches.patch import BadPatch, FilePatch, Patch

type ReadFile = Callable[[str], tuple[Mode, bytes] | None]
"""The mode and content of the snapshot's file or symlink at a path, or `None`. It must follow no symlink."""


def apply_patch(patch: Patch, read_base: ReadFile, blobs: Blobs, paths: Collection[str] = ()) -> tuple[Change, ...]:
    """All of the patch, or a `FanlaneError` that names the file and the hunk. Both sides are put in `blobs`.

    `paths` are the snapshot's files. They show where its folders are, which no file may replace.
    """
    tree = _Tree(read_base, blobs)
    for number, commit in enumerate(patch.commits, 1):
        try:
            for step in _steps(commit):
                tree.apply(step)
            tree.refuse_clashes(paths)
        except BadPatch as error:
            where = f" in commit {number} of {len(patch.commits)}" if len(patch.commits) > 1 else ""
            fix = "Check out the version that it was made for, or make the patch again."
            raise FanlaneError(f"{shown_path(patch.name)} does not apply{where}: {error}. {fix}") from error
    return tree.changes()


def _steps(files: Sequence[FilePatch]) -> Iterator[list[FilePatch]]:
    """Git's files all start from the same tree, so two can swap names. Diffs that were joined build on each other."""
    step: list[FilePatch] = []
    written: dict[str, str] = {}
    for file in files:
        earlier = written.get(file.source or file.path)
        follows = earlier in ("edit", "create") if file.action == "rename" else file.action != "copy" and earlier
        if follows:
            yield step
            step, written = [], {}
        step.append(file)
        written[file.path] = file.action
    yield step


class _Tree:
    def __init__(self, read_base: ReadFile, blobs: Blobs) -> None:
        self._read_base, self._blobs = read_base, blobs
        self._base: dict[str, Entry | None] = {}
        self._now: dict[str, Entry | None] = {}

    def changes(self) -> tuple[Change, ...]:
        changes = (Change(path, self._base[path], self._now[path]) for path in sorted(self._now))
        return tuple(change for change in changes if change.old != change.new)

    def apply(self, files: Sequence[FilePatch]) -> None:
        files = [replace(file, path=next(filter(self._entry, file.spellings), file.path)) for file in files]
        results = [self._result(file) for file in files]
        for file in files:
            if file.action in ("rename", "delete"):
                self._now[file.source or file.path] = None
        for file, result in zip(files, results, strict=True):
            if result and self._entry(file.path) and file.action != "edit":
                raise BadPatch(f"{shown_path(file.path)} already exists")
            if result:
                self._now[file.path] = result

    def refuse_clashes(self, paths: Collection[str]) -> None:
        """No name may be both a file and a folder. This also keeps a patch from writing through a symlink."""
        created = {path for path, entry in self._now.items() if entry and not self._base[path]}
        for path in sorted(created):
            for folder in filter(self._entry, _folders(path)):
                raise BadPatch(f"{shown_path(path)} is below {shown_path(folder)}, which is not a folder")
        for path in paths if created else ():
            for folder in created.intersection(_folders(path)):
                if self._entry(path):
                    raise BadPatch(f"{shown_path(folder)} is a folder")

    def _entry(self, path: str) -> Entry | None:
        if path not in self._base:
            found = self._read_base(path)
            self._base[path] = self._store(*found) if found else None
        return self._now.get(path, self._base[path])

    def _store(self, mode: Mode, content: bytes) -> Entry:
        return Entry(mode, self._blobs.put(content), len(content))

    def _result(self, file: FilePatch) -> Entry | None:
        source = file.source or file.path
        old = None if file.action == "create" else self._entry(source)
        # Some tools write a new file as an edit of nothing.
        from_nothing = file.action == "edit" and [(hunk.start or 0, hunk.side("-")) for hunk in file.hunks] == [(0, [])]
        if old is None and file.action != "create" and not from_nothing:
            raise BadPatch(f"{shown_path(source)} does not exist")
        try:
            content = _content(file, self._blobs.read(old.oid) if old else b"")
        except BadPatch as error:
            raise BadPatch(f"{shown_path(source)}: {error}") from error
        if file.action == "delete":
            return None
        mode = file.mode or (old.mode if old else Mode.FILE)
        if mode == Mode.SYMLINK and (not content or b"\0" in content or len(content) > 4095):
            raise BadPatch(f"{shown_path(file.path)} would be a symlink with an impossible target")
        return self._store(mode, content)


def _folders(path: str) -> Iterator[str]:
    """From the outside in."""
    return accumulate(path.split("/")[:-1], "{}/{}".format)


def _content(file: FilePatch, old: bytes) -> bytes:
    if file.binary is None:
        new = apply_hunks(file.hunks, old)
    elif file.action != "create" and not blob_id(old).startswith(file.old_id):
        raise BadPatch("it differs from the binary file that the patch was made for")
    else:
        new = b"" if file.action == "delete" and file.old_id else apply_binary(file.binary, old)
    if file.action == "delete" and new:
        raise BadPatch("it has lines that the patch does not delete")
    return new
