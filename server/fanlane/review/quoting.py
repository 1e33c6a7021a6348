"""Quotes hunks and lines for an agent, and recognises them later."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Sequence

from fanlane.model.files import Blobs, Entry
from fanlane.model.hunk import FileHunk, Hunk
from fanlane.model.keys import Keys
from fanlane.model.text import counted
from fanlane.review.lines import BOM, TEXT_LIMIT, is_text, narrow_diff, split

_LONGEST_LINE = 400


def gist(hunk: Hunk) -> str:
    """A digest of what a hunk does. Unlike its id, it leaves out the place and the rest of the file."""
    said: object
    if isinstance(hunk, FileHunk):
        said = hunk.action, [(each.path, each.new and each.new.oid) for each in hunk.changes]
    else:
        said = hunk.end - hunk.start, hunk.text
    return hashlib.sha256(ascii((hunk.path, said)).encode()).hexdigest()[:12]


def quoted(lines: Sequence[bytes], margin: str, keys: Keys, most: int) -> Iterator[str]:
    """Keys go before a line is cut, or half of one would be left."""
    for line in lines[:most]:
        text = keys.hidden_in(_bare(line).decode(errors="replace")).replace("\0", "\ufffd")
        yield margin + text[:_LONGEST_LINE] + "…" * (len(text) > _LONGEST_LINE)
    if len(lines) > most:
        yield f"… and {counted(len(lines) - most, 'more line')}"


def quoted_hunk(hunk: Hunk, blobs: Blobs, keys: Keys, most: int) -> Iterator[str]:
    """As a diff, with at most that many lines of each side."""
    if isinstance(hunk, FileHunk):
        yield f"({keys.hidden_in(hunk.summary)})"
        if hunk.action == "create" and hunk.is_text:
            yield from quoted(_lines(hunk.changes[-1].new, blobs), "+", keys, most)
    else:
        yield from quoted(_lines(hunk.base, blobs)[hunk.start : hunk.end], "-", keys, most)
        yield from quoted(split(hunk.text.encode()), "+", keys, most)


def indented(lines: Iterable[str]) -> str:
    return "\n".join(f"    {line}" for line in lines)


def outline(content: bytes) -> str:
    """A checksum of each line, whatever its ending."""
    return "".join(f"{zlib.crc32(_bare(line)):08x}\n" for line in split(content))


def followed(start: int, end: int, before: str, now: str) -> tuple[int, int]:
    """Where some lines are after any edits, given the file's two outlines. A rewritten line keeps its place."""
    edits = narrow_diff(split(before.encode()), split(now.encode())) if before != now else []

    def moved(row: int) -> int:
        shift = 0
        for edit in edits:
            if row < edit.start:
                break
            if row < edit.end:
                return edit.start + shift + min(row - edit.start, max(len(edit.new) - 1, 0))
            shift += edit.growth
        return row + shift

    count = now.count("\n")
    if start == end:
        return (first := min(moved(start), count)), first
    return max(0, min(moved(start), count - 1)), min(moved(end - 1) + 1, count)


def _bare(line: bytes) -> bytes:
    return line.removeprefix(BOM).rstrip(b"\r\n")


def _lines(entry: Entry | None, blobs: Blobs) -> list[bytes]:
    content = blobs.read(entry.oid) if entry and entry.size <= TEXT_LIMIT else b""
    return split(content) if is_text(content) else []
