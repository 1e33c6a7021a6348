"""Untrusted text, made safe to show."""

import re

# Controls that a terminal obeys, marks that reorder text, and the stand-ins for bytes that are not UTF-8.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _escape(match: re.Match[str]) -> str:
    code = ord(match[0])
    if 0xDC80 <= code <= 0xDCFF:
        code -= 0xDC00
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def printable(text: str) -> str:
    """Spells out every character that could act on a terminal or fail to encode. Tabs and newlines stay."""
    return _UNSAFE.sub(_escape, text)


def one_line(text: str, limit: int = 200) -> str:
    """Printable text on one line of at most `limit` characters."""
    line = printable(" ".join(text[: limit * 8].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def shown_path(path: str) -> str:
    return printable(path).replace("\n", "\\n").replace("\t", "\\t")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def byte_size(size: float) -> str:
    if size < 1024:
        return f"{size:.0f} B"
    for unit in ("KB", "MB", "GB"):  # noqa: B007
        size /= 1024
        if size < 1024:
            break
    return f"{size:.1f}".removesuffix(".0") + f" {unit}"


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(int(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m".removesuffix("00m")
    return f"{minutes}m{rest:02}s".removesuffix("00s") if minutes else f"{rest}s"


def encodable(text: str) -> str:
    """The text itself, unless it stands for bytes that are not UTF-8, which JSON cannot carry."""
    return text if text.isascii() or not re.search("[\ud800-\udfff]", text) else shown_path(text)
