"""A lane's work as it lies in its own files, which a refresh may have left on an earlier snapshot than its run's."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fanlane.model.files import Change, Entry


@dataclass(frozen=True)
class OwnWork:
    snapshot: str
    """The id of the one that its `changes` start from."""
    changes: tuple[Change, ...]
    unsettled: tuple[str, ...] = ()
    """The files that a refresh left in conflict as a whole, and that the lane has not changed since."""
    is_marked: bool = False
    """Whether a refresh has put conflict markers in its files, so that some may be left."""
    taken: Mapping[str, Mapping[str, Entry | None]] = field(default_factory=dict)
    """For each snapshot, its files with the lane's accepted hunks in them. Merges start from these."""
