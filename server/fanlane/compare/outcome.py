"""What one execution of the check command amounts to, before it is compared with the base."""

import re
from dataclasses import dataclass, replace

from fanlane.compare.execution import Execution
from fanlane.compare.reports.output import plain_lines
from fanlane.compare.reports.reading import read_report
from fanlane.compare.reports.report import Report, Verdict
from fanlane.model.check import CheckState
from fanlane.model.text import one_line, printable

_TAIL = 16_000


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

    def verdict(self, name: str, suite: str = "") -> Verdict | None:
        """`None` if the test did not run, or if that cannot be known."""
        if case := self.report.cases.get(name):
            return case.verdict
        ran = self.state == "passed" or (self.state == "failed" and self.report.failing)
        return "passed" if ran and not self.report.complete and not self.report.unloaded(suite) else None

    def stopped(self, suite: str) -> bool:
        """Whether the suite's tests never got the chance to run."""
        return self.report.unloaded(suite) or (self.state != "passed" and not self.report.cases)


def read_execution(execution: Execution) -> Outcome:
    code = execution.exit_code
    tail = printable("\n".join(plain_lines(execution.output[-4 * _TAIL :])).strip("\n"))[-_TAIL:]
    last = one_line(tail.rpartition("\n")[2], 120)
    said = f": {last}" if last else ""
    if code is None:
        return Outcome("error", Report(), one_line(execution.problem) or f"the check did not finish{said}", tail)
    found = read_report(execution.output, execution.reports, code)
    if not found.cases:
        if code in (126, 127) or (code and re.search(r"python[\d.]*: No module named \S+$", tail)):
            return Outcome("error", Report(), f"the check could not start{said}", tail)
        if code < 0 or code == 137:
            return Outcome("error", Report(), "the check was killed, perhaps for lack of memory", tail)
    if (found.passed, found.failed) == (0, 0):
        return Outcome("error", found, "no tests ran", tail)
    if code or found.failed or found.failing:
        return Outcome("failed", found, f"exit code {code}{said}", tail)
    return Outcome("passed", found, "passed", tail)


def with_rerun(first: Outcome, second: Outcome) -> Outcome:
    """A test counts as failing only if it fails both times."""
    if second.state == "error":
        return first
    once = [name for name in first.report.failing if second.verdict(name) == "passed"]
    if second.state == "passed":
        return replace(second, flaky=tuple(once), retried=True)
    later = [name for name in second.report.failing if first.verdict(name) == "passed"]
    found = first.report
    cases = found.cases | {name: replace(found.cases[name], verdict="passed") for name in once}
    found = replace(found, cases=cases)
    if found.passed is not None and found.failed is not None:
        found = replace(found, passed=found.passed + len(once), failed=max(found.failed - len(once), 0))
    recovered = bool(once) and not found.failing
    return replace(first, state="passed" if recovered else "failed", report=found, flaky=(*once, *later))
