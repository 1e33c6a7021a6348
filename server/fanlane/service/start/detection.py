"""Finds the check command that a snapshot's files call for."""

from collections.abc import Mapping

from fanlane.model.images import Install
from fanlane.model.snapshot import Snapshot


def detect_check(snapshot: Snapshot, environ: Mapping[str, str], install: Install | None = None) -> str | None:
    from fanlane.ecosystems.checks.command import detect_command
    from fanlane.workspace.snapshot.as_folder import as_folder

    folder, root = snapshot.project.folder, as_folder(snapshot, environ, install.environments if install else None)
    return detect_command(root.below(folder) if folder else root)
