"""A snapshot as the detectors of checks and installs read it."""

from collections.abc import Mapping
from functools import cache

from fanlane.ecosystems.checks.folder import Folder
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.snapshot.store import SnapshotFiles, file_paths


def as_folder(snapshot: Snapshot, environ: Mapping[str, str], installed: tuple[str, ...] | None = None) -> Folder:
    read = cache(SnapshotFiles(snapshot).read)
    return Folder(snapshot.project.root, "", file_paths(snapshot), read, environ, installed)
