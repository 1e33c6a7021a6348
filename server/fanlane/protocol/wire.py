"""Results and notifications.

Text meant for display is already printable, but it comes from users and lanes: show it as text, never as markup.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from fanlane.model.hunk import HunkState
from fanlane.model.lane import LaneState
from fanlane.protocol.tones import Tone
from fanlane.service.start.request import Choice


class Wire(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Check(Wire):
    state: Literal["passed", "failed", "error"]
    passed: int | None
    failed: int | None
    skipped: int | None
    summary: str
    """One line for display."""


class Question(Wire):
    text: str
    options: list[str]
    free_text: bool


class Footprint(Wire):
    method: str
    """overlay, reflink, copy or direct."""
    seconds: float
    bytes_allocated: int


class Phrase(Wire):
    text: str
    tone: Tone
    """How to colour it. `size` is two words: the lines added, and those removed."""


class Lane(Wire):
    id: str
    agent: str
    model: str | None
    provider: str
    image: str | None
    state: LaneState
    reason: str
    action: str
    """What it did last."""
    added: int
    removed: int
    files: int
    check: Check | None
    seconds: float
    tokens: int
    cost: float | None
    """In USD. Null if a model had no known price."""
    payers: list[str]
    turn: int
    parent: str | None
    """The lane that it was forked from."""
    question: Question | None
    denied_hosts: list[str]
    workspace: Footprint | None
    cpus: float | None
    memory: int | None
    """With `cpus`, what it uses now, where its provider can tell."""
    published: dict[str, int]
    """For each published port of the lane's, the port of the host's loopback that leads to it."""
    sandbox_kept: bool
    uncollected: bool
    """Its changes could not be collected yet, so its size and its hunks say nothing of its work."""
    notes: list[str]
    open_hunks: int
    headline: str
    """Its state, time, diff size and last action or reason, as one line."""
    headline_parts: list[Phrase]
    """The same, part by part. The first is its state."""
    transcript: str
    """The file URI of a text file that grows while the lane runs."""


class Snapshot(Wire):
    files: int
    bytes: int
    seconds: float
    bytes_allocated: int
    unsaved: list[str]
    included: list[str]
    left_out: list[str]


class Run(Wire):
    id: str
    task: str
    state: Literal["running", "finished"]
    runner_pid: int | None
    lanes: list[Lane]
    project: str
    created: float
    """Seconds since 1970."""
    direct: bool
    snapshot: Snapshot
    check_command: str | None
    mix: Literal["untested", "passed", "failed", "error"] | None
    """The check of the project with its accepted hunks. Null until a hunk is accepted or the mix is checked."""
    notes: list[str]
    summary: str
    """How its lanes stand, as one line."""
    revision: int
    """Changes whenever a lane's result or a decision does. A diff that is on display should then be fetched again."""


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
    """Alternatives have the same number, and come one after the other, the one with most lanes first."""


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


class InlineHunk(HunkHeading):
    """A hunk as it is drawn in its file."""

    added: list[str]
    """Its first new lines, with invisible characters spelled out and any cut marked. Empty for a whole file."""
    remarks: list[str]
    """To be shown below those: what they leave out, and what an eye would miss."""
    sample: str
    """Its start on one line, for a list."""


class Row(Wire):
    label: str
    value: str


class Section(Wire):
    title: str
    rows: list[Row]


class TableRow(Wire):
    lane: str | None
    cells: list[str]
    tones: list[Tone] = []
    """One for each cell, or none if all are plain."""


class Table(Wire):
    columns: list[str]
    rows: list[TableRow]


class Verdict(Wire):
    lane: str
    reason: str


class Comparison(Wire):
    order: list[str]
    """Lane ids, best first."""
    settled: bool
    """False while a lane or a check is under way."""
    pick: str | None
    """The lane that the evidence favours, if any does. Null until the comparison is complete."""
    headline: str
    """The pick, or why there is none, as one line."""
    verdicts: list[Verdict]
    """In that order, why each lane stands where it does."""
    same: list[list[str]]
    """Groups of lanes with the same result."""
    table: Table
    grid: Table | None
    """A row for each lane's new tests, and a column for each result that they were run on."""
    notes: list[str]


class Node(Wire):
    id: str
    kind: Literal["task", "snapshot", "cache", "broker", "lane", "review"]
    label: str
    detail: str
    lane: str | None


class Edge(Wire):
    source: str
    target: str
    label: str
    """What crosses it."""


class Lineage(Wire):
    nodes: list[Node]
    edges: list[Edge]


class Input(Wire):
    argument: str
    """The name under which the user's answer is added to the action's arguments."""
    prompt: str
    kind: Literal["line", "text", "choice", "file"]
    """`text` may have several lines. `file` is an absolute path."""
    options: list[str] = []


class Action(Wire):
    """Something that the user can do. An editor offers it without knowing what it means."""

    id: str
    """Stable, so that a key or a button can be bound to it."""
    title: str
    command: str
    arguments: dict[str, Any]
    input: Input | None = None
    confirm: bool = False
    """Run it with `dry_run` first, show that reply, and go on with its `shown` only if the user agrees."""


class Source(Wire):
    revision: int
    """That of the run when the document was made."""
    action: Action
    """Its reply has the document as it is now."""


class Document(Wire):
    title: str
    language: Literal["diff", "markdown", "text"]
    text: str
    run: str | None = None
    """The run that it is about."""
    source: Source | None = None
    """Given if the text can change with the run's `revision`."""


class Reply(Wire):
    """What came of a command. An editor shows each part that is there."""

    message: str = ""
    lines: list[str] = []
    """Detail below the message. For a dry run, exactly what would be written."""
    document: Document | None = None
    """To be shown read-only."""
    file: str | None = None
    """The URI of a file to open read-only, and to follow as it grows."""
    terminal: list[str] | None = None
    """A program and its arguments, to run in a terminal with no shell between."""
    actions: list[Action] = []
    """What the user may want next."""
    is_choice: bool = False
    """The actions are what was asked for. A plugin lists them to pick from, in place of `lines`."""
    shown: str | None = None
    """After a dry run. Add it to the arguments once the user agrees, so that what is done is what they saw."""


class Refusal(Wire):
    """The `data` of a failed command's error."""

    actions: list[Action]
    """The ways forward, such as taking the lane's side of a conflict."""


class Menu(Wire):
    actions: list[Action]


class AgentOption(Wire):
    name: str
    usable: bool
    detail: str
    """Its version and whose key pays, or what is missing and the fix."""
    models: list[str]
    """Those that the tiers name. Any other may be typed."""


class Options(Wire):
    project: str
    choice: Choice
    """The project's last one, or else the default. It has no lanes if no agent is usable."""
    agents: list[AgentOption]
    tiers: list[str]
    templates: list[str]
    providers: list[str]
    networks: list[str]


class Plan(Wire):
    """What a run would be. Nothing has been spent."""

    lanes: int
    rows: list[Row]
    notes: list[str]
    actions: list[Action]
    """Such as trusting the project's file. Plan again after one."""
    shown: str
    """Give it to `fanlane.run`, which then starts this plan or refuses."""


class ChangedFile(Wire):
    path: str
    """For display, and for `fanlane.content`."""
    uri: str
    """Of the user's own file, which need not exist."""
    change: Literal["added", "modified", "deleted"]


class LaneDetail(Wire):
    card: list[Section]
    files: list[ChangedFile]
    """The first 500."""
    more_files: int
    tests: list[Row]
    network: Table
    """The latest requests."""
    actions: list[Action]


class Content(Wire):
    text: str
    """For a file that is not text, a line that says so."""


class RunView(Wire):
    """All that is drawn of one run."""

    run: Run
    title: str
    lineage: Lineage
    comparison: Comparison


class Overview(Wire):
    runs: list[str]
    """The workspace's latest runs, newest first. Forget any other."""
    status: str
    """For a status line. Empty when nothing runs or waits for review."""
    level: Literal["idle", "working", "blocked", "ready"]


class ReviewState(Wire):
    run: str | None
    """Null when nothing is under review."""
    lane: str | None
    files: list[str]
    """The URIs of the files with open hunks, in order. Forget the hunks of any other."""
    open: int
    summary: str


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


class Attention(Wire):
    """Sent once, when a lane blocks, is denied a host or fails, when the check cannot run, and when lanes finish."""

    run: str
    lane: str | None
    level: Literal["info", "warning", "error"]
    message: str
    actions: list[Action]


class Written(Wire):
    """fanlane has changed these files on disk. Reload their unmodified buffers."""

    uris: list[str]


class ProviderCheck(Wire):
    name: str
    state: Literal["passed", "failed", "unsupported"]
    detail: str


class Provider(Wire):
    name: str
    usable: bool
    reason: str
    warnings: list[str]
    capabilities: list[str]
    checks: list[ProviderCheck]
    """Those of the conformance suite, if it was asked for."""
