"""Remembers what has been searched for keys and had none, so that each file or git object is read once."""

from array import array
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from fanlane.model.keys import Keys


class KeyFree:
    """The 64-bit ids of what had no key, saved in a file. They are forgotten once there is a new key to look for."""

    def __init__(self, file: Path, keys: Keys) -> None:
        self._file, self._marks, self.known = file, keys.marks, set[int]()
        with suppress(OSError, ValueError, IndexError):
            numbers = array("q", file.read_bytes())
            if self._marks <= set(numbers[1 : numbers[0] + 1]):
                self.known = set(numbers[numbers[0] + 1 :])

    def save(self, cleared: Collection[int]) -> None:
        if cleared != self.known:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._file.write_bytes(array("q", [len(self._marks), *self._marks, *cleared]).tobytes())
