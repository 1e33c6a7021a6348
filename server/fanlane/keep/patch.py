"""Changes as a patch that `git apply` takes."""

import base64
import os
import re
import string
import zlib
from collections.abc import Iterable, Iterator

from fanlane.model.files import Blobs, Change, Entry, Mode

# libgit2 needs both sides in memory, and more for their lines, so larger text is treated as binary.
LARGEST_TEXT = 16 << 20
_LINE = 52
_LENGTHS = (" " + string.ascii_uppercase + string.ascii_lowercase).encode()
_NO_BLOB = "0" * 40
_NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')
_ESCAPES = {b'"': b'\\"', b"\\": b"\\\\", b"\t": b"\\t", b"\n": b"\\n"}


def patch(changes: Iterable[Change], blobs: Blobs, binary: bool = True) -> Iterator[bytes]:
    """Yields whole lines. Without `binary`, a binary or huge file is only named, so that part cannot be applied."""
    for change in sorted(changes, key=lambda change: os.fsencode(change.path)):
        old, new = change.old, change.new
        if old and new and (old.mode is Mode.SYMLINK) != (new.mode is Mode.SYMLINK):
            yield from _file(change.path, old, None, blobs, binary)
            yield from _file(change.path, None, new, blobs, binary)
        elif old != new:
            yield from _file(change.path, old, new, blobs, binary)


def _file(path: str, old: Entry | None, new: Entry | None, blobs: Blobs, binary: bool) -> Iterator[bytes]:
    before, after = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield b"diff --git %b %b\n" % (before, after)
    index = f"index {old.oid if old else _NO_BLOB}..{new.oid if new else _NO_BLOB}".encode()
    if old and new and old.mode is new.mode:
        yield b"%b %o\n" % (index, old.mode)
    elif old and new:
        yield b"old mode %o\nnew mode %o\n" % (old.mode, new.mode)
        if old.oid == new.oid:
            return
        yield index + b"\n"
    elif old:
        yield b"deleted file mode %o\n%b\n" % (old.mode, index)
    elif new:
        yield b"new file mode %o\n%b\n" % (new.mode, index)

    before, after = before if old else b"/dev/null", after if new else b"/dev/null"
    hunks = _hunks(old, new, blobs)
    if hunks:
        # A tab marks the end of a name that has spaces.
        yield b"--- %b\n+++ %b\n" % tuple(name + b"\t" if b" " in name else name for name in (before, after))
        yield hunks
    elif hunks is None and binary:
        yield b"GIT binary patch\n"
        yield from _literal(new, blobs)
        yield from _literal(old, blobs)
    elif hunks is None:
        yield b"Binary files %b and %b differ\n" % (before, after)


def _hunks(old: Entry | None, new: Entry | None, blobs: Blobs) -> bytes | None:
    """`None` if either side is not text."""
    if any(side and side.size > LARGEST_TEXT for side in (old, new)):
        return None
    before, after = (blobs.read(side.oid) if side else b"" for side in (old, new))
    if b"\0" in before or b"\0" in after:
        return None
    import pygit2
    from pygit2.enums import DiffOption

    text = pygit2.Patch.create_from(before, after, flag=DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC).data
    _, start, rest = text.partition(b"\n@@ ")
    return start[1:] + rest


def _literal(side: Entry | None, blobs: Blobs) -> Iterator[bytes]:
    """Git's binary form, streamed: libgit2 would hold the file in memory several times over."""
    yield b"literal %d\n" % (side.size if side else 0)
    packer, pending = zlib.compressobj(1), b""
    for chunk in blobs.chunks(side.oid) if side else ():
        pending += packer.compress(chunk)
        whole = len(pending) - len(pending) % _LINE
        yield _base85(pending[:whole])
        pending = pending[whole:]
    yield _base85(pending + packer.flush()) + b"\n"


def _base85(data: bytes) -> bytes:
    text, width = base64.b85encode(data, pad=True), _LINE // 4 * 5
    return b"".join(
        b"%c%b\n" % (_LENGTHS[min(len(data) - start, _LINE)], text[line * width : (line + 1) * width])
        for line, start in enumerate(range(0, len(data), _LINE))
    )


def _quoted(name: str) -> bytes:
    raw = os.fsencode(name)
    escaped = _NEEDS_ESCAPE.sub(lambda match: _ESCAPES.get(match[0], b"\\%03o" % match[0][0]), raw)
    # Older git cannot find the end of a bare name in which a folder ends with a space.
    return raw if escaped == raw and b" /" not in raw else b'"%b"' % escaped
