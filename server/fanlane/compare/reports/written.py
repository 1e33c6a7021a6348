"""The files that runners wrote, as hooks/before.sh bundles them.

Each file is four fields, and each field follows a NUL: its runner, the folder in which the command started, the folder
in which the runner did, and its content.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from fanlane.compare.reports.junit import read_junit
from fanlane.compare.reports.python import steady
from fanlane.compare.reports.report import Case, Report, Runner, Verdict, by_name, report, within

_MOST_FILES = 5000
_JUNIT: dict[str, Runner] = {"pytest": "pytest", "maven": "maven", "gradle": "gradle"}
_JEST: dict[str, Runner] = {"jest": "jest", "vitest": "vitest"}
_HOOKED: dict[str, Runner] = {"unittest": "unittest", "mocha": "mocha", "subtests": "pytest"}


def is_bundle(content: bytes) -> bool:
    return content.startswith(b"\0")


def read_bundles(bundles: Sequence[bytes]) -> list[tuple[Runner, Report]]:
    files = [each for bundle in bundles for each in batched(bundle.split(b"\0", 4 * _MOST_FILES)[1:], 4)]
    reports: list[tuple[Runner, Report]] = []
    subtests: list[Case] = []
    for *fields, content in sorted(each for each in files if len(each) == 4)[:_MOST_FILES]:
        kind, start, place = (field[:1000].decode(errors="replace") for field in fields)
        folder = place.removeprefix(f"{start}/") if place.startswith(f"{start}/") else ""
        try:
            if kind in _JUNIT and (found := read_junit(content, _JUNIT[kind])):
                reports.append((_JUNIT[kind], within(folder, found)))
            elif kind in _JEST:
                reports.append((_JEST[kind], _read_jest(content, _JEST[kind], start)))
            elif kind == "subtests":
                subtests += within(folder, _read_hooked(content, "pytest", start)).cases.values()
            elif kind in _HOOKED:
                found = _read_hooked(content, _HOOKED[kind], start)
                # mocha's names start with their file.
                reports.append((_HOOKED[kind], within(folder, found) if kind == "unittest" else found))
        except ValidationError:
            continue
    return [(runner, _with_subtests(found, subtests) if runner == "pytest" else found) for runner, found in reports]


@dataclass(frozen=True)
class _Result:
    """One test or subtest, as the hooks write it."""

    name: str
    verdict: Verdict
    subtest: str = ""
    suite: str = ""
    line: int | None = None
    message: str = ""
    unloaded: bool = False
    selector: tuple[str, ...] = ()


_RESULTS = TypeAdapter(list[_Result])


def _read_hooked(content: bytes, runner: Runner, start: str) -> Report:
    tests, subtests = [], []
    for each in _RESULTS.validate_json(content):
        suite, name = each.suite.removeprefix(f"{start}/"), each.name.removeprefix(f"{start}/")
        case = Case(name, each.verdict, suite, suite or None, each.line, each.message, each.unloaded)
        if each.selector:
            case = replace(case, runner=runner, selector=each.selector)
        if each.subtest:
            subtests.append(replace(case, name=f"{name} {steady(each.subtest)}", selector=(name,)))
        else:
            tests.append(case)
    return report(subtests) if runner == "pytest" else _with_subtests(report(tests), subtests)


def _with_subtests(found: Report, subtests: Sequence[Case]) -> Report:
    """A subtest's selector is the name of its test, which may since have been put within a folder."""
    cases = dict(found.cases)
    for name, subtest in by_name(subtests).items():
        own = subtest.selector[0]
        parent = subtest.name.partition(own)[0] + own if own else ""
        if test := cases.get(parent):
            cases[name] = replace(subtest, runner=test.runner, selector=test.selector)
            if subtest.verdict == "failed" and test.verdict == "failed":
                cases[parent] = replace(test, through_subtests=True)
    return replace(found, cases=cases)


class _Assertion(BaseModel):
    groups: list[str] = Field(alias="ancestorTitles")
    title: str
    status: str
    failures: list[str] | None = Field(None, alias="failureMessages")


class _File(BaseModel):
    name: str
    status: str
    message: str | None = None
    tests: list[_Assertion] = Field(alias="assertionResults")


class _Files(BaseModel):
    files: list[_File] = Field(alias="testResults")


def _read_jest(content: bytes, runner: Runner, start: str) -> Report:
    """vitest writes jest's form of JSON."""
    cases = [case for file in _Files.model_validate_json(content).files for case in _jest_cases(file, runner, start)]
    return report(cases)


def _jest_cases(file: _File, runner: Runner, start: str) -> Iterator[Case]:
    suite = file.name.removeprefix(f"{start}/")

    def failed(case: Case, text: str) -> Case:
        said = (line.strip() for line in text.splitlines())
        message = next((line for line in said if line and not line.startswith("●")), "")
        line = text.partition(f"{suite}:")[2].partition(":")[0]
        number = int(line) if line.isascii() and line.isdigit() and len(line) < 10 else None
        return replace(case, verdict="failed", file=suite, line=number, message=message)

    for test in file.tests:
        name = " > ".join(filter(None, (suite, *test.groups, test.title)))
        verdict: Verdict = "passed" if test.status == "passed" else "skipped"
        case = Case(name, verdict, suite, suite, runner=runner, selector=(file.name, test.title))
        yield failed(case, "\n".join(test.failures or ())) if test.status == "failed" else case
    if file.status == "failed" and all(test.status != "failed" for test in file.tests):
        case = Case(suite, "failed", suite, unloaded=True, runner=runner, selector=(file.name, ""))
        yield failed(case, file.message or "")
