"""A lane's code as it is shown: nothing in it is invisible, and nothing is left out without a mark."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from fanlane.model.text import counted, printable_code, unseen_in
from fanlane.protocol import wire
from fanlane.review.lines import diff, split
from fanlane.views import words

_LONGEST, _LONGEST_DRAWN, _TAIL = 1000, 10_000, 200
"""In a listing, and in an editor. VS Code draws no more of a line."""
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".bmp", ".ico")
_PADDING = re.compile(r"[ \t]{100,}")
_BLANKS = str.maketrans(" \t", "·→")


@dataclass(frozen=True)
class Side:
    """The lines that a hunk removes, or those that it adds."""

    lines: list[str]
    more: int
    """How many lines follow those."""

    @property
    def mark(self) -> str:
        return f"… and {counted(self.more, 'more line')}" if self.more else ""


def sides(hunk: wire.Hunk, most: int) -> tuple[Side, Side]:
    """What it removes and what it adds, each of at most `most` lines."""

    def side(text: str) -> Side:
        lines = [_fitted(line) for line in text.removesuffix("\n").split("\n", most)[:most]] if text else []
        return Side(lines, line_count(text) - len(lines))

    old, new = plain(hunk.old_text, hunk.new_text or "", crlf=hunk.crlf)
    return side(old), side(new)


def whole_lines(text: str) -> list[str]:
    """Every line of a `plain` text."""
    return [_fitted(line, _LONGEST_DRAWN) for line in text.removesuffix("\n").split("\n")] if text else []


def shown_as(path: str, is_text: bool) -> Literal["text", "image", "notebook", "binary"]:
    """An SVG is text: as a picture, it would not show all that it holds."""
    if is_text:
        return "notebook" if path.lower().endswith(".ipynb") else "text"
    return "image" if path.lower().endswith(_IMAGES) else "binary"


def line_count(text: str | None) -> int:
    return text.count("\n") + (not text.endswith("\n")) if text else 0


def sample(old: str, new: str | None, limit: int = 80) -> str:
    """How a hunk starts, on one line: what it adds, or else what it removes."""
    text = new or old
    line = " ".join(printable_code(text[: limit * 8].replace("\r\n", "\n")).split())
    line = line if len(line) <= limit and len(text) <= limit * 8 else line[: limit - 1] + "…"
    return f"{'+' if new else '-'} {line}".rstrip() if text else ""


def remarks(hunk: wire.Hunk) -> Iterator[str]:
    """What accepting a hunk does that its lines do not show, or that an eye would miss in them."""
    old, new = plain(hunk.old_text, hunk.new_text or "", crlf=hunk.crlf)
    if hunk.left_out:
        yield hunk.left_out
    if new and not new.endswith("\n") and (not old or old.endswith("\n")):
        yield "No newline at end of file"
    elif new.endswith("\n") and old and not old.endswith("\n"):
        yield "Adds the newline at end of file"
    if hunk.crlf and hunk.kind == "file":
        yield "Its lines end in CRLF"
    if old and new and old.removesuffix("\n") != new.removesuffix("\n") and old.split() == new.split():
        is_at_ends = list(map(str.rstrip, old.split("\n"))) == list(map(str.rstrip, new.split("\n")))
        yield "Changes only whitespace" + " at the ends of lines" * is_at_ends
    added, removed = unseen_in(new), unseen_in(old)
    if added:
        yield _spelled_out(added)
    if gone := [each for each in removed if each not in added]:
        yield f"Removes invisible characters: {words.listed(gone)}"


def _spelled_out(characters: list[str]) -> str:
    """Code can hold the very escape that stands for a character, so the two need telling apart."""
    return f"Has invisible characters, spelled out here: {words.listed(characters)}"


def patch(text: str) -> str:
    """All of a patch, or of some files' part of one, to be read and not applied."""
    return "".join(map(_patch_part, re.split(r"(?m)^(?=diff --git |@@ )", text)))


def both_sides(reason: str, yours: str, lanes: Sequence[str], theirs: str) -> str:
    """Two patches of the snapshot's file. `theirs` is ready to be read."""
    return (
        f"# A conflict: {printable_code(reason)}.\n"
        "# Both sides start from the snapshot, which had the lines that are marked with a minus.\n\n"
        + (f"# YOURS, as it is now\n{patch(yours)}\n" if yours else "")
        + f"# THEIRS, from {words.lanes_named(lanes)}\n{theirs}"
    )


def _patch_part(part: str) -> str:
    if not part.startswith("@@ "):
        return printable_code(part)
    heading, *lines = part.split("\n")
    # A last line with no ending is followed by a note, and a CR there ends nothing.
    ended = [at for at, line in enumerate(lines) if line[:1] in tuple(" +-") and not _is_last(lines, at)]
    if ended and all(lines[at].endswith("\r") for at in ended):
        heading += " Its lines end in CRLF" * heading.startswith("@@ -0,0 ")
        for at in ended:
            lines[at] = lines[at][:-1]
    if unseen := unseen_in("\n".join(line for line in lines if line.startswith(("+", "-")))):
        heading += f" {_spelled_out(unseen)}"
    shown = (line[0] + _whole(line[1:]) if line.startswith(("+", "-")) else printable_code(line) for line in lines)
    return "\n".join((printable_code(heading), *shown))


def _is_last(lines: list[str], at: int) -> bool:
    return at + 1 < len(lines) and lines[at + 1].startswith("\\")


def file_sides(old: str, new: str) -> tuple[str, str]:
    """Two versions of a file for an editor's own diff, which looks past line endings and the blanks around a line."""
    before, after = (split(text.encode()) for text in plain(old, new, crlf=is_crlf(old + new)))
    marked: tuple[dict[int, bool], dict[int, bool]] = {}, {}
    shift = 0
    for edit in diff(before, after):
        gone = before[edit.start : edit.end]
        both = set(map(bytes.strip, gone)) & set(map(bytes.strip, edit.new))
        marked[0].update((at, line.strip() in both) for at, line in enumerate(gone, edit.start))
        marked[1].update((at, line.strip() in both) for at, line in enumerate(edit.new, edit.start + shift))
        shift += edit.growth
    return _file_side(before, marked[0]), _file_side(after, marked[1])


def _file_side(lines: list[bytes], changed: dict[int, bool]) -> str:
    """`changed` says of each changed line whether it has changed in nothing but the blanks around it."""
    shown = printable_code(b"".join(lines).decode()).split("\n")
    for at, is_blanks_only in changed.items():
        line = _whole(shown[at]) + " [invisible characters spelled out]" * bool(unseen_in(lines[at].decode()))
        indent = (len(line) - len(line.lstrip(" \t"))) * is_blanks_only
        shown[at] = line[:indent].translate(_BLANKS) + line[indent:]
    return "\n".join(shown)


def is_crlf(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")


def plain(old: str, new: str, *, crlf: bool) -> tuple[str, str]:
    """Without what is only the file's own style: CRLF if all of its lines end so, and a byte order mark that stays."""
    if old[:1] == new[:1] == "\ufeff":
        old, new = old[1:], new[1:]
    return (old.replace("\r\n", "\n"), new.replace("\r\n", "\n")) if crlf else (old, new)


def _with_ending_blanks(line: str) -> str:
    kept = line.rstrip(" \t")
    return kept + line[len(kept) :].translate(_BLANKS)


def _whole(line: str) -> str:
    """Padding is counted and not drawn, or what follows it would be out of sight in a view that does not wrap."""
    line = _PADDING.sub(lambda run: f"[… {len(run[0]):,} blanks …]", line)
    return _with_ending_blanks(printable_code(line))


def _fitted(line: str, longest: int = _LONGEST) -> str:
    if len(line) <= longest or len(_PADDING.sub("", line)) <= longest:
        return _whole(line)
    mark = f"[… {counted(len(line) - longest, 'more character')} …]"
    return _whole(line[: longest - _TAIL] + mark + line[-_TAIL:])
