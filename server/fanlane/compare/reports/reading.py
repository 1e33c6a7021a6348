"""Joins what the runners printed and what they wrote to files."""

from collections.abc import Sequence

from fanlane.compare.reports.junit import read_junit
from fanlane.compare.reports.output import read_output
from fanlane.compare.reports.report import Report, combined

_MOST_REPORTS = 2000


def read_report(output: bytes, reports: Sequence[bytes], exit_code: int | None) -> Report:
    written = combined([found for each in reports[:_MOST_REPORTS] if (found := read_junit(each))])
    if written.cases and bool(written.failed) == bool(exit_code):
        return written
    # A command can start several runners, of which only some write a report.
    printed = read_output(output)
    return written if written.failed or (written.cases and not printed.failing) else printed
