"""Takes out of a scan the files that hold a guarded key, and the untracked files that are secrets."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from fanlane.ecosystems.file_kinds import COMPILED
from fanlane.fs.paths import enclosing
from fanlane.model.keys import Keys
from fanlane.screening.key_free import KeyFree
from fanlane.screening.key_search import holds_key, keyed_files
from fanlane.screening.secret_files import untracked_secrets
from fanlane.workspace.snapshot.layer import FOLDER, UNSURE
from fanlane.workspace.snapshot.notes import listed
from fanlane.workspace.snapshot.scan import Scan

_SEARCHED_ENTRIES, _FEWEST_ENTRIES = 1000, 50
"""Of all the dependency folders together, and of each."""


def withhold_secrets(scan: Scan, chosen: Collection[str]) -> None:
    """They count as ignored from here on, so `chosen` lets them in."""
    for path in sorted(untracked_secrets(scan.source, scan.untracked)):
        if enclosing(path, chosen):
            scan.included.append(path)
        else:
            scan.secrets.append(path)
            scan.ignored.append(path)
            _leave_out(scan, path)


def withhold_keys(scan: Scan, keys: Keys, installed: Path, memory: Path) -> None:
    """A file is left out whole. With the key replaced, accepting a change to it could write over the real one.

    `installed` is where the dependency folders are.
    """
    if keys:
        cleared, clean, root = KeyFree(memory / "files", keys), set(), str(scan.source)
        for path, stamp in list(scan.stamps.items()):
            if stamp == FOLDER:
                continue
            number = hash(stamp)
            if (stamp == UNSURE or number not in cleared.known) and holds_key(f"{root}/{path}", keys):
                scan.keyed.append(path)
                _leave_out(scan, path)
            elif stamp != UNSURE:
                clean.add(number)
        cleared.save(clean)
        for folder in scan.dependencies:
            most = max(_SEARCHED_ENTRIES // len(scan.dependencies), _FEWEST_ENTRIES)
            scan.keyed += (str(file.relative_to(installed)) for file in keyed_files(installed / folder, keys, most))
    keyed = set(scan.keyed)
    scan.included = [path for path in scan.included if path not in keyed]
    scan.generated = [path for path in scan.generated if path not in keyed]
    if scan.secrets:
        scan.notes.append(listed("These untracked files seem to be secrets, so they count as ignored", scan.secrets))
    if scan.keyed:
        scan.notes.append(
            listed("These hold a key that fanlane guards, so lanes do not have them", scan.keyed)
            + " For lanes to get such a file, move the key out of it."
        )


def withhold_builds(scan: Scan) -> None:
    """Leaves out what was installed or compiled for this machine."""
    generated = {path.rstrip("/") for path in scan.generated}
    made = (path for path, stamp in scan.stamps.items() if stamp != FOLDER and enclosing(path, generated))
    compiled = [path for path in made if COMPILED.search(path) and not path.endswith(".wasm")] if generated else []
    for path in compiled:
        _leave_out(scan, path)
    scan.generated = [path for path in scan.generated if path not in compiled]
    scan.foreign, scan.dependencies = [*scan.dependencies, *compiled], []


def _leave_out(scan: Scan, path: str) -> None:
    del scan.stamps[path]
    with suppress(OSError):
        scan.size -= os.lstat(scan.source / path).st_size
