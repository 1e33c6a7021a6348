"""How the user's project has changed since a snapshot."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from fanlane.model.files import Blobs, Change, Entry, Mode
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.changes import collect
from fanlane.workspace.lane import prepare_direct
from fanlane.workspace.layer import UNSURE
from fanlane.workspace.shelf import SnapshotFiles, layer_of, read_file, record_of


def changes_since(snapshot: Snapshot, scratch: Path, buffers: Mapping[str, bytes], blobs: Blobs) -> list[Change]:
    """With unsaved buffers in place of their files. It only reads the project, as it would a direct lane's work."""
    prepare_direct(replace(snapshot, unsaved=(), revision=None), scratch)
    changes = {change.path: change for change in collect(snapshot, scratch, blobs).changes}
    for path, content in buffers.items():
        found = read_file(snapshot, path)
        if found is None and _is_left_out(snapshot, path):
            continue
        old = replace(found[0], oid=blobs.put(found[1])) if found else None
        now = changes[path].new if path in changes else old
        mode = Mode.EXECUTABLE if now and now.mode is Mode.EXECUTABLE else Mode.FILE
        changes[path] = Change(path, old, Entry(mode, blobs.put(content), len(content)))
    return [change for change in changes.values() if change.old != change.new]


def differing(one: Snapshot, other: Snapshot) -> list[str]:
    """The files that two snapshots of a project do not have alike."""
    first, second = layer_of(one).stamps, layer_of(other).stamps
    alike = {path for path, stamp in first.items() if stamp != UNSURE and stamp == second.get(path)}
    paths = (first.keys() | second.keys()) - alike
    return sorted(path for path in paths if SnapshotFiles(one).entry(path) != SnapshotFiles(other).entry(path))


def _is_left_out(snapshot: Snapshot, path: str) -> bool:
    record = record_of(snapshot)
    names = (*record.left_out, *record.dependencies)
    return ".git" in path.split("/") or any(f"{path}/".startswith(f"{name}/") for name in names)
