"""What one execution of the check command amounts to, before it is compared with the base."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from signal import SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGKILL, SIGSEGV

from fanlane.compare.execution import Execution
from fanlane.compare.reports.output import plain_lines
from fanlane.compare.reports.reading import read_report
from fanlane.compare.reports.report import Case, Report, Verdict
from fanlane.model.check import CheckState
from fanlane.model.text import one_line, printable

_TAIL = 16_000
_FATAL = (SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGKILL, SIGSEGV)
_CRASH = re.compile(r"process didn't exit successfully: .*\(signal: \d|^fatal error: stack overflow", re.MULTILINE)
"""cargo and Go outlive the program that holds the tests."""


@dataclass(frozen=True, slots=True)
class Outcome:
    state: CheckState
    report: Report
    summary: str
    """For when no counts or names say more."""
    output: str
    flaky: tuple[str, ...] = ()
    retried: bool = False
    """Whether it failed once and then passed."""
    unbuilt: tuple[str, ...] = ()
    has_ended: bool = True
    """False if the command did not start, or was stopped."""
    death: str = ""
    """How the tests hung or crashed, if they did. The one that was running may then be in no report."""

    def verdict(self, name: str, suite: str = "") -> Verdict | None:
        """`None` if the test did not run, or if that cannot be known."""
        if case := self.report.cases.get(name):
            return case.verdict
        ran = self.state == "passed" or (self.state == "failed" and self.report.failing)
        return "passed" if ran and not self.report.complete and not self.report.unloaded(suite) else None

    def stopped(self, suite: str) -> bool:
        """Whether the suite's tests never got the chance to run."""
        return self.report.unloaded(suite) or (self.state != "passed" and not self.report.cases)

    def with_cases(self, cases: dict[str, Case]) -> "Outcome":
        """As if these had been the results. A failure that no test explains stays one."""
        found = replace(self.report, cases=cases)
        # A test that failed through its subtests passes once they all do.
        failing = {cases[name].selector for name in found.failing}
        healed = [name for name, case in cases.items() if case.through_subtests and case.selector not in failing]
        cases = cases | {name: replace(cases[name], verdict="passed", through_subtests=False) for name in healed}
        before, after = (
            Counter(case.verdict for case in without_subtests(each).values()) for each in (self.report.cases, cases)
        )

        def moved(count: int | None, verdict: Verdict) -> int | None:
            return None if count is None else max(count + after[verdict] - before[verdict], 0)

        passed, skipped = moved(found.passed, "passed"), moved(found.skipped, "skipped")
        failed = moved(found.failed, "failed") if found.failing or not self.report.failing else found.failed and 0
        state = "failed" if found.failing else "passed" if self.report.failing else self.state
        found = replace(found, cases=cases, passed=passed, failed=failed, skipped=skipped)
        return replace(self, state=state, report=found)


def without_subtests(cases: dict[str, Case]) -> dict[str, Case]:
    """Runners count a test once, whatever its subtests. Their names may hold a time, and so differ in each run."""
    return {name: case for name, case in cases.items() if (test := stem(name)) == name or test not in cases}


def stem(name: str) -> str:
    """A test's name without its parameters."""
    return re.split(r" ?\[| \(", name, maxsplit=1)[0]


def read_execution(execution: Execution) -> Outcome:
    outcome, code = _read(execution), execution.exit_code
    if execution.was_stopped:
        return replace(outcome, death=outcome.summary)
    has_crashed = code and (-code in _FATAL or code - 128 in _FATAL or _CRASH.search(outcome.output))
    return replace(outcome, death="crashed") if has_crashed else outcome


def _read(execution: Execution) -> Outcome:
    code = execution.exit_code
    tail = printable("\n".join(plain_lines(execution.output[-4 * _TAIL :])).strip("\n"))[-_TAIL:]
    last = one_line(tail.rpartition("\n")[2], 120)
    said = f": {last}" if last else ""
    if code is None:
        problem = one_line(execution.problem) or f"the check did not finish{said}"
        return Outcome("error", Report(), problem, tail, has_ended=False)
    found = read_report(execution.output, execution.reports, code)
    if not found.cases:
        if code in (126, 127) or (code and re.search(r"python[\d.]*: No module named \S+$", tail)):
            return Outcome("error", Report(), f"the check could not start{said}", tail)
        if code < 0 or code == 137:
            return Outcome("error", Report(), "the check was killed, perhaps for lack of memory", tail)
    if (found.passed, found.failed) == (0, 0):
        return Outcome("error", found, "no tests ran", tail)
    if code or found.failed or found.failing:
        return Outcome("failed", found, f"exit code {code}{said}", tail, unbuilt=execution.unbuilt)
    return Outcome("passed", found, "passed", tail, unbuilt=execution.unbuilt)


def with_rerun(first: Outcome, second: Outcome) -> Outcome:
    """A test counts as failing only if it fails both times."""
    if second.state == "error":
        return first
    once = [name for name in first.report.failing if second.verdict(name) == "passed"]
    if second.state == "passed":
        return replace(second, flaky=tuple(once), retried=True)
    later = [name for name in second.report.failing if first.verdict(name) == "passed"]
    cases = first.report.cases
    recovered = {name: replace(cases[name], verdict="passed") for name in once}
    return replace(first.with_cases(cases | recovered), flaky=(*once, *later))
