"""Compares a lane's test outcome with the base's, and says what changed."""

from collections.abc import Callable
from dataclasses import replace

from fanlane.compare.absence import Absence, absence
from fanlane.compare.outcome import Outcome, stem
from fanlane.compare.parts import Parts
from fanlane.compare.wording import listed, not_built
from fanlane.model.check import Check, Failure
from fanlane.model.text import counted, one_line

_MOST_FAILURES = 100

type Locate = Callable[[str], str | None]
"""Turns a runner's name for a file into the project's."""


def to_check(own: Outcome, base: Outcome | None, locate: Locate, lane: Parts | None = None) -> Check:
    """Without `base`, `own` is the base. Without `lane`, it ran the base's tests."""
    if base and not (lane and lane.config) and _was_cut_short(own, base):
        own = replace(own, state="error", summary="the check exited 0 before it reported any test")
    failing = own.report.failing
    new_tests = {change.path for change in lane.tests if change.old is None} if lane else set()
    regressions = regressions_of(own, base) if base else []
    if base and new_tests and not base.report.complete:
        # The runner does not say which tests the base has, but a new file's are not among them.
        regressions = [name for name in regressions if locate(_file(name, own)) not in new_tests]
    already = [name for name in failing if base and _failed_before(name, own, base)]
    fixed = [name for name in base.report.failing if _is_fixed(name, own, base)] if base else []
    flaky = {*own.flaky, *(set(base.flaky).intersection(failing) if base else ())}
    # Failures that have names are accounted for: they are regressions, flaky, or the lane's own new tests.
    regressed = bool(regressions) or bool(base and base.state == "passed" and own.state != "passed" and not failing)
    first = set(regressions)
    known = set(already)
    failures = []
    for name in sorted(failing, key=lambda name: (name not in first, name in known))[:_MOST_FAILURES]:
        case = own.report.cases[name]
        file = locate(case.file) if case.file else None
        failures.append(Failure(name, file, case.line if file else None, one_line(case.message, 300), case.unloaded))

    absent = absence(own, base, lane, first) if base else Absence()
    notes = [_totals(own)]
    if own.unbuilt:
        # "passed" must not stand beside the state `error`.
        notes = [note for note in notes if note != "passed"] + [not_built(own.unbuilt)]
    if absent.count:
        notes.append(_not_run(absent))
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
        "error" if own.state == "passed" and (own.unbuilt or absent.is_unexplained) else own.state,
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
        own.report.skipped,
        own.unbuilt,
        absent.count,
    )


def _was_cut_short(own: Outcome, base: Outcome) -> bool:
    """As by code that exits when it is imported: the same runner counts the base's tests, and here none."""
    is_silent = not own.report.cases and own.report.passed is None
    return own.state == "passed" and is_silent and base.report.passed is not None


def _not_run(absent: Absence) -> str:
    verb = "passes on the base was skipped or is" if absent.count == 1 else "pass on the base were skipped or are"
    return f"{counted(absent.count, 'test')} that {verb} gone" + (f": {listed(absent.names)}" if absent.names else "")


def _totals(own: Outcome) -> str:
    found = own.report
    if own.state == "error" or (found.passed is None and not found.failing):
        return own.summary
    if found.passed is None:
        return f"{len(found.failing):,} failed"
    others = (f"{count:,} {word}" for count, word in ((found.failed, "failed"), (found.skipped, "skipped")) if count)
    counts = ", ".join([f"{found.passed:,} passed", *others])
    return f"{counts}, but {own.summary}" if own.state == "failed" and not found.failed else counts


def regressions_of(own: Outcome, base: Outcome) -> list[str]:
    cases, unsteady = own.report.cases, set(base.flaky)
    broken = [name for name in own.report.failing if base.verdict(name, cases[name].suite) == "passed"]
    # A subtest's name may differ in each run, and then only its test can be compared.
    told = set(map(stem, broken))
    broken += [
        name
        for name, case in cases.items()
        if case.through_subtests and name not in told and base.verdict(name, case.suite) == "passed"
    ]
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
    if not case.unloaded:
        return own.verdict(name, case.suite) == "passed"
    verdicts = {each.verdict for each in own.report.cases.values() if each.suite == case.suite}
    return "passed" in verdicts and "failed" not in verdicts


def _failed_before(name: str, own: Outcome, base: Outcome) -> bool:
    """All the tests of a suite that did not load count as having failed."""
    verdict = base.verdict(name, suite := own.report.cases[name].suite)
    return verdict == "failed" or (verdict is None and base.report.unloaded(suite))


def _file(name: str, own: Outcome) -> str:
    case = own.report.cases.get(name)
    return (case and case.file) or ""
