"""Stores a damaged content again, from wherever it still is: a lane, the snapshot, the project or the hunks."""

import io
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change, Damaged, Entry, blob_hash
from fanlane.model.hunk import FileHunk, LinesHunk
from fanlane.model.run import Run
from fanlane.model.text import shown_path
from fanlane.store.objects import Objects
from fanlane.store.paths import Paths
from fanlane.store.space import SPARE
from fanlane.store.store import Store


class RestoringPaths(Paths):
    """Paths whose object stores repair a damaged content. It is here because `store` cannot import `workspace`."""

    def objects(self, run: str) -> Objects:
        return Objects(super().objects(run).folder, spare=SPARE, restore=partial(_restore, self, run))

    def undo_contents(self, project: Path) -> Objects:
        return Objects(
            super().undo_contents(project).folder, durable=True, restore=partial(_restore_for_undo, self, project)
        )


@dataclass(frozen=True)
class _Use:
    """One file of a run that has a given content, and so a source to restore it from."""

    entry: Entry
    path: str
    lane: str | None = None
    base: Entry | None = None
    hunks: Sequence[LinesHunk] = ()
    """Applied to `base`, they give the content."""


def _restore(home: Paths, run_id: str, objects: Objects, oid: str) -> None:
    run = _store(home).runs.get(run_id)
    if run is None or not (uses := _uses(home, run_id, run.facts.created, run.revision).get(oid)):
        return
    for use in uses:
        for source in _sources(home, run, use, objects):
            if _store_from(source, use, objects):
                return
    raise Damaged(
        f"The stored copy of {shown_path(uses[0].path)} is damaged, and neither a lane nor the snapshot still has it. "
        "The other files can be reviewed and accepted one by one."
    )


def _restore_for_undo(home: Paths, project: Path, kept: Objects, oid: str) -> None:
    for run in _store(home).runs.revisions([project]):
        with suppress(FanlaneError, OSError):
            kept.copy_from(home.objects(run), oid)
            return


_store = lru_cache(maxsize=1)(Store)


@lru_cache(maxsize=1)
def _uses(home: Paths, run_id: str, *_version: float) -> dict[str, list[_Use]]:
    """The uses of each content, by its id. Cached, because a power cut damages many contents at once."""
    store, uses = _store(home), defaultdict(list)
    if (run := store.runs.get(run_id)) is None:
        return {}
    others: list[Change] = list(run.facts.surroundings.files if run.facts.surroundings else ())
    others += run.facts.for_apps.surroundings.files if run.facts.for_apps else ()
    lines = defaultdict(list)
    for offer in store.hunks.offers(run_id):
        if isinstance(hunk := offer.hunk, FileHunk):
            others += hunk.changes
            continue
        others.append(Change(hunk.path, hunk.base, None))
        for name in offer.lanes:
            lines[name, hunk.path].append(hunk)
    for lane in run.lanes:
        for change in store.hunks.result(run_id, lane.id):
            others.append(Change(change.path, change.old, None))
            if new := change.new:
                uses[new.oid].append(_Use(new, change.path, lane.id, change.old, lines[lane.id, change.path]))
    for entry, path in dict.fromkeys((entry, each.path) for each in others for entry in (each.old, each.new) if entry):
        uses[entry.oid].append(_Use(entry, path))
    return dict(uses)


def _sources(home: Paths, run: Run, use: _Use, objects: Objects) -> Iterator[Callable[[], BinaryIO]]:
    from fanlane.fs.locks import locked
    from fanlane.review.lines import apply, split
    from fanlane.review.place import edit_of
    from fanlane.workspace.lane.layout import open_lane
    from fanlane.workspace.snapshot.store import layer_of

    def in_snapshot() -> BinaryIO:
        file = Path(layer_of(run.facts.snapshot).locate(use.path))
        return _open(file.parent, file.name)

    def in_lane(name: str) -> BinaryIO:
        with locked(folder := home.lane(run.id, name).workspace):
            lane = open_lane(folder)
            return _open(lane.files, use.path, unlock=lane.method != "direct")

    def from_hunks(base: Entry) -> BinaryIO:
        edits = sorted(map(edit_of, use.hunks), key=lambda edit: edit.span)
        return io.BytesIO(b"".join(apply(split(objects.read(base.oid)), edits)))

    yield partial(in_lane, use.lane) if use.lane else in_snapshot
    if use.base and use.hunks:
        # No folder holds what came from a patch, or was given its file's line ending.
        yield partial(from_hunks, use.base)
    yield partial(_open, run.root, use.path)


def _open(folder: Path, path: str, *, unlock: bool = False) -> BinaryIO:
    from fanlane.fs.tree_reader import TreeReader

    with TreeReader(folder, unlock=unlock) as files:
        return io.BytesIO(files.readlink(path)) if stat.S_ISLNK(files.lstat(path).st_mode) else files.open(path)


def _store_from(source: Callable[[], BinaryIO], use: _Use, objects: Objects) -> bool:
    try:
        file = source()
    except (FanlaneError, OSError):
        return False
    with file:
        if not _holds(file, use.entry):
            return False
        try:
            return objects.put_file(file, use.entry.size) == use.entry.oid
        except EOFError:
            return False
        except OSError as error:
            raise Damaged(
                f"The stored copy of {shown_path(use.path)} is damaged, and cannot be stored again "
                f"({error.strerror}). Put that right, then try again."
            ) from error


def _holds(file: BinaryIO, entry: Entry) -> bool:
    with suppress(OSError):
        if file.seek(0, os.SEEK_END) == entry.size:
            digest = blob_hash(entry.size)
            file.seek(0)
            for chunk in iter(partial(file.read, 1 << 20), b""):
                digest.update(chunk)
            file.seek(0)
            return digest.hexdigest() == entry.oid
    return False
