"""The output of go test."""

import re
from collections.abc import Sequence
from dataclasses import replace

from fanlane.compare.reports.report import Case, Report, Verdict, by_name, count, report

_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)(?:[\t ](.*))?")
_START = re.compile(r"=== (RUN|CONT|NAME|PAUSE) +(\S+)")
# A test's own output may lack its last newline.
_END = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$")
_PLACE = re.compile(r" *(\S+\.go):([0-9]{1,9}):(?:\d+:)? (.*)")
_VERDICTS: dict[str, Verdict] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


def read_go(lines: Sequence[str]) -> Report | None:
    if not any(map(_PACKAGE.fullmatch, lines)):
        return None
    cases: list[Case] = []
    verdicts: dict[str, Verdict] = {}
    places: dict[str, re.Match[str]] = {}
    running: dict[str, bool] = {}
    test, any_ran = "", False
    for line in lines:
        if match := _START.fullmatch(line):
            test = match[2]
            running[test] = match[1] != "PAUSE"
        elif match := _END.search(line):
            test = match[2]
            if verdicts.get(test) != "failed":
                verdicts[test] = _VERDICTS[match[1]]
        elif match := _PLACE.fullmatch(line):
            places[test] = match
        elif match := _PACKAGE.fullmatch(line):
            failed = match[1] == "FAIL"
            cases += _package(match[2], verdicts, places)
            is_cut_short = any(is_running and name not in verdicts for name, is_running in running.items())
            if failed and (is_cut_short or "failed" not in verdicts.values()):
                cases.append(_stopped(match[2], places.get("")))
            any_ran |= "[no test" not in (match[3] or "")
            verdicts, places, running, test = {}, {}, {}, ""
    if any_ran and not any(map(_START.fullmatch, lines)):
        return Report(by_name(cases))
    parents = {f"{case.suite}.{above}" for case in cases if case.selector for above in _above(case.selector[1])}
    counted = [
        case for case in cases if not case.through_subtests and (case.verdict == "failed" or case.name not in parents)
    ]
    return report(cases, count(counted))


def _package(package: str, verdicts: dict[str, Verdict], places: dict[str, re.Match[str]]) -> list[Case]:
    failed_below = {above for test, verdict in verdicts.items() if verdict == "failed" for above in _above(test)}
    cases = []
    for test, verdict in verdicts.items():
        case = Case(f"{package}.{test}", verdict, package, runner="go", selector=(package, test))
        if verdict == "failed" and (place := places.get(test)):
            case = replace(case, file=f"{package}/{place[1]}", line=int(place[2]), message=place[3])
        cases.append(replace(case, through_subtests=test in failed_below))
    return cases


def _above(test: str) -> list[str]:
    """The tests that may have started this one. A subtest's own title can hold slashes too."""
    parts = test.split("/")[:20]
    return ["/".join(parts[:end]) for end in range(1, len(parts))]


def _stopped(package: str, place: re.Match[str] | None) -> Case:
    case = Case(package, "failed", package, unloaded=True)
    return replace(case, file=place[1], line=int(place[2]), message=place[3]) if place else case
