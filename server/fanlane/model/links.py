"""How a lane's hunks depend on each other. A hunk can be shared between lanes, but its needs are each lane's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Need:
    hunk: str
    names: tuple[str, ...]
    """What that hunk defines or imports, and the needing one uses."""


@dataclass(frozen=True)
class Links:
    needs: Mapping[str, Mapping[str, tuple[Need, ...]]] = field(default_factory=dict)
    """By lane, then by the id of the hunk that needs them. Only direct needs, which can form cycles."""
    scopes: Mapping[str, str] = field(default_factory=dict)
    """By hunk id, the function or class that it is in."""

    def of(self, hunk: str, lane: str) -> tuple[Need, ...]:
        return self.needs.get(lane, {}).get(hunk, ())
