"""Maven's output. Names come from Surefire's XML files, so this only counts."""

import re
from collections.abc import Sequence

from fanlane.compare.reports.report import Counts, Report, report

_NUMBER = "([0-9]{1,9})"
_SUMMARY = re.compile(
    rf"(?:\[\w+\] )?Tests run: {_NUMBER}, Failures: {_NUMBER}, Errors: {_NUMBER}, Skipped: {_NUMBER}(?:, Flakes: \d+)?"
)


def read_maven(lines: Sequence[str]) -> Report | None:
    modules = [tuple(map(int, match.groups())) for match in filter(None, map(_SUMMARY.fullmatch, lines))]
    if not modules:
        return None
    ran, failures, errors, skipped = map(sum, zip(*modules, strict=True))
    return report([], Counts(max(ran - failures - errors - skipped, 0), failures + errors, skipped))
