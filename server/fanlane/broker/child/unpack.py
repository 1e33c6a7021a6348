"""Decompresses a reply that has to be read. The broker asks for none, but a server may compress anyway."""

import zlib
from collections.abc import Callable
from http import HTTPStatus

from mitmproxy import http
from mitmproxy.net import encoding

from fanlane.broker.child.refusal import Denied

type Filter = Callable[[bytes, bool], bytes]
"""From a piece of a body, and whether it is the last, to what may be passed on now."""


def unpacking(request: http.Request, response: http.Response) -> list[Filter]:
    """Changes the headers to those of the unpacked body."""
    coding = response.headers.get("content-encoding", "").strip().lower() or "identity"
    framing = response.headers.get("transfer-encoding", "chunked").strip().lower()
    if framing != "chunked" or coding not in ("identity", "gzip", "deflate", "br", "zstd"):
        raise Denied("The reply is in an encoding that cannot be checked for keys.", HTTPStatus.BAD_GATEWAY)
    if coding == "identity" or request.method == "HEAD" or response.status_code in (204, 304):
        return []
    del response.headers["content-encoding"]
    if response.headers.pop("content-length", None) and request.is_http11 and response.is_http11:
        response.headers["transfer-encoding"] = "chunked"
    return [_Gunzip() if coding == "gzip" else _Whole(coding)]


class _Gunzip:
    def __init__(self) -> None:
        self._member = zlib.decompressobj(wbits=31)

    def __call__(self, data: bytes, last: bool) -> bytes:
        plain = b""
        while data:
            if self._member.eof:
                self._member = zlib.decompressobj(wbits=31)
            plain += self._member.decompress(data)
            data = self._member.unused_data
        return plain


class _Whole:
    def __init__(self, coding: str) -> None:
        self._coding = coding
        self._body = bytearray()

    def __call__(self, data: bytes, last: bool) -> bytes:
        self._body += data
        if not last:
            return b""
        plain = encoding.decode(bytes(self._body), self._coding)
        assert isinstance(plain, bytes)
        return plain
