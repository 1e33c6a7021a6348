"""Takes keys and tokens out of replies. A mask is as long as what it hides, so lengths stay true."""

import base64
import json
import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

SHORTEST_SECRET = 8
"""A shorter key is a stand-in such as `none`, and hiding it would spoil ordinary text."""

_TOKEN_NAME = rb"(?:(?:access|refresh|id|session|temp_clone)_?token|(?:api|raw)_?key|client_?secret)"
_IN_JSON = rb'("%s"\s*:\s*")([^"\\]*(?:\\.[^"\\]*)*)' % _TOKEN_NAME
_IN_FORM = rb'((?:^|[&?])%s=)([^&"\s\\]*)' % _TOKEN_NAME
_TOKEN = re.compile(_IN_JSON + b"|" + _IN_FORM, re.I)
_LONGEST_FIELD = 1 << 20


def spellings(keys: Iterable[str]) -> tuple[bytes, ...]:
    """As it is, in a URL, in JSON, and anywhere within base64. Longest first, as one may hold another."""
    found: set[bytes] = set()
    for key in keys:
        if len(key) < SHORTEST_SECRET:
            continue
        in_json = json.dumps(key)[1:-1]
        found |= {text.encode() for text in (key, quote(key), quote(key, ""), in_json, in_json.replace("/", "\\/"))}
        for before in range(3):
            # Only the characters that depend on nothing but the key.
            core = slice((before * 8 + 5) // 6, (before + len(key)) * 8 // 6)
            shifted = bytes(before) + key.encode()
            found |= {base64.b64encode(shifted)[core], base64.urlsafe_b64encode(shifted)[core]}
    return tuple(sorted(found, key=lambda secret: (-len(secret), secret)))


def hide(data: bytes, secrets: Sequence[bytes]) -> bytes:
    for secret in secrets:
        data = data.replace(secret, b"*" * len(secret))
    return data


class KeyFilter:
    """Holds back only an ending that could be the start of a key. An event's closing blank line never is."""

    def __init__(self, secrets: Sequence[bytes]) -> None:
        self._secrets = secrets
        self._held = b""

    def __call__(self, data: bytes, last: bool) -> bytes:
        data = hide(self._held + data, self._secrets)
        cut = len(data) if last else min((_unfinished(data, secret) for secret in self._secrets), default=len(data))
        self._held = data[cut:]
        return data[:cut]


def _unfinished(data: bytes, secret: bytes) -> int:
    start = max(0, len(data) - len(secret) + 1)
    while (start := data.find(secret[0], start)) >= 0:
        if secret.startswith(data[start:]):
            return start
        start += 1
    return len(data)


class TokenFilter:
    """Hides the tokens that a login or a refresh hands out, in JSON or a form. It passes on whole fields."""

    def __init__(self) -> None:
        self._held = b""

    def __call__(self, data: bytes, last: bool) -> bytes:
        data = self._held + data
        cut = max(map(data.rfind, b",}]&")) + 1
        if last or len(data) - cut > _LONGEST_FIELD or data[cut:].isspace():
            cut = len(data)
        self._held = data[cut:]
        return _TOKEN.sub(lambda found: (found[1] or found[3]) + b"*" * len(found[2] or found[4] or b""), data[:cut])
