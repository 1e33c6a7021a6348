"""A lane: what it was asked to be, what it is doing, and the states that it may pass through."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self

from fanlane.model.agent import Installed, Question
from fanlane.model.check import Check
from fanlane.model.control import Control
from fanlane.model.errors import FanlaneError
from fanlane.model.mcp import McpGrant
from fanlane.model.module import WasiModule
from fanlane.model.network import NetworkPolicy, Usage
from fanlane.model.unneeded import Findings

type LaneState = Literal[
    "queued", "preparing", "running", "blocked", "checking", "done", "failed", "cancelled", "timed_out", "interrupted"
]

_STOPPED: frozenset[LaneState] = frozenset({"failed", "cancelled", "timed_out", "interrupted"})
ENDED: frozenset[LaneState] = _STOPPED | {"done"}
_NEXT: dict[LaneState, frozenset[LaneState]] = {
    "queued": _STOPPED | {"preparing"},
    "preparing": ENDED | {"running", "checking"},
    "running": ENDED | {"blocked", "checking"},
    "blocked": ENDED | {"running", "checking"},
    "checking": ENDED,
    **dict.fromkeys(ENDED, frozenset({"queued"})),
}


def lane_id(position: int) -> str:
    """0 is A, 25 is Z, 26 is AA."""
    higher, letter = divmod(position, 26)
    return (lane_id(higher - 1) if higher else "") + chr(ord("A") + letter)


@dataclass(frozen=True)
class LaneSpec:
    """What a request resolved to for one lane."""

    agent: str
    installed: Installed | None
    """`None` for a lane that was imported from a patch."""
    provider: str
    model: str | None = None
    image: str | None = None
    credential: str | None = None
    """The one of its agent's own credentials that pays, or that the paying one stands in for."""
    payers: tuple[str, ...] = ()
    policy: NetworkPolicy = NetworkPolicy()  # noqa: RUF009
    mcp: tuple[McpGrant, ...] = ()
    module: WasiModule | None = None

    @property
    def for_shell(self) -> "LaneSpec":
        """Where the lane's shell commands run. A module's own provider has no shell."""
        if self.module is None:
            return self
        if self.module.shell_provider is None:
            raise FanlaneError(f"{self.provider} has no shell, and no other sandbox worked when the run started.")
        return replace(self, provider=self.module.shell_provider, image=self.module.shell_image, module=None)

    @property
    def hosts(self) -> tuple[str, ...]:
        """All that it reaches, its MCP servers' included."""
        return tuple(dict.fromkeys((*self.policy.allowed, *(host for each in self.mcp for host in each.hosts))))

    @property
    def label(self) -> str:
        return f"{self.agent}:{self.model}" if self.model else self.agent

    @property
    def is_command(self) -> bool:
        return self.installed is not None and self.installed.mode == "command"


@dataclass(frozen=True)
class Fact:
    """A line of an authority card."""

    topic: Literal["Files", "Network", "Credentials", "Isolation"]
    label: str
    value: str


@dataclass(frozen=True)
class Footprint:
    """What it took to give a lane its own copy of the project."""

    method: str
    seconds: float
    allocated: int


@dataclass(frozen=True)
class Load:
    cpus: float
    """How many are kept busy."""
    memory: int


@dataclass(frozen=True)
class FollowUp:
    """Words that have not had their turn, with the agent and the payers as they were found for it."""

    id: str
    text: str
    installed: Installed | None
    payers: tuple[str, ...]
    budget: float | None = None
    runner: str = ""
    """The lease that waits to give it a turn. Without one it is held back, until the user sends it again."""
    steers: bool = False
    """Whether it is on its way into the turn that is running."""
    attached: tuple[str, ...] = ()
    """The follow-ups whose files go with it: itself, and those that were held back and have become part of it."""


@dataclass(frozen=True)
class TurnEnd:
    """What a lane said of itself at the end of a turn. A rewind gives it back."""

    turn: int
    state: LaneState
    reason: str
    prompt: str
    action: str
    summary: str
    session: str | None
    to_tell: tuple[str, ...]


@dataclass(frozen=True)
class Swap:
    """A change of a lane's files that has begun. Whoever recovers the lane finishes it."""

    incoming: str
    outgoing: str
    """Both are folders among the lane's saved turns."""
    end: TurnEnd | None = None
    """For a rewind, which swaps the lane's home too."""
    to_tell: tuple[str, ...] | None = None
    left: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True)
class Lane:
    id: str
    spec: LaneSpec
    prompt: str
    """What its latest turn was asked."""
    runner: str = ""
    """The lease under which its latest turn runs."""
    state: LaneState = "queued"
    reason: str = ""
    action: str = ""
    turn: int = 1
    parent: str | None = None
    session: str | None = None
    question: Question | None = None
    started: float | None = None
    """When the turn that is running began."""
    seconds: float = 0.0
    """How long its finished turns took."""
    added: int = 0
    removed: int = 0
    files: int = 0
    usage: Usage = Usage()  # noqa: RUF009
    denied: tuple[str, ...] = ()
    check: Check | None = None
    facts: tuple[Fact, ...] = ()
    footprint: Footprint | None = None
    load: Load | None = None
    published: tuple[tuple[int, int], ...] = ()
    """Each port of the lane's with the port of the host's loopback that leads to it."""
    control: Control | None = None
    """Who acts in it, while it has a desktop that can be watched."""
    is_held: bool = False
    """Whether a sandbox has its files between turns: one that the user asked to keep, or a shell's."""
    uncollected: bool = False
    """Whether its files hold work that could not be made into hunks, as on a full disk."""
    ending: tuple[LaneState, str] | None = None
    """While it is uncollected, the state and the reason that it gets back once it is collected."""
    notes: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    """The branches and folders that were made of it."""
    reverts: int = 0
    """How many of its hunks revert the user's uncommitted work. They are in neither its size nor its result."""
    mixed_reverts: tuple[str, ...] = ()
    """The ids of those that also hold an edit of the lane's own."""
    elsewhere: tuple[str, ...] | None = None
    """The places that hold work which is in none of its hunks, such as a branch. `None` until they are looked for."""
    to_tell: tuple[str, ...] = ()
    """What its agent has to hear at its next turn, such as the conflicts of a refresh."""
    to_give: tuple[str, ...] = ()
    """The follow-ups whose turn has begun, and whose files it does not have yet."""
    waiting: tuple[FollowUp, ...] = ()
    """Oldest first."""
    starting: FollowUp | None = None
    """That of its latest turn, until the agent starts. If the turn ends first, it is held back."""
    summary: str = ""
    """The last words of its latest turn, once that has ended."""
    transcript_size: int = 0
    edits: int = 0
    """How often its files have been seen to change while it worked."""
    is_behind: bool = False
    """Whether its files lie on an earlier snapshot than its run's. Its hunks never do."""
    conflicts: tuple[str, ...] = ()
    """The files in which its work could not be merged with the user's newer work."""
    has_markers: bool = False
    """Whether its own files hold conflict markers."""
    absorbed: int = 0
    """How many of its accepted hunks refreshes have made part of the base."""
    findings: Findings | None = None
    """Which of its hunks no test needs. They go with its verdict, which any change to it or its base takes away."""
    read: tuple[str, ...] = ()
    """For a combined lane or a referee, those whose work it has seen."""
    is_referee: bool = False
    """Whether it only writes tests that tell the lanes of `read` apart. It is no attempt at the task."""
    previous: TurnEnd | None = None
    """How it stood before its latest turn, until that is saved."""
    saved_turns: tuple[int, ...] = ()
    rewound_to: int | None = None
    swap: Swap | None = None
    left_in_turns: tuple[tuple[int, str], ...] = ()
    """Work that a refresh could not bring along, such as a stash, each with the saved turn that has it."""
    unstarted: bool = False
    """Whether it waits to be started in turn, or has ended without being needed."""
    retried: bool = False
    """Whether it has had its one turn for the tests that it broke."""

    def __post_init__(self) -> None:
        if self.check is None and self.findings:
            object.__setattr__(self, "findings", None)

    @property
    def at_turn(self) -> int:
        """The turn that its files and its conversation have got to. `turn` only grows."""
        return self.rewound_to or self.turn

    @property
    def turn_end(self) -> TurnEnd:
        state, reason = self.ending or (self.state, self.reason)
        return TurnEnd(self.at_turn, state, reason, self.prompt, self.action, self.summary, self.session, self.to_tell)

    def back_at(self, end: TurnEnd) -> Self:
        fields = {name: value for name, value in vars(end).items() if name != "turn"}
        return replace(self, **fields, rewound_to=end.turn, ending=None)

    @property
    def is_empty(self) -> bool:
        return not (self.files or self.reverts or self.elsewhere or self.uncollected)

    @property
    def has_tests_to_run(self) -> bool:
        """Whether it is a referee whose tests belong in the grid. Those of one that was cut off may be half written."""
        return self.is_referee and self.state == "done" and bool(self.files) and not self.conflicts

    @property
    def has_ended(self) -> bool:
        return self.state in ENDED

    @property
    def is_busy(self) -> bool:
        """Whether some sandbox has its files."""
        return self.is_held or not self.has_ended

    @property
    def is_at_work(self) -> bool:
        """Whether its agent may be changing its files."""
        return self.state in ("running", "blocked")

    @property
    def next_up(self) -> FollowUp | None:
        """The follow-up that starts by itself once the lane is free."""
        return next((each for each in self.waiting if each.runner), None)

    @property
    def held_back(self) -> tuple[FollowUp, ...]:
        return tuple(each for each in self.waiting if not each.runner)

    def holding_back(self) -> Self:
        """What waits was written for a turn that would finish, so after a stop none of it starts unasked."""
        return replace(self, waiting=tuple(replace(each, runner="", steers=False) for each in self.waiting))

    def _follow_ups_in(self, state: LaneState) -> Self:
        if state in ENDED and self.starting:
            return replace(self, starting=None, waiting=(self.starting, *self.waiting)).holding_back()
        if state in ("cancelled", "interrupted"):
            return self.holding_back()
        return replace(self, starting=None) if state == "running" else self

    def without(self, *follow_ups: str) -> Self:
        return replace(self, waiting=tuple(each for each in self.waiting if each.id not in follow_ups))

    def prompt_after(self, text: str) -> str:
        """A lane that never reached its agent has not heard the task yet."""
        return text if self.session or self.spec.is_command else f"{self.prompt}\n\n{text}"

    def entering(self, state: LaneState, reason: str = "") -> Self:
        if state != self.state and state not in _NEXT[self.state]:
            raise ValueError(f"lane {self.id} cannot go from {self.state} to {state}")
        lane = self._follow_ups_in(state)
        if state == "queued" and self.has_ended:
            lane = replace(lane, previous=self.turn_end, rewound_to=None)
        return replace(
            lane, state=state, reason=reason, question=None, ending=None if state == "queued" else self.ending
        )

    def waiting_its_turn(self) -> Self:
        return replace(self, state="queued", reason="waits its turn", unstarted=True)

    def passed_over(self, why: str) -> Self:
        """It has no files that a refresh during its wait could have left behind."""
        return replace(self.entering("cancelled", f"not started: {why}"), is_behind=False)

    def without_sandbox(self) -> Self:
        return replace(self, is_held=False, published=(), control=None)

    def allowing(self, host: str) -> Self:
        policy = replace(self.spec.policy, hosts=tuple(dict.fromkeys((*self.spec.policy.hosts, host))))
        denied = tuple(each for each in self.denied if each != host)
        return replace(self, spec=replace(self.spec, policy=policy), denied=denied)

    def stopped_at(self, now: float) -> Self:
        """With the clock of its turn stopped."""
        return replace(self, seconds=self.elapsed(now), started=None, load=None)

    def elapsed(self, now: float) -> float:
        return self.seconds + (max(0.0, now - self.started) if self.started is not None else 0.0)


@dataclass(frozen=True)
class Cancel:
    kind: Literal["cancel"] = "cancel"


@dataclass(frozen=True)
class Answer:
    question: str
    text: str
    kind: Literal["answer"] = "answer"


@dataclass(frozen=True)
class Allow:
    host: str
    kind: Literal["allow"] = "allow"


@dataclass(frozen=True)
class Steer:
    follow_up: str
    """The id of one of the lane's `waiting`."""
    kind: Literal["steer"] = "steer"


@dataclass(frozen=True)
class Hand:
    control: Control
    kind: Literal["hand"] = "hand"


type Order = Cancel | Answer | Allow | Steer | Hand
"""What a user tells a lane that is under way."""


def work_elsewhere(lanes: Iterable[Lane]) -> list[str]:
    """What to say wherever a lane's hunks could pass for all of its work."""
    places = {lane.id: ", ".join(lane.elsewhere) for lane in lanes if lane.elsewhere}
    return [f"Lane {name} has work that is not in its diff, in {where}." for name, where in places.items()]
