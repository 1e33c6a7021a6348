"""What each verb's outcome is worded as, for both front ends."""

from typing import TYPE_CHECKING

from fanlane.protocol.wire import Reply

if TYPE_CHECKING:
    from fanlane.service.configuration import Configuration
    from fanlane.service.discarding import Discarding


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
