"""Makes one file's hunks fit it exactly. They may have moved, be out of order, or share lines of context."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import replace

from fanlane.patches.patch import BadPatch, PatchHunk
from fanlane.patches.placing import Placer, PositionedHunk, bare

_NO_NEWLINE = b"\n\\ No newline at end of file\n"


def exact_hunk(hunks: Sequence[PatchHunk], content: bytes) -> bytes:
    """One hunk for `git apply --recount`. The whole file is its context, which leaves git no place to guess."""
    lines = io.BytesIO(content).readlines()
    signed: list[tuple[str, bytes]] = []
    done = number = 0
    for number, placed in sorted(enumerate(_placed(hunks, lines), 1), key=lambda each: each[1].start):
        start = placed.start
        if start < done:
            raise BadPatch(f"hunk {number} changes lines that another hunk changes too")
        ending = b"\r\n" if lines and lines[max(start - 1, 0)].endswith(b"\r\n") else b"\n"
        for line in lines[done:start]:
            _append(signed, " ", line, ending)
        done = start
        for sign, line in placed.hunk.lines:
            if sign != "+":
                _append(signed, sign, lines[done], ending)
                done += 1
            elif placed.is_exact or not line.endswith(b"\n"):
                _append(signed, sign, line, ending)
            else:
                _append(signed, sign, bare(line) + ending, ending)
    if done < len(lines) and not all(line.endswith(b"\n") for _, line in signed):
        raise BadPatch(f"hunk {number} ends the file, but the file goes on")
    if not signed:
        return b""
    signed += ((" ", line) for line in lines[done:])
    written = (sign.encode() + line + (b"" if line.endswith(b"\n") else _NO_NEWLINE) for sign, line in signed)
    return b"@@ -0,0 +0,0 @@\n" + b"".join(written)


def _placed(hunks: Sequence[PatchHunk], lines: Sequence[bytes]) -> Iterator[PositionedHunk]:
    """Each without the context at its ends."""
    placer, shift, end = Placer(lines), 0, 0
    for number, given in enumerate(hunks, 1):
        which = f"hunk {number}" if given.start is None else f"hunk {number} (line {given.start + 1})"
        try:
            placed = placer.place(given, shift, end)
        except BadPatch as error:
            raise BadPatch(f"{which} {error}") from error
        hunk, start = placed.hunk, placed.start
        end = start + len(hunk.side("-"))
        if _repeats(hunk, lines, start):
            raise BadPatch(f"{which} is already applied")
        if hunk.is_short and hunk.lines[-1][0] != " " and end < len(lines):
            raise BadPatch(
                f"{which} may be cut short: it has fewer lines than its header says, and no context at its end"
            )
        shift = shift if hunk.start is None else start - hunk.start
        if changed := [index for index, (sign, _) in enumerate(hunk.lines) if sign != " "]:
            core = replace(hunk, lines=hunk.lines[changed[0] : changed[-1] + 1])
            yield replace(placed, hunk=core, start=start + changed[0])


def _append(signed: list[tuple[str, bytes]], sign: str, line: bytes, ending: bytes) -> None:
    """A line without a newline gets one when another follows it. Git would join the two."""
    kept = (at for at in reversed(range(len(signed))) if signed[at][0] != "-")
    if sign != "-" and (at := next(kept, None)) is not None and not (last := signed[at][1]).endswith(b"\n"):
        removed = [("-", last)] if signed[at][0] == " " else []
        signed[at : at + 1] = [*removed, ("+", last + ending)]
    signed.append((sign, line))


def _repeats(hunk: PatchHunk, lines: Sequence[bytes], start: int) -> bool:
    """An addition at either end of a file has context on one side only, so it would match a second time."""
    old, new = hunk.side("-"), hunk.side("+")
    if not old or len(new) <= len(old):
        return False
    if hunk.lines[-1][0] == "+" and lines[start : start + len(new)] == new:
        return True
    end = start + len(old)
    return hunk.lines[0][0] == "+" and end >= len(new) and lines[end - len(new) : end] == new
