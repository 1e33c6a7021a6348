"""Pictures of a project's app, as the base and each lane serve it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from fanlane.model.errors import UsageError
from fanlane.model.text import one_line

BASE = "base"
"""Stands where a lane's id does."""
MOST_PAGES = 10
_OWN_ADDRESS = r"(?i)^(?:https?://)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])(?::\d+)?(?=[/?#]|$)"
# A path may have a blank, and a query a comma, but neither has one before another's start.
_BETWEEN_PAGES = r"(?i),\s+|,$|[,\s]+(?=[\"'“<]?(?:/|https?://|localhost\b))"


@dataclass(frozen=True)
class App:
    command: str
    pages: tuple[str, ...]


@dataclass(frozen=True)
class Previews:
    """What a run keeps in the database. The pictures are files."""

    app: App
    round: int = 0
    """How often the user has asked for them since the run began."""
    taken: Mapping[str, str] = field(default_factory=dict)
    """For the base and each lane, the stamp that it had when it was photographed."""
    photographer: str = ""
    """The latest lease that took pictures. It is at work for as long as that lasts."""
    leases: tuple[str, ...] = ()
    """Those of photographers and of live apps. Some may have ended."""


@dataclass(frozen=True)
class PageError:
    kind: Literal["exception", "console", "request"]
    text: str
    place: str = ""
    """The path of the script that it came from."""


@dataclass(frozen=True)
class Region:
    x: int
    y: int
    width: int
    height: int


@dataclass(frozen=True)
class Shot:
    """One page of one app."""

    problem: str = ""
    """Why there is no picture."""
    width: int = 0
    height: int = 0
    is_cut: bool = False
    """Whether the page goes on below the picture."""
    is_steady: bool = True
    errors: tuple[PageError, ...] = ()
    more_errors: int = 0
    regions: tuple[Region, ...] | None = None
    """Where it differs from the base's picture. `None` if there was none to compare it with."""


@dataclass(frozen=True)
class Preview:
    """What came of starting one app."""

    shots: tuple[Shot, ...]
    """One for each page."""
    output: str = ""
    """The end of what its command printed."""
    denied: tuple[str, ...] = ()
    """The hosts that it could not reach."""


def checked_command(text: str) -> str:
    command = text.replace("\r\n", "\n").replace("\ufeff", "").strip()
    if not command or re.search("[\0\ud800-\udfff]", command):
        raise UsageError("The preview's command is empty, or is not text. Give the one that serves the app.")
    return command


def checked_page(text: str) -> str:
    """Takes a path, or an address as it is copied from the user's own dev server."""
    given = text.replace("\ufeff", "").strip()
    given = given[1:-1].strip() if len(given) > 1 and given[0] + given[-1] in ('""', "''", "“”", "<>") else given
    path = re.sub(_OWN_ADDRESS, "", given)
    if not given or len(path) > 2000 or re.search("[\0-\x1f\x7f\ud800-\udfff]", path):
        raise UsageError(f"'{one_line(text, 60)}' is no page. Give one path of the app, such as /settings.")
    if re.match(r"(?i)[a-z][a-z0-9+.-]*(://|:\d+(/|$))|//|[\d.]+:\d", path):
        raise UsageError(
            f"'{one_line(text, 60)}' is a page of another site. Give a path of the app, such as /settings."
        )
    return "/" + path.removeprefix("./").removeprefix("/")


def checked_pages(texts: Iterable[str]) -> tuple[str, ...]:
    """Each text may be a list, with commas or blanks between."""
    listed = (each for text in texts for each in _listed(text))
    pages = tuple(dict.fromkeys(map(checked_page, listed)))
    if len(pages) > MOST_PAGES:
        raise UsageError(f"That makes {len(pages)} pages, and at most {MOST_PAGES} are photographed. Name fewer.")
    return pages or ("/",)


def _listed(text: str) -> list[str]:
    parts = re.split(_BETWEEN_PAGES, text.replace("\ufeff", "").strip())
    parts = [each for part in parts for each in ([part] if re.search("[?#]", part) else part.split(","))]
    return [each for each in parts if each.strip()] or [text]


def subject_name(name: str) -> str:
    return "the base" if name == BASE else f"lane {name}"


def live_title(run_id: str, name: str) -> str:
    return f"The app of {subject_name(name)} of run {run_id}"
