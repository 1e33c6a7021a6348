"""The values of the keys that the broker guards, to find them where they must not be."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from fanlane.model.errors import UsageError

_SHORTEST = 8
# A local server takes any word for a key, and a project may well hold that word.
_STAND_IN = re.compile(
    r"(?:sk-)?(?:lm-?studio|llama[.-]?cpp|local(?:ai|host)|not[_-]?(?:needed|required|used)|no[_-]?key[a-z_-]*|anything"
    r"|placeholder|changeme|(?:dummy|fake|test|your|my)?[_-]?(?:api[_-]?)?key(?:[_-]here)?|x+|token-abc123)",
    re.IGNORECASE,
)
_WORD = re.compile(r"[A-Za-z][a-z]{,11}")


@dataclass(frozen=True, repr=False)
class Keys:
    names: Mapping[str, str] = field(default_factory=dict)
    """For each key, its credential's name."""

    def __bool__(self) -> bool:
        return bool(self.names)

    @property
    def marks(self) -> frozenset[int]:
        """Tell one set of keys from another, and are too short to tell what a key is."""
        return frozenset(int.from_bytes(hashlib.sha256(key.encode()).digest()[:3]) for key in self.names)

    def found_in(self, content: str | bytes) -> str | None:
        """The name of a credential whose key it holds."""
        data = content.encode(errors="replace") if isinstance(content, str) else content
        # A key in UTF-16 has zeros in it. Without its outer zero, it is the same in either byte order.
        has_zeros = b"\0" in data
        for key, name in self.names.items():
            if key.encode() in data or (has_zeros and key.encode("utf-16-le")[:-1] in data):
                return name
        return None

    def found_among(self, chunks: Iterable[bytes]) -> bool:
        """For content that may not fit in memory. It stops at the first key."""
        overlap, end = 2 * max(map(len, self.names), default=1), b""
        for chunk in chunks:
            if self.found_in(data := end + chunk):
                return True
            end = data[-overlap:]
        return False

    def hidden_in(self, text: str) -> str:
        for key in sorted(self.names, key=len, reverse=True):
            text = text.replace(key, f"withheld-{self.names[key]}-key")
        return text

    def hidden_in_bytes(self, data: bytes) -> bytes:
        """Empty if a key cannot be taken out."""
        hidden = os.fsencode(self.hidden_in(os.fsdecode(data)))
        return b"" if self.found_in(hidden) else hidden

    def refuse_in(self, what: str, content: str | bytes, fix: str) -> None:
        if name := self.found_in(content):
            raise UsageError(f"{what} holds the key of the credential '{name}', which no lane may have. {fix}")


NO_KEYS = Keys()


def known_keys(values: Iterable[tuple[str, str]]) -> Keys:
    """Each value comes with its credential's name."""
    return Keys({key: name for value, name in values if _can_be_key(key := value.strip())})


def _can_be_key(value: str) -> bool:
    return value.isascii() and len(value) >= _SHORTEST and not (_STAND_IN.fullmatch(value) or _WORD.fullmatch(value))
