"""Narrows a check command to some of its tests."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from fanlane.compare.reports.report import Case


@dataclass(frozen=True, slots=True)
class Invocation:
    command: str
    env: Mapping[str, str]


def whole(command: str) -> Invocation:
    """The command with the variables that make runners name every test, and go on after a failure."""
    from fanlane.compare.execution import REPORTS

    # xunit1 gives each test's file. The last two keep one failure from hiding the other tests.
    pytest = f"--junitxml={REPORTS}/pytest.xml -o junit_family=xunit1 --continue-on-collection-errors --maxfail=0"
    return Invocation(command, {"CI": "1", "NO_COLOR": "1", "FANLANE_REPORTS": REPORTS, "PYTEST_ADDOPTS": pytest})


def narrowed(command: str, tests: Collection[Case]) -> Invocation | None:
    """Runs at least these tests, under the same names. `None` if this runner cannot be told which to run."""
    return None
