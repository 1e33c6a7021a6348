"""The output of jest, vitest, mocha and node --test."""

import re
from collections.abc import Sequence
from dataclasses import replace

from fanlane.compare.reports.report import Case, Counts, Report, Verdict, report
from fanlane.compare.reports.summary import tally

_MARKS: dict[str, Verdict] = {
    **dict.fromkeys("✓✔√", "passed"),
    **dict.fromkeys("✕✖\N{MULTIPLICATION SIGN}", "failed"),
    **dict.fromkeys("○✎↓□⚠\N{SMALL HYPHEN-MINUS}", "skipped"),
}
_MARK = f"[{''.join(_MARKS)}]"


def _with_place(case: Case, line: str) -> Case:
    """Takes the message from the first line under a failure's heading, and the line from its first own frame."""
    if not case.message:
        return replace(case, message=line.strip())
    if case.line is None and case.file and (found := re.match(r":([0-9]{1,9}):\d", line.partition(case.file)[2])):
        return replace(case, line=int(found[1]))
    return case


def _with_unloaded(cases: Sequence[Case], counts: Counts) -> Report:
    return report(cases, counts._replace(failed=counts.failed + sum(case.unloaded for case in cases)))


class _Outline:
    """Nested groups of tests, which the output shows by indentation."""

    def __init__(self) -> None:
        self._open: list[tuple[int, str]] = []

    def name(self, depth: int, title: str) -> str:
        self._open = [*(group for group in self._open[:20] if group[0] < depth), (depth, title)]
        return " > ".join(title for _, title in self._open)


_JEST_FILE = re.compile(r" ?(?:PASS|FAIL) +(?:\./)?(.+?)(?: \([\d.]+ m?s.*\))?")
_JEST_TEST = re.compile(rf"( +)({_MARK}) (?:(?<=○ )skipped |(?<=✎ )todo )?(.+?)(?: \([\d.]+ m?s\))?")


def read_jest(lines: Sequence[str]) -> Report | None:
    summaries = [line for line in lines if re.fullmatch(r"Tests: +(?:\d+ \w+, )*\d+ total", line)]
    if not summaries:
        return report([]) if any(line.startswith("No tests found, exiting") for line in lines) else None
    cases: dict[str, Case] = {}
    file, failure, listing, outline = "", "", False, _Outline()
    for line in lines:
        if match := _JEST_FILE.fullmatch(line):
            file, failure, listing, outline = match[1], "", True, _Outline()
        elif line == "  ● Console":
            failure, listing = "", False
        elif line.startswith("  ● "):
            unloaded = line == "  ● Test suite failed to run"
            title = line[4:].replace(" \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} ", " > ")
            failure, listing = file if unloaded else f"{file} > {title}", False
            cases[failure] = Case(failure, "failed", file, file, unloaded=unloaded)
        elif failure:
            cases[failure] = _with_place(cases[failure], line)
        elif not line:
            listing = False
        elif listing and (match := _JEST_TEST.fullmatch(line)):
            name = f"{file} > {outline.name(len(match[1]), match[3])}"
            cases[name] = Case(name, _MARKS[match[2]], file, file)
        elif listing:
            outline.name(len(line) - len(line.lstrip()), line.strip())
    return _with_unloaded(list(cases.values()), tally(summaries))


_VITEST_TEST = re.compile(rf" ({_MARK}) (?:\|[^|]+\| )?(([^>]+?) > .+?)(?: \d+ms)?")
_VITEST_FAILURE = re.compile(r" FAIL  (?:\|[^|]+\| )?(.+?)( \[ .+ \])?")


def read_vitest(lines: Sequence[str]) -> Report | None:
    summaries = [line for line in lines if re.fullmatch(r" +Tests  (?:\d+ [a-z]+.*\(\d+\)|no tests)", line)]
    if not summaries:
        return report([]) if any(line.startswith("No test files found, exiting") for line in lines) else None
    cases: dict[str, Case] = {}
    failures: list[str] = []  # Tests that fail alike are listed together, above one message.
    for line in lines:
        if match := _VITEST_FAILURE.fullmatch(line):
            name, file = match[1], match[1].partition(" > ")[0]
            cases[name] = Case(name, "failed", file, file, unloaded=bool(match[2]))
            failures = [*failures[-100:], name]
        elif line.startswith("⎯"):
            failures = []
        elif failures:
            cases |= {name: _with_place(cases[name], line) for name in failures}
        elif match := _VITEST_TEST.fullmatch(line):
            cases[match[2]] = Case(match[2], _MARKS[match[1]], match[3], match[3])
    return _with_unloaded(list(cases.values()), tally(summaries))


_MOCHA_COUNT = re.compile(r"  \d+ (?:passing \(\w+\)|failing|pending)")
_MOCHA_FAILURE = re.compile(r"  \d+\) (.+)")
_MOCHA_FRAME = re.compile(r" +at (?:.*\()?(?:file://)?((?!node:)[^()]+?):([0-9]{1,9}):\d+\)?")


def read_mocha(lines: Sequence[str]) -> Report | None:
    """Only failures are named: what tests print cannot be told from the titles of their groups."""
    summaries = [line for line in lines if _MOCHA_COUNT.fullmatch(line)]
    if not any("passing" in line for line in summaries):
        return None
    cases: list[Case] = []
    titles: list[str] = []
    is_listing = False
    for line in lines:
        if _MOCHA_COUNT.fullmatch(line):
            is_listing = line.endswith("failing")
        elif is_listing and ((match := _MOCHA_FAILURE.fullmatch(line)) or titles):
            titles = [match[1]] if match else [*titles[:20], line.strip()]
            if line.endswith(":"):
                cases.append(Case(" > ".join(titles).removesuffix(":"), "failed"))
                titles = []
        elif is_listing and cases and not cases[-1].message:
            cases[-1] = replace(cases[-1], message=line.strip())
        elif is_listing and cases and not cases[-1].file and (match := _MOCHA_FRAME.fullmatch(line)):
            cases[-1] = replace(cases[-1], file=match[1], line=int(match[2]))
    return report(cases, tally(summaries))


def _node_counts(lines: Sequence[str], mark: str) -> Counts | None:
    pattern = re.compile(rf"{mark} (pass|fail|cancelled|skipped|todo) +([0-9]{{1,9}})")
    found = [f"{match[2]} {match[1]}" for line in lines if (match := pattern.fullmatch(line))]
    return tally(found) if found else None


def _node_case(name: str, verdict: Verdict) -> Case:
    """Node reports a file that does not load, or that holds no test, as a test with the file's name."""
    if re.fullmatch(r"(?:/.+|\S+)\.[cm]?[jt]s", name) and verdict == "failed":
        return Case(name, verdict, file=name, unloaded=True)
    return Case(name, verdict, runner="node", selector=tuple(name.split(" > ")))


_TAP_START = re.compile(r"( *)# Subtest: (.*)")
_TAP_END = re.compile(r"( *)(ok|not ok) \d+ (?:- )?(.*?)( # (?:SKIP|TODO).*)?")
_TAP_PLACE = re.compile(r"location: '(?:file://)?(.+):([0-9]{1,9}):\d+'")


def read_node_tap(lines: Sequence[str]) -> Report | None:
    counts = _node_counts(lines, "#")
    if counts is None:
        return None
    cases: list[Case] = []
    outline, last_depth, detailed = _Outline(), 0, False
    for line in lines:
        text = line.strip()
        if match := _TAP_START.fullmatch(line):
            outline.name(len(match[1]), match[2])
        elif match := _TAP_END.fullmatch(line):
            depth = len(match[1])
            verdict: Verdict = "skipped" if match[4] else "passed" if match[2] == "ok" else "failed"
            name = outline.name(depth, match[3]).replace("\\#", "#")
            cases.append(_node_case(name, verdict))
            detailed, is_group, last_depth = verdict == "failed", depth < last_depth, depth
            if is_group and verdict == "passed":
                cases.pop()
        elif detailed and text == "failureType: 'subtestsFailed'":
            cases.pop()
            detailed = False
        elif detailed and (match := _TAP_PLACE.fullmatch(text)):
            cases[-1] = replace(cases[-1], file=match[1], line=int(match[2]))
        elif detailed and (text.startswith("error: ") or cases[-1].message == "|-"):
            cases[-1] = replace(cases[-1], message=text.removeprefix("error: ").strip("'"))
    return _node_report(cases, counts)


_SPEC_TEST = re.compile(rf"( *)({_MARK}|▶) (.+?)(?: \([\d.]+ms\))?( # .*)?")
_SPEC_PLACE = re.compile(r"test at (?:file://)?(.+):([0-9]{1,9}):\d+")


def read_node_spec(lines: Sequence[str]) -> Report | None:
    counts = _node_counts(lines, "\N{INFORMATION SOURCE}")
    if counts is None:
        return None
    end = lines.index("✖ failing tests:") if "✖ failing tests:" in lines else len(lines)
    details: dict[str, list[tuple[str, int, str]]] = {}
    for index in range(end, len(lines) - 2):
        if (place := _SPEC_PLACE.fullmatch(lines[index])) and (match := _SPEC_TEST.fullmatch(lines[index + 1])):
            details.setdefault(match[3], []).append((place[1], int(place[2]), lines[index + 2].strip()))
    cases, groups, outline = [], set(), _Outline()
    for match in filter(None, map(_SPEC_TEST.fullmatch, lines[:end])):
        name = outline.name(len(match[1]), match[3])
        if match[2] == "▶":
            groups.add(name)
        elif name not in groups:
            case = _node_case(name, "skipped" if match[4] else _MARKS[match[2]])
            if case.verdict == "failed" and details.get(match[3]):
                file, line, message = details[match[3]].pop(0)
                case = replace(case, file=file, line=line, message=message)
            cases.append(case)
    return _node_report(cases, counts)


def _node_report(cases: Sequence[Case], counts: Counts) -> Report:
    # Node counts a test that has subtests beside them, so its count of passes exceeds the names, yet none is missing.
    return replace(report(cases, counts), complete=bool(cases) or not any(counts))
