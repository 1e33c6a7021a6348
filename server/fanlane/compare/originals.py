"""A lane's code under the base's tests, and the old expectations that most lanes change."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from fanlane.compare.absence import absence
from fanlane.compare.executor import Executor
from fanlane.compare.outcome import Outcome, stem, without_subtests
from fanlane.compare.parts import BASE, Parts, Variant
from fanlane.compare.reports.report import Case, Verdict
from fanlane.compare.scope import Tests, in_question, named
from fanlane.compare.verdict import regressions_of


def to_recheck(lane: Parts, own: Outcome, base: Outcome) -> Tests | None:
    """The base's tests that the lane's own check does not speak for. `None` if that may be any."""
    tests = in_question(lane.edits, base.report)
    if (
        tests is None
        or own.state == "error"
        or own.report.unloaded("")
        or (own.state == "failed" and not own.report.cases)
    ):
        return None
    for name, case in base.report.cases.items():
        now = own.verdict(name, case.suite)
        # A fix is never taken on the word of an edited file, and a failure may have stopped the runner early.
        if (case.verdict == "failed" and now != "failed") or (now is None and own.state == "failed"):
            if case.unloaded or not base.report.complete:
                return None
            tests[name] = case
    return tests


async def original(
    executor: Executor, lane: Parts, tree: Variant, tests: Tests | None, own: Outcome, base: Outcome
) -> Outcome:
    """Runs `tests` on `tree`, and takes the other results from the lane's own check."""
    if not tests or not own.report.complete or not executor.can_narrow(tests):
        return await executor.settled(tree)
    few = await executor.settled(tree, tests)
    is_worse = any(few.verdict(name) not in ("passed", case.verdict) for name, case in without_subtests(tests).items())
    if few.state == "error" or few.report.unloaded("") or (is_worse and not await executor.holds_alone(BASE, tests)):
        return await executor.settled(tree)
    # A name that the base lacks is one of the lane's new tests, or an old test's name in this run.
    before, asked = base.report.cases, set(map(stem, tests))
    edited = named((name for edit in lane.edits for name in edit.added | edit.changed), own.report.cases)
    cases = {
        name: case
        for name, case in own.report.cases.items()
        if name not in tests and (name in before or not (name in edited or stem(name) in asked))
    }
    cases |= {
        name: case
        for name, case in few.report.cases.items()
        if name in tests or (name not in before and (case.verdict != "skipped" or stem(name) in asked))
    }
    return replace(own.with_cases(cases), output=few.output, flaky=tuple({*own.flaky, *few.flaky}))


def changed_expectations(lane: Parts, own: Outcome, original: Outcome, base: Outcome) -> list[str]:
    """The old tests that its code no longer passes, and that it rewrote or removed. To skip one is neither."""
    if base.state == own.state == "passed" and original.state == "failed" and not original.report.failing:
        return [change.path for change in lane.tests if change.old] if not original.report.cases else []
    if own.state == "error" or (own.state == "failed" and not own.report.cases):
        return []
    broken = regressions_of(original, base)
    names = [*broken, *absence(original, base, None, broken).names]
    if original.report.unloaded("") and not base.report.complete:
        names += original.report.failing
    edited = in_question(lane.edits, base.report)
    rewritten = named((name for edit in lane.edits for name in edit.changed), edited or {})

    def is_changed(name: str) -> bool:
        suite = base.report.cases[name].suite if name in base.report.cases else ""
        if (now := own.verdict(name, suite)) is None:
            return not own.stopped(suite) and (edited is None or name in edited)
        return now == "passed" or (now == "failed" and name in rewritten)

    return list(filter(is_changed, dict.fromkeys(names)))


def adapted(lane: Parts, own: Outcome, base: Outcome, on_base: Mapping[str, Verdict | None]) -> set[str]:
    """Old tests to which a fix had to give other inputs. They expect what they did, and the base passes both forms.

    Other inputs can also hide a regression, so the lane must show its fix with a new test.
    """
    passing = {name: own.report.cases[name] for name in on_base if own.verdict(name) == "passed"}
    if not any(on_base[name] == "failed" and name not in base.report.cases for name in passing):
        return set()
    edited = named((name for edit in lane.edits for name in edit.other_inputs), passing)
    return {name for name in edited if on_base[name] == "passed"}


def agreed(changed: Mapping[str, Collection[str]], voters: Collection[str]) -> list[str]:
    """The tests whose expectations are changed by at least two of the `voters`, and by more than half."""
    sets = [set(changed[lane]) for lane in changed if lane in voters]
    names = dict.fromkeys(name for lane in changed.values() for name in lane)
    return [name for name in names if (votes := sum(name in each for each in sets)) >= 2 and 2 * votes > len(voters)]


def forgiven(original: Outcome, own: Outcome, changed: Collection[str], behaviour: Collection[str]) -> Outcome:
    """The original check, had the tests of `behaviour` expected the new behaviour."""
    if set(changed) <= set(behaviour) and (original.report.unloaded("") or not original.report.cases):
        return own
    cases = original.report.cases
    return original.with_cases(cases | {name: Case(name, "passed") for name in changed if name in behaviour})
