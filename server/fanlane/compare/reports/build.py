"""A build that failed, and so kept tests from running."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from fanlane.compare.reports.report import Case

_FAILED = {
    "cargo build": re.compile(r"error: could not compile `"),
    "build": re.compile(
        r"ninja: build stopped|g?make(?:\[\d+\])?: \*\*\* \[.*\.o\] Error|error: [Cc]ommand '.*' failed with exit"
        r"|\[ERROR\] COMPILATION ERROR|Execution failed for task '\S*:compile"
    ),
}
# Maven exits with 0 after these, if it was told to go on after a failing test.
_CRASHED = re.compile(r"\[ERROR\] .*(?:The forked VM terminated|There was a timeout|error in the forked process)")
_PLACES = (
    re.compile(r"\[ERROR\] (.+?):\[([0-9]{1,9}),\d+\] (.*)"),
    re.compile(r"([^:]+):([0-9]{1,9}):(?:\d+:)? (?:fatal )?error: (.*)"),
)
_RUST_PLACE = re.compile(r" *--> ([^:]+):([0-9]{1,9}):\d+")


def failed_build(lines: Sequence[str], exit_code: int | None) -> Case | None:
    if crash := next(filter(_CRASHED.match, lines), None):
        return Case("Surefire", "failed", message=crash, unloaded=True)
    name = next((name for name, sign in _FAILED.items() if exit_code and any(map(sign.match, lines))), None)
    if name is None:
        return None
    case = Case(name, "failed", unloaded=True)
    for line, following in pairwise(lines):
        if line.startswith("error") and (place := _RUST_PLACE.fullmatch(following)):
            return replace(case, file=place[1], line=int(place[2]), message=line)
        if place := next(filter(None, (pattern.fullmatch(line) for pattern in _PLACES)), None):
            return replace(case, file=place[1], line=int(place[2]), message=place[3])
    return case
