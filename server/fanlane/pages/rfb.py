"""Decides which of a viewer's messages reach a desktop. The protocol is RFB 3.8, of RFC 6143."""

import struct

_VERSION = b"RFB 003.008\n"
_NO_SECURITY = _SHARED = b"\x01"

_PIXEL_FORMAT, _ENCODINGS, _UPDATE_REQUEST, _KEY, _POINTER, _CUT_TEXT, _RESIZE = 0, 2, 3, 4, 5, 6, 251
_FIXED_SIZES = {_PIXEL_FORMAT: 20, _ENCODINGS: 4, _UPDATE_REQUEST: 10, _KEY: 8, _POINTER: 6, _CUT_TEXT: 8, _RESIZE: 8}

_RAW, _COPY_RECT, _TIGHT, _ZRLE, _DESKTOP_SIZE, _LAST_RECT = 0, 1, 7, 16, -223, -224
_QUALITY_LEVELS, _COMPRESSION_LEVELS = range(-32, -22), range(-256, -246)
_FOR_PICTURES = {_RAW, _COPY_RECT, _TIGHT, _ZRLE, _DESKTOP_SIZE, _LAST_RECT, *_QUALITY_LEVELS, *_COMPRESSION_LEVELS}
"""Other encodings switch on extensions, which add messages or change their sizes."""


class NotRfb(Exception):
    """Messages have no frame, so nothing that follows an unknown one can be read."""


class ViewerFilter:
    """Takes all that one viewer sends, in pieces of any size, and gives back only whole messages."""

    def __init__(self) -> None:
        self._unread = bytearray()
        # A viewer that did not share the desktop would have the others disconnected.
        self._greeting = [_VERSION, _NO_SECURITY, _SHARED]
        self._to_skip = 0

    def feed(self, data: bytes, *, takes_input: bool) -> bytes:
        """Requests for pictures always pass, keys and the pointer if `takes_input`, and nothing else ever does."""
        self._unread += data
        passed = bytearray()
        while (message := self._greet() if self._greeting else self._next(takes_input)) is not None:
            passed += message
        return bytes(passed)

    def _greet(self) -> bytes | None:
        said = self._take(len(self._greeting[0]))
        if said is None:
            return None
        wanted = self._greeting.pop(0)
        if self._greeting and said != wanted:
            raise NotRfb("not RFB 3.8 without a password")
        return wanted

    def _next(self, takes_input: bool) -> bytes | None:
        """Is empty for a message that is dropped, and `None` until another is whole."""
        skipped = min(self._to_skip, len(self._unread))
        del self._unread[:skipped]
        self._to_skip -= skipped
        if not self._unread:
            return None
        kind = self._unread[0]
        if kind not in _FIXED_SIZES:
            raise NotRfb(f"unknown message {kind}")
        listed = 4 * int.from_bytes(self._unread[2:4]) if kind == _ENCODINGS else 0
        message = self._take(_FIXED_SIZES[kind] + listed)
        if message is None or kind in (_PIXEL_FORMAT, _UPDATE_REQUEST):
            return message
        if kind == _ENCODINGS:
            kept = [each for (each,) in struct.iter_unpack(">i", message[4:]) if each in _FOR_PICTURES]
            return struct.pack(f">BxH{len(kept)}i", _ENCODINGS, len(kept), *kept)
        if kind == _POINTER:
            # The top bit would announce a seventh byte to a desktop with extended buttons.
            return bytes([kind, message[1] & 0x7F]) + message[2:] if takes_input else b""
        if kind == _KEY:
            return message if takes_input else b""
        self._to_skip = abs(int.from_bytes(message[4:], signed=True)) if kind == _CUT_TEXT else 16 * message[6]
        return b""

    def _take(self, size: int) -> bytes | None:
        if len(self._unread) < size:
            return None
        taken = bytes(self._unread[:size])
        del self._unread[:size]
        return taken
