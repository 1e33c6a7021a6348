"""Pictures of the app, as the base and each lane serve it."""

from typing import Literal

from fanlane.protocol.wire.base import Phrase, Wire
from fanlane.protocol.wire.replies import Action


class Region(Wire):
    """In the picture's pixels."""

    x: int
    y: int
    width: int
    height: int


class PageError(Wire):
    kind: Literal["exception", "console", "request"]
    label: str
    """The kind, in words."""
    text: str
    place: str
    """The path of the script that it came from, if that is known."""
    on_base: bool
    """Whether the base's page has it too."""


class Picture(Wire):
    lane: str | None
    """Null for the base."""
    title: str
    state: Literal["waiting", "missing", "failed", "taken"]
    """It is `missing` if it was never taken or is outdated, and nothing is taking it."""
    summary: list[Phrase]
    """How it differs from the base's, and its errors. Or else why there is no picture."""
    file: str | None = None
    """The path of a PNG, which never changes."""
    width: int = 0
    height: int = 0
    regions: list[Region] = []
    """Where it differs from the base's."""
    errors: list[PageError] = []
    """Those that the base lacks come first."""
    notes: list[str] = []
    output: str = ""
    """The end of what the app's command printed, if the page failed or has new errors."""
    live: Action | None = None
    """Opens the page in a sandboxed browser."""


class PagePictures(Wire):
    path: str
    pictures: list[Picture]
    """The base's first."""


class Previews(Wire):
    command: str
    settled: bool
    """False while pictures are being taken, or wait for lanes."""
    pages: list[PagePictures]
    actions: list[Action]
