"""The output of go test and cargo test."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from fanlane.compare.reports.report import Case, Report, Verdict, by_name, report
from fanlane.compare.reports.summary import tally

_GO_PACKAGE = re.compile(r"(ok  |FAIL|\?   )\t(\S+)(?:[\t ](.*))?")
_GO_START = re.compile(r"=== (?:RUN|CONT|NAME) +(\S+)")
_GO_END = re.compile(r" *--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)")
_GO_PLACE = re.compile(r" *(\S+\.go):([0-9]{1,9}):(?:\d+:)? (.*)")
_GO_VERDICTS: dict[str, Verdict] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


def read_go(lines: Sequence[str]) -> Report | None:
    if not any(map(_GO_PACKAGE.fullmatch, lines)):
        return None
    cases: list[Case] = []
    verdicts: dict[str, Verdict] = {}
    places: dict[str, re.Match[str]] = {}
    test, any_ran = "", False
    for line in lines:
        if match := _GO_START.fullmatch(line):
            test = match[1]
        elif match := _GO_END.fullmatch(line):
            test = match[2]
            verdicts[test] = _GO_VERDICTS[match[1]]
        elif match := _GO_PLACE.fullmatch(line):
            places[test] = match
        elif match := _GO_PACKAGE.fullmatch(line):
            cases += _go_package(match[2], match[1] == "FAIL", verdicts, places)
            any_ran |= "[no test" not in (match[3] or "")
            verdicts, places, test = {}, {}, ""
    is_verbose = any(map(_GO_START.fullmatch, lines))
    return report(cases) if is_verbose or not any_ran else Report(by_name(cases))


def _go_package(
    package: str, failed: bool, verdicts: dict[str, Verdict], places: dict[str, re.Match[str]]
) -> list[Case]:
    parents = {test.rpartition("/")[0] for test in verdicts}
    failed_below = {test.rpartition("/")[0] for test, verdict in verdicts.items() if verdict == "failed"}
    cases = []
    for test, verdict in verdicts.items():
        if test in parents and (verdict != "failed" or test in failed_below):
            continue  # Its subtests speak for it.
        case = Case(f"{package}.{test}", verdict, package)
        if verdict == "failed" and (place := places.get(test)):
            case = replace(case, file=f"{package}/{place[1]}", line=int(place[2]), message=place[3])
        cases.append(case)
    if failed and "failed" not in verdicts.values():
        case = Case(package, "failed", package, unloaded=True)
        if place := places.get(""):
            case = replace(case, file=place[1], line=int(place[2]), message=place[3])
        cases.append(case)
    return cases


_CARGO_TARGET = re.compile(r" +(?:Running (?:unittests )?(\S+) \(.*\)|Doc-tests \S+)")
_CARGO_TEST = re.compile(r"test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)(?:,.*)?")
_CARGO_DETAIL = re.compile(r"---- (.+) stdout ----")
_CARGO_PANIC = re.compile(r"thread '.*panicked at ([^:]+):([0-9]{1,9}):\d+:")
_CARGO_ERROR = re.compile(r" *--> ([^:]+):([0-9]{1,9}):\d+")
_CARGO_VERDICTS: dict[str, Verdict] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def read_cargo(lines: Sequence[str]) -> Report | None:
    summaries = [line for line in lines if line.startswith(("test result: ok. ", "test result: FAILED. "))]
    if not summaries:
        return _cargo_build_failure(lines)
    cases: dict[str, Case] = {}
    target = failure = ""
    for line, following in pairwise([*lines, ""]):
        if match := _CARGO_TARGET.fullmatch(line):
            target = match[1] or ""
        elif match := _CARGO_TEST.fullmatch(line):
            name = _cargo_name(target, match[1])
            # Doc tests of one item differ only by their line, so a pass must not hide a failure.
            if name not in cases or cases[name].verdict != "failed":
                cases[name] = Case(name, _CARGO_VERDICTS[match[2]], target)
        elif match := _CARGO_DETAIL.fullmatch(line):
            failure = _cargo_name(target, match[1])
            cases[failure] = Case(failure, "failed", target)
        elif failure and (match := _CARGO_PANIC.fullmatch(line)):
            cases[failure] = Case(failure, "failed", target, match[1], int(match[2]), following)
            failure = ""
    found = report(list(cases.values()), tally(summaries))
    return replace(found, complete=found.complete or any(map(_CARGO_TEST.fullmatch, lines)))


def _cargo_name(target: str, test: str) -> str:
    # A doc test's name holds its line, which any edit above it would change.
    test = re.sub(r" \(line \d+\).*", "", test)
    return f"{target}::{test}" if target else test


def _cargo_build_failure(lines: Sequence[str]) -> Report | None:
    if not any(line.startswith("error: could not compile `") for line in lines):
        return None
    case = Case("cargo build", "failed", unloaded=True)
    for line, following in pairwise(lines):
        if line.startswith("error") and (place := _CARGO_ERROR.fullmatch(following)):
            return report([replace(case, file=place[1], line=int(place[2]), message=line)])
    return report([case])
