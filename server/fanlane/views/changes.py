"""A lane's changed files, with where each hunk is in the lane's version."""

import contextlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from fanlane.model.files import Blobs, Change, Damaged
from fanlane.model.hunk import FileHunk, Hunk, LinesHunk
from fanlane.model.run import Run
from fanlane.model.text import shown_path
from fanlane.protocol import wire
from fanlane.review.lines import BOM, diff, split, with_ending
from fanlane.review.place import Placed
from fanlane.views.hunks import hunk_views

_MOST_FILES = 500


def listed(changes: Sequence[Change]) -> list[Change]:
    """Edits come before new files, so that bulk output does not crowd them out."""
    return sorted(sorted(changes, key=lambda change: change.old is None)[:_MOST_FILES], key=lambda change: change.path)


def changed_file(change: Change, uri: str) -> wire.ChangedFile:
    return wire.ChangedFile(
        path=shown_path(change.path),
        uri=uri,
        change="added" if change.old is None else "deleted" if change.new is None else "modified",
    )


def lane_changes(
    run: Run, changes: Sequence[Change], placed: Sequence[Placed], blobs: Blobs, uri: Callable[[Path], str]
) -> wire.LaneChanges:
    by_path = _by_path([each for each in placed if _is_in_the_diff(each.offer.hunk)])
    files = [
        wire.FileChange(
            **dict(changed_file(change, uri(run.root / change.path))),
            version=" ".join(entry.oid if entry else "-" for entry in (change.old, change.new)),
            hunks=list(_hunks(run, change, by_path.get(change.path, ()), blobs)),
        )
        for change in listed(changes)
    ]
    return wire.LaneChanges(files=files, more_files=len(changes) - len(files))


def _is_in_the_diff(hunk: Hunk) -> bool:
    return "reverts-yours" not in hunk.flags and not (isinstance(hunk, FileHunk) and hunk.is_batch)


def _by_path(placed: Sequence[Placed]) -> dict[str, list[Placed]]:
    """A rename is shown as a deletion and a new file. It is decided at the latter, with its edits."""
    hunks = [each.offer.hunk for each in placed]
    moved = {each.changes[0].path: each.path for each in hunks if each.kind == "file" and each.action == "rename"}
    found = defaultdict(list)
    for each, hunk in zip(placed, hunks, strict=True):
        is_rename = hunk.kind == "file" and hunk.action == "rename"
        found[hunk.path if is_rename else moved.get(hunk.path, hunk.path)].append(each)
    return found


def _hunks(run: Run, change: Change, placed: Sequence[Placed], blobs: Blobs) -> Iterator[wire.HunkInLane]:
    lines = {each.id: each.offer.hunk for each in placed if isinstance(each.offer.hunk, LinesHunk)}
    edits = _edits(change, blobs) if lines else {}
    for view in hunk_views(run, placed, blobs):
        hunk = lines.get(view.id)
        key = hunk and (hunk.start, hunk.end, _plain(hunk.text.encode()))
        start, end = edits.get(key, (None, None)) if key else (None, None)
        warning = view.label if view.flags or view.state == "conflict" else ""
        yield wire.HunkInLane(id=view.id, state=view.state, warning=warning, start=start, end=end)


def _edits(change: Change, blobs: Blobs) -> dict[tuple[int, int, bytes], tuple[int, int]]:
    """The edits that the file's diff shows, and where each ends up. Only a hunk that is one of them gets a place."""
    found, shift = {}, 0
    if change.old and change.new:
        with contextlib.suppress(Damaged):  # The file's text says so.
            for edit in diff(*(split(_plain(blobs.read(entry.oid))) for entry in (change.old, change.new))):
                start = edit.start + shift
                found[edit.start, edit.end, b"".join(edit.new)] = start, start + len(edit.new)
                shift += edit.growth
    return found


def _plain(content: bytes) -> bytes:
    return with_ending(content.removeprefix(BOM), "lf")
