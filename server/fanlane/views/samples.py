"""Names a hunk's change in a few words, for a list: `verify → verify_ssl`, or `+ def tidy(s):`."""

import re
from collections.abc import Iterator, Sequence

from fanlane.model.text import counted, printable_code
from fanlane.review.marks import WordChange

_LONGEST = 60
_NEAR = 8
"""Changes with no more than this many characters between them read better as one."""
_LOOKED_AT, _MOST_CHANGES = 4000, 30
_DEFINITION = re.compile(
    r"((async|export|default|pub\S*|public|private|static|final|abstract) )*"
    r"(def|class|function|func|fn|struct|enum|trait|impl|interface) \S"
)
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
    """The line that says most about some lines: an outermost definition, or else the first code."""
    lines = text[:_LOOKED_AT].split("\n")
    worded = list(filter(_WORD.search, lines)) or list(filter(str.strip, lines))
    if not worded:
        return "…" if text.strip() else counted(text.count("\n") or 1, "blank line")
    code = [line for line in worded if not _ASIDE.match(line)] or worded
    indent = len(code[0]) - len(code[0].lstrip())
    return _short(next((line for line in code if _DEFINITION.match(line.removeprefix(code[0][:indent]))), code[0]))


def _named(old: str, new: str, changes: Sequence[WordChange]) -> list[str]:
    visible = [each for each in changes if "".join(_sides(old, new, each)).strip(" \t\n")][:_MOST_CHANGES]
    joined = list(_joined(old, new, visible))
    worded = [each for each in joined if _WORD.search("".join(_sides(old, new, each)))]
    return [_change(*_in_context(old, new, each)) for each in worded or joined]


def _sides(old: str, new: str, change: WordChange) -> tuple[str, str]:
    return old[change.start : change.end], new[change.new_start : change.new_end]


def _joined(old: str, new: str, changes: Sequence[WordChange]) -> Iterator[WordChange]:
    """`tidy(` and `)` are one change, from `s` to `tidy(s)`. Two renames that are side by side stay two."""

    def go_together(last: WordChange, change: WordChange) -> bool:
        between, before = old[last.end : change.start], _sides(old, new, last)
        if "\n" in between or "\n" in "".join(before):
            return False
        are_renames = all(map(str.isidentifier, (*before, *_sides(old, new, change))))
        return not all(map(_is_balanced, before)) or (len(between) <= _NEAR and not are_renames)

    last = None
    for change in changes:
        if last and go_together(last, change):
            change = WordChange(last.start, change.end, last.new_start, change.new_end)
        elif last:
            yield last
        last = change
    if last:
        yield last


def _is_balanced(text: str) -> bool:
    brackets = re.sub(r"[^][(){}]", "", text[: 4 * _LONGEST])
    while (inner := re.sub(r"\(\)|\[\]|\{\}", "", brackets)) != brackets:
        brackets = inner
    return not brackets and text.count('"') % 2 == 0


def _in_context(old: str, new: str, change: WordChange) -> tuple[str, str]:
    """An operator, a letter or half a bracket says little without what stands beside it."""
    gone, come = sides = _sides(old, new, change)
    if "\n" in gone + come:
        return sides
    if not all(map(_is_balanced, sides)):
        before, after = r"\S*", r"\S*"
    elif not _WORD.search(gone + come) or max(len(gone), len(come)) < 3:
        before, after = r"\w*[^\w\n]*", r"[^\w\n]*\w*"
    else:
        before, after = "", r"(\.\w+)*" if min(len(gone), len(come)) in (1, 2) else ""

    def around(text: str, start: int, end: int) -> str:
        left = re.search(before + r"\Z", text[max(start - _LONGEST // 2, 0) : start])
        right = re.match(after, text[end : end + _LONGEST // 2])
        assert left and right
        return left[0] + text[start:end] + right[0]

    return around(old, change.start, change.end), around(new, change.new_start, change.new_end)


def _change(gone: str, come: str) -> str:
    if gone.strip(" \t\n") and come.strip(" \t\n"):
        return _swap(*(_gist(text) if "\n" in text else text for text in (gone, come)))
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
