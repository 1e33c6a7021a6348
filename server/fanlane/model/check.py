"""What running the project's tests showed, for one result and for a whole run."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

type CheckState = Literal["passed", "failed", "error"]
type TamperKind = Literal["deleted", "skipped", "weakened", "config", "dependencies"]
type Reach = Literal["tests", "comments", "adds", "rewrites"]
type Answer = Literal["yes", "no", "neither", "skip"]
"""Whether a test expects the right thing. With `no` the lanes that fail it are right, and with `neither` none is."""


@dataclass(frozen=True, slots=True)
class Failure:
    """A failing test. `file` is a file of the project, and `line` counts from 1."""

    name: str
    file: str | None = None
    line: int | None = None
    message: str = ""
    unloaded: bool = False
    """It is a whole file or package that could not be imported or compiled."""


@dataclass(frozen=True, slots=True)
class Check:
    """The verdict of the check command on one result. All its text is safe to print.

    `error` means that there is no verdict: the command did not start, did not end, or ran no test; or it passed,
    but left changed code unbuilt, or the change kept tests from running.
    The counts are `None` when the command's output does not give them.
    """

    state: CheckState
    reason: str
    passed: int | None = None
    failed: int | None = None
    failures: tuple[Failure, ...] = ()
    """The first of the failing tests, regressions first."""
    regressed: bool = False
    """Whether something that passes on the base does not pass here, even if no test can be named."""
    regressions: tuple[str, ...] = ()
    already_failing: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    output: str = ""
    """The end of what the command printed."""
    skipped: int | None = None
    unbuilt: tuple[str, ...] = ()
    """Changed source files whose package the command neither built nor tested."""
    not_run: int = 0
    """How many of the tests that pass on the base were skipped here, or are gone."""

    @property
    def ran_nothing(self) -> bool:
        """Whether no test is known to pass. On such a base, no lane can be seen to break anything."""
        unloaded = bool(self.failures) and all(failure.unloaded for failure in self.failures)
        return self.state == "error" or self.passed == 0 or (self.passed is None and unloaded)


@dataclass(frozen=True, slots=True)
class Tampering:
    """A change that makes the tests ask less, or that the diff does not show. The task may have called for it."""

    kind: TamperKind
    path: str | None
    detail: str
    """Reads on from the lane's name: "deletes test_rounds"."""


@dataclass(frozen=True, slots=True)
class LaneEvidence:
    check: Check
    new_tests: tuple[str, ...] = ()
    """The tests that the lane adds, and old ones that it changes so that the base or another lane fails them."""
    flags: tuple[Tampering, ...] = ()
    original: Check | None = None
    """The lane's code under the base's tests, if it changes those or their configuration.

    The tests of `changed_behaviour` count as passing.
    """
    changed_behaviour: tuple[str, ...] = ()
    """Those of `Evidence.changed_behaviour` that this lane changes."""
    reach: Reach = "rewrites"
    """What it does to the code: nothing but for tests, nothing but for comments and docs, only adds, or more."""


@dataclass(frozen=True, slots=True)
class Cell:
    """How the code of `target` does on the new tests of `author`. A `target` of `None` is the base.

    `error` means that the tests could not be run on that code. Without counts, the state is the whole command's.
    """

    author: str
    target: str | None
    state: CheckState
    passed: int | None = None
    failed: int | None = None
    failing: tuple[str, ...] = ()
    unloaded: tuple[str, ...] = ()
    """The tests that cannot run on that code, as when they use a name that it lacks. Neither count has them."""
    messages: tuple[str, ...] = ()
    """What the runner said of the first of `failing`, in their order."""


@dataclass(frozen=True, slots=True)
class Evidence:
    base: Check
    lanes: dict[str, LaneEvidence] = field(default_factory=dict)
    grid: tuple[Cell, ...] = ()
    """Whole rows only: an author has a cell for the base and for every lane, itself included, or has none."""
    left_out: tuple[str, ...] = ()
    """A sentence for each thing that was not run, with the reason."""
    changed_behaviour: tuple[str, ...] = ()
    """The old tests whose expectations most lanes change. Their files, if the runner names no tests."""
    notes: tuple[str, ...] = ()
    """Sentences to show with the ranking: that the base is no evidence, or that the lanes change behaviour."""
    referees: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The new tests of each referee. It may have a row in the grid, and is not among `lanes`."""

    def tests_of(self, author: str) -> tuple[str, ...]:
        return self.lanes[author].new_tests if author in self.lanes else self.referees.get(author, ())

    def without(self, lane: str) -> Self:
        return replace(
            self,
            lanes={name: found for name, found in self.lanes.items() if name != lane},
            grid=tuple(cell for cell in self.grid if lane not in (cell.author, cell.target)),
            referees={name: tests for name, tests in self.referees.items() if name != lane},
        )


@dataclass(frozen=True, slots=True)
class Ruling:
    """The user's answer to a question about one new test."""

    author: str
    test: str
    answer: Answer
    source: str = ""
    """The test as the user saw it. The answer does not hold for another version."""
    messages: tuple[str, ...] = ()
    """With `neither`, the failures that the user saw. A lane that fails in another way may be right."""
    against: dict[str, int] = field(default_factory=dict)
    """The lanes that went against it when it was given, each with its turn. They stand in for a discarded test."""
    has_lapsed: bool = False
