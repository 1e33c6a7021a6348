"""Names a hunk's change in a few words, for a list: `verify → verify_ssl`, or `+ def tidy(s):`."""

import re
from collections.abc import Iterator, Sequence

from fanlane.model.text import counted, printable_code
from fanlane.review.marks import WordChange

_LONGEST = 60
_NEAR = 8
"""Changes with no more than this many characters between them read better as one."""
_LOOKED_AT = 4000
_DEFINITION = re.compile(r"\s*(\w+ ){0,3}(def|class|function|func|fn|struct|enum|trait|impl|interface) \S")
_ASIDE = re.compile(r"""\s*(#\s|#$|//|/\*|\*|@|\"\"\"|''')""")
_WORD = re.compile(r"\w")


def sample(old: str, new: str, changes: Sequence[WordChange]) -> str:
    """`changes` are those between the two texts."""
    if not (old and new):
        return f"{'+' if new else '-'} {_gist(new or old)}" if new or old else ""
    if len(old) + len(new) < _LOOKED_AT and "".join(old.split()) == "".join(new.split()):
        return _short(f"whitespace: {_gist(new)}")
    if named := _named(old, new, changes):
        return _listed(named)
    if not new.strip():
        return f"- {_gist(old)}"
    if not old.strip() or new.count("\n") > 2 * old.count("\n"):
        return f"+ {_gist(new)}"
    return _swap(_gist(old), _gist(new))


def _gist(text: str) -> str:
    """The line that says most about some lines: a definition that they start with, or else the first code."""
    lines = text[:_LOOKED_AT].split("\n")
    worded = list(filter(_WORD.search, lines)) or list(filter(str.strip, lines))
    if not worded:
        return "…" if text.strip() else counted(text.count("\n") or 1, "blank line")
    code = [line for line in worded if not _ASIDE.match(line)] or worded
    return _short(next(filter(_DEFINITION.match, code[:3]), code[0]))


def _named(old: str, new: str, changes: Sequence[WordChange]) -> list[str]:
    pieces = [(each, old[each.start : each.end], new[each.new_start : each.new_end]) for each in changes]
    visible = [each for each, gone, come in pieces if (gone + come).strip(" \t\n")]
    sides = [(old[start:end], new[new_start:new_end]) for start, end, new_start, new_end in _joined(old, new, visible)]
    if not (worded := [(gone, come) for gone, come in sides if _WORD.search(gone + come)]):
        return [_in_context(old, new, each) for each in visible[:3]]
    return [_change(gone, come) for gone, come in worded[:20]]


def _joined(old: str, new: str, changes: Sequence[WordChange]) -> Iterator[WordChange]:
    """`tidy(` and `)` are one change, from `s` to `tidy(s)`. Two renames that are side by side stay two."""

    def is_swap(change: WordChange) -> bool:
        return old[change.start : change.end].isidentifier() and new[change.new_start : change.new_end].isidentifier()

    last = None
    for change in changes:
        between = old[last.end : change.start] if last else ""
        if last and len(between) <= _NEAR and "\n" not in between and not (is_swap(last) and is_swap(change)):
            change = WordChange(last.start, change.end, last.new_start, change.new_end)
        elif last:
            yield last
        last = change
    if last:
        yield last


def _in_context(old: str, new: str, change: WordChange) -> str:
    """A changed operator or comma says little without the words beside it."""

    def around(text: str, start: int, end: int) -> str:
        before = re.search(r"\w*[^\w\n]*\Z", text[max(start - 20, 0) : start])
        after = re.match(r"[^\w\n]*\w*", text[end : end + 20])
        assert before and after
        return before[0] + text[start:end] + after[0]

    return _change(around(old, change.start, change.end), around(new, change.new_start, change.new_end))


def _change(gone: str, come: str) -> str:
    if gone.strip(" \t\n") and come.strip(" \t\n"):
        return _swap(*(_gist(text) if text.count("\n") > 1 else text for text in (gone, come)))
    sign, text = ("+", come) if come.strip(" \t\n") else ("-", gone)
    return f"{sign} {_gist(text).strip(', ') or ','}"


def _swap(gone: str, come: str) -> str:
    gone, come = _short(gone), _short(come)
    room = max(_LONGEST // 2, _LONGEST - min(len(gone), len(come)))
    return f"{_short(gone, room)} → {_short(come, room)}"


def _listed(names: Sequence[str]) -> str:
    first, *others = dict.fromkeys(names)
    for name in others:
        if len(first) + len(name) > _LONGEST:
            return first if first.endswith("…") else f"{first}; …"
        first += f"; {name}"
    return first


def _short(text: str, limit: int = _LONGEST) -> str:
    line = " ".join(printable_code(text[:_LOOKED_AT]).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"
