"""Joins what the runners printed and what they wrote to files."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from fanlane.compare.reports.build import failed_build
from fanlane.compare.reports.junit import read_junit
from fanlane.compare.reports.output import plain_lines, read_printed
from fanlane.compare.reports.report import Report, Runner, combined, report
from fanlane.compare.reports.written import is_bundle, read_bundles

_MOST_REPORTS = 2000
_FAIL_ON_NO_TESTS = ("pytest", "unittest", "go", "cargo", "ctest")

type _Found = list[tuple[Runner, Report]]


def read_report(output: bytes, reports: Sequence[bytes], exit_code: int | None) -> Report:
    """An unknown runner gives a report with no cases and no counts."""
    lines, reports = plain_lines(output), reports[:_MOST_REPORTS]
    written = read_bundles(list(filter(is_bundle, reports)))
    own = [each for _, each in _once_each(written, read_printed(lines))]
    if build := failed_build(lines, exit_code):
        own.append(report([build]))
    # The command's own JUnit files may tell of the same tests under other names, so only one account is taken.
    left = [each for content in reports if (each := read_junit(content))]
    if not any(each.cases for each in left):
        return combined(own)
    # pytest writes one file, so if it wrote fanlane's, the command's are from other runners.
    given = combined(left + [each for runner, each in written if runner == "pytest"])
    return given if given.failed or not (exit_code and combined(own).failing) else combined(own)


def _once_each(written: _Found, printed: _Found) -> _Found:
    """A runner's file says more than its output, unless some of its runs wrote none."""
    files, outputs = (Counter(runner for runner, _ in each) for each in (written, printed))
    found = [each for each in written if files[each[0]] >= outputs[each[0]]]
    found += [each for each in printed if files[each[0]] < outputs[each[0]]]
    runs = Counter(runner for runner, _ in found)
    return [
        (runner, _not_selectable(each) if runs[runner] > 1 and runner in _FAIL_ON_NO_TESTS else each)
        for runner, each in found
    ]


def _not_selectable(found: Report) -> Report:
    """In `pytest a && pytest b`, selecting a test of b would make the first fail, and the second never start."""
    return replace(found, cases={name: replace(case, runner=None) for name, case in found.cases.items()})
