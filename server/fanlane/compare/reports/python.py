"""The output of pytest and unittest."""

import re
from collections.abc import Sequence
from dataclasses import replace

from fanlane.compare.reports.report import Case, Counts, Report, Verdict, report
from fanlane.compare.reports.summary import tally

_SUMMARY = re.compile(r"(?:=+ )?((?:\d+ (?:subtests )?[a-z]+,? )+|no tests ran )in [\d.]+s(?: \([\d:]+\))?(?: =+)?")
_WORDS = "PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS"
_SHORT = re.compile(rf"({_WORDS}) ([^\s:]++(?<=\.py)(?:::[^\s\[]++(?:\[.*?\])?)?)(?: - (.*))?")
_VERBOSE = re.compile(rf"([^\s:]+\.py::.+?) ({_WORDS})(?: .*)?")
_HEADING = re.compile(r"_+ (?:ERROR (?:collecting|at \w+ of) )?(.+?) _+")
_PLACE = re.compile(r"([^\s:]+\.py):([0-9]{1,9}):.*")
_VERDICTS: dict[str, Verdict] = {"PASSED": "passed", "XPASS": "passed", "FAILED": "failed", "ERROR": "failed"}


def read_pytest(lines: Sequence[str]) -> Report | None:
    summaries = [match[1] for line in lines if (match := _SUMMARY.fullmatch(line))]
    if not summaries:
        return None
    said: dict[str, tuple[str, str]] = {}
    places: dict[tuple[str, str], int] = {}
    errors: dict[str, str] = {}
    heading = ""
    for line in lines:
        if match := _SHORT.fullmatch(line):
            said[match[2]] = match[1], match[3] or ""
        elif match := _VERBOSE.fullmatch(line):
            said[match[1]] = match[2], ""
        elif match := _HEADING.fullmatch(line):
            heading = match[1]
        elif match := _PLACE.fullmatch(line):
            places.setdefault((heading, match[1]), int(match[2]))
        elif line.startswith("E   "):
            errors.setdefault(heading, line[1:].strip())
    cases = []
    for name, (word, message) in said.items():
        file, _, test = name.partition("::")
        function, bracket, parameters = test.partition("[")
        heading = function.replace("::", ".") + bracket + parameters or file
        # The short summary cuts its messages to the width of the terminal.
        message = errors.get(heading, message)
        verdict = _VERDICTS.get(word, "skipped")
        cases.append(Case(name, verdict, file, file, places.get((heading, file)), message, unloaded=not test))
    return report(cases, tally(summaries))


_RAN = re.compile(r"Ran ([0-9]{1,9}) tests? in [\d.]+s")
_ENDING = re.compile(r"(?:OK|FAILED|NO TESTS RAN)(?: \((.*)\))?")
_PROBLEM = re.compile(r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): ([\w.]+) \(([\w.]+)\)(.*)")
_FRAME = re.compile(r'  File "([^"]+)", line ([0-9]{1,9}), in .*')
_FIXTURES = ("setUpClass", "setUpModule")


def read_unittest(lines: Sequence[str]) -> Report | None:
    """Names only failures. It is for commands that set PYTHONPATH, and so keep hooks/sitecustomize.py out."""
    ran = [int(match[1]) for line in lines if (match := _RAN.fullmatch(line))]
    endings = [match[1] or "" for line in lines if (match := _ENDING.fullmatch(line))]
    if not ran or not endings:
        return None
    skipped = sum(map(int, re.findall(r"(?:skipped|expected failures)=([0-9]{1,9})", " ".join(endings))))
    cases: dict[str, Case] = {}
    failed: dict[str, Case] = {}
    name, frame = "", None
    for line in lines:
        if match := _PROBLEM.fullmatch(line):
            # Before Python 3.11 the brackets hold only the class.
            test = match[2].removesuffix("." + match[1]) + "." + match[1]
            name, frame = test + steady(match[3]), None
            cases[name] = Case(name, "failed", unloaded="._FailedTest." in name or match[1] in _FIXTURES)
            failed[test] = Case(test, "failed", through_subtests=True)
        elif name and (match := _FRAME.fullmatch(line)):
            frame = frame or match
        elif name and frame and line[:1].isalpha():
            cases[name] = replace(cases[name], file=frame[1], line=int(frame[2]), message=line)
            name = ""
    started = sum(not test.endswith(_FIXTURES) for test in failed)
    return report(list((failed | cases).values()), Counts(max(sum(ran) - skipped - started, 0), len(failed), skipped))


def steady(subtest: str) -> str:
    """A subtest's parameters, without the addresses and temporary folders that differ in each run."""
    return re.sub(r"(?<= at )0x[0-9a-f]+|(?<=/tmp)\w{8}\b|(?<=/pytest-)\d+", "…", subtest)
