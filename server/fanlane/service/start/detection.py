"""Finds the check command that a snapshot's files call for."""

from collections.abc import Mapping
from functools import cache

from fanlane.model.snapshot import Snapshot
from fanlane.workspace.snapshot.store import SnapshotFiles, file_paths


def detect_check(snapshot: Snapshot, environ: Mapping[str, str]) -> str | None:
    from fanlane.ecosystems.checks.command import detect_command
    from fanlane.ecosystems.checks.folder import Folder

    project = snapshot.project
    root = Folder(project.root, "", file_paths(snapshot), cache(SnapshotFiles(snapshot).read), environ)
    return detect_command(root.below(project.folder) if project.folder else root)
