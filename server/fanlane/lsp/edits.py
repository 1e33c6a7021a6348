"""Changes an editor's buffer, and believes only the text that the editor sends back."""

import asyncio
from enum import Enum, auto
from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from fanlane.lsp.client import Abilities, Client, span
from fanlane.lsp.documents import OpenDocument
from fanlane.model.errors import FanlaneError
from fanlane.model.text import one_line
from fanlane.review.lines import (
    BOM,
    Edit,
    Lines,
    diff,
    distance,
    is_text,
    line_ending,
    shared_ends,
    split,
    with_ending,
)

_ECHO_SECONDS = 3
_REPLY_SECONDS = 60


class Landed(Enum):
    YES = auto()
    NO = auto()
    UNKNOWN = auto()
    """The editor said yes, and has not sent the new text."""


def why_not_in_buffer(before: bytes, after: bytes, can: Abilities) -> str | None:
    """Why an edit would not give exactly these bytes once it is saved."""
    if not (is_text(before) and is_text(after)):
        return "it is not UTF-8 text"
    endings = {line_ending(before), line_ending(after)} - {"none"}
    if "mixed" in endings or any(b"\r" in with_ending(content, "lf") for content in (before, after)):
        return "its line endings are mixed"
    if len(endings) > 1 or (line_ending(before), line_ending(after)) == ("none", "crlf"):
        return "its line endings change"
    if before.startswith(BOM) != after.startswith(BOM):
        return "its byte order mark changes"
    if can.holds_lines and (before.endswith(b"\n") != after.endswith(b"\n") or {before, after} & {b"", BOM}):
        return "the way it ends changes"
    return None


def text_edits(before: bytes, after: bytes, can: Abilities) -> list[types.TextEdit]:
    """Only the lines that differ are compared, with one more on each side, so that a large file costs little."""
    head, tail = shared_ends(before, after)
    head = before.rfind(b"\n", 0, max(head - 1, 0)) + 1
    tail = len(before) - (before.find(b"\n", len(before) - tail) + 1 or len(before))
    first, old, new = before.count(b"\n", 0, head), before[head : len(before) - tail], after[head : len(after) - tail]
    lines, same_end = split(old), bool(old and new) and old.endswith(b"\n") == new.endswith(b"\n")
    edits = [_text_edit(edit, lines, same_end, not tail, can) for edit in diff(lines, split(new))]
    for edit in edits:
        edit.range.start.line += first
        edit.range.end.line += first
    return edits


def _text_edit(edit: Edit, old: Lines, same_end: bool, is_last: bool, can: Abilities) -> types.TextEdit:
    def end_of(line: int) -> types.Position:
        return types.Position(line=line, character=can.width(old[line].decode().rstrip("\r\n")))

    text, place = b"".join(edit.new).decode(), span(edit.start, edit.end)
    if edit.end == len(old) and old and is_last:
        if same_end:
            # Editors disagree about the position after the last line, so the edit stays before the final newline.
            place.end = end_of(len(old) - 1)
            if edit.start:
                place.start = end_of(edit.start - 1)
                text = ("\r\n" if old[edit.start - 1].endswith(b"\r\n") else "\n") + text
            text = text.removesuffix("\n").removesuffix("\r") if old[-1].endswith(b"\n") else text
        elif not old[-1].endswith(b"\n"):
            place.end = end_of(len(old) - 1)
    return types.TextEdit(range=place, new_text=text)


async def rewrite(client: Client, path: Path, document: OpenDocument, after: bytes, label: str) -> Landed:
    """One versioned edit for one document: Neovim checks the version of the first document only."""
    if document.version == 0 and client.can.holds_lines:
        # It does not check version 0 at all. An edit that changes nothing gets the buffer a real version.
        await _send(client, document, [types.TextEdit(range=span(0), new_text="")], label)
        now = await client.documents.next_version(path, document, _ECHO_SECONDS)
        if now is None or now.text != document.text:
            return Landed.NO
        document = now
    hidden = b"" if document.text.startswith("\ufeff") else BOM
    before, wanted = document.content.removeprefix(hidden), after.removeprefix(hidden)
    edits = await asyncio.to_thread(text_edits, before, wanted, client.can)
    current = client.documents.by_path.get(path)
    if (current and current.version) != document.version:
        return Landed.NO
    applied = await _send(client, document, edits, label)
    now = await client.documents.next_version(path, document, _ECHO_SECONDS if applied else 0.5)
    if now is None or not applied:
        return Landed.NO
    if (now.version, now.text) == (document.version, document.text):
        client.documents.unconfirmed[path] = document.saved.stamp
        return Landed.UNKNOWN
    if now.text == document.text:
        raise FanlaneError("The edit is not in the buffer: it was undone at once, or the editor skipped it.")
    # Neovim also says "applied" of an edit that it skipped, and the user may have typed on since.
    if now.content == after:
        return Landed.YES
    is_in = await asyncio.to_thread(_is_closer, now.content.removeprefix(hidden), wanted, before)
    return Landed.YES if is_in else Landed.NO


def _is_closer(content: bytes, wanted: bytes, before: bytes) -> bool:
    lines = split(content)
    return distance(split(wanted), lines) < distance(split(before), lines)


async def rename(client: Client, document: OpenDocument, target: Path, label: str) -> bool:
    move = types.RenameFile(old_uri=document.uri, new_uri=client.uri(target))
    applied = await _apply(client, types.WorkspaceEdit(document_changes=[move]), label)
    return applied and await asyncio.to_thread(target.exists)


async def _send(client: Client, document: OpenDocument, edits: list[types.TextEdit], label: str) -> bool:
    if not client.can.versioned_edits:
        return await _apply(client, types.WorkspaceEdit(changes={document.uri: edits}), label)
    name = types.OptionalVersionedTextDocumentIdentifier(uri=document.uri, version=document.version)
    change = types.TextDocumentEdit(text_document=name, edits=edits)
    return await _apply(client, types.WorkspaceEdit(document_changes=[change]), label)


async def _apply(client: Client, edit: types.WorkspaceEdit, label: str) -> bool:
    request = client.server.workspace_apply_edit_async(types.ApplyWorkspaceEditParams(edit=edit, label=label))
    try:
        return (await asyncio.wait_for(request, _REPLY_SECONDS)).applied
    except (TimeoutError, JsonRpcException) as error:
        why = one_line(str(error)) or "it did not answer"
        raise FanlaneError(
            f"The editor did not apply the edit ({why}). Try again, or accept from a terminal."
        ) from None
