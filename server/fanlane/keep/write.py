"""The guarded write: the only code that writes the user's project. It is all or nothing, even if it is killed.

A caller that has records of its own stays in step like this:

    with locked(journal):
        for outcome in recover(journal, undo_contents):
            ...  # record it, which may have been done before
            settle(journal, outcome.token)
        receipt = write(root, changes, blobs, journal, undo_contents, token)
        ...  # record it
        settle(journal, token)

A file is replaced, never rewritten, so one with other hard links is refused. Replacing it would break them, and writing
through them could not be all or nothing, and would change files that nobody was shown, such as a package store's.
"""

import io
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from fanlane.fs import syscalls
from fanlane.fs.folder import CHUNK, Folder, unless_gone
from fanlane.fs.paths import basename, parent
from fanlane.keep.entries import checked_chunks
from fanlane.keep.journal import JournalEntry, Phase, load, locked, new_record, record_files, settle
from fanlane.keep.planning import changed_meanwhile, plan_steps
from fanlane.keep.steps import Receipt, WriteStep
from fanlane.keep.swap import Swap
from fanlane.keep.worktree import Worktree
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Change, Entry, Mode
from fanlane.model.text import shown_path

if TYPE_CHECKING:
    from collections.abc import Buffer

__all__ = ["Receipt", "WriteResult", "locked", "recover", "settle", "write"]

# Up to here, syncing each file is quicker than syncing the volume, with all that other programs have written to it.
_FEW = 64


class UndoContents(Blobs, Protocol):
    """The contents that undo needs, on the journal's volume. Each is on the disk once it is stored."""

    def unsynced(self) -> AbstractContextManager[None]:
        """Meanwhile, storing does not wait for the disk."""


@dataclass(frozen=True, slots=True)
class WriteResult:
    """How an unsettled write ended."""

    token: str
    root: Path
    landed: bool
    receipt: Receipt
    """What it did or, if it did not land, would have done."""
    edited: tuple[str, ...]
    """Files of a write that did not land which the user has changed since, and which were left as they are."""
    rescued: tuple[str, ...]
    """New files in the project: earlier versions of `edited` files, and saves made in the instant of a swap."""


def write(
    root: Path,
    changes: Sequence[Change],
    blobs: Blobs,
    journal: Path,
    undo_contents: UndoContents,
    token: str,
    *,
    undoing: Receipt | None = None,
    moves: Mapping[str, str] | None = None,
) -> Receipt:
    """Makes every change or, raising `FanlaneError`, none. Only a write that returns needs to be settled.

    With `undoing`, files and folders get back the attributes in that receipt, and only folders it made are removed.
    `moves` gives the new path of each renamed file, which takes its attributes along.
    """
    root = root.absolute()
    with locked(journal):
        for file in record_files(journal):
            _resume(load(file), undo_contents)
        with _explained(str(root)):
            steps = plan_steps(Worktree(root), changes, undoing, moves or {})
        with nullcontext() if len(steps) <= _FEW else _synced_together(undo_contents, journal):
            for step in steps:
                _save_for_undo(root, step, blobs, undo_contents)
        record = new_record(journal, root, token, steps)
        try:
            _commit(record, blobs)
        except BaseException as error:
            if record.phase is not Phase.COMMITTED:
                _abandon(record, undo_contents)
                raise
            if not isinstance(error, FanlaneError):
                raise
        # The write has landed. If the tidying fails, the record stays for `recover` to try again.
        with suppress(OSError):
            _finish(record, undo_contents)
        return Receipt(record.steps)


def recover(journal: Path, undo_contents: Blobs) -> tuple[WriteResult, ...]:
    """Ends every interrupted write, and reports every write that has not been settled, oldest first."""
    if not record_files(journal):
        return ()
    with locked(journal):
        outcomes = [_resume(load(file), undo_contents) for file in record_files(journal)]
    return tuple(filter(None, outcomes))


def _swaps(record: JournalEntry) -> list[Swap]:
    nonce = record.nonce
    return [Swap(record.root, step, f"{nonce}-{index}") for index, step in enumerate(record.steps)]


def _commit(record: JournalEntry, blobs: Blobs) -> None:
    journal, few = str(record.file.parent), len(record.steps) <= _FEW
    with _explained(journal):
        record.save()
    staged = []
    for swap in _swaps(record):
        with _explained(swap.step.path):
            staged.append(swap.stage(blobs, durable=few))
    with _explained(str(record.root)):
        _sync(record)
    with _explained(journal):
        if tuple(staged) != record.steps:
            record.steps = tuple(staged)
            record.save()
        record.enter(Phase.SWAPPING)
    swaps = _swaps(record)
    for swap in swaps:
        with _explained(swap.step.path):
            swap.advance()
    with _explained(str(record.root)):
        _sync(record)
    # As late as can be, so that it also catches a program that had the file open.
    for swap in swaps:
        with _explained(swap.step.path):
            if not swap.displaced_as_expected():
                raise changed_meanwhile(swap.step.path)
    with _explained(journal):
        record.enter(Phase.COMMITTED)


def _abandon(record: JournalEntry, undo_contents: Blobs) -> None:
    if not record.file.exists():
        return
    try:
        _finish(record, undo_contents)
        record.file.unlink()
    except OSError as error:
        raise _stuck(record, error) from error


def _resume(record: JournalEntry, undo_contents: Blobs) -> WriteResult | None:
    if not record.root.is_dir() and record.phase not in (Phase.LANDED, Phase.FAILED):
        # Its volume may be mounted again.
        return None
    try:
        rescued = _finish(record, undo_contents)
    except OSError as error:
        raise _stuck(record, error) from error
    landed, receipt, worktree = record.phase is Phase.LANDED, Receipt(record.steps), Worktree(record.root)
    edited = () if landed else tuple(each.path for each in receipt.changes if worktree.entry(each.path) != each.old)
    return WriteResult(record.token, record.root, landed, receipt, edited, tuple(rescued))


def _finish(record: JournalEntry, undo_contents: Blobs) -> list[str]:
    """Takes a write from any phase to its end: back before the commit, forward after it."""
    swaps, rescued = _swaps(record), []
    if record.phase is Phase.STAGING:
        for swap in swaps:
            swap.drop_staged()
        record.enter(Phase.FAILED)
    if record.phase is Phase.SWAPPING:
        for swap in reversed(swaps):
            swap.retreat(undo_contents)
        _sync(record)
        record.enter(Phase.REVERTED)
    if record.phase in (Phase.COMMITTED, Phase.REVERTED):
        landed = record.phase is Phase.COMMITTED
        rescued = [path for swap in swaps for path in swap.tidy(landed)]
        record.enter(Phase.LANDED if landed else Phase.FAILED)
    return rescued


def _sync(record: JournalEntry) -> None:
    if len(record.steps) > _FEW:
        syscalls.sync_volume(record.root)
        return
    for path in {folder for step in record.steps for folder in (step.home, parent(step.path))}:
        with unless_gone(), Folder.at(record.root, path) as folder:
            folder.sync()


@contextmanager
def _synced_together(undo_contents: UndoContents, journal: Path) -> Iterator[None]:
    with undo_contents.unsynced():
        yield
    with _explained(str(journal)):
        syscalls.sync_volume(journal)


def _save_for_undo(root: Path, step: WriteStep, blobs: Blobs, undo_contents: Blobs) -> None:
    with _explained(f"The copy of {step.path} for undo"):
        if isinstance(step.old, Entry) and _save_old(root, step.path, step.old, undo_contents) != step.old.oid:
            raise changed_meanwhile(step.path)
        if isinstance(step.new, Entry) and undo_contents is not blobs:
            if step.new.size <= CHUNK:
                undo_contents.put(b"".join(checked_chunks(step.new, blobs)))
            else:
                undo_contents.put_file(io.BufferedReader(_Stream(checked_chunks(step.new, blobs))), step.new.size)


def _save_old(root: Path, path: str, old: Entry, undo_contents: Blobs) -> str | None:
    """`None` if the file has become shorter."""
    with Folder.at(root, parent(path)) as folder, folder.content(basename(path), old.mode) as file, suppress(EOFError):
        if old.mode is Mode.SYMLINK:
            return undo_contents.put(file.read())
        return undo_contents.put(file.read(old.size)) if old.size <= CHUNK else undo_contents.put_file(file, old.size)
    return None


class _Stream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "Buffer") -> int:
        room, rest = memoryview(buffer), self._rest or memoryview(next(self._chunks, b""))
        size = min(len(room), len(rest))
        room[:size], self._rest = rest[:size], rest[size:]
        return size


@contextmanager
def _explained(path: str) -> Iterator[None]:
    try:
        yield
    except FileExistsError as error:
        raise FanlaneError(
            f"{shown_path(path)} cannot be written: something else has taken that name, perhaps in another letter "
            "case. Nothing was changed. Clear the way, or leave that file out."
        ) from error
    except OSError as error:
        raise FanlaneError(
            f"{shown_path(path)} cannot be written ({error.strerror}). Nothing was changed. "
            "Put that right, then try again."
        ) from error


def _stuck(record: JournalEntry, error: OSError) -> FanlaneError:
    return FanlaneError(
        f"A write to {shown_path(str(record.root))} was interrupted and cannot be cleared up yet ({error.strerror}). "
        "Leave its .fanlane-* files, which hold your earlier versions. Put that right, then try again."
    )
