"""Asks the user to confirm, where a verb needs that."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import typer

from fanlane.cli.output import note
from fanlane.service.confirming import GoAhead, Unconfirmed

if TYPE_CHECKING:
    from fanlane.model.run import Run
    from fanlane.service.context import Context
    from fanlane.service.start.request import Request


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


def started(context: "Context", request: "Request") -> "Run":
    """Starts a run. In a terminal, it asks for the registries if the lanes need them."""
    from fanlane.service.admin.trusting import trust
    from fanlane.service.start.own_dependencies import NeedsRegistries
    from fanlane.service.start.planning import plan_run
    from fanlane.service.start.starting import start

    try:
        return start(context, plan_run(context, request))
    except NeedsRegistries as refusal:
        if not (sys.stdin and sys.stdin.isatty()):
            raise
        note(str(refusal))
    confirmed(lambda go: trust(context, go), yes=False)
    return start(context, plan_run(context, request))
