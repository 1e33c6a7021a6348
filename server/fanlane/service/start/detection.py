"""Finds the check command that a snapshot's files call for."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from fanlane.model.images import Install
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.snapshot.store import SnapshotFiles, file_paths

if TYPE_CHECKING:
    from fanlane.ecosystems.checks.folder import Folder


def snapshot_folder(snapshot: Snapshot, environ: Mapping[str, str], install: Install | None = None) -> "Folder":
    from fanlane.ecosystems.checks.folder import Folder

    read, installed = cache(SnapshotFiles(snapshot).read), install.environments if install else None
    return Folder(snapshot.project.root, "", file_paths(snapshot), read, environ, installed)


def detect_check(snapshot: Snapshot, environ: Mapping[str, str], install: Install | None = None) -> str | None:
    from fanlane.ecosystems.checks.command import detect_command

    project, root = snapshot.project, snapshot_folder(snapshot, environ, install)
    return detect_command(root.below(project.folder) if project.folder else root)
