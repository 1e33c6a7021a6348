"""What the user adds to a snapshot: ignored files by name, and the editor's unsaved buffers."""

import glob
import os
import stat
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from fanlane.fs.copy import MemoryFile
from fanlane.fs.paths import ancestors, enclosing, parent
from fanlane.model.errors import UsageError
from fanlane.model.keys import Keys
from fanlane.model.text import shown_path
from fanlane.screening.secret_files import holds_secret, is_untracked_secret
from fanlane.workspace.git.ignore import ignored
from fanlane.workspace.snapshot.layer import FOLDER, UNSURE
from fanlane.workspace.snapshot.notes import listed
from fanlane.workspace.snapshot.scan import Scan


def expand_includes(root: Path, patterns: Sequence[str]) -> tuple[set[str], list[str]]:
    """The paths that the patterns name, and a note for each pattern that names none."""
    chosen: set[str] = set()
    notes = []
    for pattern in patterns:
        inner = os.path.relpath(os.path.join(root, pattern), root) if pattern and "\0" not in pattern else "."
        if inner == "." or {"..", ".git"} & set(inner.split("/")):
            raise UsageError(
                f"'{shown_path(pattern)}' cannot be included. Name a file or folder inside the project and outside "
                ".git, such as .env. For a path elsewhere, use the setting `mounts`."
            )
        exact = os.path.lexists(root / inner)
        found = [inner] if exact else glob.glob(inner, root_dir=root, recursive=True, include_hidden=True)
        chosen.update(path.rstrip("/") for path in found)
        if not found:
            notes.append(f"Nothing matches {shown_path(pattern)}, which was to be included.")
    return chosen, notes


def add_buffers(scan: Scan, buffers: Mapping[str, bytes], chosen: Collection[str], keys: Keys) -> list[str]:
    """Returns the paths whose buffer differs from the disk. That of an ignored file stays out, as the file does."""
    unsaved, generated = [], {path.rstrip("/") for path in scan.generated}
    held = []
    for name, data in buffers.items():
        # The editor would save through a link, so the buffer belongs to the link's target.
        file = Path(os.path.realpath(scan.source / name))
        if not file.parent.is_relative_to(scan.source):
            continue
        path = file.relative_to(scan.source).as_posix()
        if enclosing(path, generated) and holds_secret(path, data):
            continue
        mode, size = stat.S_IFREG | 0o644, 0
        if scan.stamps.get(path, FOLDER) != FOLDER:
            try:
                found = file.lstat()
                mode, size = found.st_mode, found.st_size
                if not stat.S_ISREG(mode) or (size == len(data) and file.read_bytes() == data):
                    continue
            except OSError:
                continue
        elif not _can_be_new(scan, path):
            continue
        is_untracked = path in scan.untracked or path not in scan.stamps
        is_secret = is_untracked and is_untracked_secret(path, data)
        if keys.found_in(data) or (is_secret and not enclosing(path, chosen)):
            held.append(path)
            continue
        if is_secret and path not in scan.included:
            scan.included.append(path)
        scan.add_folder(parent(path))
        scan.stamps[path], scan.made[path] = UNSURE, MemoryFile(data, mode)
        scan.size += len(data) - size
        unsaved.append(path)
    if held:
        scan.notes.append(listed("Your unsaved text holds a key or a secret, so lanes get only what is saved of", held))
    return sorted(unsaved)


def _can_be_new(scan: Scan, path: str) -> bool:
    if ".git" in path.split("/") or os.path.lexists(scan.source / path):
        return False
    if any(scan.stamps.get(folder, FOLDER) != FOLDER for folder in ancestors(path)):
        return False
    part = scan.part_of(path)
    return not ignored(part.git, [part.inner(path)])
