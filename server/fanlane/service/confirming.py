"""Binds what a verb does to what the user was shown, and asks where it needs their confirmation.

A verb works out its plan and gives a `fingerprint` of it with its preview. The caller sends that back as `shown`.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from fanlane.model.errors import FanlaneError, again
from fanlane.model.run import Run


@dataclass(frozen=True)
class GoAhead:
    """The confirmation that came with a request."""

    yes: bool = False
    """Confirms whatever the request turns out to do."""
    shown: str | None = None
    """Confirms only the plan with this fingerprint."""

    def check(self, plan: str) -> None:
        if self.shown not in (None, plan):
            raise FanlaneError(
                "Nothing was done: things have changed since this was shown to you. Look at it again.",
                again("Look again", shown=None, dry_run=True),
            )

    def require(self, plan: str, action: str, lines: Sequence[str]) -> None:
        """`action` is an order, such as "Discard run 3". `lines` say what is at stake."""
        if self.shown != plan and not self.yes:
            raise Unconfirmed(action, lines, plan)


NOT_ASKED = GoAhead()


class Unconfirmed(FanlaneError):
    """Nothing has been done. A front end that can ask does so, and repeats the request with `shown`."""

    def __init__(self, action: str, lines: Sequence[str], plan: str) -> None:
        super().__init__("\n".join(lines), again(action, shown=plan))
        self.action, self.plan = action, plan


def fingerprint(*parts: object) -> str:
    """`parts` must have the same `repr` in every process, so no sets."""
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:24]


def stage(run: Run, lane: str | None, *, with_work: bool = False) -> str:
    """A fingerprint of lanes' turns, and `with_work` of their diffs' sizes, to refuse an action that is stale."""
    sizes = [(each.files, each.added, each.removed) for each in run.chosen(lane) if with_work]
    return fingerprint(run.id, [(each.id, each.turn) for each in run.chosen(lane)], sizes)[:12]


def check_stage(run: Run, lane: str | None, offered_for: str | None) -> None:
    if offered_for not in (None, stage(run, lane), stage(run, lane, with_work=True)):
        who = f"run {run.id}" if lane in (None, "all") else f"lane {run.chosen(lane)[0].id}"
        raise FanlaneError(f"Nothing was done: {who} has moved on since that was offered. Look at it again.")
