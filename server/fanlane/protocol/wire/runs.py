"""Runs, their lanes, and how those compare."""

from typing import Literal

from fanlane.model.lane import LaneState
from fanlane.protocol.wire.base import Phrase, Row, Section, Table, Wire
from fanlane.protocol.wire.previews import Previews
from fanlane.protocol.wire.replies import Action

Standing = Literal["pick", "passed", "failed", "unjudged", "unchanged"]


class Check(Wire):
    state: Literal["passed", "failed", "error"]
    passed: int | None
    failed: int | None
    skipped: int | None
    summary: str
    """One line for display."""


class Question(Wire):
    id: str
    text: str
    options: list[str]
    free_text: bool
    request: list[str] | None
    """If it is the gate that asks, the first lines of what would be sent."""


class Footprint(Wire):
    method: str
    """overlay, reflink, copy or direct."""
    seconds: float
    bytes_allocated: int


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
    control: Literal["agent", "paused", "user"] | None
    """Who acts in a browser lane, while it can be watched. `user` has taken over. Its state stays as it was."""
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
    standing: Standing | None = None
    """How its work stands once it is done, for an icon. Only a `RunView` names the pick."""
    name: str = ""
    """Its agent and model, shortened so that it differs early from the run's other ones."""
    summary: str = ""
    """The agent's last words of its latest turn."""
    waiting: list[str] = []
    """The first words of each follow-up that starts by itself when the lane is free."""
    held_back: list[str] = []
    """Those of the ones that a cancel or a dead runner has stopped."""
    conversation: str = ""
    """Changes whenever the result of `fanlane.conversation` may have."""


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


class Verdict(Wire):
    lane: str
    reason: str
    summary: str = ""
    """The lane's own last words."""


class OpenQuestion(Wire):
    """A test on which the best lanes contradict each other. Only the user can say which side is right."""

    id: str
    text: str
    place: str
    source: str
    """The test's file and line, and its code. Both are empty if it cannot be found."""
    sides: list[Row]
    """The lanes that pass it, then those that fail it, with what the runner said."""
    answers: list[Action]


class Referee(Wire):
    """A lane that wrote tests to tell the others apart."""

    lane: str
    title: str
    finding: str
    """What its tests show, and whether they count."""
    opinion: str
    """Its last words. Show them as an opinion: they rank nothing."""
    actions: list[Action]


class Unneeded(Wire):
    """The hunks of one lane that no test needs."""

    lane: str
    text: str
    """What was found, how far the search is, or what one would cost."""
    hunks: list[str] | None
    """The lane passes its tests without all of these together. Null until it has been searched."""
    untried: list[str]
    actions: list[Action]


class Comparison(Wire):
    order: list[str]
    """Lane ids, best first. No referee is among them."""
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
    question: OpenQuestion | None
    previews: Previews | None = None
    referees: list[Referee]
    referee_offer: str
    """Why a referee could help now, if it could. The run's action `referee` starts one."""
    unneeded: Unneeded | None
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


class ChangedFile(Wire):
    path: str
    """For display, and for `fanlane.content`."""
    uri: str
    """Of the user's own file, which need not exist."""
    change: Literal["added", "modified", "deleted"]


class LaneDetail(Wire):
    about: list[Row] = []
    """What it did: its summary, its verdict, and the cause if it crashed. A value can have several lines."""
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
    base64: str | None = None
    """Its exact bytes, if those were asked for and it exists."""


class RunView(Wire):
    """All that is drawn of one run."""

    run: Run
    title: str
    lineage: Lineage
    comparison: Comparison


class RunEntry(Wire):
    id: str
    title: str
    """Tells it from the project's other runs, even if their tasks begin alike."""
    detail: str
    """Its age and how its lanes stand."""
    task: str


class RunList(Wire):
    runs: list[RunEntry]
    """Newest first."""
    more: int


class Overview(Wire):
    runs: list[str]
    """The workspace's latest runs, and those opened with `fanlane.open`, newest first. Forget any other."""
    status: str
    """For a status line. Empty when nothing runs or waits for review."""
    level: Literal["idle", "working", "blocked", "ready"]
