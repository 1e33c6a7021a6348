"""Addresses that work once. A browser is started with one, as other users can read its command line."""

import hmac
import secrets
import time
from urllib.parse import urlsplit

PREFIX = "once"
_VALID_SECONDS = 120


def once(url: str) -> str:
    """An address that leads to a page's `url`, and does not show its token."""
    parts = urlsplit(url)
    _, token, rest = parts.path.split("/", 2)
    serial = f"{int(time.time()) + _VALID_SECONDS}-{secrets.token_hex(8)}"
    return parts._replace(path=f"/{PREFIX}.{serial}.{_signature(token, serial)}/{rest}").geturl()


class Tickets:
    def __init__(self, token: str) -> None:
        self._token = token
        self._used: set[str] = set()

    def redeem(self, ticket: str) -> bool:
        serial, _, signature = ticket.removeprefix(f"{PREFIX}.").partition(".")
        if not hmac.compare_digest(signature.encode(), _signature(self._token, serial).encode()):
            return False
        is_fresh = serial not in self._used and int(serial.partition("-")[0]) > time.time()
        self._used.add(serial)
        return is_fresh


def _signature(token: str, serial: str) -> str:
    return hmac.new(token.encode(), serial.encode(), "sha256").hexdigest()[:32]
