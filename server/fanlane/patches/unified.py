"""Finds the files and hunks in a unified diff's lines, among any prose.

A chat gets a hunk's counts wrong or leaves them out, which unidiff refuses, so it gets each hunk mended. Counts are
believed only where they fit, and otherwise the lines themselves say where the hunk ends.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from fanlane.patches.names import NOTHING
from fanlane.patches.patch import BadPatch, PatchHunk

_NUMBERS = re.compile(r"@@+ *-(\d{1,9})(?:, ?(\d{1,9}))? +\+\d{1,9}(?:, ?(\d{1,9}))? *(?:@@|$)")
_BINARY = re.compile(r"Binary files (.{1,4096}?) and (.{1,4096}) differ\n")
_OTHER_HEADERS = ("@@", "diff -", "Index: ", "Only in ", "Binary files ")
_FENCES = ("```", "~~~")
_BLANKS = ("\n", "\r\n")
_PROSE = re.compile(r"- \S|--+\s*\Z|--[a-z]")
"""A list's item, a rule, or a command's option."""
_TRIMMED = 3
"""How many empty lines of context may have been trimmed from a patch's end."""


@dataclass
class FileDiff:
    old: str
    new: str
    old_time: str = ""
    new_time: str = ""
    is_binary: bool = False
    hunks: list[PatchHunk] = field(default_factory=list)


def read_unified(
    lines: Sequence[str], *, is_git: bool = False, in_fence: bool = False, ends: bool = True
) -> list[FileDiff]:
    """`is_git` says that the lines are those of one file, after git's headers. `ends`: the patch ends with them."""
    files: list[FileDiff] = []
    at = 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if _is_file_header(lines, at - 1):
            (old, _, old_time), (new, _, new_time) = (each[4:-1].partition("\t") for each in (line, lines[at]))
            files.append(FileDiff(old, new, old_time, new_time))
            at += 1
        elif binary := _BINARY.fullmatch(line):
            files.append(FileDiff(binary[1], binary[2], is_binary=True))
        elif is_fence(line):
            in_fence = not in_fence
        elif line.startswith("@@"):
            if not files:
                raise BadPatch("a hunk has no --- and +++ lines before it to name its file")
            hunk, at = _read_hunk(lines, at, files[-1], is_git=is_git, in_fence=in_fence, ends=ends)
            files[-1].hunks.append(hunk)
    return files


def is_fence(line: str) -> bool:
    return line.startswith(_FENCES)


def _is_file_header(lines: Sequence[str], at: int) -> bool:
    return lines[at].startswith("--- ") and at + 1 < len(lines) and lines[at + 1].startswith("+++ ")


def _read_hunk(
    lines: Sequence[str], at: int, file: FileDiff, *, is_git: bool, in_fence: bool, ends: bool
) -> tuple[PatchHunk, int]:
    """`at` is the line after the hunk's header. Also returns the line after the hunk."""
    header, number = lines[at - 1], len(file.hunks) + 1
    numbers = _NUMBERS.match(header)
    counts = (int(numbers[2] or 1), int(numbers[3] or 1)) if numbers else None
    body = _counted(lines, at, counts, is_git=is_git) if counts else None
    if body is not None and _goes_on(_until_header(lines, at + len(body)), in_fence=in_fence):
        body = None
    is_counted = body is not None
    if body is None:
        body = _uncounted(_until_header(lines, at), in_fence=in_fence)
        if not any(line.startswith(("+", "-")) for line in body):
            raise BadPatch(f"hunk {number} has no line that starts with + or -")

    blank = "+" if file.old == NOTHING else "-" if file.new == NOTHING else " "
    spare = len(list(takewhile(_BLANKS.__contains__, reversed(body))))
    if blank != " ":
        body, spare = body[: len(body) - spare], 0
    signed, sizes = _parsed(_mended(body, blank))
    is_last = ends and not any(lines[index].strip() for index in range(at + len(body), len(lines)))
    is_padded = at + len(body) > len(lines)
    is_short = is_last and counts is not None and (is_padded or counts[0] > sizes[0] or counts[1] > sizes[1])
    if is_short and in_fence:
        raise BadPatch(f"it is cut short: hunk {number} lacks lines, and its code fence is never closed")
    hunk = PatchHunk(
        # An empty range names the line before it.
        start=max(int(numbers[1]) - bool(sizes[0]), 0) if numbers else None,
        lines=tuple(signed),
        is_counted=is_counted and not is_padded,
        is_short=is_short,
        spare=spare,
        heading=header.lstrip("@").rpartition("@@")[2].strip(" \t\r\n").encode("latin-1"),
    )
    return hunk, at + len(body)


def _mended(body: Sequence[str], blank: str) -> list[str]:
    """The hunk as diff would have written it. `blank` is the sign of an empty line: a new file has no context."""
    lines = [line if line[0] in " +-\\" else (blank if line in _BLANKS else " ") + line for line in body]
    signs = Counter(line[0] for line in lines)
    header = f"@@ -1,{signs[' '] + signs['-']} +1,{signs[' '] + signs['+']} @@\n"
    # diff translates this line.
    return [header, *("\\ No newline at end of file\n" if line[0] == "\\" else line for line in lines)]


def _parsed(hunk: Sequence[str]) -> tuple[list[tuple[str, bytes]], tuple[int, int]]:
    """Each line's sign and bytes, and how many lines the old and the new side have."""
    from unidiff.patch import PatchSet

    parsed = PatchSet(["--- old\n", "+++ new\n", *hunk])[0][0]
    signed: list[tuple[str, bytes]] = []
    for line in parsed:
        if line.line_type != "\\":
            signed.append((line.line_type, line.value.encode("latin-1")))
        elif signed:
            signed[-1] = signed[-1][0], signed[-1][1].removesuffix(b"\n")
    return signed, (parsed.source_length, parsed.target_length)


def _counted(lines: Sequence[str], start: int, counts: tuple[int, int], *, is_git: bool) -> list[str] | None:
    """The hunk's lines, if its counts fit them."""
    (old, new), at = counts, start
    while at < len(lines) and (old > 0 or new > 0 or lines[at].startswith("\\")):
        sign = " " if lines[at] in _BLANKS else lines[at][0]
        is_next_file = not is_git and _is_file_header(lines, at) and "".join(lines[at + 2 : at + 3]).startswith("@@")
        if sign not in " +-\\" or is_next_file:
            return None
        old, new, at = old - (sign in " -"), new - (sign in " +"), at + 1
    return [*lines[start:at], *["\n"] * old] if at > start and 0 <= old == new <= _TRIMMED else None


def _until_header(lines: Sequence[str], start: int) -> Sequence[str]:
    end = start
    while end < len(lines) and not (lines[end].startswith((*_OTHER_HEADERS, *_FENCES)) or _is_file_header(lines, end)):
        end += 1
    return lines[start:end]


def _goes_on(rest: Sequence[str], *, in_fence: bool) -> bool:
    """Whether changes follow those that were counted. To drop them would lose part of the patch."""
    after_gap = False
    for line in rest:
        if line.rstrip() == "--":
            break
        if line.startswith(("+", "-")):
            if in_fence or not after_gap or not _PROSE.match(line):
                return True
        elif not line.startswith((" ", "\\")):
            after_gap = True
    return False


def _uncounted(region: Sequence[str], *, in_fence: bool) -> list[str]:
    """Up to the last change and its context. A line with no sign before that is context that lost its space."""
    end, in_prose = 0, False
    for index, line in enumerate(region):
        if line == "-- \n" and not "".join(region[index + 1 : index + 2]).startswith((" ", "+", "-")):
            break
        if line.startswith(("+", "-")):
            is_rule = line == "---\n" and region[index - 1] in _BLANKS
            if in_fence or not (is_rule or (in_prose and _PROSE.match(line))):
                end, in_prose = index + 1, False
        elif not line.startswith((" ", "\\")) and line not in _BLANKS:
            in_prose = True
    for index in range(end, len(region)):
        if region[index].startswith((" ", "\\")):
            end = index + 1
        elif region[index] not in _BLANKS:
            break
    return list(region[:end])
