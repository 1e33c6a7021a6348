"""What the judge asks a sandbox to run, and what it gets back."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from fanlane.model.files import Change

REPORTS = "/tmp/fanlane-reports"
"""An empty folder in the sandbox. The *.xml files that a command leaves there come back as its reports."""


@dataclass(frozen=True, slots=True)
class Packages:
    """What a lane installed. It is no part of the lane's diff, but its check needs it."""

    id: str
    """Changes when they do."""
    changed: tuple[str, ...] = ()
    """The packages that it added, replaced or removed, for showing. Empty if it only filled a download cache."""


@dataclass(frozen=True, slots=True)
class Work:
    """A lane's changes, and the packages that it installed."""

    changes: tuple[Change, ...]
    packages: Packages | None = None


@dataclass(frozen=True, slots=True)
class Job:
    """One run of a command on the snapshot with these changes. Equal jobs give the same result."""

    changes: tuple[Change, ...]
    """In the order of their paths."""
    command: str
    env: tuple[tuple[str, str], ...]
    packages: tuple[str, ...] = ()
    """The ids of the `Packages` to lay over the user's, the last on top."""
    attempt: int = 1
    is_whole: bool = True
    """Whether it runs the whole suite. Only then is `Execution.unbuilt` worked out."""


@dataclass(frozen=True, slots=True)
class Execution:
    exit_code: int | None
    """`None` if the command did not start, or was stopped."""
    output: bytes
    reports: Sequence[bytes] = ()
    problem: str = ""
    """Why there is no exit code: "timed out after 10m"."""
    unbuilt: tuple[str, ...] = ()
    """Changed source files whose package the command neither built nor tested."""
    was_stopped: bool = False
    """Whether it started, and went over a limit."""


type Execute = Callable[[Job], Awaitable[Execution]]
