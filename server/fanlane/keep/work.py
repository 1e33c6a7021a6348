"""A lane's work as a branch or an export needs it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from fanlane.model.files import Blobs, Change


@dataclass(frozen=True, slots=True)
class LaneWork:
    head: str | None
    tree: Path
    """The snapshot's files."""
    changes: Sequence[Change]
    blobs: Blobs
    private: Collection[str] = ()
    """What the snapshot has and no commit should."""
    absent: Collection[str] = ()
    """What the project had and the snapshot lacks. The user has not deleted it."""
    sources: Mapping[str, Change] = field(default_factory=dict)
    """For each file that the lane moved, by its new path, the deletion at the old one."""
