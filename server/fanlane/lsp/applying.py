"""The part of an accept or an undo that goes through the editor: that of open files."""

import asyncio
from collections.abc import Coroutine, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fanlane.lsp.client import Client
from fanlane.lsp.documents import OpenDocument, unsaved
from fanlane.lsp.edits import Landed, rename, rewrite, why_not_in_buffer
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Change, Mode
from fanlane.model.text import shown_path
from fanlane.review.lines import TEXT_LIMIT
from fanlane.service.review.applying import Announce, Edited
from fanlane.service.review.intents import Writing
from fanlane.service.review.working_copy import Buffers


@dataclass(frozen=True)
class _BufferEdit:
    path: str
    document: OpenDocument
    after: bytes
    moves_to: str | None = None


class OpenBuffers:
    """The `Editor` of one accept or undo. The service calls it from a thread, and it works on the loop."""

    def __init__(self, client: Client) -> None:
        self._client, self._loop = client, asyncio.get_running_loop()
        self._documents: Mapping[Path, OpenDocument] = {}
        self._made: list[tuple[Path, _BufferEdit]] = []
        self.edited: set[str] = set()
        self.notes: list[str] = []
        self.unconfirmed: list[str] = []

    def buffers(self) -> Buffers:
        self._documents = self._client.documents.by_path
        return unsaved(self._documents)

    def edit(self, writing: Writing, announce: Announce) -> Edited:
        self.notes = []
        paths: set[str] = set()
        edits = _route(self._client, writing, self._documents, self.notes)
        announce({path for edit in edits for path in (edit.path, edit.moves_to) if path})
        for edit in edits:
            landed = self._wait(_make(self._client, writing, edit))
            if landed is Landed.NO:
                return Edited(paths, is_complete=False)
            if landed is Landed.UNKNOWN:
                self.unconfirmed.append(edit.path)
            self._made.append((writing.root / edit.path, edit))
            paths.update(filter(None, (edit.path, edit.moves_to)))
            self.edited |= paths
        return Edited(paths)

    def take_out(self) -> None:
        for path, edit in reversed(self._made):
            self._wait(_take_out(self._client, path, edit))

    def _wait[T](self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


def _route(
    client: Client, writing: Writing, documents: Mapping[Path, OpenDocument], notes: list[str]
) -> list[_BufferEdit]:
    """The changes that go through buffers. It refuses to write beneath unsaved work."""
    edits = []
    changes = {change.path: change for change in writing.changes}
    for change in writing.changes:
        path = writing.root / change.path
        if client.documents.is_behind(path):
            raise FanlaneError(
                f"Nothing was written: the editor has not sent its text of {shown_path(change.path)} since the last "
                "edit. Open or save the file, then try again."
            )
        if (document := documents.get(path)) is None:
            # An edit of it could have no version, and an editor may apply that to unsaved text that it never sent.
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
            notes.append(f"{shown_path(change.path)} was changed on disk, because {reason}.")
    # A rename is the one edit that cannot be taken out again.
    return sorted(edits, key=lambda edit: edit.moves_to is not None)


def _why_on_disk(client: Client, writing: Writing, change: Change, document: OpenDocument) -> str | None:
    if not (change.old and change.new):
        return "it is created" if change.new else "it is deleted or renamed"
    if change.old.mode != change.new.mode or change.old.mode is Mode.SYMLINK:
        return "its mode changes"
    if max(change.old.size, change.new.size) > TEXT_LIMIT:
        return "it is large"
    before = writing.before(change)
    reason = why_not_in_buffer(before, writing.after(change), client.can)
    return reason or (None if before == document.content else "the editor shows an older version")


async def _make(client: Client, writing: Writing, edit: _BufferEdit) -> Landed:
    landed = Landed.YES
    label = ("Undo " if writing.undoes else "Accept ") + writing.accept.summary
    if edit.after != edit.document.content:
        landed = await rewrite(client, writing.root / edit.path, edit.document, edit.after, label)
        if landed is Landed.NO:
            return landed
    if edit.moves_to and not await rename(client, edit.document, writing.root / edit.moves_to, label):
        await _take_out(client, writing.root / edit.path, edit)
        raise FanlaneError(f"The editor did not rename {shown_path(edit.path)}. Save it, then try again.")
    return landed


async def _take_out(client: Client, path: Path, edit: _BufferEdit) -> None:
    now = client.documents.by_path.get(path)
    if now and now.content == edit.after != edit.document.content:
        await rewrite(client, path, now, edit.document.content, "Take back a failed accept")
