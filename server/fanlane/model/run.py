"""A run: one task, one snapshot, and its lanes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from fanlane.model.check import Check, Evidence, Ruling
from fanlane.model.errors import UsageError
from fanlane.model.files import Change
from fanlane.model.hunk import Adjustment, Offer
from fanlane.model.images import Install, Recipe
from fanlane.model.lane import Lane, LaneSpec
from fanlane.model.network import NetworkPolicy, Upstream
from fanlane.model.preview import Previews
from fanlane.model.snapshot import Snapshot
from fanlane.model.spending import Spending
from fanlane.model.text import one_line
from fanlane.model.unneeded import Search

DIRECT_LABEL = "writes directly to original"


@dataclass(frozen=True)
class ProviderSpec:
    """What one of the user's names for a provider stands for."""

    kind: str
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Settings:
    """What all lanes of a run share."""

    time_limit: float
    """For each turn of a lane, and for each run of the setup or the check."""
    memory: int
    disk: int
    processes: int
    cpus: float | None
    parallel: int
    preset: str
    keyless: NetworkPolicy
    """What the setup and the checks may reach."""
    upstream: Upstream
    env: Mapping[str, str] = field(default_factory=dict)
    home_files: Mapping[str, str] = field(default_factory=dict)
    mounts: tuple[Path, ...] = ()
    check: str | None = None
    setup: str | None = None
    ask: bool = False
    direct: bool = False
    backends: Mapping[str, ProviderSpec] = field(default_factory=dict)
    publish: tuple[int, ...] = ()
    keep_sandbox: bool = False
    cross_tests: bool = True
    variables: Mapping[str, str] = field(default_factory=dict)
    """Those of the user's that lanes get along with this machine's toolchains."""
    siblings: tuple[Path, ...] = ()
    """Code outside the project, of which lanes get a read-only copy."""
    linked: tuple[Path, ...] = ()
    """Dependency folders outside the project that one of its files names. Lanes get a copy-on-write view."""
    install: Install | None = None
    """With one, lanes get none of this machine's dependencies, toolchains or caches."""
    recipes: Mapping[str, Recipe] = field(default_factory=dict)
    """How to build each of the lanes' images that fanlane makes itself."""
    preamble: str = ""
    """What agents are asked beside the task, where there is a check."""
    plan: bool = False
    """Lanes are asked for a plan, and nothing that they edit is offered."""
    gpu: str = ""
    """With one, every sandbox gets this machine's GPUs. It says which they were when the user agreed."""
    browser: bool = False
    """Each turn has a desktop with a browser, and what could change something elsewhere waits for the user."""


@dataclass(frozen=True)
class Lease:
    """A process that works for a run. It holds a file lock for life, and labels its sandboxes with the token."""

    token: str
    run: str
    pid: int | None
    drives: bool
    """Whether it is a runner with lanes to drive, rather than a shell, a check or a keeper of sandboxes."""


@dataclass(frozen=True)
class MixCheck:
    check: Check
    decisions: int
    """The run's `decisions` when it was made. Any later accept or undo makes it stale."""
    time: float
    hunks: str = ""
    files: str = ""
    """Digests of the hunks that were in the project, and of their files. An editor can change both with no decision."""


@dataclass(frozen=True)
class Checking:
    """A check of the project, which is under way for as long as its lease lasts."""

    lease: str
    is_asked: bool


@dataclass(frozen=True)
class Tally:
    """What the user has said of one lane's hunks."""

    offered: int = 0
    accepted: int = 0
    rejected: int = 0

    @property
    def open(self) -> int:
        return self.offered - self.accepted - self.rejected


@dataclass(frozen=True)
class CheckOptions:
    """What the user gave for this run that bears on its checks. It holds when they are run again."""

    check: str | Literal[False] | None = None
    configured: str | Literal[False] | None = None
    """The configuration's check at the time. Once that changes, it is the user's latest word."""
    setup: str | None = None
    network: str | None = None
    allow_hosts: tuple[str, ...] = ()
    allow_ports: tuple[int, ...] = ()
    include: tuple[str, ...] = ()
    time_limit: float | None = None
    memory: int | None = None
    cross_tests: bool | None = None


@dataclass(frozen=True)
class Surroundings:
    """What the project had beside the snapshot's files when the lanes were last checked again."""

    dependencies: tuple[str, ...]
    files: tuple[Change, ...]
    """Ignored files that lanes would get by now."""
    built_before: float


@dataclass(frozen=True)
class Renewal:
    """What a run would have got, had it been started at a later time."""

    settings: Settings
    surroundings: Surroundings


@dataclass(frozen=True)
class BaseFailure:
    """Why the check cannot judge anything, as the base shows it."""

    cause: str
    install: str = ""
    """The command that would install what is missing."""
    option: Literal["check", "setup", "include", "allow_host", "allow_port", "time_limit", "memory"] | None = None
    """What to give when checking again. Its `value` is empty if only the user can know it."""
    value: str = ""


@dataclass(frozen=True)
class RunFacts:
    task: str
    created: float
    snapshot: Snapshot
    settings: Settings
    notes: tuple[str, ...] = ()
    activity: str = ""
    """What the runner is doing that belongs to no one lane."""
    evidence: Evidence | None = None
    mix: MixCheck | None = None
    decisions: int = 0
    """How often the project has been changed by this run's accepts and their undoing."""
    options: CheckOptions | None = None
    surroundings: Surroundings | None = None
    trouble: BaseFailure | None = None
    checking: Checking | None = None
    """The latest that was started."""
    search: Search | None = None
    """Likewise."""
    earlier: tuple[Snapshot, ...] = ()
    """Its snapshots before each refresh, oldest first. Lanes' files and saved turns may still lie on them."""
    comments: int = 0
    """How often its comments have changed."""
    request: Mapping[str, Any] | None = None
    """What the user asked for besides the task, for running it again."""
    committed: int = 0
    """The number of the project's newest accept at the time of the run's last commit."""
    referee: LaneSpec | None = None
    """The one that starts by itself if the best lanes are level, until the run has had a referee."""
    rulings: tuple[Ruling, ...] = ()
    """The user's answers to the questions that part the lanes, oldest first."""
    previews: Previews | None = None
    for_apps: Renewal | None = None
    """As of when pictures were last asked for. The checks keep their own, so that all lanes are judged alike."""
    spending: Spending = Spending()  # noqa: RUF009


@dataclass(frozen=True)
class Run:
    id: str
    facts: RunFacts
    lanes: tuple[Lane, ...]
    leases: tuple[Lease, ...]
    tallies: Mapping[str, Tally]
    revision: int
    """Grows with every change to the run."""
    review_revision: int
    """Grows when its hunks or the decisions on them change."""

    @property
    def root(self) -> Path:
        return self.facts.snapshot.project.root

    def kin_of(self, lane: Lane) -> tuple[str, ...]:
        """The earlier lanes with changes that go back to the same first attempt as this one, through forks."""
        first: dict[str | None, str] = {}
        for each in self.lanes:
            first[each.id] = first.get(each.parent, each.parent or each.id)
        earlier = takewhile(lambda each: each.id != lane.id, self.lanes)
        return tuple(each.id for each in earlier if each.files and first[each.id] == first[lane.id])

    def independent(self, voters: Collection[str]) -> list[str]:
        """Those that have a say in what most lanes do. A combined lane repeats others, and a fork may."""
        lanes = (lane for lane in self.lanes if lane.id in voters and not lane.read)
        return [lane.id for lane in lanes if not any(each in voters for each in self.kin_of(lane))]

    @property
    def rulings_in_force(self) -> tuple[Ruling, ...]:
        """Where a test's lane is discarded, its answer counts against those lanes that have had no turn since."""
        evidence, turns, found = self.facts.evidence, {lane.id: lane.at_turn for lane in self.lanes}, []
        for ruling in (each for each in self.facts.rulings if not each.has_lapsed):
            if ruling.author not in turns:
                if unchanged := {lane: turn for lane, turn in ruling.against.items() if turns.get(lane) == turn}:
                    found.append(replace(ruling, against=unchanged))
            elif evidence and ruling.test in evidence.tests_of(ruling.author):
                found.append(ruling)
        return tuple(found)

    @property
    def attempts(self) -> tuple[Lane, ...]:
        """The lanes that work on the task, which a referee does not."""
        return tuple(lane for lane in self.lanes if not lane.is_referee)

    @cached_property
    def referees(self) -> frozenset[str]:
        return frozenset(lane.id for lane in self.lanes if lane.is_referee)

    @property
    def diff_revision(self) -> int:
        """Grows when a lane's diff may have changed, a live one included."""
        return self.review_revision + sum(lane.edits for lane in self.lanes)

    @property
    def spent(self) -> float:
        """In USD, as far as prices are known."""
        return self.facts.spending.discarded + sum(lane.usage.cost or 0 for lane in self.lanes)

    @property
    def has_spent_its_total(self) -> bool:
        return (total := self.facts.spending.total_budget) is not None and self.spent >= total

    @property
    def has_unchecked_work(self) -> bool:
        """Whether a finished lane lacks its verdict, or a referee's tests have yet to be run."""
        evidence = self.facts.evidence
        if evidence and any(lane.has_tests_to_run and lane.id not in evidence.referees for lane in self.lanes):
            return True
        return any(lane.state == "done" and not lane.check for lane in self.attempts)

    @property
    def is_running(self) -> bool:
        return any(lease.drives for lease in self.leases)

    @property
    def is_settled(self) -> bool:
        return not self.is_running and all(lane.has_ended for lane in self.lanes)

    @property
    def checking(self) -> Checking | None:
        latest = self.facts.checking
        return latest if latest and any(lease.token == latest.lease for lease in self.leases) else None

    @property
    def unasked_check(self) -> str | None:
        """The lease of a check that began by itself. It stands in the way of nothing: a cancel ends it."""
        return self.checking.lease if self.checking and not self.checking.is_asked else None

    @property
    def unneeded(self) -> dict[str, set[str]]:
        """By lane, the hunks without all of which it has passed its tests too."""
        return {lane.id: set(lane.findings.having("unneeded")) for lane in self.lanes if lane.findings}

    @property
    def search(self) -> Search | None:
        latest = self.facts.search
        return latest if latest and any(lease.token == latest.lease for lease in self.leases) else None

    @property
    def giving_way(self) -> set[str]:
        """The leases that drive no lane, and that a cancel or a discard of the run ends."""
        previews = self.facts.previews.leases if self.facts.previews else ()
        showing = (lease.token for lease in self.leases if lease.token in previews)
        return set(filter(None, (self.unasked_check, self.search.lease if self.search else None, *showing)))

    @property
    def is_photographing(self) -> bool:
        previews = self.facts.previews
        return previews is not None and any(lease.token == previews.photographer for lease in self.leases)

    @property
    def runner_pid(self) -> int | None:
        return next((lease.pid for lease in reversed(self.leases) if lease.drives), None)

    def lane(self, name: str) -> Lane:
        for lane in self.lanes:
            if lane.id == name.upper():
                return lane
        known = ", ".join(lane.id for lane in self.lanes)
        raise UsageError(f"Run {self.id} has no lane '{one_line(name, 40)}'. Its lanes are: {known}.")

    def is_a_referees(self, offer: Offer) -> bool:
        """Whether it is only a referee's test, and so part of no lane's solution."""
        return bool(offer.lanes) and self.referees.issuperset(offer.lanes)

    def chosen(self, name: str | None) -> tuple[Lane, ...]:
        """One lane, or all."""
        return self.lanes if name is None or name == "all" else (self.lane(name),)


@dataclass(frozen=True)
class Accept:
    """One entry of a project's undo log."""

    run: str
    summary: str
    changes: tuple[Change, ...]
    taken: tuple[str, ...]
    displaced: Mapping[str, int]
    """Hunks that gave way, with the accept that had taken each."""
    receipt: str | None = None
    """What the guarded write needs to restore modes and folders, for the part that went to disk."""
    adjusted: Mapping[str, Adjustment] = field(default_factory=dict)
    """Those of `taken` that went in in another form."""


@dataclass(frozen=True)
class LaneStats:
    """What is remembered of a lane for the statistics, even once it is discarded."""

    agent: str
    model: str | None
    offered: int
    kept: int
    seconds: float
    cost: float | None
    run: str = ""
    is_typical: bool = True
    """Whether it took a task from its start to its end, so that its cost says what another would cost."""
