"""Finds the runners that spoke in a command's output."""

import re

from fanlane.compare.reports.compiled import read_cargo, read_go
from fanlane.compare.reports.javascript import read_jest, read_node_spec, read_node_tap, read_vitest
from fanlane.compare.reports.python import read_pytest, read_unittest
from fanlane.compare.reports.report import Report, combined

_MOST_READ = 8 << 20
_MOST_LINES = 200_000
_LONGEST_LINE = 1000
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0-9A-Z])|\x0f")
_READERS = (read_pytest, read_unittest, read_jest, read_vitest, read_node_tap, read_node_spec, read_go, read_cargo)


def plain_lines(output: bytes) -> list[str]:
    """The end of the output as a terminal would leave it, without colour."""
    text = _ESCAPE.sub("", output[-_MOST_READ:].decode(errors="replace"))
    return [line.rstrip().rpartition("\r")[2][:_LONGEST_LINE] for line in text.rsplit("\n", _MOST_LINES)[-_MOST_LINES:]]


def read_output(output: bytes) -> Report:
    """An unknown runner gives a report with no cases and no counts."""
    lines = plain_lines(output)
    return combined([found for reader in _READERS if (found := reader(lines))])
