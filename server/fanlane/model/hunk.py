"""The units of review. An id hashes content and place, so the same change from several lanes is one hunk."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from fanlane.model.files import Change, Entry

type Flag = Literal["secret", "runs-on-host", "outside-folder", "bulk", "reverts-yours"]
type FileAction = Literal["create", "delete", "replace", "mode", "rename", "convert", "bulk", "revision"]
type Ending = Literal["lf", "crlf"]
type HunkState = Literal["pending", "accepted", "rejected", "conflict"]


@dataclass(frozen=True, slots=True)
class LinesHunk:
    """Lines `start` to `end` of the snapshot's file become `text`. Lines count from 0, and `end` is excluded."""

    id: str
    path: str
    base: Entry
    start: int
    end: int
    text: str
    flags: tuple[Flag, ...] = ()
    kind: Literal["lines"] = "lines"
    is_unmerged: bool = False
    """Whether it replaces newer work of the user's, with which a refresh could not merge it."""


@dataclass(frozen=True, slots=True)
class Conversion:
    """What a file's line endings become, and whether it then has a byte order mark. `None` leaves that as it is."""

    ending: Ending | None = None
    bom: bool | None = None
    was_mixed: bool = False


@dataclass(frozen=True, slots=True)
class Part:
    """One of the edits that are folded into a hunk. Its fields are as in `LinesHunk`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class FileHunk:
    """A decision about whole files.

    A rename's changes are the removal, then the creation. Renames and mode changes leave the content to other hunks.
    """

    id: str
    path: str
    action: FileAction
    changes: tuple[Change, ...]
    summary: str
    is_text: bool
    flags: tuple[Flag, ...] = ()
    kind: Literal["file"] = "file"
    conversion: Conversion | None = None
    parts: tuple[Part, ...] = ()
    """The edits of a generated file or a notebook, which are one decision."""
    is_unmerged: bool = False

    @property
    def is_reworked(self) -> bool:
        """Whether its result is worked out from the user's text, so that their own edits stay."""
        return bool(self.conversion or self.parts)

    @property
    def is_batch(self) -> bool:
        """Whether it is several files' contents, each at a path of its own, that owe nothing to other hunks."""
        return self.action in ("bulk", "revision")


type Hunk = LinesHunk | FileHunk


@dataclass(frozen=True, slots=True)
class Committed:
    """What git has of a file in which the user had uncommitted work when the snapshot was taken."""

    versions: tuple[Entry | None, ...]
    """The staged and the committed one, where they are not the snapshot's. `None` means that git has no such file."""
    contents: Mapping[str, bytes]
    """Of the versions, by id, unless they are large. They are not stored: the user may have taken a secret out."""
    is_filtered: bool = False
    """Whether git stores it through a filter, such as git-crypt, which no lane has."""
    was_reset: bool = False
    """Whether the lane's git is known to have written one of the versions over the user's."""


@dataclass(frozen=True, slots=True)
class Adjustment:
    """Another form in which the user accepted a hunk. Its texts stand for the same lines as the hunk's own text."""

    how: Literal["lines", "edited", "both"]
    """After `lines`, the rest of the hunk stays on offer. With `both`, the text also has another lane's lines."""
    text: str
    replaced: str
    """How those lines read before. If they read so again, an editor has undone it."""
    stood: str | None = None
    """The form in which the hunk was in the file before, if it was."""
    passage_before: str = ""
    passage_after: str = ""
    """The place with the lines around it, as it was and as it became. Empty if finding it proves nothing."""
    accept: int = 0
    """The number of the accept, once it is logged."""


@dataclass(frozen=True, slots=True)
class Offer:
    """A hunk, who proposes it, and what the user said of it."""

    hunk: Hunk
    lanes: tuple[str, ...]
    former_lanes: tuple[str, ...] = ()
    """Lanes that proposed it in an earlier turn, or were discarded after it was accepted."""
    accepted: int | None = None
    """The number of the accept that took it. Later accepts have higher numbers."""
    rejected: bool = False
    rejected_lanes: tuple[str, ...] = ()
    """Rejecting a whole lane must not take a shared hunk away from the lanes that agree with it."""
    adjustments: tuple[Adjustment, ...] = ()
    """Newest first. An editor's undo can bring an earlier one back."""

    @property
    def adjustment(self) -> Adjustment | None:
        """What its accept put in, if that was not the lane's text. `Placed.adjustment` goes by the files instead."""
        if not self.adjustments:
            return None
        own = self.hunk.text if isinstance(self.hunk, LinesHunk) else None
        return next((each for each in self.adjustments if each.accept == self.accepted and each.text != own), None)

    def is_rejected(self, lane: str | None = None) -> bool:
        if not self.rejected_lanes:
            return self.rejected or not (lane or self.lanes)
        return self.rejected or set(self.rejected_lanes) >= set((lane,) if lane else self.lanes)

    def revises(self, earlier: "Offer") -> bool:
        """Whether one of this offer's lanes proposed `earlier` in a previous turn."""
        return not set(self.lanes).isdisjoint(earlier.former_lanes)
