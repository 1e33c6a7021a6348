"""Undoes what carrying a patch does to it: other encodings, CRLF, a lost last newline, mail, a chat's indentation."""

import json
import re
from collections.abc import Iterator

from fanlane.model.text import one_line
from fanlane.patches.patch import BadPatch

_FIRST_HEADER = re.compile(rb"^(?:diff --git |\+\+\+ ).*", re.MULTILINE)
_SET_OFF = re.compile(rb"^([ \t>]{1,40})--- .*\n\1\+\+\+ ", re.MULTILINE)
_COLOURED = re.compile(rb"^\x1b\[[\d;]*m(?:diff --git|\+\+\+) ", re.MULTILINE)
_PADDED = re.compile(rb"^--- .*\n\+\+\+ [^\t\n]* \r?\n@@", re.MULTILINE)
_UNBREAKABLE = "\N{NO-BREAK SPACE}".encode()
_UNBREAKABLE_SIGN = re.compile(rb"^(?:@@|[+-]).*\n" + _UNBREAKABLE, re.MULTILINE)
_NEXT_MAIL = re.compile(rb"^(?=From \S+ +\w{3} \w{3} +\d+ \d+:\d+)", re.MULTILINE)
_MAIL = re.compile(rb"From [^\n]*\n|(?:[\w-]+:.*\n(?:[ \t].*\n)*+)*?(?:From|Subject): ")


def messages(content: bytes) -> Iterator[tuple[str | None, list[str]]]:
    """Each commit's subject, which is `None` outside mail, and its lines in Latin-1."""
    try:
        # PowerShell's > writes UTF-16. Bytes that are not UTF-8 belong to the patched files, and pass through.
        content = content.decode(json.detect_encoding(content), "surrogateescape").encode(errors="surrogateescape")
    except UnicodeError as error:
        raise BadPatch("it is not text") from error
    for message in _NEXT_MAIL.split(content):
        subject = None
        if _MAIL.match(message):
            try:
                subject, message = _open_mail(message)
            except (ValueError, LookupError, RecursionError) as error:
                raise BadPatch("its mail headers are damaged") from error
        message = _as_typed(message)
        # The diff of a CRLF file has CRs in its hunks. Only a patch that was converted has them in its headers.
        if (header := _FIRST_HEADER.search(message)) and header[0].endswith(b"\r"):
            message = message.replace(b"\r\n", b"\n").removesuffix(b"\r")
        if message.strip():
            yield subject, [line + "\n" for line in message.decode("latin-1").removesuffix("\n").split("\n")]


def _as_typed(message: bytes) -> bytes:
    """Terminals colour and pad a patch, web pages make its spaces unbreakable, and lists and replies indent it."""
    if _COLOURED.search(message):
        message = re.sub(rb"\x1b\[[\d;]*m", b"", message)
    if _PADDED.search(message):
        message = re.sub(rb"(?m)(?<![ \t])[ \t]++(?=\r?$)", b"", message)
    if _UNBREAKABLE_SIGN.search(message):
        message = message.replace(_UNBREAKABLE, b" ")
    if not _FIRST_HEADER.search(message) and (found := _SET_OFF.search(message)):
        margin = re.escape(found[1]), re.escape(found[1].rstrip())
        message = re.sub(rb"(?m)^(?:%b|%b(?=\r?$))" % margin, b"", message)
    return message


def _open_mail(message: bytes) -> tuple[str, bytes]:
    from email import message_from_bytes, policy

    # The newer policy takes quadratic time over a header, so it is shown only the start of one.
    mail = message_from_bytes(message, policy=policy.compat32)
    raw = next((value for name, value in mail.raw_items() if name.lower() == "subject"), "")
    decoded = str(policy.default.header_fetch_parse("Subject", raw[:1000]))
    subject = one_line(re.sub(r"^\[[^\]]*\]", "", decoded))
    # Bodies that need no decoding are left as they came, byte for byte.
    if mail.is_multipart() or str(mail.get("Content-Transfer-Encoding")).lower() in ("base64", "quoted-printable"):
        bodies = (part.get_payload(decode=True) for part in mail.walk())
        message = b"\n".join(body for body in bodies if isinstance(body, bytes))
    return subject, message
