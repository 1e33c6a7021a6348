"""The output of cargo test."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from fanlane.compare.reports.report import Case, Report, Verdict, report
from fanlane.compare.reports.summary import tally

_TARGET = re.compile(r" +(?:Running (unittests )?(\S+) \((?:.*/)?([^/]+?)(?:-[0-9a-f]+)?\)|Doc-tests \S+)")
_TEST = re.compile(r"test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (.*)")
_RESULT = re.compile(r"(ok|FAILED)$|^(ignored)(?:,.*)?$")
_DETAIL = re.compile(r"---- (.+) stdout ----")
_PANIC = re.compile(r"thread '.*panicked at ([^:]+):([0-9]{1,9}):\d+:")
_DOCTEST = re.compile(r"(.+?) - (?:(.+) )?\(line ([0-9]{1,9})\)")
_VERDICTS: dict[str, Verdict] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


@dataclass
class _Target:
    """One test program. Its tests have the names that it prints."""

    path: str = ""
    program: str = ""
    is_unit: bool = False
    tests: dict[str, Case] = field(default_factory=dict)
    crashed: bool = False


def read_cargo(lines: Sequence[str]) -> Report | None:
    summaries = [line for line in lines if line.startswith(("test result: ok. ", "test result: FAILED. "))]
    targets, failure, pending = [_Target()], "", ""
    for line, following in pairwise([*lines, ""]):
        tests = targets[-1].tests
        if match := _TARGET.fullmatch(line):
            targets.append(_Target(match[2] or "", match[3] or "", bool(match[1])))
            failure = pending = ""
        elif match := _DETAIL.fullmatch(line):
            failure = match[1]
            tests[failure] = Case(failure, "failed")
        elif failure and (match := _PANIC.fullmatch(line)):
            tests[failure] = Case(failure, "failed", "", match[1], int(match[2]), following)
            failure = ""
        elif line.startswith("  process didn't exit successfully: ") and "(signal: " in line:
            targets[-1].crashed = True
        elif (match := _TEST.fullmatch(line)) or pending:
            # What a test's child prints can come between the test's name and its result.
            pending, rest = (match[1], match[2]) if match else (pending, line)
            if not line.startswith("test result: ") and (result := _RESULT.search(rest)):
                tests[pending] = Case(pending, _VERDICTS[result[1] or result[2]])
                pending = ""
    if not summaries and not any(target.crashed and target.path for target in targets):
        return None
    cases = _numbered([case for target in targets for case in _cases(target)])
    counts = tally(summaries)
    found = report(cases, counts._replace(failed=counts.failed + sum(case.unloaded for case in cases)))
    return replace(found, complete=found.complete or any(map(_TEST.fullmatch, lines)))


def _cases(target: _Target) -> list[Case]:
    # Each crate of a workspace has its src/lib.rs.
    prefix = f"{target.program}/{target.path}" if target.is_unit else target.path
    cases, doctests = [], []
    for test, case in target.tests.items():
        if match := _DOCTEST.fullmatch(test):
            # A doctest's name holds its line, which any edit above it would change.
            name, item = " - ".join(filter(None, match.group(1, 2))), (match[2] or match[1]).split(" ")[0]
            doctests.append((int(match[3]), replace(case, name=name, runner="cargo", selector=("--doc", item))))
        elif prefix:
            selector = _option(target), test
            cases.append(replace(case, name=f"{prefix}::{test}", suite=target.path, runner="cargo", selector=selector))
        else:
            cases.append(case)
    if target.crashed:
        cases.append(Case(prefix or "cargo test", "failed", target.path, message="It crashed.", unloaded=True))
    return cases + [case for _, case in sorted(doctests, key=lambda each: each[0])]


def _option(target: _Target) -> str:
    if not target.is_unit and target.path.startswith("tests/"):
        return "--test=" + target.program.replace("_", "?")  # A program has _ where its target may have -.
    return {"src/lib.rs": "--lib", "src/main.rs": "--bins"}.get(target.path, "--tests")


def _numbered(cases: Sequence[Case]) -> list[Case]:
    """Namesakes are told apart by their order, as the examples in one doc comment are."""
    seen: Counter[str] = Counter()
    numbered = []
    for case in cases:
        seen[case.name] += 1
        numbered.append(replace(case, name=f"{case.name} #{seen[case.name]}") if seen[case.name] > 1 else case)
    return numbered
