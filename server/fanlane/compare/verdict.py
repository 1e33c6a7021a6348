"""Sets an outcome against the base's, and says what changed."""

from collections.abc import Callable

from fanlane.compare.outcome import Outcome
from fanlane.compare.wording import listed
from fanlane.model.check import Check, Failure
from fanlane.model.text import counted, one_line

_MOST_FAILURES = 100


def to_check(own: Outcome, base: Outcome | None, locate: Callable[[str], str | None]) -> Check:
    """Without `base`, `own` is the base. `locate` turns a runner's name for a file into the project's."""
    failing = own.report.failing
    regressions = _regressions(own, base) if base else []
    before = dict.fromkeys(base.report.failing) if base else {}
    already = [name for name in before if name in own.report.cases and own.verdict(name) == "failed"]
    fixed = [name for name in before if base and _is_fixed(name, own, base)]
    flaky = {*own.flaky, *(set(base.flaky).intersection(failing) if base else ())}
    # Failures that have names are accounted for: they are regressions, flaky, or the lane's own new tests.
    regressed = bool(regressions) or bool(base and base.state == "passed" and own.state != "passed" and not failing)
    first = set(regressions)
    failures = []
    for name in sorted(failing, key=lambda name: name not in first)[:_MOST_FAILURES]:
        case = own.report.cases[name]
        file = locate(case.file) if case.file else None
        failures.append(Failure(name, file, case.line if file else None, one_line(case.message, 300)))

    notes = [_totals(own)]
    if regressions:
        notes.append(f"{counted(len(regressions), 'regression')}: {listed(regressions)}")
    elif regressed:
        notes.append("it passes on the base")
    if already:
        notes.append(f"{len(already):,} also failed on the base")
    elif base and base.state == own.state == "failed" and not failing:
        notes.append("it fails on the base too")
    if flaky:
        notes.append(f"flaky: {listed(sorted(flaky))}")
    elif own.retried:
        notes.append("flaky: it failed the first time")
    return Check(
        own.state,
        "; ".join(notes),
        own.report.passed,
        own.report.failed,
        tuple(failures),
        regressed,
        tuple(regressions),
        tuple(already),
        tuple(fixed),
        tuple(sorted(flaky)),
        own.output,
    )


def _totals(own: Outcome) -> str:
    found = own.report
    if own.state == "error" or (found.passed is None and not found.failing):
        return own.summary
    if found.passed is None:
        return f"{len(found.failing):,} failed"
    if own.state == "failed" and not found.failed:
        return f"{found.passed:,} passed, but {own.summary}"
    return f"{found.passed:,} passed" + (f", {found.failed:,} failed" if found.failed else "")


def _regressions(own: Outcome, base: Outcome) -> list[str]:
    cases, unsteady = own.report.cases, set(base.flaky)
    broken = [name for name in own.report.failing if base.verdict(name, cases[name].suite) == "passed"]
    if own.state == "failed":
        # A test whose file no longer loads is not reported at all.
        broken += [
            name
            for name, case in base.report.cases.items()
            if case.verdict == "passed" and name not in cases and own.stopped(case.suite)
        ]
    return [name for name in broken if name not in unsteady]


def _is_fixed(name: str, own: Outcome, base: Outcome) -> bool:
    case = base.report.cases[name]
    return not case.unloaded and own.verdict(name, case.suite) == "passed"
