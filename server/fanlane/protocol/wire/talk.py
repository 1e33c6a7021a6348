"""What the user and a lane's agent say to each other."""

from typing import Literal

from fanlane.protocol.wire.base import Wire
from fanlane.protocol.wire.replies import Action


class Attachment(Wire):
    """Context for an agent. It has a `uri` alone, or `text`, or `base64`."""

    kind: Literal["file", "selection", "image", "diagnostics", "test"]
    uri: str | None = None
    name: str | None = None
    text: str | None = None
    """For a file, that of its unsaved buffer."""
    base64: str | None = None
    start: int | None = None
    """A selection's first line, from 0."""


class Comment(Wire):
    id: int
    lane: str | None
    """Null if it is for all lanes."""
    hunk: str | None
    uri: str
    path: str
    start: int
    end: int
    """Lines of the user's file as it is now, from 0. `end` is excluded."""
    text: str


class Comments(Wire):
    """All of a run's comments that wait to be sent."""

    run: str
    comments: list[Comment]
    actions: list[Action]
    """The ways to send them."""


class FileLink(Wire):
    label: str
    """As it stands in the entry's text, if it does."""
    uri: str
    """Of the user's own file, which need not exist."""
    path: str
    line: int | None
    """From 0."""


class Entry(Wire):
    turn: int
    kind: Literal["user", "waiting", "message", "thought", "plan", "tool", "notice"]
    """`waiting` is a follow-up that has not had its turn."""
    text: str
    output: str = ""
    """The end of what a tool printed."""
    links: list[FileLink] = []
    actions: list[Action] = []
    """Such as rewinding to here."""


class Conversation(Wire):
    run: str
    lane: str
    title: str
    entries: list[Entry]
    earlier: int
    """How many entries before those are left out."""
    reply: Action | None
    """Sends a follow-up, or answers the agent's question."""
    actions: list[Action]
