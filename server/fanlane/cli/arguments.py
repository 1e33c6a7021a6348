"""The arguments that several commands share, and what they stand for."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from fanlane.cli.output import note
from fanlane.model.errors import UsageError
from fanlane.model.quantities import amount

if TYPE_CHECKING:
    from fanlane.model.run import Run
    from fanlane.service.context import Context

RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or `last`.", show_default=False)]
LaneName = Annotated[str, typer.Argument(metavar="LANE", help="A, B, C and so on.", show_default=False)]
AnyLane = Annotated[str | None, typer.Argument(metavar="LANE", help="Without one, every lane.", show_default=False)]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say exactly what would be written, and write nothing.")]
Detach = Annotated[bool, typer.Option("--detach", "-d", help="Return at once. The lanes go on.")]
Attach = Annotated[
    list[str] | None, typer.Option("--attach", metavar="PATH", help="A file or an image for the agents to read.")
]
Budget = Annotated[
    float | None,
    typer.Option(metavar="USD", parser=amount, help="Stop a lane that has spent this, and keep its work."),
]
Check = Annotated[str | None, typer.Option(metavar="SHELL", help="The test command. By default it is detected.")]
CrossTests = Annotated[
    bool | None,
    typer.Option("--cross-tests/--no-cross-tests", help="Run each lane's new tests on the others.", show_default=False),
]
NoCheck = Annotated[bool, typer.Option("--no-check", help="Run no tests.")]
Revision = Annotated[
    str | None, typer.Option("--from", metavar="REV", help="Start from a commit, not from your files.")
]
Providers = Annotated[
    list[str] | None,
    typer.Option("--provider", metavar="NAME", help="auto, or one that `fanlane doctor` lists.", show_default=False),
]


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _name_no_value(self.get_params(ctx))
        super().format_help(ctx, formatter)


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _name_no_value(self.get_params(ctx))
        super().format_help(ctx, formatter)


def _name_no_value(parameters: Iterable[object]) -> None:
    """Typer puts "<bool>" beside a flag, which reads as if it took a value."""
    for each in parameters:
        if isinstance(each, TyperOption) and each.is_flag:
            each.metavar = ""


def check_command(check: str | None, no_check: bool = False) -> str | None:
    """As a request has it. In a script, an empty command is more likely a variable that is not set."""
    if check == "":
        raise UsageError("The command of --check is empty. Give one, or --no-check.")
    return "" if no_check else check


def here() -> "Context":
    from fanlane.service.context import Context

    return Context.of_this_process(note)


def the_run(name: str) -> "tuple[Context, Run]":
    from fanlane.service.runs import find_run

    context = here()
    return context, find_run(context, name)
