"""Asks the user to confirm, where a verb needs that."""

import sys
from collections.abc import Callable

import typer

from fanlane.cli.output import note
from fanlane.service.confirming import GoAhead, Unconfirmed


def confirmed[T](verb: Callable[[GoAhead], T], *, yes: bool) -> T:
    """With no terminal to ask in, the refusal stands."""
    go = GoAhead(yes)
    while True:
        try:
            return verb(go)
        except Unconfirmed as refusal:
            if not (sys.stdin and sys.stdin.isatty()):
                raise
            note(str(refusal))
            typer.confirm(f"{refusal.action}?", abort=True, err=True)
            go = GoAhead(shown=refusal.plan)
