"""What a runner said, in one form for all runners."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from fanlane.model.text import one_line

type Verdict = Literal["passed", "failed", "skipped"]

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
        return [name for name, case in self.cases.items() if case.verdict == "failed"]

    @cached_property
    def _unloaded(self) -> set[str]:
        return {case.suite for case in self.cases.values() if case.unloaded}

    def unloaded(self, suite: str) -> bool:
        """Whether tests of that suite may have been kept from running."""
        return bool(self._unloaded) and (not suite or not self._unloaded.isdisjoint((suite, "")))


def report(cases: Sequence[Case], counts: tuple[int, int] | None = None) -> Report:
    """`counts` are the runner's own (passed, failed). Without them, the cases are taken to be all that ran."""
    named_passes = sum(case.verdict == "passed" for case in cases)
    passed, failed = counts or (named_passes, sum(case.verdict == "failed" for case in cases))
    return Report(by_name(cases), passed, failed, complete=named_passes >= passed)


def combined(reports: Sequence[Report]) -> Report:
    """One command may start several runners."""
    counts = [(each.passed, each.failed) for each in reports if each.passed is not None and each.failed is not None]
    cases = by_name(case for each in reports for case in each.cases.values())
    if not reports or len(counts) < len(reports):
        return Report(cases)
    passed, failed = map(sum, zip(*counts, strict=True))
    return Report(cases, passed, failed, all(each.complete for each in reports))


def by_name(cases: Iterable[Case]) -> dict[str, Case]:
    """Of several tests with one name, a failing one speaks for all."""
    found: dict[str, Case] = {}
    for case in cases:
        name = one_line(case.name, 500)
        if name not in found or _WEIGHT[case.verdict] > _WEIGHT[found[name].verdict]:
            found[name] = case
    return found
