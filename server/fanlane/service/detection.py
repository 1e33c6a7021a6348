"""Finds the check command that a snapshot's files call for."""

from collections.abc import Mapping

from fanlane.model.snapshot import Snapshot
from fanlane.workspace.keep.present import Present
from fanlane.workspace.shelf import file_paths, read_file


def detect_check(snapshot: Snapshot, environ: Mapping[str, str]) -> str | None:
    from fanlane.compare.detect import detect_command

    prefix, present = snapshot.project.folder + "/" * bool(snapshot.project.folder), Present(snapshot.project.root)

    def read(name: str) -> bytes | None:
        if found := read_file(snapshot, prefix + name):
            return found[1]
        is_dependency = any((prefix + name).startswith(folder.rstrip("/") + "/") for folder in snapshot.dependencies)
        return present.read(prefix + name) if is_dependency else None

    return detect_command(read, [path.removeprefix(prefix) for path in file_paths(snapshot) if path.startswith(prefix)])
