"""Reads a patch: its commits, and what git's headers or a plain diff's say of each file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, dropwhile, pairwise, takewhile

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Mode
from fanlane.model.text import byte_size, one_line, shown_path
from fanlane.patches.names import NOTHING, checked, git_path, plain_paths, unquoted
from fanlane.patches.patch import Action, BadPatch, FilePatch, Patch
from fanlane.patches.transport import messages
from fanlane.patches.unified import FileDiff, is_fence, read_unified

SIZE_LIMIT = 16 << 20
_GIT_HEADER = re.compile(
    r"((?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index|index) (.*)\n"
)
_BINARY_BLOCK = re.compile(r"(?:literal|delta) \d+\n(?:[A-Za-z][!-~]+\n)++")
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
        yield from map(_plain_file, read_unified(lines[: starts[0]] if starts else lines, ends=not starts))
    fences = list(accumulate(map(is_fence, lines)))
    for start, end in pairwise([*starts, len(lines)]):
        yield from _git_section(
            lines[start:end], in_fence=not is_mail and fences[start] % 2 == 1, ends=end == len(lines)
        )


def _git_section(lines: Sequence[str], *, in_fence: bool, ends: bool) -> Iterator[FilePatch]:
    matches = list(takewhile(bool, map(_GIT_HEADER.fullmatch, lines[1:])))
    headers, body = {match[1]: match[2] for match in matches if match}, lines[1 + len(matches) :]
    names = lines[0].removeprefix("diff --git ").rstrip("\n")
    body = list(dropwhile(str.isspace, body))
    first = body[0] if body else ""
    try:
        binary = _binary_block(body[1:]) if first == "GIT binary patch\n" else None
        parsed = [] if binary else read_unified(body, is_git=True, in_fence=in_fence, ends=ends)
    except BadPatch as error:
        raise BadPatch(f"in {shown_path(git_path(names) or one_line(names))}, {error}") from error
    if first.startswith("Binary files "):
        binary = ""
    own = parsed.pop(0) if parsed and first.startswith(("--- ", "Binary files ")) else None

    action: Action = "create" if "new file mode" in headers else "delete" if "deleted file mode" in headers else "edit"
    if "rename from" in headers or "copy from" in headers:
        action = "rename" if "rename from" in headers else "copy"
        target, source = (checked(unquoted(headers.get(f"{action} {end}", ""))) for end in ("to", "from"))
        file = FilePatch(action, target, source)
    elif path := git_path(names):
        if own is not None and NOTHING in (own.old, own.new):
            action = "create" if own.old == NOTHING else "delete"
        file = FilePatch(action, path)
    elif own is not None:
        file = _plain_file(own)  # git diff --no-index
    else:
        raise BadPatch(f"no file can be made out in '{one_line(names)}'")
    ids, _, unchanged_mode = headers.get("index", "").partition(" ")
    for mode in (unchanged_mode, headers.get("deleted file mode")):
        _mode(mode, file.path)
    mode_now = _mode(headers.get("new mode") or headers.get("new file mode"), file.path)
    hunks = tuple(own.hunks if own else ())
    if not (hunks or mode_now) and binary is None and file.action == "edit":
        raise BadPatch(f"the diff of {shown_path(file.path)} is cut short")
    old_id, _, new_id = ids.partition("..")
    yield replace(file, mode=mode_now, old_id=old_id, new_id=new_id, hunks=hunks, binary=binary)
    yield from map(_plain_file, parsed)


def _binary_block(lines: Sequence[str]) -> str:
    """`lines` follow "GIT binary patch". The second block, which undoes the first, is not needed."""
    block = "".join(f"{line}\n" for line in takewhile(bool, map(str.strip, lines)))
    if not _BINARY_BLOCK.fullmatch(block):
        raise BadPatch("its binary data is damaged")
    return block


def _mode(octal: str | None, path: str) -> Mode | None:
    if not octal:
        return None
    if octal == "120000":
        return Mode.SYMLINK
    if re.fullmatch("100[0-7]{3}", octal):
        return Mode.EXECUTABLE if int(octal, 8) & 0o100 else Mode.FILE
    what = "a submodule" if octal == "160000" else f"not a file (mode {one_line(octal, 20)})"
    raise BadPatch(f"{shown_path(path)} is {what}")


def _plain_file(parsed: FileDiff) -> FilePatch:
    path, spellings = plain_paths(parsed.old, parsed.new)
    hunks = tuple(parsed.hunks)
    if not hunks and not parsed.is_binary:
        raise BadPatch(f"the diff of {shown_path(path)} is cut short")

    def is_absent(name: str, stamp: str, sign: str) -> bool:
        # diff -N dates a missing file to 1970.
        return name == NOTHING or (bool(_EPOCH.match(stamp)) and not any(hunk.side(sign) for hunk in hunks))

    if is_absent(parsed.old, parsed.old_time, "-"):
        return FilePatch("create", path, hunks=hunks)
    action: Action = "delete" if is_absent(parsed.new, parsed.new_time, "+") else "edit"
    binary = "" if parsed.is_binary else None
    return FilePatch(action, path, spellings=spellings, hunks=hunks, binary=binary)
