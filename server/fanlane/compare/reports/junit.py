"""JUnit XML."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

from fanlane.compare.reports.report import Case, Report, Runner, report

if TYPE_CHECKING:
    from junitparser import TestCase, TestSuite

SIZE_LIMIT = 32 << 20
_DOCTYPE = re.compile(rb"(?:\xef\xbb\xbf)?(?>\s+|<\?.*?\?>|<!--.*?-->)*+<!DOCTYPE", re.DOTALL)


def read_junit(content: bytes, runner: Runner | None = None) -> Report | None:
    """`None` if it is too large, damaged, or not JUnit. `runner` is who wrote it, if that is known."""
    from junitparser import JUnitXml, JUnitXmlError, TestCase

    # Entities can make a small file huge. Only a DOCTYPE declares them, and UTF-16 would hide one from this search.
    if len(content) > SIZE_LIMIT or b"\0" in content or _DOCTYPE.match(content):
        return None
    try:
        root = JUnitXml.fromstring(content)
        cases = [_case(test, "", runner) for test in root.iterchildren(TestCase)]  # type: ignore[no-untyped-call]
        cases += [case for suite in root for case in _cases(suite, "", runner)]
    except (ParseError, JUnitXmlError, RecursionError, ValueError, LookupError):
        return None
    return report(cases)


def _cases(suite: "TestSuite", outer: str, runner: Runner | None) -> Iterator[Case]:
    group = " > ".join(filter(None, (outer, (suite.name or "")[:200])))
    for test in suite.iterchildren(suite.testcase):  # type: ignore[no-untyped-call]
        yield _case(test, group, runner)
    for inner in suite.testsuites():  # type: ignore[no-untyped-call]
        yield from _cases(inner, group, runner)


def _case(test: "TestCase", group: str, runner: Runner | None) -> Case:
    from junitparser import Skipped

    attributes = test._elem.attrib  # junitparser has no accessor for `file` and `line`.
    name, owner, file = test.name or "", test.classname or "", attributes.get("file")
    if owner == "test":
        owner = ""  # Node gives every test this class, so only its suites tell namesakes apart.
    line = int(given) if re.fullmatch("[0-9]{1,9}", given := attributes.get("line", "")) else None
    problem = next((result for result in test.result if not isinstance(result, Skipped)), None)
    text = (problem.text or "") if problem is not None else ""
    message = (problem.message or text.strip()) if problem is not None else ""
    unloaded = message == "collection failure"
    suite, selector = file or "", (owner, name)
    if file and (runner == "pytest" or (file.endswith(".py") and group == "pytest")):
        full, line = _node_id(file, owner, name), None if line is None else line + 1
        suite = full.partition("::")[0]
        selector = suite, name if owner else ""
        if unloaded:
            message = text.strip().rpartition("\n")[2].removeprefix("E").strip()
    else:
        full = " > ".join(filter(None, (owner or group, name)))
    if runner in ("maven", "gradle"):
        suite = owner.partition("$")[0]
        # A failure outside any method, as in @BeforeClass, keeps the class's tests from running.
        unloaded = problem is not None and name in ("", owner, "classMethod", "initializationError")
        frame = re.search(rf"\bat {re.escape(suite[:500])}[.$][^(\n]*\((\w+\.(\w+)):[0-9]", text)
        if frame:
            language = {"kt": "kotlin"}.get(frame[2], frame[2])
            file = "/".join(("src/test", language, *suite.split(".")[:-1], frame[1]))
    case = Case(full, "skipped" if test.is_skipped else "passed", suite, runner=runner, selector=selector)
    if problem is None:
        return case
    file = file or owner
    mention = file.rpartition("/")[2] if runner in ("maven", "gradle") else file
    if file and len(file) < 500 and (places := re.findall(re.escape(mention) + r":([0-9]{1,9})\b", text)):
        line = int(places[0])
    return replace(case, verdict="failed", file=file or None, line=line, message=message, unloaded=unloaded)


def _node_id(file: str, owner: str, name: str) -> str:
    """The name that pytest itself prints, and takes as an argument."""
    module = file.removesuffix(".py").replace("/", ".")
    if not owner:
        return file
    if owner != module and not owner.startswith(module + "."):
        # An inherited or decorated test: `file` is where its code is. Classes are told from modules by their capital.
        parts = owner.split(".")
        classes = next((index for index, part in enumerate(parts) if index and part[:1].isupper()), len(parts))
        return "::".join(["/".join(parts[:classes]) + ".py", *parts[classes:], name])
    return "::".join([file, *owner.removeprefix(module).split(".")[1:], name])
