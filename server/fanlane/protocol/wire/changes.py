"""A lane's files, for a diff of them all."""

from fanlane.model.hunk import HunkState
from fanlane.protocol.wire.base import Wire
from fanlane.protocol.wire.runs import ChangedFile


class HunkInLane(Wire):
    id: str
    state: HunkState
    warning: str
    """Its label, if it has a flag or is in conflict."""
    start: int | None
    end: int | None
    """Its lines in the lane's version, from 0, and `end` is excluded. Null if it is decided only with its file."""


class FileChange(ChangedFile):
    version: str
    """Changes when the content of either side does."""
    hunks: list[HunkInLane]
    """None of those that do more than this file's diff shows, and none against another lane."""


class LaneChanges(Wire):
    files: list[FileChange]
    """The first 500."""
    more_files: int
    live: bool = False
    """The lane is at work, so these are its files as they are now, with no hunks to accept."""
