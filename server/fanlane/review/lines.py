"""Lines and edits to them. Only LF ends a line, and each line keeps its ending."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

type Lines = Sequence[bytes]

BOM = b"\xef\xbb\xbf"
TEXT_LIMIT = 8 << 20
"""A larger file is a whole-file decision, and is never held in memory."""
_MARGIN = 100
"""As far as git slides a change to find its best place."""


class Edit(NamedTuple):
    start: int
    end: int
    new: tuple[bytes, ...]

    @property
    def growth(self) -> int:
        return len(self.new) - (self.end - self.start)

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.end

    def collides(self, other: "Edit") -> bool:
        """Whether the two have no single obvious result together. Mere neighbours do not collide."""
        return (
            self.span == other.span
            or (self.start < other.end and other.start < self.end)
            or self._runs_into(other)
            or other._runs_into(self)
        )

    def _runs_into(self, other: "Edit") -> bool:
        # Text that follows a line with no ending would be glued to it.
        return bool(self.new) and not self.new[-1].endswith(b"\n") and other.start >= self.end


def split(content: bytes) -> list[bytes]:
    if b"\r" not in content:
        return content.splitlines(keepends=True)
    *whole, rest = content.split(b"\n")
    return [line + b"\n" for line in whole] + ([rest] if rest else [])


def shared_ends(old: bytes, new: bytes) -> tuple[int, int]:
    """How many bytes of whole lines two texts share at their start, and then at their end.

    `a b c d` and `a B c d` share the line `a`, and the lines `c d`.
    """
    shorter, view = min(len(old), len(new)), memoryview(old)
    head = _longest(shorter, lambda known, tried: new.startswith(view[known:tried], known))
    head = old.rfind(b"\n", 0, head) + 1
    tail = _longest(
        shorter - head,
        lambda known, tried: new.endswith(view[len(old) - tried : len(old) - known], 0, len(new) - known),
    )
    ending = old.find(b"\n", len(old) - tail)
    return head, 0 if ending < 0 else len(old) - ending - 1


def shared_lines(old: Lines, new: Lines) -> tuple[int, int]:
    """How many lines two texts share at their start, and then at their end."""
    shorter = min(len(old), len(new))
    head = next((row for row in range(shorter) if old[row] != new[row]), shorter)
    return head, next((row for row in range(shorter - head) if old[-1 - row] != new[-1 - row]), shorter - head)


def _longest(most: int, extends: Callable[[int, int], bool]) -> int:
    """Bisects for the length of a match. `extends` says whether a known length grows to a tried one."""
    known = 0
    while known < most:
        tried = (known + most + 1) // 2
        known, most = (tried, most) if extends(known, tried) else (known, tried - 1)
    return known


def split_like(content: bytes, other: bytes, lines: Lines) -> list[bytes]:
    """`split`, for a text that is much like `other`, whose `lines` it shares. A keystroke then splits only one."""
    head, tail = shared_ends(other, content)
    first = other.count(b"\n", 0, head)
    result = list(lines)
    last = first + other.count(b"\n", head, len(other) - tail) if tail else len(lines)
    result[first:last] = split(content[head : len(content) - tail])
    return result


def bounded(text: bytes) -> bytes:
    """With a mark at each end that no text holds, so that a search can ask for the start or the end."""
    return b"\0" + text + b"\0"


def is_text(content: bytes) -> bool:
    try:
        if not content.isascii():
            content.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in content


def line_ending(content: bytes) -> Literal["lf", "crlf", "mixed", "none"]:
    if b"\r" not in content:
        return "lf" if b"\n" in content else "none"
    feeds, pairs = content.count(b"\n"), content.count(b"\r\n")
    if not feeds:
        return "none"
    return "crlf" if pairs == feeds else "mixed" if pairs else "lf"


def with_ending(content: bytes, ending: Literal["lf", "crlf"]) -> bytes:
    plain = content.replace(b"\r\n", b"\n") if b"\r" in content else content
    return plain.replace(b"\n", b"\r\n") if ending == "crlf" else plain


def diff(old: Lines, new: Lines) -> list[Edit]:
    """The edits that turn `old` into `new`, in order, with no context."""
    if old == new:
        return []
    if not old or not new:
        return [Edit(0, len(old), tuple(new))]
    from pygit2 import Patch
    from pygit2.enums import DiffOption

    # A patch points into these buffers, so they need names that outlive it.
    before, after = b"".join(old), b"".join(new)
    options = DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC
    patch = Patch.create_from(before, after, flag=options, context_lines=0, interhunk_lines=0)
    edits = []
    for hunk in patch.hunks:
        # An empty range names the line before it.
        start = hunk.old_start - 1 if hunk.old_lines else hunk.old_start
        first = hunk.new_start - 1 if hunk.new_lines else hunk.new_start
        edits.append(Edit(start, start + hunk.old_lines, tuple(new[first : first + hunk.new_lines])))
    return edits


def narrow_diff(old: Lines, new: Lines) -> list[Edit]:
    """Like `diff`, without reading the ends that the two share. It may settle a tie otherwise than git would."""
    # A slice of a tuple never equals one of a list.
    old, new = (each if isinstance(each, list) else list(each) for each in (old, new))
    shorter = min(len(old), len(new))
    head = _longest(shorter, lambda known, tried: old[known:tried] == new[known:tried])
    tail = _longest(
        shorter - head,
        lambda known, tried: old[len(old) - tried : len(old) - known] == new[len(new) - tried : len(new) - known],
    )
    head, tail = max(head - _MARGIN, 0), max(tail - _MARGIN, 0)
    middle = diff(old[head : len(old) - tail], new[head : len(new) - tail])
    return [Edit(edit.start + head, edit.end + head, edit.new) for edit in middle]


def distance(old: Lines, new: Lines) -> int:
    """How many lines must be added, removed or rewritten."""
    return sum(max(edit.end - edit.start, len(edit.new)) for edit in narrow_diff(old, new))


def reach(lines: Lines, edit: Edit) -> tuple[int, int]:
    """The range over which a pure insertion or deletion could slide and give the same text.

    In `a x x b`, deleting the first `x` gives the same as deleting the second, so it reaches over both.
    """
    if edit.new and edit.start != edit.end:
        return edit.span
    block = edit.new or lines[edit.start : edit.end]
    up = down = 0
    while edit.start - up > 0 and lines[edit.start - up - 1] == block[(-up - 1) % len(block)]:
        up += 1
    while edit.end + down < len(lines) and lines[edit.end + down] == block[down % len(block)]:
        down += 1
    return edit.start - up, edit.end + down


def apply(lines: Lines, edits: Iterable[Edit]) -> list[bytes]:
    """Applies edits that do not collide."""
    result: list[bytes] = []
    done = 0
    for edit in sorted(edits, key=lambda edit: edit.span):
        result += lines[done : edit.start]
        result += edit.new
        done = edit.end
    result += lines[done:]
    return result
