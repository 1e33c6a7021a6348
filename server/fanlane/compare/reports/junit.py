"""JUnit XML."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING
from xml.etree.ElementTree import ParseError

from fanlane.compare.reports.report import Case, Report, report

if TYPE_CHECKING:
    from junitparser import TestCase, TestSuite

SIZE_LIMIT = 32 << 20
_DOCTYPE = re.compile(rb"(?:\xef\xbb\xbf)?(?>\s+|<\?.*?\?>|<!--.*?-->)*+<!DOCTYPE", re.DOTALL)


def read_junit(content: bytes) -> Report | None:
    """`None` if it is too large, damaged, or not JUnit."""
    from junitparser import JUnitXml, JUnitXmlError, TestCase

    # Entities can make a small file huge. Only a DOCTYPE declares them, and UTF-16 would hide one from this search.
    if len(content) > SIZE_LIMIT or b"\0" in content or _DOCTYPE.match(content):
        return None
    try:
        root = JUnitXml.fromstring(content)
        cases = [_case(test, "") for test in root.iterchildren(TestCase)]  # type: ignore[no-untyped-call]
        cases += [case for suite in root for case in _cases(suite, "")]
    except (ParseError, JUnitXmlError, RecursionError, ValueError, LookupError):
        return None
    return report(cases)


def _cases(suite: "TestSuite", outer: str) -> Iterator[Case]:
    group = " > ".join(filter(None, (outer, (suite.name or "")[:200])))
    for test in suite.iterchildren(suite.testcase):  # type: ignore[no-untyped-call]
        yield _case(test, group)
    for inner in suite.testsuites():  # type: ignore[no-untyped-call]
        yield from _cases(inner, group)


def _case(test: "TestCase", group: str) -> Case:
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
    if file and file.endswith(".py") and group == "pytest":
        name, line = _node_id(file, owner, name), None if line is None else line + 1
        if unloaded:
            message = text.strip().rpartition("\n")[2].removeprefix("E").strip()
    else:
        name = " > ".join(filter(None, (owner or group, name)))
    suite = file or ""
    if problem is None:
        return Case(name, "skipped" if test.is_skipped else "passed", suite)
    file = file or owner
    if file and len(file) < 500 and (places := re.findall(re.escape(file) + r":([0-9]{1,9})\b", text)):
        line = int(places[0])
    return Case(name, "failed", suite, file or None, line, message, unloaded)


def _node_id(file: str, owner: str, name: str) -> str:
    """The name that pytest itself prints, and takes as an argument."""
    module = file.removesuffix(".py").replace("/", ".")
    if not owner:
        return file
    if owner != module and not owner.startswith(module + "."):
        return f"{owner}::{name}"  # An inherited test: `file` is where its base class is.
    return "::".join([file, *owner.removeprefix(module).split(".")[1:], name])
