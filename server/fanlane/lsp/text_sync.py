"""An open file's text, kept up with the editor's changes. pygls's copy would also end a line at a form feed."""

import io
from collections.abc import Iterable

from lsprotocol import types


class SyncedText:
    def __init__(self, text: str) -> None:
        self.text = text
        self._lines: list[str] | None = None
        """Split at the first change of a range, which an editor that sends whole texts never makes."""

    def apply(self, changes: Iterable[types.TextDocumentContentChangeEvent]) -> None:
        """Each range is of the text that the change before it left, with columns in UTF-16 units."""
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                self._lines = self._lines or _split(self.text)
                _replace(self._lines, change.range, change.text)
            else:
                self.text, self._lines = change.text, None
        if self._lines:
            self.text = "".join(self._lines)


def _split(text: str) -> list[str]:
    """At LF, CR and CRLF. Only the last line has no ending, so it may be empty."""
    lines = io.StringIO(text, newline="").readlines()
    return lines if text and text[-1] not in "\r\n" else [*lines, ""]


def _replace(lines: list[str], place: types.Range, text: str) -> None:
    (first, start), (last, end) = sorted((_within(lines, place.start), _within(lines, place.end)))
    # The line above is split again too: a CR at its end and a new LF make one ending.
    above = max(first - 1, 0)
    units = (
        _units("".join(lines[above:first])) + _units(lines[first])[:start] + _units(text) + _units(lines[last])[end:]
    )
    new = _split(units.decode("utf-16-le", "surrogatepass"))
    lines[above : last + 1] = new if last == len(lines) - 1 else new[:-1]


def _within(lines: list[str], position: types.Position) -> tuple[int, int]:
    """A line, and an offset in its `_units`. A position past the end of its line, or of the text, means that end."""
    if position.line >= len(lines):
        return len(lines) - 1, len(_units(lines[-1]))
    return position.line, min(2 * position.character, len(_units(lines[position.line].rstrip("\r\n"))))


def _units(text: str) -> bytes:
    return text.encode("utf-16-le", "surrogatepass")
