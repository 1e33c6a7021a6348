"""Reads a patch. unidiff reads the hunks. It misreads git's headers in several ways, so it never sees those."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING

from fanlane.compare.patches.binary import read_binary
from fanlane.compare.patches.names import NOTHING, checked, git_path, plain_paths, unquoted
from fanlane.compare.patches.patch import Action, BadPatch, Binary, FilePatch, Patch, PatchHunk
from fanlane.compare.patches.transport import messages
from fanlane.model.errors import FanlaneError
from fanlane.model.files import Mode
from fanlane.model.text import byte_size, one_line, shown_path

if TYPE_CHECKING:
    from unidiff.patch import Hunk, PatchedFile

SIZE_LIMIT = 16 << 20
_GIT_HEADER = re.compile(
    r"((?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index) (.*)\n"
)
_EPOCH = re.compile(r"(?:1970-01-01|1969-12-31) \d\d:\d\d:00(?:\.0+)?(?: |$)")


def read_patch(content: bytes, name: str) -> Patch:
    """An empty file is a patch that changes nothing. Raises `FanlaneError` for anything that is not a sound patch."""
    try:
        if len(content) > SIZE_LIMIT:
            raise BadPatch(f"it is larger than {byte_size(SIZE_LIMIT)}")
        parts = list(messages(content))
        commits = [files for subject, lines in parts if (files := tuple(_commit(lines, subject is not None)))]
        if parts and not commits:
            raise BadPatch("it holds no unified diff")
    except BadPatch as error:
        fix = "Make it with git diff or git format-patch, from the project's root."
        raise FanlaneError(f"{shown_path(name)} cannot be read: {error}. {fix}") from error
    return Patch(name, tuple(commits), (parts[0][0] if parts else None) or "")


def _commit(lines: Sequence[str], is_mail: bool) -> Iterator[FilePatch]:
    if any(line.startswith(("diff --cc ", "diff --combined ")) for line in lines):
        raise BadPatch("it is the combined diff of a merge")
    starts = [index for index, line in enumerate(lines) if line.startswith("diff --git ")]
    # A commit's message may quote a diff.
    if not (is_mail and starts):
        yield from map(_plain_file, _parse(lines[: starts[0]] if starts else lines))
    for start, end in pairwise([*starts, len(lines)]):
        yield from _git_section(lines[start:end])


def _git_section(lines: Sequence[str]) -> Iterator[FilePatch]:
    matches = list(takewhile(bool, map(_GIT_HEADER.fullmatch, lines[1:])))
    headers, body = {match[1]: match[2] for match in matches if match}, lines[1 + len(matches) :]
    names = lines[0].removeprefix("diff --git ").rstrip("\n")
    first = body[0] if body else ""
    try:
        binary = read_binary(body[1:]) if first == "GIT binary patch\n" else None
        if first.startswith("@@ "):
            raise BadPatch("its --- and +++ lines are missing")
        parsed = [] if binary else _parse(body)
    except BadPatch as error:
        raise BadPatch(f"in {shown_path(git_path(names) or one_line(names))}, {error}") from error
    if first.startswith("Binary files "):
        binary = Binary("absent")
    own = parsed.pop(0) if parsed and first.startswith(("--- ", "Binary files ")) else None

    action: Action = "create" if "new file mode" in headers else "delete" if "deleted file mode" in headers else "edit"
    if "rename from" in headers or "copy from" in headers:
        action = "rename" if "rename from" in headers else "copy"
        target, source = (checked(unquoted(headers.get(f"{action} {end}", ""))) for end in ("to", "from"))
        file = FilePatch(action, target, source)
    elif path := git_path(names):
        if own is not None and NOTHING in (own.source_file, own.target_file):
            action = "create" if own.source_file == NOTHING else "delete"
        file = FilePatch(action, path)
    elif own is not None:
        file = _plain_file(own)  # git diff --no-index
    else:
        raise BadPatch(f"no file can be made out in '{one_line(names)}'")
    old_id, _, unchanged_mode = headers.get("index", "").partition(" ")
    for mode in (unchanged_mode, headers.get("deleted file mode")):
        _mode(mode, file.path)
    mode_now = _mode(headers.get("new mode") or headers.get("new file mode"), file.path)
    hunks = tuple(map(_hunk, own or ()))
    if not (hunks or binary or mode_now) and file.action == "edit":
        raise BadPatch(f"the diff of {shown_path(file.path)} is cut short")
    yield replace(file, mode=mode_now, old_id=old_id.partition("..")[0], hunks=hunks, binary=binary)
    yield from map(_plain_file, parsed)


def _mode(octal: str | None, path: str) -> Mode | None:
    if not octal:
        return None
    if octal == "120000":
        return Mode.SYMLINK
    if re.fullmatch("100[0-7]{3}", octal):
        return Mode.EXECUTABLE if int(octal, 8) & 0o100 else Mode.FILE
    what = "a submodule" if octal == "160000" else f"not a file (mode {one_line(octal, 20)})"
    raise BadPatch(f"{shown_path(path)} is {what}")


def _plain_file(parsed: "PatchedFile") -> FilePatch:
    path, spellings = plain_paths(parsed.source_file, parsed.target_file)
    hunks = tuple(map(_hunk, parsed))
    if not hunks and not parsed.is_binary_file:
        raise BadPatch(f"the diff of {shown_path(path)} is cut short")

    def is_absent(name: str, stamp: str | None, sign: str) -> bool:
        # diff -N dates a missing file to 1970.
        return name == NOTHING or (bool(_EPOCH.match(stamp or "")) and not any(hunk.side(sign) for hunk in hunks))

    if is_absent(parsed.source_file, parsed.source_timestamp, "-"):
        return FilePatch("create", path, hunks=hunks)
    action: Action = "delete" if is_absent(parsed.target_file, parsed.target_timestamp, "+") else "edit"
    binary = Binary("absent") if parsed.is_binary_file else None
    return FilePatch(action, path, spellings=spellings, hunks=hunks, binary=binary)


def _parse(lines: Sequence[str]) -> "list[PatchedFile]":
    from unidiff.errors import UnidiffParseError
    from unidiff.patch import PatchSet

    # diff translates the marker. Trimming a patch takes the empty lines of context at its end.
    given = ["\\ No newline at end of file\n" if line.startswith("\\ ") else line for line in lines] + ["\n"] * 3
    try:
        files = list(PatchSet(given))
    except (UnidiffParseError, ValueError) as error:
        raise BadPatch(f"a hunk is damaged ({one_line(str(error), 80)})") from error
    for file in files:
        for number, hunk in enumerate(file, 1):
            # unidiff drops what a hunk's header does not count, and that would lose part of the change.
            end = max((line.diff_line_no or 0 for line in hunk), default=len(given))
            if _goes_on(given, end):
                raise BadPatch(f"hunk {number} has more lines than its header says")
    return files


def _goes_on(lines: Sequence[str], end: int) -> bool:
    for index in range(end, len(lines) - 1):
        line = lines[index]
        if not line.startswith((" ", "\\")):
            is_header = line.startswith("--- ") and lines[index + 1].startswith("+++ ")
            return line.startswith(("+", "-")) and not is_header and line.rstrip() != "--"
    return False


def _hunk(hunk: "Hunk") -> PatchHunk:
    lines: list[tuple[str, bytes]] = []
    for line in hunk:
        if line.line_type == "\\" and lines:
            lines[-1] = lines[-1][0], lines[-1][1].removesuffix(b"\n")
        elif line.source_line_no is not None or line.target_line_no is not None:
            lines.append((line.line_type, line.value.encode("latin-1")))
    # An empty range names the line before it.
    return PatchHunk(max(hunk.source_start - bool(hunk.source_length), 0), tuple(lines))
