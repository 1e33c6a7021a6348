"""The failures that a user is told about, as opposed to bugs."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class NextStep:
    """A way forward. The command line words it as a flag or a command, and an editor as a button.

    `again("Take the lane's side", theirs=True)` reads "To take the lane's side, add --theirs" in a terminal.
    """

    title: str
    verb: str | None
    """Without one, it is the request that was refused, with `arguments` changed."""
    arguments: Mapping[str, object]
    """Named as in `protocol.commands`. None leaves one out, and `...` stands for one that the user has to give."""


def again(title: str, /, **changed: object) -> NextStep:
    return NextStep(title, None, changed)


def instead(title: str, verb: str, /, **arguments: object) -> NextStep:
    return NextStep(title, verb, arguments)


class FanlaneError(Exception):
    """Something could not be done. The message names the cause and no flag, as editors show it too.

    The fix is in `ways` where fanlane can do it, and else in the message.
    """

    exit_code = 1

    def __init__(self, message: str, *ways: NextStep) -> None:
        super().__init__(message)
        self.ways = ways


class UsageError(FanlaneError):
    """The arguments or the configuration are wrong."""

    exit_code = 2
