"""Where an accepted hunk uses a name that the project lacks, unless the user has seen to that by hand.

This runs on a keystroke, and on half-typed code, so it goes by the look of a line and does not parse.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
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


def lacking_use(unmet: Unmet, draft: Draft, placed: Sequence[Placed] = ()) -> Use | None:
    """With the run's `placed` hunks, no line that was accepted from the lane passes for the user's."""
    needing, needed = unmet.needing, unmet.needed
    here, there = _text(draft, needing.path), _text(draft, needed.path)
    is_rewritten = needed.reason and not needed.has_lost
    if _is_typed(needed, there, draft) or (is_rewritten and not unmet.names):
        return None
    taken = [each for each in placed if each.path in (needing.path, needed.path) and each.state == "accepted"]
    lanes_own = "\n".join(each.new_text for each in taken if unmet.lane in each.offer.lanes)
    names = tuple(name for name in unmet.names if not _is_seen_to(name, unmet, here, there, lanes_own, draft))
    if unmet.names and not names:
        return None
    uses = [(row, at, name, line) for name in names for row, at, line in _mentions(name, here)]
    if not uses:
        return Use(names, needing.start, "", "")
    row, at, name, line = min(uses, key=lambda use: (use[0] < needing.start, abs(use[0] - needing.start), use[1]))
    return Use(names, row, line[:at], name)


def _is_seen_to(name: str, unmet: Unmet, here: str, there: str, lanes_own: str, draft: Draft) -> bool:
    """`lanes_own` is what has been accepted of the lane, which is known not to give the name."""
    needing, needed = unmet.needing, unmet.needed
    text = _new_text(needing, draft)
    if not _has(name, text):
        # A hunk that removes a definition needs those that remove its uses.
        return _has(name, needing.old_text) and not _has(name, there)
    known = _lines_with(name, lanes_own if needing.adjustment else f"{lanes_own}\n{text}")
    if not _has(name, here) or _defines(name, there, known, needed, draft, or_imports=True):
        return True
    return needing.path != needed.path and _defines(name, here, known, needing, draft, or_imports=False)


def _defines(name: str, text: str, known: set[str], placed: Placed, draft: Draft, *, or_imports: bool) -> bool:
    """Whether a line of `placed`'s file looks like its definition, and is neither `known` nor the snapshot's."""
    if not (lines := _lines_with(name, text) - known):
        return False
    form = re.compile("|".join((*_DEFINITIONS, *_IMPORTS * or_imports)).replace("NAME", _word(name)))
    listing = re.compile(_IMPORT_LIST.replace("NAME", _word(name)))
    found = {line for line in lines if len(line) <= _LONGEST_LINE and form.match(line)}
    if or_imports and (listed := listing.search(text)):
        found |= lines & _lines_with(name, text[listed.start() : text.find("\n", listed.end()) + 1 or None])
    return bool(found and found - _lines_with(name, _base(placed, draft)))


def _lines_with(name: str, text: str) -> set[str]:
    return {line.strip() for _, _, line in _mentions(name, text)}


def _is_typed(needed: Placed, text: str, draft: Draft) -> bool:
    """Whether the file has gained a hunk's lines at another place, as when a tool has sorted the imports."""
    lines = _lines(needed.new_text)
    if not lines or not all(line in text for line in lines):
        return False
    return lines <= _lines(text) and not lines <= _lines(_base(needed, draft))


def _word(name: str) -> str:
    return rf"(?<![\w$]){re.escape(name)}(?![\w$])"


def _has(name: str, text: str) -> bool:
    return any(_mentions(name, text))


def _mentions(name: str, text: str) -> Iterator[tuple[int, int, str]]:
    """Each line that has the word: its row, the word's column, and its text."""
    word, row, done, at = re.compile(_word(name)), 0, 0, text.find(name) if name else -1
    while at >= 0:
        start, end = text.rfind("\n", 0, at) + 1, text.find("\n", at) + 1 or len(text)
        row, done = row + text.count("\n", done, start), start
        if found := word.search(text, at, end):
            yield row, found.start() - start, text[start:end]
        at = text.find(name, end)


def _lines(text: str) -> set[str]:
    return set(map(str.strip, text.split("\n"))) - {""}


def _text(draft: Draft, path: str) -> str:
    with suppress(FanlaneError):  # Its hunks say why.
        return (draft.text(path) or b"").decode("utf-8-sig", "replace")
    return ""


def _new_text(placed: Placed, draft: Draft) -> str:
    if placed.adjustment:
        return placed.adjustment.text
    hunk = placed.offer.hunk
    return hunk.text if isinstance(hunk, LinesHunk) else _stored(draft, hunk.changes[-1].new)


def _base(placed: Placed, draft: Draft) -> str:
    hunk = placed.offer.hunk
    return _stored(draft, hunk.base if isinstance(hunk, LinesHunk) else hunk.changes[0].old)


def _stored(draft: Draft, entry: Entry | None) -> str:
    with suppress(FanlaneError):
        return draft.read(entry.oid).decode("utf-8-sig", "replace") if entry and entry.size <= TEXT_LIMIT else ""
    return ""
