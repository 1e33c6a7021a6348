"""The text of a change, within bounds."""

import re
from collections import Counter

from fanlane.model.files import Blobs, Change, Entry

_LARGEST = 1 << 20
_NO_CODE = re.compile(r"\s*+(?:$|#(?![\[!\w])|//(?!go:)|/\*(?!.*\*/\s*\S)|\*(?: |/|$))")


def text_of(entry: Entry | None, blobs: Blobs) -> str:
    """Empty for a file that is missing, binary or large."""
    content = blobs.read(entry.oid) if entry and entry.size <= _LARGEST else b""
    return "" if b"\0" in content else content.decode(errors="replace")


def changed_lines(change: Change, blobs: Blobs) -> tuple[list[str], list[str]]:
    """The lines that go, and the lines that come. A line that only moves is in neither."""
    old, new = (Counter(text_of(entry, blobs).splitlines()) for entry in (change.old, change.new))
    return list((old - new).elements()), list((new - old).elements())


def is_code(line: str) -> bool:
    """Neither blank nor a comment, in most languages."""
    return not _NO_CODE.match(line)
