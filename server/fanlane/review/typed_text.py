"""Fits text that the user typed, or put together from lines, into its file: line endings and byte order mark.

In a CRLF file, the typed text `a\\nb` becomes the lines `a\\r\\n` and `b\\r\\n`.
"""

from fanlane.review.lines import BOM, Lines, line_ending, split


def ending_for(file: Lines, nearby: Lines) -> bytes:
    """That of the file. Where it has both kinds or none, that of the first of `nearby` that has one."""
    kind = line_ending(b"".join(file))
    if kind in ("mixed", "none"):
        kind = line_ending(next((line for line in (*nearby, *file) if line.endswith(b"\n")), b""))
    return b"\r\n" if kind == "crlf" else b"\n"


def typed_lines(text: str, ending: bytes, known: Lines) -> list[bytes]:
    """A line that is one of `known` keeps the ending that it has there, which matters in a file with both kinds."""
    as_known = {_bare(line): line for line in known if line.endswith(b"\n")}
    return [
        as_known.get(_bare(line), _bare(line) + ending) if line.endswith(b"\n") else line
        for line in split(text.encode())
    ]


def ended(lines: Lines, ending: bytes, *, is_last_open: bool) -> list[bytes]:
    """Gives each line an ending that lacks one, so that none is glued to the next."""
    closed = [line if line.endswith(b"\n") else line + ending for line in lines]
    return [*closed[:-1], *lines[-1:]] if is_last_open else closed


def without_bom(lines: Lines) -> list[bytes]:
    return list(filter(None, (*(line.removeprefix(BOM) for line in lines[:1]), *lines[1:])))


def with_bom(lines: Lines) -> list[bytes]:
    return [BOM + b"".join(lines[:1]), *lines[1:]]


def _bare(line: bytes) -> bytes:
    return line.removesuffix(b"\n").removesuffix(b"\r")
