"""Turns a patch into changes to the snapshot, as if a lane had made them.

Each file's diff is written again as git would have written it, with its hunks in their places, and git applies that.
"""

import os
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path

from fanlane.fs.paths import ancestors, enclosing
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Change, Entry, Mode, blob_id
from fanlane.model.text import shown_path
from fanlane.patches.hunks import exact_hunk
from fanlane.patches.patch import BadPatch, FilePatch, Patch
from fanlane.patches.scratch import ScratchIndex

_MOST_STEPS = 2000
"""Each starts git."""

type ReadFile = Callable[[str], tuple[Mode, bytes] | None]
"""The mode and content of the snapshot's file or symlink at a path, or `None`. It must follow no symlink."""


def apply_patch(patch: Patch, read_base: ReadFile, blobs: Blobs, paths: Collection[str] = ()) -> tuple[Change, ...]:
    """All of the patch, or a `FanlaneError` that names the file and the hunk. Both sides are put in `blobs`.

    `paths` are the snapshot's files. They show where its folders are, which no file may replace.
    """
    steps = [(number, step) for number, commit in enumerate(patch.commits, 1) for step in _steps(commit)]
    if len(steps) > _MOST_STEPS:
        raise FanlaneError(
            f"{shown_path(patch.name)} has over {_MOST_STEPS:,} diffs that build on each other. Make it one git diff."
        )
    named = {path for file in patch.files for path in (file.path, file.source, *file.spellings) if path}
    # With the files above and below those names, git can refuse a path through a symlink, or a file over a folder.
    near = chain(named, *map(ancestors, named), (path for path in paths if enclosing(path, named)))
    base = {path: found for path in near if (found := read_base(path))}
    with tempfile.TemporaryDirectory(prefix="fanlane-patch-") as folder:
        index = ScratchIndex(Path(folder), ((path, *found) for path, found in base.items()))
        before = index.entries
        for number, step in steps:
            try:
                _apply(step, index)
            except BadPatch as error:
                where = f" in commit {number} of {len(patch.commits)}" if len(patch.commits) > 1 else ""
                fix = "Check out the version that it was made for, or make the patch again."
                raise FanlaneError(f"{shown_path(patch.name)} does not apply{where}: {error}. {fix}") from error
        changed = sorted(path for path in before | index.entries if before.get(path) != index.entries.get(path))
        return tuple(Change(path, _stored(base.get(path), blobs), _stored(index.read(path), blobs)) for path in changed)


def _stored(file: tuple[Mode, bytes] | None, blobs: Blobs) -> Entry | None:
    return Entry(file[0], blobs.put(file[1]), len(file[1])) if file else None


def _steps(files: Sequence[FilePatch]) -> Iterator[list[FilePatch]]:
    """Git's files all start from the same tree, so two can swap names. Diffs that were joined build on each other."""
    step: list[FilePatch] = []
    written: dict[str, str] = {}
    for file in files:
        earlier = written.get(file.source or file.path)
        if file.action in ("rename", "create"):
            follows = earlier in ("edit", "create")
        else:
            follows = file.action != "copy" and earlier is not None
        if follows:
            yield step
            step, written = [], {}
        step.append(file)
        written[file.path] = file.action
    yield step


def _apply(files: Sequence[FilePatch], index: ScratchIndex) -> None:
    paths = [next(filter(index.entries.get, file.spellings), file.path) for file in files]
    if diff := b"".join(_git_diff(file, path, index) for file, path in zip(files, paths, strict=True)):
        index.apply(diff, has_binary=any(file.binary for file in files))
    for path in paths:
        mode, content = index.read(path) or (None, b"")
        if mode == Mode.SYMLINK and (not content or b"\0" in content or len(content) > 4095):
            raise BadPatch(f"{shown_path(path)} would be a symlink with an impossible target")


def _git_diff(file: FilePatch, path: str, index: ScratchIndex) -> bytes:
    """Empty if it changes nothing."""
    source = file.source or path
    old = None if file.action == "create" else index.read(source)
    # Some tools write a new file as an edit of nothing.
    from_nothing = file.action == "edit" and [(hunk.start or 0, hunk.side("-")) for hunk in file.hunks] == [(0, [])]
    if old is None and file.action != "create" and not from_nothing:
        raise BadPatch(f"{shown_path(source)} does not exist")
    old_mode, content = old or (Mode.FILE, b"")
    mode, sides = file.mode or old_mode, [_quoted(f"a/{source}"), _quoted(f"b/{path}")]
    headers = [f"diff --git {sides[0]} {sides[1]}"]
    if old is None:
        headers.append(f"new file mode {mode:o}")
        sides[0] = "/dev/null"
    elif file.action == "delete":
        headers.append(f"deleted file mode {old_mode:o}")
        sides[1] = "/dev/null"
    # Without the mode of a renamed file, git cannot tell that a symlink makes way for a folder.
    elif mode != old_mode or file.source:
        headers += [f"old mode {old_mode:o}", f"new mode {mode:o}"]
    if file.source:
        headers += [f"{file.action} from {_quoted(source)}", f"{file.action} to {_quoted(path)}"]
    try:
        body = exact_hunk(file.hunks, content) if file.binary is None else _binary_body(file, old and content)
    except BadPatch as error:
        raise BadPatch(f"{shown_path(source)}: {error}") from error
    if body and file.binary is None:
        headers += [f"--- {sides[0]}", f"+++ {sides[1]}"]
    return "\n".join((*headers, "")).encode() + body if len(headers) > 1 or body else b""


def _binary_body(file: FilePatch, old: bytes | None) -> bytes:
    old_id = "0" * 40 if old is None else blob_id(old)
    if old is not None and not old_id.startswith(file.old_id):
        raise BadPatch("it differs from the binary file that the patch was made for")
    if file.action == "delete" and file.old_id:
        return f"index {old_id}..{'0' * 40}\nBinary files differ\n".encode()
    if not file.binary:
        raise BadPatch("it is binary, and the patch lacks its content (git diff --binary includes it)")
    return f"index {old_id}..{file.new_id}\nGIT binary patch\n{file.binary}\n".encode("latin-1")


def _quoted(path: str) -> str:
    """Every byte is escaped, so that no name can be read as part of a header."""
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(path)) + '"'
