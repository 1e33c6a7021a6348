"""Hunks, and the state of a review."""

from typing import Literal

from fanlane.model.hunk import HunkState
from fanlane.model.unneeded import FindingState
from fanlane.protocol.wire.base import Phrase, Row, Wire
from fanlane.protocol.wire.replies import Action


class HunkHeading(Wire):
    """All of a hunk but its text."""

    id: str
    path: str
    kind: Literal["lines", "file"]
    lanes: list[str]
    flags: list[str]
    state: HunkState
    start: int
    end: int
    """Lines `start` to `end` of the file as it is now give way. They count from 0; `end` is excluded."""
    label: str
    """Who proposes it, what it does to a whole file, its flags and what is in its way, as one line."""
    reason: str
    """For a conflict, what is in the way."""
    has_lost: bool
    """Whether it is in conflict with an alternative that the user has accepted."""
    place: int
    """Alternatives have the same number, and come one after the other, the likeliest first."""
    needs: list[str] = []
    """The hunks that define or import the names that it uses: those of the lane in view, or else of all its lanes."""
    scope: str = ""
    """The function or class that it is in, such as `Session.send`."""
    is_new: bool = False
    """Its lane has made it since the user last looked."""
    finding: FindingState | None = None
    """What `fanlane.unneeded` found, in the lane in view or else the first that was searched. `label` words it."""


class Hunk(HunkHeading):
    """Its texts are exact, and so not fit for display as they are."""

    rivals: list[str]
    """The hunks that cannot be taken together with this one."""
    old_text: str
    new_text: str | None
    """Null for the deletion of a file, and for content that is not text. Empty for a rename or a mode."""
    crlf: bool
    """Whether all of its file's lines end in CRLF."""
    left_out: str
    """What accepting it does beyond what the texts say. Empty if they are whole."""


class Mark(Wire):
    """Changed words. Columns count code points from 0, and `end` is excluded."""

    line: int
    """From the hunk's first line, which is 0."""
    start: int
    end: int


class WordEdit(Mark):
    """These columns of the user's line give way to `text`. Either can be empty."""

    text: str


class Link(Wire):
    hunk: str
    """One that is needed. It is open if a file under review has it."""
    names: list[str]
    """What it defines or imports."""
    path: str


class InlineHunk(HunkHeading):
    """A hunk as it is drawn in its file."""

    added: list[str]
    """Its new lines, with invisible characters spelled out and any cut marked. Empty for a whole file."""
    remarks: list[str]
    """To be shown below those: what they leave out, and what an eye would miss."""
    sample: str
    """Its change in a few words, such as `verify → verify_ssl`, for a list."""
    number: int = 0
    """From 1, as in "7 of 54". Deciding on others does not change it, and alternatives share it."""
    removed_marks: list[Mark] = []
    """In the user's lines. Empty if the two sides have too little in common."""
    added_marks: list[Mark] = []
    """In `added`."""
    in_line: list[WordEdit] = []
    """The whole hunk as edits inside the user's lines, if it is small enough to be read that way."""
    links: list[Link] = []
    hidden_alternatives: int = 0
    """How many other lanes' hunks at this place `fanlane.review` with `alternatives` would show."""
    can_keep_both: bool = False
    """It only adds lines, and so does a rival at the same place."""
    file_action: str = ""
    """For a whole file: create, delete, replace, mode, rename, convert, bulk or revision."""
    shown_as: Literal["text", "image", "notebook", "binary"] = "text"


class Lack(Wire):
    """A hunk that is not in the project, though an accepted one needs it."""

    hunk: str
    uri: str
    message: str
    action: Action
    """Accepts it, with what it needs in turn."""


class ReviewState(Wire):
    run: str | None
    """Null when nothing is under review."""
    lane: str | None
    files: list[str]
    """The URIs of the files with open hunks, in order. Forget the hunks of any other."""
    open: int
    summary: str
    total: int = 0
    """The highest `number`, of open and decided hunks."""
    alternatives: bool = False
    """Whether other lanes' hunks are shown beside those of `lane`."""
    headline: str = ""
    """The lane, its agent, its rank and its tests, as one line."""
    about: list[Row] = []
    """The same at length, with the lane's own summary, which can have several lines."""
    mix: Phrase | None = None
    """For a status line: the check of what was accepted, under way or done."""
    lacks: list[Lack] = []
    unsaved: list[str] = []
    """The URIs of this window's files that hold an accept and have not been saved since."""
    notes: list[str] = []
    """Such as that an accept waits unsaved in another window."""
    last_steps: list[Action] = []
    """To offer, after saving, once no hunk is open."""


class FileHunks(Wire):
    """The open hunks of one file under review, in order."""

    run: str
    uri: str
    path: str
    exists: bool
    version: int | None
    """That of the text in which they were placed. Null if that was the file on disk."""
    hunks: list[Hunk]
    more: int
    """How many follow those, in a file with too many to send on each keystroke. They come as others are decided."""


class Splice(Wire):
    """Hunks `first` to `first + count` of the file's last list, from 0, and then some that were not in it."""

    first: int
    count: int
    lines: int
    """To be added to the `start` and `end` of each of the former."""
    places: int
    """To be added to the `place` of each of them."""
    hunks: list[InlineHunk]


class HunkChanges(Wire):
    """`FileHunks`, as a change to the last list. The list is empty while the file is not among the review's `files`."""

    run: str
    uri: str
    path: str
    exists: bool
    version: int | None
    splices: list[Splice]
    """One after the other, they make up the new list."""
    is_alone: bool
    """Nothing else has changed, so no `fanlane/review` follows."""
