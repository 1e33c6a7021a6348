"""Which files hold an accept that an editor's window has not saved.

Each window has one record, and holds its file lock. The kernel frees that however the window ends.
"""

import fcntl
import json
import os
import secrets
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from fanlane.store.paths import Paths

type UnsavedFiles = Mapping[Path, Collection[str]]
"""For each file, the hunks that the store calls accepted and that its buffer does not hold after all."""


def _folder(home: Paths) -> Path:
    return home.state / "unsaved"


class OwnRecord:
    def __init__(self, home: Paths) -> None:
        self._home, self._held = home, -1
        self._path = _folder(home) / f"{os.getpid()}-{secrets.token_hex(6)}.json"

    def write(self, files: UnsavedFiles) -> None:
        earlier = self._held
        if files:
            self._path.parent.mkdir(exist_ok=True)
            # It is locked before it gets its name, so that nobody takes it for a dead window's.
            with (draft := self._path.with_suffix(".new")).open("w") as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                json.dump({str(path): sorted(undone) for path, undone in files.items()}, file)
                file.flush()
                draft.replace(self._path)
                self._held = os.dup(file.fileno())
        else:
            self._path.unlink(missing_ok=True)
            self._held = -1
        if earlier >= 0:
            os.close(earlier)
        os.utime(self._home.database)  # Other windows wake on that.


def others_records(home: Paths) -> UnsavedFiles:
    """Those of other processes that are alive, as one. A dead one's record is removed."""
    found: dict[Path, set[str]] = {}
    for record in _folder(home).glob("*.json"):
        if not record.name.startswith(f"{os.getpid()}-"):
            with suppress(FileNotFoundError, ValueError):
                for name, undone in _read(record).items():
                    found[Path(name)] = found.get(Path(name), set(undone)) & set(undone)
    return found


def _read(record: Path) -> dict[str, list[str]]:
    while True:
        with record.open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return dict(json.load(file))
            if os.fstat(file.fileno()).st_nlink:  # Or else its window has just put a newer one in its place.
                record.unlink()
                return {}
