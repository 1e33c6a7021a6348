"""Carries out an accept or an undo: through the editor for open files, and on disk for the rest."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from fanlane.lsp.client import Client
from fanlane.lsp.documents import Document, closed, unsaved
from fanlane.lsp.edits import Landed, rename, rewrite, why_not_in_buffer
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change, Mode
from fanlane.model.text import shown_path
from fanlane.protocol import wire
from fanlane.review.lines import TEXT_LIMIT
from fanlane.service.context import Context
from fanlane.service.ledger import Writing, carry_out
from fanlane.service.seen import Buffers

_TRIES = 3
_MOST_OPENED = 50


@dataclass
class Applied:
    writing: Writing
    in_buffers: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unconfirmed: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _BufferEdit:
    path: str
    document: Document
    after: bytes
    moves_to: str | None = None


async def apply(client: Client, context: Context, plan: Callable[[Buffers], Writing]) -> Applied:
    """When a keystroke gets in first, it plans again. If it fails, it takes its edits back out of the buffers."""
    made: list[tuple[Writing, _BufferEdit]] = []
    try:
        for _ in range(_TRIES):
            documents = dict(client.documents.by_path)
            writing = await asyncio.to_thread(plan, unsaved(documents))
            applied = Applied(writing)
            edits = _route(client, applied, documents)
            for edit in edits:
                if not await _make(client, applied, edit):
                    break
                made.append((writing, edit))
            else:
                return await _finish(client, context, applied, made)
        raise FanlaneError("The editor kept refusing the edit, as it does while you type. Try again.")
    except FanlaneError:
        for writing, edit in reversed(made):
            await _take_out(client, writing.root / edit.path, edit)
        raise


def _route(client: Client, applied: Applied, documents: dict[Path, Document]) -> list[_BufferEdit]:
    """The changes that go through buffers. It refuses to write beneath unsaved work."""
    writing, edits = applied.writing, []
    writing.check_obstacles()
    changes = {change.path: change for change in writing.changes}
    for change in writing.changes:
        path = writing.root / change.path
        if client.documents.is_behind(path):
            raise FanlaneError(
                f"Nothing was written: the editor has not sent its text of {shown_path(change.path)} since the last "
                "edit. Open or save the file, then try again."
            )
        if (document := documents.get(path)) is None:
            if client.can.edits_closed_files and change.old and len(writing.changes) <= _MOST_OPENED:
                document = closed(path, client.uri(path)) if change.old.size <= TEXT_LIMIT else None
                if document and _why_on_disk(client, writing, change, document) is None:
                    edits.append(_BufferEdit(change.path, document, writing.after(change)))
            continue
        target = writing.moves.get(change.path) if document.is_unsaved and client.can.renames else None
        whole = replace(change, new=changes[target].new) if target in changes and target else change
        reason = _why_on_disk(client, writing, whole, document)
        if reason is None:
            edits.append(_BufferEdit(change.path, document, writing.after(whole), target))
        elif document.is_unsaved:
            raise FanlaneError(
                f"Nothing was written: {shown_path(change.path)} has unsaved edits, and this change has to go to "
                f"the file on disk, because {reason}. Save the file, then try again."
            )
        else:
            applied.notes.append(f"{shown_path(change.path)} was changed on disk, because {reason}.")
    # A rename is the one edit that cannot be taken out again.
    return sorted(edits, key=lambda edit: edit.moves_to is not None)


def _why_on_disk(client: Client, writing: Writing, change: Change, document: Document) -> str | None:
    if not (change.old and change.new):
        return "it is created" if change.new else "it is deleted or renamed"
    if change.old.mode != change.new.mode or change.old.mode is Mode.SYMLINK:
        return "its mode changes"
    if max(change.old.size, change.new.size) > TEXT_LIMIT:
        return "it is large"
    before = writing.before(change)
    reason = why_not_in_buffer(before, writing.after(change), client.can)
    return reason or (None if before == document.content else "the editor shows an older version")


async def _make(client: Client, applied: Applied, edit: _BufferEdit) -> bool:
    writing = applied.writing
    label = ("Undo " if writing.undoes else "Accept ") + writing.accept.summary
    if edit.after != edit.document.content:
        landed = await rewrite(client, writing.root / edit.path, edit.document, edit.after, label)
        if landed is Landed.NO:
            return False
        if landed is Landed.UNKNOWN:
            applied.unconfirmed.append(edit.path)
    if edit.moves_to and not await rename(client, edit.document, writing.root / edit.moves_to, label):
        await _take_out(client, writing.root / edit.path, edit)
        raise FanlaneError(f"The editor did not rename {shown_path(edit.path)}. Save it, then try again.")
    return True


async def _take_out(client: Client, path: Path, edit: _BufferEdit) -> None:
    now = client.documents.by_path.get(path)
    if now and now.content == edit.after != edit.document.content:
        await rewrite(client, path, now, edit.document.content, "Take back a failed accept")


async def _finish(
    client: Client, context: Context, applied: Applied, made: list[tuple[Writing, _BufferEdit]]
) -> Applied:
    last = applied.writing
    edited: dict[str, tuple[Writing, Change]] = {}
    for writing, edit in made:
        paths = {edit.path, edit.moves_to}
        edited |= {change.path: (writing, change) for change in writing.changes if change.path in paths}
    on_disk = [change for change in last.changes if change.path not in edited]
    if last.undoes is None and made and made[0][0] is not last:
        # What earlier tries put in belongs to the same accept.
        first = made[0][0].accept
        changes = (*on_disk, *(change for _, change in edited.values()))
        taken = tuple(dict.fromkeys(first.taken + last.accept.taken))
        last = replace(last, accept=replace(first, changes=changes, taken=taken))
    contents = {path: (writing.before(change), writing.after(change)) for path, (writing, change) in edited.items()}
    await asyncio.to_thread(carry_out, context, last, contents)
    if on_disk:
        client.notify(wire.Written(uris=[client.uri(last.root / change.path) for change in on_disk[:1000]]))
    return Applied(
        last, [path for path, (_, change) in edited.items() if change.new], applied.notes, applied.unconfirmed
    )
