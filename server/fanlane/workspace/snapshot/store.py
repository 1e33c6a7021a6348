"""Where snapshots are kept, and for how long.

    HOME/trees/PROJECT/NAME/    files, and their stamps
    HOME/snapshots/ID/          record.json, the delta over one tree, the private git, history, ignore rules, set-ups

Whoever adds to HOME holds its lock shared, and pruning holds it alone. A lease is a shared lock on the snapshot's own
folder, so it ends with its process.
"""

import fcntl
import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fanlane.fs.copy import Copier, read_content
from fanlane.fs.create import building
from fanlane.fs.errors import explained
from fanlane.fs.locks import locked
from fanlane.fs.paths import enclosing
from fanlane.fs.remove import remove_tree
from fanlane.keep.entries import mode_of
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Entry, blob_id
from fanlane.model.snapshot import Snapshot
from fanlane.model.text import shown_path
from fanlane.workspace.snapshot.layer import Layer, shared
from fanlane.workspace.snapshot.secret_scan import CLEARED, MEMORY

_leases: defaultdict[Path, list[int]] = defaultdict(list)


@dataclass(frozen=True)
class SnapshotRecord:
    """What only this package needs to know of a snapshot."""

    tree: str
    """From HOME."""
    written: dict[str, int]
    removed: list[str]
    tops: list[str]
    """The root, then each nested repository."""
    has_git: bool
    history: dict[str, str]
    """The git objects that are shown at each place in a lane: the snapshot's, or the user's by an absolute path."""
    git_folders: list[str]
    """Every `.git` of the project, and the folders that they lead to."""
    dependencies: list[str]
    left_out: list[str]
    """What is ignored or could not be read."""
    generated: list[str] = field(default_factory=list)
    """Those of `left_out` that the snapshot has all the same, in whole or in part."""
    withheld: list[str] = field(default_factory=list)
    """Those of `left_out` that are secrets or hold a key. What a lane puts in their place is never offered."""
    unusable_gits: list[str] = field(default_factory=list)
    """Each `.git` of the project that lanes get no stand-in for."""
    ignored_links: list[str] = field(default_factory=list)
    """Those that the snapshot has so that undo can restore them after a direct lane."""


def save_record(folder: Path, record: SnapshotRecord) -> None:
    (folder / "record.json").write_text(json.dumps(asdict(record)))


def _load(location: Path) -> SnapshotRecord:
    try:
        return SnapshotRecord(**json.loads((location / "record.json").read_bytes()))
    except (OSError, ValueError) as error:
        raise FanlaneError(f"The snapshot {shown_path(location.name)} is gone or damaged. Start a new run.") from error


def record_of(snapshot: Snapshot) -> SnapshotRecord:
    return _load(snapshot.location)


def home_of(snapshot: Snapshot) -> Path:
    return snapshot.location.parent.parent


def layer_of(snapshot: Snapshot) -> Layer:
    record = record_of(snapshot)
    written, removed = tuple(record.written.items()), tuple(record.removed)
    return shared(Layer(home_of(snapshot) / record.tree, snapshot.location / "delta", written, removed))


def file_paths(snapshot: Snapshot) -> list[str]:
    """The project's own files: not those that are generated."""
    paths, generated = layer_of(snapshot).file_paths, set(record_of(snapshot).generated)
    return [path for path in paths if not enclosing(path, generated)] if generated else list(paths)


def private_paths(snapshot: Snapshot) -> tuple[str, ...]:
    """What the snapshot has and no commit should."""
    return (*snapshot.included, *snapshot.generated, *record_of(snapshot).ignored_links)


def read_file(snapshot: Snapshot, path: str) -> tuple[Entry, bytes] | None:
    """`None` if the snapshot has no file or link at that path."""
    with explained("The snapshot cannot be read"):
        layer = layer_of(snapshot)
        if not layer.holds_file(path) or ".git" in path.split("/"):
            return None
        content = read_content(Path(layer.locate(path)))
    return Entry(mode_of(content.mode), blob_id(content.data), len(content.data)), content.data


@dataclass(frozen=True)
class SnapshotFiles:
    snapshot: Snapshot

    def entry(self, path: str) -> Entry | None:
        return found[0] if (found := read_file(self.snapshot, path)) else None

    def read(self, path: str) -> bytes | None:
        return found[1] if (found := read_file(self.snapshot, path)) else None


def snapshot_tree(snapshot: Snapshot) -> Path:
    """One folder with all the snapshot's files, to be read only. The first call may have to link them together."""
    layer, whole = layer_of(snapshot), snapshot.location / "whole"
    if not layer.written and not layer.removed:
        return layer.lower
    with explained("The snapshot cannot be laid out"), locked(snapshot.location / "delta"):
        if not whole.exists():
            with building(snapshot.location / "building") as staging:
                copier = Copier()
                layer.lay_out(staging / "files", copier, copier.link)
                (staging / "files").rename(whole)
    return whole


def lease(location: Path) -> None:
    descriptor = os.open(location, os.O_RDONLY | os.O_DIRECTORY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    _leases[location].append(descriptor)


def release_snapshot(snapshot: Snapshot) -> None:
    """Ends the lease that `take_snapshot` gave. Call it once the snapshot is recorded, or no longer wanted."""
    # The lock makes this wait for a pruner that asked what to keep before the snapshot was recorded.
    with suppress(IndexError, FileNotFoundError), locked(home_of(snapshot), shared=True):
        os.close(_leases[snapshot.location].pop())


def prune_snapshots(home: Path, keep: Collection[str] | Callable[[], Collection[str]]) -> None:
    """Removes all but the leased snapshots and those of `keep`.

    Give a function wherever another process may be starting a run. It is asked while no lease can end, so no snapshot
    slips between being leased and being recorded.
    """
    if not home.is_dir():
        return
    with explained("Old snapshots cannot be removed"), locked(home):
        wanted, trees = keep() if callable(keep) else keep, set()
        for location in list(home.glob("snapshots/*")):
            if location.name in wanted or _is_leased(location):
                with suppress(FanlaneError):
                    trees.add(home / _load(location).tree)
            else:
                _discard(home, location)
        remembered = {tree.with_name(name) for tree in trees for name in (CLEARED, MEMORY)}
        for tree in set(home.glob("trees/*/*")) - trees - remembered:
            _discard(home, tree)
        remove_tree(home / "discarded")
        for folder in (*home.glob("trees/*"), home / "trees", home / "snapshots"):
            with suppress(OSError):
                folder.rmdir()


def _is_leased(location: Path) -> bool:
    descriptor = os.open(location, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False


def _discard(home: Path, folder: Path) -> None:
    # Renamed first, so that a kill cannot leave a half-removed folder that looks complete.
    remove_tree(home / "discarded")
    folder.rename(home / "discarded")
