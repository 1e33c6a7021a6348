"""Reads the cross-test grid out of outcomes: which tests are a lane's own, and how other code does on them."""

from fanlane.compare.outcome import Outcome
from fanlane.compare.parts import Parts
from fanlane.compare.roles import role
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


def catching(author: Parts, own: Outcome, plain: Outcome, crossed: Outcome) -> Tests:
    """The tests that some code fails only once it is given the author's tests, and that the author passes.

    This finds an assertion that was added to an old test, and new tests where the runner names only failures.
    """
    return {
        name: case.suite
        for name, case in crossed.report.cases.items()
        if case.verdict == "failed"
        and not case.unloaded
        and plain.verdict(name, case.suite) != "failed"
        and own.verdict(name, case.suite) == "passed"
        and _may_have_changed(case.suite, author)
    }


def _may_have_changed(suite: str, author: Parts) -> bool:
    """A cell is run only once, so a chance failure in a file that the author left alone must not count."""
    return role(suite) != "test" or any(
        change.path.endswith(suite) or role(change.path) == "support" for change in author.tests
    )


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
