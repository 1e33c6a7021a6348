"""The real keys. One that comes from a command or the keyring is read again when the vendor stops taking it."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Mapping

from fanlane.broker.channel import KeyWanted
from fanlane.broker.child.scrub import hide, spellings
from fanlane.model.network import Credential, FromCommand, FromKeyring, keys_in_headers

_PAUSE_SECONDS = 5
"""Between readings that have not helped."""
_REMEMBERED = 8


class RealKeys:
    def __init__(self, keys: Mapping[str, str], ask: Callable[[KeyWanted], None]) -> None:
        self._keys = {name: deque([key], _REMEMBERED) for name, key in keys.items()}
        self._in_headers: set[str] = set()
        self._ask = ask
        self._readings: dict[str, asyncio.Event] = {}
        self._paused_until: dict[str, float] = {}
        self.secrets = self._spell()
        """Every spelling of every key, recent ones included."""

    def __getitem__(self, credential: str) -> str:
        return self._keys[credential][-1]

    def guard(self, headers: Mapping[str, str]) -> None:
        self._in_headers.update(keys_in_headers(headers))
        self.secrets = self._spell()

    def hide_in_text(self, text: str) -> str:
        return hide(text.encode(errors="replace"), self.secrets).decode()

    def accepted(self, credential: str, key: str) -> None:
        if key == self[credential]:
            self._paused_until.pop(credential, None)

    async def renew(self, lane: str, credential: Credential, refused: str) -> bool:
        """Whether there is another key to try. Lanes that ask together share one reading."""
        name = credential.name
        if not isinstance(credential.source, FromCommand | FromKeyring):
            return False
        if self[name] == refused:
            if name not in self._readings and time.monotonic() >= self._paused_until.get(name, 0):
                self._readings[name] = asyncio.Event()
                self._ask(KeyWanted(lane, name))
            if reading := self._readings.get(name):
                await reading.wait()
        return self[name] != refused

    def replace(self, credential: str, key: str) -> None:
        if key != self[credential]:
            self._keys[credential].append(key)
            self.secrets = self._spell()
        self._paused_until[credential] = time.monotonic() + _PAUSE_SECONDS
        if reading := self._readings.pop(credential, None):
            reading.set()

    def _spell(self) -> tuple[bytes, ...]:
        return spellings([*self._in_headers, *(key for recent in self._keys.values() for key in recent)])
