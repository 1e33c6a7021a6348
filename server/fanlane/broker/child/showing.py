"""A held request as text.

A page or an agent wrote it. So each of its lines stands behind a bar and is too short to wrap, and what a terminal
would obey or hide is spelled out.
"""

import email
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl, quote

from mitmproxy import http

from fanlane.broker.child.harmless import overrides_method
from fanlane.broker.child.scrub import hide
from fanlane.model.network import Settlement
from fanlane.model.text import byte_size, counted, one_line, printable_code

_WIDTH = 72
_ADDRESS_LINES, _CONTENT_LINES = 4, 16
_MOST_FIELDS = 1000
_LONGEST_GIST = 400


@dataclass(frozen=True)
class Outgoing:
    """What the lane sent, so with placeholders and no key."""

    host: str
    method: str
    url: str
    headers: http.Headers
    body: bytes
    additions: str
    """What the broker will add."""
    secrets: Sequence[bytes]


@dataclass(frozen=True)
class Shown:
    line: str
    gist: str
    opening: tuple[str, ...]
    whole: str


def shown(outgoing: Outgoing, earlier: Settlement | None, largest: int) -> Shown:
    """`earlier` is what became of the same request before."""
    headers, secrets = outgoing.headers, outgoing.secrets
    url = quote(hide(outgoing.url.encode(errors="surrogateescape"), secrets), safe="%/:?#[]@!$&'()*+,;=")
    body, packing = _unpacked(outgoing.body, headers.get("content-encoding", "").strip().lower(), largest)
    body = hide(body, secrets)
    logins = [words for name, words in (("cookie", "cookies"), ("authorization", "a login")) if name in headers]
    rows = {
        "To": outgoing.host,
        "Method": outgoing.method,
        "Size": byte_size(len(outgoing.body)) + packing,
        "Carries": ", ".join(filter(None, (*logins, outgoing.additions))) or "no cookie and no key of yours",
        "Repeat": f"you have {earlier} the same request before" if earlier else "",
    }
    head = [f"{label + ':':9}{value}" for label, value in rows.items() if value]
    content_type = headers.get("content-type", "")
    text, form = _lines(body), _fields(body, content_type)
    address, exact, fields = (list(_quoted(lines)) for lines in ([url], text, form))
    sent = [_text(hide(b"%s: %s" % field, secrets)) for field in headers.fields]
    overrides = list(_quoted(line for line in sent if overrides_method(line.partition(":")[0])))
    opening = [*head, *_part("Address", address, _ADDRESS_LINES)]
    opening += _part("The site may take this for the method", overrides, _ADDRESS_LINES)
    opening += _part("Fields" if fields else "Body", fields or exact, _CONTENT_LINES)
    parts = {"Address": address, "Fields": fields, "Body": exact, "Headers": list(_quoted(sent))}
    whole = [*head, *(line for title, lines in parts.items() if lines for line in ("", f"{title}:", *lines))]
    path = "/" + url.split("/", 3)[-1].partition("?")[0]
    line = f"{outgoing.method} to {outgoing.host} ({byte_size(len(outgoing.body))}) at {one_line(path, 60)}"
    # The boundaries between a form's parts would fill it.
    gist = " & ".join(form) if form and "multipart" in content_type.lower() else " ".join(text)
    return Shown(line, one_line(gist or url.partition("?")[2], _LONGEST_GIST), tuple(opening), "\n".join(whole) + "\n")


def _part(title: str, lines: list[str], most: int) -> list[str]:
    rest = [f"  Not shown: {counted(len(lines) - most, 'more line')}."] if len(lines) > most else []
    return [f"{title}:", *lines[:most], *rest] if lines else []


def _unpacked(body: bytes, coding: str, largest: int) -> tuple[bytes, str]:
    if coding in ("", "identity") or not body:
        return body, ""
    unpacker = zlib.decompressobj(wbits=47)  # gzip or deflate
    try:
        plain = unpacker.decompress(body, largest)
    except zlib.error:
        plain = b""
    if coding in ("gzip", "deflate") and unpacker.eof and not unpacker.unused_data:
        return plain, f", compressed. It is shown unpacked, as {byte_size(len(plain))}"
    return body, ", compressed in a way that fanlane cannot show as text"


def _fields(body: bytes, content_type: str) -> list[str]:
    """None, unless it is a form."""
    kind = content_type.partition(";")[0].strip().lower()
    # curl gives JSON this type too, and reading that as a form would change its text.
    is_form = b"=" in body and not body.lstrip().startswith((b"{", b"[", b"<"))
    if kind == "application/x-www-form-urlencoded" and is_form and body.count(b"&") < _MOST_FIELDS:
        pairs = parse_qsl(body.decode("latin-1"), keep_blank_values=True, encoding="latin-1")
        return [f"{_text(name.encode('latin-1'))} = {_text(value.encode('latin-1'))}" for name, value in pairs]
    if kind == "multipart/form-data" and body.count(b"\n--") < _MOST_FIELDS:
        return _parts(b"content-type: %s\r\n\r\n%s" % (content_type.encode(errors="replace"), body))
    return []


def _parts(message: bytes) -> list[str]:
    try:
        form = email.message_from_bytes(message)
    except RecursionError:
        return []
    fields = []
    if form.defects or form.preamble or (form.epilogue or "").strip():
        return []
    for part in list(form.walk())[1:]:
        name, content = part.get_param("name", "", "content-disposition"), part.get_payload(decode=True)
        if not isinstance(content, bytes):
            return []
        file = f"(the file {part.get_filename()}, {byte_size(len(content))}) " if part.get_filename() else ""
        fields.append(_text(f"{name} = {file}".encode(errors="replace")) + _text(content))
    return fields


def _text(data: bytes) -> str:
    """On one line."""
    try:
        return printable_code(data.decode()).replace("\n", "\\n").replace("\t", "\\t")
    except UnicodeDecodeError:
        return data.decode("latin-1").encode("unicode_escape").decode()


def _lines(body: bytes) -> list[str]:
    # A flood of short lines would take far more room than its bytes.
    return [_text(body)] if body.count(b"\n") > 100_000 else [_text(line) for line in body.split(b"\n") if body]


def _quoted(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        # Other letters may take two columns.
        width = _WIDTH if line.isascii() else _WIDTH // 2
        for start in range(0, len(line) or 1, width):
            yield f"  {'┆' if start else '│'} {line[start : start + width]}"
