"""What lanes start from, and what is found in one afterwards."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fanlane.model.files import Change

type Method = Literal["overlay", "reflink", "copy", "direct"]


@dataclass(frozen=True)
class Project:
    root: Path
    """The top of the repository, or the plain folder."""
    folder: str = ""
    """Where lanes start, relative to the root."""


@dataclass(frozen=True)
class Snapshot:
    """The project as the user saw it at one moment. It never changes."""

    id: str
    project: Project
    location: Path
    """Its own folder. Only `workspace` knows what is in it."""
    files: int
    size: int
    seconds: float
    allocated: int
    """The bytes of disk that taking it added: none if an earlier snapshot was the same."""
    head: str | None
    """The commit that was checked out, or the one that `revision` names."""
    revision: str | None = None
    unsaved: tuple[str, ...] = ()
    """The files that hold an editor's buffer and not what is on disk."""
    ignored: tuple[str, ...] = ()
    """What was left out, spelled for showing. A folder ends in `/`."""
    included: tuple[str, ...] = ()
    """Ignored files and folders that the user asked for."""
    dependencies: tuple[str, ...] = ()
    """Ignored folders that each lane gets a throw-away view of, spelled for showing."""
    notes: tuple[str, ...] = ()
    generated: tuple[str, ...] = ()
    """Ignored files and folders that lanes get because tools made them. A lane's changes to them do not come back."""
    keyed: tuple[str, ...] = ()
    """What else was left out, spelled for showing: the files that hold a guarded key, which nobody can include."""


@dataclass(frozen=True)
class Setup:
    """What a set-up command made of a snapshot. It lasts as long as the snapshot."""

    location: Path

    @property
    def caches(self) -> Path:
        """What it installed and downloaded outside the project."""
        return self.location / "caches"


@dataclass(frozen=True)
class Collected:
    changes: tuple[Change, ...]
    notes: tuple[str, ...] = ()
    """What the lane left that is not among the changes, and why."""
    left_behind: tuple[str, ...] = ()
    """Those files that are its work all the same."""
    repositories: tuple[str, ...] = ()
    """Each `.git` that it made."""
    ignored: tuple[str, ...] = ()
    """The ignored files and folders that it wrote."""
