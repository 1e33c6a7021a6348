"""Tests what most lanes agree on before it is written. No lane has tested that part of its work by itself."""

import asyncio
from dataclasses import dataclass, field

from fanlane.model.check import Check
from fanlane.model.errors import FanlaneError, again, instead
from fanlane.model.files import Change
from fanlane.model.run import Run
from fanlane.model.text import counted, one_line
from fanlane.service.context import Context
from fanlane.service.review.intents import Writing
from fanlane.service.review.mix import current_mix
from fanlane.service.review.working_copy import Buffers

_FAILURES_SHOWN = 8


@dataclass(frozen=True)
class Trial:
    """A plan that the check had nothing against."""

    changes: tuple[Change, ...]
    decisions: int
    """The run's, when it was tested."""
    check: Check | None = None
    """None if the plan changes nothing."""
    buffers: Buffers = field(default_factory=dict)
    """The unsaved files as they were tested."""

    def require_same(self, writing: Writing) -> None:
        if writing.changes != self.changes:
            raise FanlaneError(
                "Nothing was written: the agreed hunks or their files changed while they were being tested. Try again."
            )


def try_out(context: Context, run: Run, planned: Writing) -> Trial:
    """Runs the run's check in a sandbox, and refuses if the plan is to blame for its result. It holds no lock."""
    from fanlane.runner.checks.trial import check_planned
    from fanlane.runner.foreground import leased
    from fanlane.service.configuration import configuration
    from fanlane.service.start.guarded_keys import granting_nothing

    if not planned.changes:
        return Trial((), run.facts.decisions)
    secrets = granting_nothing(context, configuration(context, run.root), run)
    context.warn("Testing the agreed hunks before they are written.")
    with leased(context.store, run) as lease:
        buffers, changes = planned.seen.buffers, planned.changes
        after, before = asyncio.run(
            check_planned(context.store, run, lease, secrets, buffers, changes, planned.draft, _is_doubted)
        )
    can_pass = any(lane.check and lane.check.state == "passed" for lane in run.lanes)
    if before and (problem := objection(after, before, can_pass=can_pass)):
        raise FanlaneError(
            f"Nothing was written: {problem}",
            instead("Compare the lanes, and take one whole", "compare", run=run.id),
            again("Accept them all the same", skip_check=True, shown=planned.fingerprint),
        )
    tested = buffers | {each.path: planned.after(each) for each in changes if each.path in buffers}
    return Trial(changes, run.facts.decisions, after, {run.root / path: content for path, content in tested.items()})


def record(context: Context, run: Run, trial: Trial) -> None:
    """The verdict becomes that of the mix. If another accept or undo has come between, it is stale from the start."""
    if trial.check:
        mix = current_mix(context, run, trial.buffers)
        context.store.runs.update(run.id, mix=mix.result(trial.check, trial.decisions + 1))


def _is_doubted(after: Check) -> bool:
    return after.state == "error" or after.regressed or _fails_unnamed(after) or bool(_new_failures(after))


def _fails_unnamed(check: Check) -> bool:
    return check.state == "failed" and not (check.failures or check.already_failing)


def _new_failures(check: Check) -> list[str]:
    """The tests that fail here and not on the base. One that comes with the change counts."""
    excused = {*check.already_failing, *check.flaky}
    names = (*check.regressions, *(each.name for each in check.failures if each.name not in excused))
    return list(dict.fromkeys(names))


def objection(after: Check, before: Check, *, can_pass: bool = False) -> str | None:
    """`before` is of the project as it is now: what the user's own edits have broken is not held against the hunks."""
    known = {*before.regressions, *(each.name for each in before.failures)}
    if broken := [name for name in _new_failures(after) if name not in known]:
        messages = {each.name: each.message for each in after.failures}
        failures = [each.name for each in after.failures if each.name in broken or each.unloaded]
        names = list(dict.fromkeys((*failures, *broken)))
        rows = ["  " + one_line(f"{name}: {messages[name]}" if messages.get(name) else name) for name in names]
        more = [f"  and {len(rows) - _FAILURES_SHOWN:,} more"] * (len(rows) > _FAILURES_SHOWN)
        heading = f"the agreed hunks would make {counted(len(broken), 'test')} fail."
        return "\n".join([heading, *rows[:_FAILURES_SHOWN], *more])
    if after.state == "failed" and before.state == "passed":
        return "\n".join([f"the check passes now, and fails with the agreed hunks ({after.reason}).", *_end(after)])
    # An exit status alone cannot show that the failure is still the same one.
    if can_pass and _fails_unnamed(after):
        heading = f"the check passes in a lane, and fails with the agreed hunks ({after.reason})."
        return "\n".join([heading, *_end(after)])
    # Tests that passed beside a file that they never build are no verdict, and no sign of harm either.
    only_unbuilt = after.unbuilt and not (after.regressed or after.not_run > before.not_run)
    if after.state == "error" and before.state != "error" and not only_unbuilt:
        heading = f"the check gives a verdict now, and none with the agreed hunks ({after.reason})."
        return "\n".join([heading, *_end(after)])
    return None


def _end(check: Check) -> list[str]:
    """Without Python's heading, under which the refusal would read as a crash of fanlane's own."""
    lines = check.output.rstrip().splitlines()[-5:]
    return [f"  {one_line(line)}" for line in lines if not line.startswith("Traceback (")]
