"""What the user has said of a hunk, or of some lines of a file, until a follow-up takes it to a lane."""

from dataclasses import dataclass

from fanlane.model.lane import Lane


@dataclass(frozen=True)
class Comment:
    lane: str | None
    """`None` if it is for all lanes."""
    path: str
    start: int
    end: int
    """Lines of the user's file as it was when they commented, from 0. `end` is excluded."""
    outline: str
    """A checksum of each line of that file, to find the lines again. The file itself may hold a key."""
    quote: str
    text: str
    hunk: str | None = None
    authors: tuple[str, ...] = ()
    """The lanes that proposed the hunk."""
    sent_to: tuple[str, ...] = ()
    """Those that have had a comment which is for all lanes."""
    id: int = 0

    def waits_for(self, lane: Lane) -> bool:
        """One for all lanes is about the task, and so not for a referee."""
        return (self.lane == lane.id if self.lane else not lane.is_referee) and lane.id not in self.sent_to
