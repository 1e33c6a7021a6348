"""Untrusted text, made safe to show."""

import re
from collections.abc import Sequence
from unicodedata import category

# Controls that a terminal obeys, and the stand-ins for bytes that are not UTF-8.
_ACTING = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff"
# What Unicode lets a font leave undrawn: marks that reorder text, joiners, fillers, selectors and tags.
_UNDRAWN = (
    r"\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ufe00-\ufe0f"
    r"\ufeff\uffa0\ufff0-\ufffb\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
# These pass for a space, and to most languages they are none.
_BLANK = r"\xa0\u1680\u2000-\u200a\u202f\u205f\u2800\u3000"
# The only emoji that are made of tags. Any other run of tags is hidden text.
_FLAGS = "|".join(
    "\U0001f3f4" + "".join(chr(0xE0000 + ord(letter)) for letter in region) + "\U000e007f"
    for region in ("gbeng", "gbsct", "gbwls")
)
_UNSAFE = re.compile(f"{_FLAGS}|[{_ACTING}{_UNDRAWN}]")
_UNSAFE_IN_CODE = f"{_FLAGS}|[{_ACTING}{_UNDRAWN}{_BLANK}]"


def _is_shaped(character: str) -> bool:
    """Whether it is of a script that is spelled with joiners, such as Persian, Hindi or Mongolian."""
    is_in_block = "\u0600" <= character <= "\u109f" or "\u1780" <= character <= "\u18af"
    return is_in_block and category(character)[0] in "LM" and not _UNSAFE.match(character)


def _is_picture(character: str) -> bool:
    return character > "\x7f" and (
        category(character) in ("So", "Sk", "Sm") or "\U0001f000" <= character < "\U0001fb00"
    )


def _belongs(match: re.Match[str]) -> bool:
    """Whether it is part of how the characters beside it are written, so that its effect can be seen."""
    found, text, at = match[0], match.string, match.start()
    before, after = text[max(at - 1, 0) : at], text[at + 1 : at + 2]
    if found == "\u200d" and _is_picture(after) and (_is_picture(before) or before == "\ufe0f"):
        return True
    if found in "\u200c\u200d\u180b\u180c\u180d\u180e":
        return _is_shaped(before)
    if found in "\ufe0e\ufe0f":
        return _is_picture(before) or after == "\u20e3" or before in tuple("\u203c\u2049\u2139\u3030\u303d")
    if found == "\u3000":
        return any(each > "\u3000" for each in (before, after))
    return len(found) > 1


def _escape(match: re.Match[str]) -> str:
    if _belongs(match):
        return match[0]
    code = ord(match[0])
    if 0xDC80 <= code <= 0xDCFF:
        code -= 0xDC00
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}" if code < 0x10000 else f"\\U{code:08x}"


def printable(text: str) -> str:
    """Spells out every character that could act on a terminal, fail to encode or go unseen. Tabs and newlines stay."""
    return _UNSAFE.sub(_escape, text)


def printable_code(text: str) -> str:
    """Also spells out what only looks like a space."""
    return re.sub(_UNSAFE_IN_CODE, _escape, text)


def unseen_in(code: str) -> list[str]:
    """The characters that `printable_code` spells out, each once, as it spells them."""
    return list(dict.fromkeys(_escape(match) for match in re.finditer(_UNSAFE_IN_CODE, code) if not _belongs(match)))


def one_line(text: str, limit: int = 200) -> str:
    """Printable text on one line of at most `limit` characters."""
    line = printable(" ".join(text.split(maxsplit=limit))[: limit + 1])
    return line if len(line) <= limit else line[: limit - 1] + "…"


def without_colour(text: str) -> str:
    """Drops a terminal's colours and cursor moves, also where `printable` has spelled them out."""
    return re.sub(r"(?:\x1b|\\x1b)\[[0-9;?]*[A-Za-z]", "", text)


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


def first_paths(paths: Sequence[str]) -> str:
    return ", ".join(map(shown_path, paths[:5])) + (" and more" if len(paths) > 5 else "")
