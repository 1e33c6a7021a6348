"""Carries out an accept or an undo, so that the project and the undo log agree even after a kill."""

import secrets
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from fanlane.keep.journal import record_files
from fanlane.keep.write import Receipt, WriteResult, locked, recover, settle, write
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change
from fanlane.model.run import Accept
from fanlane.model.text import shown_path
from fanlane.review.draft import Draft
from fanlane.review.place import Placed
from fanlane.service.context import Context
from fanlane.service.review.working_copy import WorkingCopy
from fanlane.store.accepts import UNDO_DEPTH, Intent


@dataclass(frozen=True)
class Writing:
    """An accept or an undo that has been worked out and not yet written."""

    root: Path
    accept: Accept
    changes: tuple[Change, ...]
    draft: Draft
    """It holds the new contents."""
    seen: WorkingCopy
    fingerprint: str
    undoes: int | None = None
    chosen: tuple[Placed, ...] = ()
    moves: Mapping[str, str] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    is_mix: bool = False
    """Whether it leaves the project with anything but one lane's whole work."""
    copies: Mapping[Path, bytes] = field(default_factory=dict)
    """To be saved first, by where they go: files of which an undo replaces more than the accept wrote."""

    def before(self, change: Change) -> bytes:
        return (self.draft.original(change.path) if change.old else None) or b""

    def after(self, change: Change) -> bytes:
        return self.draft.read(change.new.oid) if change.new else b""

    def check_obstacles(self) -> None:
        removed = {change.path for change in self.changes if change.new is None}
        for change in self.changes:
            if reason := self.seen.disk.obstacle(change, removed):
                raise FanlaneError(
                    f"Nothing was written: {shown_path(change.path)} cannot be, because {reason}. "
                    "Clear the way, or leave that file out."
                )


class UndoContents:
    """Stores what undo needs of the files that an editor changes. The disk and the editor work at the same time."""

    def __init__(self, context: Context, root: Path) -> None:
        self._kept, self._threads = context.home.undo_contents(root), ThreadPoolExecutor(2)
        self._stored: list[Future[str]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(cancel_futures=True)

    def store(self, writing: Writing, paths: Collection[str]) -> None:
        for change in writing.changes:
            if change.path in paths:
                for content in (writing.before(change), writing.after(change)):
                    self._stored.append(self._threads.submit(self._kept.put, content))

    def wait(self) -> None:
        """Returns once all of it is safe on disk. Only then may the accept be logged."""
        for each in self._stored:
            each.result()


@contextmanager
def exclusively(context: Context, root: Path) -> Iterator[None]:
    """Keeps other windows and commands from writing to a project between a plan and its carrying out."""
    with locked(context.home.journal(root)):
        yield


def carry_out(context: Context, writing: Writing, edited: Collection[str] = ()) -> None:
    """Writes and logs. `edited` are the files that an editor has changed already, whose `UndoContents` are stored."""
    if writing.undoes is None and not (writing.accept.taken or writing.accept.displaced):
        return
    root, token = writing.root, secrets.token_hex(8)
    journal, kept = context.home.journal(root), context.home.undo_contents(root)
    intent = Intent(root, writing.accept, writing.undoes)
    on_disk = [change for change in writing.changes if change.path not in edited]
    with locked(journal):
        if not on_disk:
            _record(context, intent, None)
            return
        context.store.accepts.intend(token, intent)
        undoing = Receipt.from_json(writing.accept.receipt) if writing.accept.receipt else None
        try:
            receipt = write(root, on_disk, writing.draft, journal, kept, token, undoing=undoing, moves=writing.moves)
        except FanlaneError:
            context.store.accepts.take_intent(token)
            raise
        _settle(context, root, token, receipt)


def finish_writes(context: Context, root: Path) -> bool:
    """Completes or reverts any write to a project that was killed. Returns whether there was one."""
    journal = context.home.journal(root)
    if not record_files(journal):
        return False
    with locked(journal):
        for outcome in recover(journal, context.home.undo_contents(root)):
            context.warn(_account_of(outcome))
            _settle(context, root, outcome.token, outcome.receipt if outcome.landed else None)
    return True


def prune_undo(context: Context, root: Path) -> None:
    """Drops the contents that no entry of the project's undo log needs."""
    kept = context.home.undo_contents(root)
    if kept.folder.exists():
        with exclusively(context, root):
            kept.retain(context.store.accepts.contents(root))


def _account_of(outcome: WriteResult) -> str:
    told = [f"A write to the project was interrupted, and has been {'completed' if outcome.landed else 'taken back'}."]
    if outcome.edited:
        told.append(f"You have edited these since, so they stay as they are: {_names(outcome.edited)}.")
    if outcome.rescued:
        told.append(f"Other versions of your files are saved as: {_names(outcome.rescued)}.")
    return " ".join(told)


def _names(paths: Sequence[str]) -> str:
    return ", ".join(map(shown_path, paths))


def _settle(context: Context, root: Path, token: str, receipt: Receipt | None) -> None:
    with context.store.database.transaction():
        if (intent := context.store.accepts.take_intent(token)) and receipt:
            _record(context, intent, receipt)
    settle(context.home.journal(root), token)


def _record(context: Context, intent: Intent, receipt: Receipt | None) -> None:
    store, entry = context.store, intent.accept
    with store.database.transaction():
        if intent.undoes is None:
            number = store.accepts.push(intent.project, replace(entry, receipt=receipt.to_json() if receipt else None))
            store.hunks.set_accepted(entry.run, dict.fromkeys(entry.displaced) | dict.fromkeys(entry.taken, number))
            store.hunks.adjust(entry.run, number, entry.adjusted)
            if number % UNDO_DEPTH == 0:
                prune_undo(context, intent.project)
        else:
            store.accepts.drop(intent.undoes)
            store.hunks.drop_adjustments(entry.run, intent.undoes)
            store.hunks.set_accepted(entry.run, dict.fromkeys(entry.taken) | dict(entry.displaced))
        store.runs.change(entry.run, lambda facts: replace(facts, decisions=facts.decisions + 1))
