"""The editor's open files, and which of them hold unsaved work. LSP does not say, so it is worked out from the disk."""

import asyncio
import contextlib
import os
import re
import stat
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from fanlane.lsp.tasks import Worker
from fanlane.lsp.uris import real_path
from fanlane.review.lines import BOM, TEXT_LIMIT, is_text, line_ending, with_ending

type Stamp = tuple[int, ...] | None


def stamp(path: Path) -> Stamp:
    """Changes when the file does."""
    try:
        found = os.lstat(path)
    except (OSError, ValueError):
        return None
    return found.st_ino, found.st_mode, found.st_size, found.st_mtime_ns, found.st_ctime_ns


@dataclass(frozen=True)
class Saved:
    stamp: Stamp
    content: bytes
    is_utf8: bool
    shown_as: str | None = None
    """For a file in another encoding, the editor's text of it. Until that is known, only its ASCII can be compared."""


@dataclass(frozen=True)
class OpenDocument:
    uri: str
    version: int
    text: str
    saved: Saved
    """The file as it was when this version arrived."""
    is_unsaved: bool

    @cached_property
    def content(self) -> bytes:
        """What saving would write, for a UTF-8 file. Editors hide a byte order mark."""
        content = self.text.encode(errors="replace")
        return BOM + content if self.saved.content.startswith(BOM) and not content.startswith(BOM) else content


class Documents:
    """Changed only on the loop, by one notification at a time. Files are read in a thread."""

    def __init__(self) -> None:
        self.by_path: Mapping[Path, OpenDocument] = {}
        """Replaced and never changed, so a thread can keep the one that it was given."""
        self._reader = Worker()
        self._by_uri: dict[str, OpenDocument] = {}
        self._paths: dict[str, Path] = {}
        self.unconfirmed: dict[Path, Stamp] = {}
        """Files of which the editor has a newer text than it has sent, each with its stamp at the time."""
        self._arrival = asyncio.Event()

    def is_behind(self, path: Path) -> bool:
        """Blocks."""
        unconfirmed = dict(self.unconfirmed)
        return path in unconfirmed and (path in self.by_path or unconfirmed[path] == stamp(path))

    async def path(self, uri: str) -> Path | None:
        return self._paths.get(uri) or await self._reader.run(real_path, uri)

    async def update(self, uri: str, version: int, text: str) -> Path | None:
        if path := await self.path(uri):
            document = await self._reader.run(_with_text, path, uri, version, text, self._by_uri.get(uri))
            self._paths[uri] = path
            self.unconfirmed.pop(path, None)
            self._keep(path, uri, document)
        return path

    async def mark_saved(self, uri: str) -> Path | None:
        if path := self._paths.get(uri):
            self._keep(path, uri, _clean(self._by_uri[uri], await self._reader.run(_read, path)))
        return path

    def close(self, uri: str) -> Path | None:
        if path := self._paths.pop(uri, None):
            self.unconfirmed.pop(path, None)
            self._keep(path, uri, None)
        return path

    def _keep(self, path: Path, uri: str, document: OpenDocument | None) -> None:
        """A file can be open twice, once through a link. Unsaved work counts first, and then the latest."""
        self._by_uri.pop(uri, None)
        if document:
            self._by_uri[uri] = document
        by_path = dict(self.by_path)
        if same := [each for name, each in self._by_uri.items() if self._paths[name] == path]:
            by_path[path] = max(reversed(same), key=lambda each: each.is_unsaved)
        else:
            by_path.pop(path, None)
        self.by_path = by_path
        self._arrival.set()
        self._arrival = asyncio.Event()

    async def next_version(self, path: Path, since: OpenDocument, seconds: float) -> OpenDocument | None:
        """The document once it has moved on from `since`, or as it is when the time is up. `None` if it was closed."""
        deadline = time.monotonic() + seconds
        while True:
            arrival, now, left = self._arrival, self.by_path.get(path), deadline - time.monotonic()
            if now is None or now.version != since.version or now.text != since.text or left <= 0:
                return now
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(arrival.wait(), left)


def _with_text(path: Path, uri: str, version: int, text: str, before: OpenDocument | None) -> OpenDocument:
    saved = before.saved if before and before.saved.stamp == stamp(path) else _read(path)
    # The same text again is no edit, even if the file has changed beneath it.
    if before and before.text == text and not before.is_unsaved:
        return OpenDocument(uri, version, text, saved, is_unsaved=False)
    document = OpenDocument(uri, version, text, saved, is_unsaved=True)
    is_saved = text == saved.shown_as if saved.shown_as is not None else _shows(document.content, saved)
    return _clean(document, saved) if is_saved else document


def _clean(document: OpenDocument, saved: Saved) -> OpenDocument:
    return replace(document, saved=saved if saved.is_utf8 else replace(saved, shown_as=document.text), is_unsaved=False)


def is_emptied(path: Path, document: OpenDocument | None) -> bool:
    """Whether the text that a buffer shows as saved is gone from the disk."""
    # Not by `saved`, which may itself have been read during a later save. Vim shows an empty file as one newline.
    if document is None or document.is_unsaved or document.text in ("", "\n"):
        return False
    found = stamp(path)
    return found is None or found[2] == 0


def unsaved(documents: Mapping[Path, OpenDocument]) -> dict[Path, bytes]:
    """Leaves out a file in another encoding: its bytes cannot be told from the editor's text."""
    return {path: each.content for path, each in documents.items() if each.is_unsaved and each.saved.is_utf8}


def _read(path: Path) -> Saved:
    taken = stamp(path)
    if taken and stat.S_ISREG(taken[1]):
        with contextlib.suppress(OSError), path.open("rb") as file:
            content = file.read(8 * TEXT_LIMIT)
            return Saved(taken, content, is_text(content))
    return Saved(taken, b"", True)


def _shows(shown: bytes, saved: Saved) -> bool:
    """Whether this is what an editor shows for the file before anything is typed."""
    if not saved.is_utf8:
        return _ascii(shown) == _ascii(saved.content)
    if shown == saved.content or (shown.removeprefix(BOM) == b"\n" and not saved.content.removeprefix(BOM)):
        return True
    is_uniform = line_ending(saved.content) != "mixed" and b"\r" not in with_ending(saved.content, "lf")
    return not is_uniform and re.sub(rb"\r\n?", b"\n", shown) == re.sub(rb"\r\n?", b"\n", saved.content)


def _ascii(content: bytes) -> bytes:
    return re.sub(rb"[^!-~]+", b"", content)
