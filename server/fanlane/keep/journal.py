"""The record of writes in progress, outside the project: a file each, whose suffix is its phase.

A change of phase is a rename, which is atomic and needs no free space.
"""

import hashlib
import json
import os
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from fanlane.fs.folder import Folder
from fanlane.fs.locks import take_lock
from fanlane.keep.steps import Receipt, WriteStep
from fanlane.model.errors import FanlaneError


class Phase(StrEnum):
    STAGING = ".staging"
    """New files are being made under temporary names."""
    SWAPPING = ".swapping"
    """They are taking their places. This is the only phase in which the project is a mix of old and new."""
    COMMITTED = ".committed"
    REVERTED = ".reverted"
    """In these two, the project is all new or all old, and temporary files remain."""
    LANDED = ".landed"
    FAILED = ".failed"


@dataclass(slots=True)
class JournalEntry:
    file: Path
    root: Path
    token: str
    steps: tuple[WriteStep, ...]

    @property
    def phase(self) -> Phase:
        return Phase(self.file.suffix)

    @property
    def nonce(self) -> str:
        return self.file.stem.rpartition("-")[2]

    def save(self) -> None:
        # One name serves every writer, since they hold the lock.
        incoming = self.file.with_name("incoming")
        with incoming.open("w") as file:
            file.write(json.dumps([str(self.root), self.token]) + "\n" + Receipt(self.steps).to_json())
            file.flush()
            os.fsync(file.fileno())
        self._rename(incoming, self.file)

    def enter(self, phase: Phase) -> None:
        self._rename(self.file, self.file.with_suffix(phase))

    def _rename(self, source: Path, destination: Path) -> None:
        self.file = source.replace(destination)
        with Folder.at(destination.parent) as folder:
            folder.sync()


def new_record(journal: Path, root: Path, token: str, steps: tuple[WriteStep, ...]) -> JournalEntry:
    name = f"{time.time_ns()}-{_digest(token)}-{secrets.token_hex(6)}{Phase.STAGING}"
    return JournalEntry(journal / name, root, token, steps)


def record_files(journal: Path) -> list[Path]:
    """Oldest first."""
    try:
        return sorted(file for file in journal.iterdir() if file.suffix in Phase)
    except FileNotFoundError:
        return []


def load(file: Path) -> JournalEntry:
    try:
        heading, steps = file.read_text().split("\n")
        root, token = json.loads(heading)
        return JournalEntry(file, Path(root), token, Receipt.from_json(steps).steps)
    except (ValueError, TypeError, LookupError) as error:
        raise FanlaneError(
            f"{file}, the record of an interrupted write, is damaged. Look over the project, where files named "
            ".fanlane-*.old are your earlier versions, then delete the record."
        ) from error


def settle(journal: Path, token: str) -> None:
    """Forgets a finished write, once the caller has recorded how it ended."""
    with locked(journal):
        for file in journal.glob(f"*-{_digest(token)}-*"):
            if file.suffix in (Phase.LANDED, Phase.FAILED):
                file.unlink()


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="surrogatepass")).hexdigest()[:32]


_held: set[tuple[int, int, Path]] = set()


@contextmanager
def locked(journal: Path) -> Iterator[None]:
    """Shuts out every other process and thread that uses this journal. The holder may enter it again."""
    holder = (os.getpid(), threading.get_ident(), journal.resolve())
    if holder in _held:
        yield
        return
    try:
        journal.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = (journal / "lock").open("a")
    except OSError as error:
        raise FanlaneError(
            f"{journal} cannot be written ({error.strerror}). Check its permissions and disk."
        ) from error
    with file:
        take_lock(file.fileno(), "writing to this project")
        _held.add(holder)
        try:
            yield
        finally:
            _held.remove(holder)
