"""The output of CTest and meson test."""

import re
from collections.abc import Sequence

from fanlane.compare.reports.report import Case, Report, Verdict, report

_CTEST = re.compile(r" *\d+/\d+ +Test +#\d+: (.+?) \.*+(?:   (Passed)|\*\*\*(\S.*?)) *\d+\.\d+ sec")


def read_ctest(lines: Sequence[str]) -> Report | None:
    cases = {}
    for match in filter(None, (_CTEST.fullmatch(line) for line in lines if line.endswith(" sec"))):
        problem = match[3] or ""
        is_skipped = problem in ("Skipped", "Not Run (Disabled)")
        verdict: Verdict = "passed" if match[2] else "skipped" if is_skipped else "failed"
        cases[match[1]] = Case(match[1], verdict, message=problem, runner="ctest", selector=(match[1],))
    return report(list(cases.values())) if cases or "No tests were found!!!" in lines else None


_MESON_VERDICTS: dict[str, Verdict] = {
    "OK": "passed",
    **dict.fromkeys(("SKIP", "EXPECTEDFAIL", "IGNORED"), "skipped"),
    **dict.fromkeys(("FAIL", "ERROR", "TIMEOUT", "UNEXPECTEDPASS", "INTERRUPT"), "failed"),
}
_MESON = re.compile(rf" *(\d+)/\d+ (.*?\S) ++({'|'.join(_MESON_VERDICTS)}) +\d+\.\d+s *(.*)")


def read_meson(lines: Sequence[str]) -> Report | None:
    if not any(re.fullmatch(r"Ok: +\d+|No tests defined\.", line) for line in lines):
        return None
    # Failures are listed again at the end, under the same number.
    results = {match.group(1, 2): match for match in filter(None, map(_MESON.fullmatch, lines))}
    return report([Case(match[2], _MESON_VERDICTS[match[3]], message=match[4]) for match in results.values()])
