"""Where an accepted hunk uses a name that the project lacks, unless the user has seen to that by hand.

This runs on a keystroke, and on half-typed code, so it goes by the look of a line and does not parse.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from typing import NamedTuple

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Entry
from fanlane.model.hunk import LinesHunk
from fanlane.review.draft import Draft
from fanlane.review.lines import TEXT_LIMIT
from fanlane.review.place import Placed
from fanlane.service.review.needs import Unmet

_LONGEST_LINE = 500
_KEYWORDS = r"def|class|function\*?|func|fn|const|let|var|type|struct|enum|trait|interface|mod|define|macro_rules!"
_STATEMENTS = "return|else|await|new|throw|raise|yield|assert|if|elif|while|for|with|not|go|defer|case|del|except"
_DEFINITIONS = (
    rf"(?!#\s|//).*\b({_KEYWORDS}) +(mut +|\([^)]*\) *)?NAME",
    r"(self\.|this\.)?NAME *(:[^=]*)?=(?!=).*(?<!,)$",
    r"(async +|static +)*NAME *\(.*\)[^;]*\{$",
    rf"(?!({_STATEMENTS})\b)\w([\w<>\[\],*& ]|::)*[ *&]NAME *[(=;]",
)
_IMPORTS = (
    r"(from|import|export|(pub\S* +)?use|using|# *include)\b.*NAME",
    r".*NAME.*\brequire\(",
)
_IMPORT_LIST = r"(?m)^[ \t]*(from|import|(pub\S* +)?use)\b[^(){};\n]*[({][^(){}]*NAME"


class Use(NamedTuple):
    names: tuple[str, ...]
    """Those that are still lacking."""
    row: int
    before: str
    """The start of that line."""
    name: str
    """What follows. Empty if the hunk goes with the other for another reason than that it uses a name."""


class _Mention(NamedTuple):
    row: int
    column: int
    line: str


def lacking_use(unmet: Unmet, draft: Draft, placed: Sequence[Placed] = ()) -> Use | None:
    return Uses(draft, placed).lacking(unmet)


class Uses:
    """Many hunks can lack the same name in one large file, so each text is read, and searched for a name, once."""

    def __init__(self, draft: Draft, placed: Sequence[Placed]) -> None:
        """With the run's `placed` hunks, no line that was accepted from the lane passes for the user's."""
        taken = [each for each in placed if each.state == "accepted"]
        self._text, self._stored = cache(partial(_text, draft)), cache(partial(_stored, draft))
        self._mentions, self._lines = cache(_mentions), cache(_lines)
        self._accepted = cache(partial(_accepted_text, taken))

    def lacking(self, unmet: Unmet) -> Use | None:
        needing, needed = unmet.needing, unmet.needed
        is_rewritten = needed.reason and not needed.has_lost
        if self._is_typed(needed) or (is_rewritten and not unmet.names):
            return None
        names = tuple(name for name in unmet.names if not self._is_seen_to(name, unmet))
        if unmet.names and not names:
            return None
        uses = [(each, name) for name in names for each in self._mentions(name, self._text(needing.path))]
        if not uses:
            return Use(names, needing.start, "", "")
        first, name = min([use for use in uses if use[0].row >= needing.start] or [max(uses)])
        return Use(names, first.row, first.line[: first.column], name)

    def _is_seen_to(self, name: str, unmet: Unmet) -> bool:
        needing, needed = unmet.needing, unmet.needed
        text = self._new_text(needing)
        if not self._mentions(name, text):
            # A hunk that removes a definition needs those that remove its uses.
            return bool(self._mentions(name, needing.old_text)) and not self._mentions(name, self._text(needed.path))
        if not self._mentions(name, self._text(needing.path)):
            return True
        known = self._lines_with(name, self._accepted(unmet.lane, needing.path, needed.path))
        known |= set() if needing.adjustment else self._lines_with(name, text)
        if self._defines(name, needed, known, or_imports=True):
            return True
        return needing.path != needed.path and self._defines(name, needing, known, or_imports=False)

    def _defines(self, name: str, placed: Placed, known: set[str], *, or_imports: bool) -> bool:
        """Whether a line of `placed`'s file looks like its definition, and is neither `known` nor the snapshot's."""
        text = self._text(placed.path)
        if not (lines := self._lines_with(name, text) - known):
            return False
        form = re.compile("|".join((*_DEFINITIONS, *_IMPORTS * or_imports)).replace("NAME", _word(name)))
        found = {line for line in lines if len(line) <= _LONGEST_LINE and form.match(line)}
        if or_imports and (listed := re.search(_IMPORT_LIST.replace("NAME", _word(name)), text)):
            found |= lines & self._lines_with(name, text[listed.start() : text.find("\n", listed.end()) + 1 or None])
        return bool(found and found - self._lines_with(name, self._base(placed)))

    def _is_typed(self, needed: Placed) -> bool:
        """Whether the file has gained a hunk's lines at another place, as when a tool has sorted the imports."""
        lines, text = self._lines(needed.new_text), self._text(needed.path)
        if not lines or not all(line in text for line in lines):
            return False
        return lines <= self._lines(text) and not lines <= self._lines(self._base(needed))

    def _lines_with(self, name: str, text: str) -> set[str]:
        return {each.line.strip() for each in self._mentions(name, text)}

    def _new_text(self, placed: Placed) -> str:
        if placed.adjustment:
            return placed.adjustment.text
        hunk = placed.offer.hunk
        return hunk.text if isinstance(hunk, LinesHunk) else self._stored(hunk.changes[-1].new)

    def _base(self, placed: Placed) -> str:
        hunk = placed.offer.hunk
        return self._stored(hunk.base if isinstance(hunk, LinesHunk) else hunk.changes[0].old)


def _accepted_text(taken: Sequence[Placed], lane: str, *paths: str) -> str:
    return "\n".join(each.new_text for each in taken if each.path in paths and lane in each.offer.lanes)


def _word(name: str) -> str:
    return rf"(?<![\w$]){re.escape(name)}(?![\w$])"


def _mentions(name: str, text: str) -> list[_Mention]:
    """One for each line that has the word."""
    found, word, row, done, at = [], re.compile(_word(name)), 0, 0, text.find(name) if name else -1
    while at >= 0:
        start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at) + 1 or len(text)
        row, done = row + text.count("\n", done, start), start
        if match := word.search(text, at, end):
            found.append(_Mention(row, match.start() - start, text[start:end]))
        at = text.find(name, end)
    return found


def _lines(text: str) -> set[str]:
    return set(map(str.strip, text.split("\n"))) - {""}


def _text(draft: Draft, path: str) -> str:
    with suppress(FanlaneError):  # Its hunks say why.
        return (draft.text(path) or b"").decode("utf-8-sig", "replace")
    return ""


def _stored(draft: Draft, entry: Entry | None) -> str:
    with suppress(FanlaneError):
        return draft.read(entry.oid).decode("utf-8-sig", "replace") if entry and entry.size <= TEXT_LIMIT else ""
    return ""
