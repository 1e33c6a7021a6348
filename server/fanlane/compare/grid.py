"""Reads the cross-test grid out of outcomes: which tests are a lane's own, and how other code does on them."""

from fanlane.compare.outcome import Outcome
from fanlane.model.check import Cell, CheckState

_MOST_NAMED = 20

type Tests = dict[str, str]
"""Each test's name, and its suite."""


def added_tests(base: Outcome, own: Outcome) -> Tests:
    """Empty unless the runner names the tests that pass."""
    if not (own.report.complete and base.report.complete):
        return {}
    return {
        name: case.suite
        for name, case in own.report.cases.items()
        if case.verdict != "skipped"
        and name not in base.report.cases
        and not (case.unloaded or base.report.unloaded(case.suite))
    }


def new_tests(base: Outcome, own: Outcome, on_base: Outcome) -> Tests:
    """`on_base` is the base's code under the lane's tests. It shows which old tests now ask for more."""
    sharpened = {
        name: case.suite
        for name, case in on_base.report.cases.items()
        if case.verdict == "failed"
        and not case.unloaded
        and base.verdict(name, case.suite) != "failed"
        and own.verdict(name, case.suite) == "passed"
    }
    return added_tests(base, own) | sharpened


def portable(tests: Tests, base: Outcome, own: Outcome, on_base: Outcome) -> Tests:
    """Without the flaky ones, and without those that stay behind with the code, as Rust's unit tests do."""
    flaky = {*base.flaky, *own.flaky}
    return {
        name: suite
        for name, suite in tests.items()
        if name not in flaky and (on_base.verdict(name, suite) or on_base.stopped(suite))
    }


def cell(author: str, target: str | None, tests: Tests, outcome: Outcome) -> Cell:
    """With no tests to name, the whole command's verdict stands."""
    if not tests:
        return Cell(author, target, outcome.state)
    verdicts = {name: outcome.verdict(name, suite) for name, suite in tests.items()}
    if not any(verdicts.values()):
        return Cell(author, target, "error")
    failing = [name for name, verdict in verdicts.items() if verdict != "passed"]
    state: CheckState = "failed" if failing else "passed"
    return Cell(author, target, state, len(tests) - len(failing), len(failing), tuple(failing[:_MOST_NAMED]))
