"""What a runner said, in one form for all runners."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from fanlane.model.text import one_line

type Verdict = Literal["passed", "failed", "skipped"]
type Runner = Literal[
    "pytest", "unittest", "jest", "vitest", "mocha", "node", "go", "cargo", "ctest", "meson", "maven", "gradle"
]

_WEIGHT = {"skipped": 0, "passed": 1, "failed": 2}


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    verdict: Verdict
    suite: str = ""
    """The file or package that holds the test, if the runner says."""
    file: str | None = None
    line: int | None = None
    message: str = ""
    unloaded: bool = False
    """This stands for a whole suite that could not be imported or compiled."""
    through_subtests: bool = False
    """It failed because subtests did. They have names of their own, and `Report.failing` lists only them."""
    runner: Runner | None = None
    """Who can be told to run this test alone."""
    selector: tuple[str, ...] = ()
    """What to tell that runner. `selection` knows what the parts mean."""


class Counts(NamedTuple):
    passed: int
    failed: int
    skipped: int


@dataclass(frozen=True)
class Report:
    cases: dict[str, Case] = field(default_factory=dict)
    passed: int | None = None
    failed: int | None = None
    complete: bool = False
    """Whether passing tests are named too. If not, a test that is not mentioned may have passed."""
    skipped: int | None = None

    @cached_property
    def failing(self) -> list[str]:
        return [name for name, case in self.cases.items() if case.verdict == "failed" and not case.through_subtests]

    @cached_property
    def _unloaded(self) -> set[str]:
        return {case.suite for case in self.cases.values() if case.unloaded}

    def unloaded(self, suite: str) -> bool:
        """Whether tests of that suite may have been kept from running."""
        return bool(self._unloaded) and (not suite or not self._unloaded.isdisjoint((suite, "")))


def count(cases: Iterable[Case]) -> Counts:
    verdicts = Counter(case.verdict for case in cases)
    return Counts(verdicts["passed"], verdicts["failed"], verdicts["skipped"])


def report(cases: Sequence[Case], counts: Counts | None = None) -> Report:
    """`counts` are the runner's own. Without them, the cases are taken to be all that ran."""
    named = count(cases)
    passed, failed, skipped = counts or named
    return Report(by_name(cases), passed, failed, named.passed >= passed, skipped)


def combined(reports: Sequence[Report]) -> Report:
    """One command may start several runners."""
    cases = by_name(case for each in reports for case in each.cases.values())
    if not reports or any(each.passed is None or each.failed is None for each in reports):
        return Report(cases)
    counts = ((each.passed or 0, each.failed or 0, each.skipped or 0) for each in reports)
    passed, failed, skipped = map(sum, zip(*counts, strict=True))
    return Report(cases, passed, failed, all(each.complete for each in reports), skipped)


def within(folder: str, found: Report) -> Report:
    """Keeps the tests of one folder or package apart from their namesakes in another."""

    def path(relative: str) -> str:
        return relative if not relative or relative.startswith(("/", f"{folder}/")) else f"{folder}/{relative}"

    def moved(case: Case) -> Case:
        name = path(case.name) if case.suite and case.name.startswith(case.suite) else f"{folder} > {case.name}"
        return replace(case, name=name, suite=path(case.suite), file=case.file and path(case.file))

    return replace(found, cases=by_name(map(moved, found.cases.values()))) if folder else found


def by_name(cases: Iterable[Case]) -> dict[str, Case]:
    """If several tests have one name and any fails, that name counts as failing."""
    found: dict[str, Case] = {}
    for case in cases:
        name = one_line(case.name, 500)
        if name not in found or _WEIGHT[case.verdict] > _WEIGHT[found[name].verdict]:
            found[name] = case
    return found
