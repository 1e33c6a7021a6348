"""What each verb's outcome is worded as, for both front ends."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fanlane.model.run import Accept
from fanlane.model.text import counted
from fanlane.protocol.wire import Action, Reply
from fanlane.views import needs, words
from fanlane.views.actions import action

if TYPE_CHECKING:
    from fanlane.service.configuration import Configuration
    from fanlane.service.lanes.discarding import Discarding
    from fanlane.service.lanes.keeping import Keeping
    from fanlane.service.review.listing import Rejected


def trusted(configured: "Configuration", *, dry_run: bool = False) -> Reply:
    ignored = list(configured.files.ignored)
    if not configured.is_waiting:
        return Reply(
            message="There is nothing to trust: this project asks for no more than you have granted.", lines=ignored
        )
    if dry_run:
        return Reply(message="This project asks for:", lines=[*configured.asked, *ignored], shown=configured.digest)
    return Reply(
        message="Granted. If it asks for anything else, that waits for you again.", lines=[*configured.asked, *ignored]
    )


def discarded(plan: "Discarding", *, dry_run: bool = False) -> Reply:
    if dry_run:
        message = f"Would discard {plan.what}, for good. What you accepted stays."
        return Reply(message=message, lines=plan.losses, shown=plan.fingerprint)
    return Reply(message=f"Discarded {plan.what}.")


def kept(lane: str, plan: "Keeping", *, dry_run: bool = False) -> Reply:
    if dry_run:
        return Reply(message=plan.lines[0], lines=list(plan.lines[1:]), shown=plan.fingerprint)
    return Reply(message=f"Kept lane {lane} as {plan.what}", lines=list(plan.warnings))


def rejected(done: "Rejected") -> Reply:
    ways = zip(("restore", "reject-needing"), needs.ways_after_rejecting(done), strict=False)
    actions = [
        Action(id=id, title=way.title, command=f"fanlane.{way.verb}", arguments=dict(way.arguments)) for id, way in ways
    ]
    lines = [f"Lane {lane} has some of them too, and its tests may need them." for lane in done.also_from]
    lines += needs.needed_by(done)
    return Reply(message=f"Rejected {counted(done.count, 'hunk')}.", lines=lines, actions=actions)


def restored(count: int) -> Reply:
    return Reply(message=f"{counted(count, 'hunk')} on offer again.")


def undo_log(log: Sequence[tuple[int, Accept]], folder: str | None) -> Reply:
    if not log:
        return Reply(message="There is no accept to undo in this project.")
    lines = [f"{number}: {each.summary}, in {words.listed(it.path for it in each.changes)}" for number, each in log]
    actions = [
        action("undo-one", f"Undo {line}", "undo", accept=number, folder=folder)
        for line, (number, _) in zip(lines, log, strict=True)
    ]
    return Reply(message="Accepts that can be undone, the last first:", lines=lines, actions=actions, is_choice=True)
