"""Printing. Nothing from a user or a lane is ever taken for markup, or reaches a terminal as a control character."""

import json
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import TYPE_CHECKING

from fanlane.model.text import printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.table import Table

    from fanlane.protocol import wire
    from fanlane.protocol.tones import Tone

_DIFF_STYLES = (("+++", "bold"), ("---", "bold"), ("diff", "bold"), ("@@", "cyan"), ("+", "green"), ("-", "red"))
_TONE_STYLES = {"muted": "dim", "working": "cyan", "warning": "bold yellow", "good": "green", "bad": "red"}
_PLAIN: Iterable["Tone"] = repeat("plain")
_PIPE_WIDTH = 10_000


@cache
def console() -> "Console":
    from rich.console import Console

    # Output that is piped is for grep, so no line is wrapped or cut.
    width = None if sys.stdout.isatty() else _PIPE_WIDTH
    return Console(markup=False, highlight=False, emoji=False, width=width)


def say(text: str = "", style: str = "") -> None:
    if style and sys.stdout.isatty():
        console().print(printable(text), style=style, soft_wrap=True)
    else:
        print(printable(text), flush=True)


def note(text: str) -> None:
    """On stderr, so that stdout holds only the result."""
    print(printable(text), file=sys.stderr, flush=True)


def complain(text: str) -> None:
    note(f"fanlane: {text}")


def say_json(document: object) -> None:
    print(json.dumps(document, indent=2, default=lambda model: model.model_dump()))


def say_reply(reply: "wire.Reply") -> None:
    say("\n  ".join([reply.message, *reply.lines]))


def say_diff(lines: Iterable[str]) -> None:
    for line in lines:
        say(line, next((style for start, style in _DIFF_STYLES if line.startswith(start)), ""))


def grid(
    columns: Sequence[str], rows: Iterable[Sequence["str | tuple[str, Tone]"]], *, cut_last: bool = False
) -> "Table":
    """Leaves out the columns in which there is nothing. Only the last column gives way to a narrow terminal."""
    from rich.table import Table
    from rich.text import Text

    body = [[(cell, "plain") if isinstance(cell, str) else cell for cell in row] for row in rows]
    used = [index for index in range(len(columns)) if not body or any(row[index][0] for row in body)]
    table = Table(box=None, header_style="bold", pad_edge=False, show_header=any(columns))
    for index in used:
        table.add_column(Text(columns[index]), no_wrap=index != used[-1], overflow="fold")
    for row in body:
        cells = [Text(printable(row[index][0]), _TONE_STYLES.get(row[index][1], "")) for index in used]
        if cut_last:
            cells[-1].no_wrap, cells[-1].overflow = True, "ellipsis"
        table.add_row(*cells)
    return table


def say_table(table: "Table", indent: int = 0) -> None:
    from rich.padding import Padding

    with console().capture() as captured:
        console().print(Padding.indent(table, indent))
    for line in captured.get().splitlines():
        print(line.rstrip())


def say_wire_table(table: "wire.Table") -> None:
    rows = (list(zip(row.cells, row.tones or _PLAIN, strict=False)) for row in table.rows)
    say_table(grid(table.columns, rows))


def say_rows(rows: Iterable["wire.Row"], indent: int = 0) -> None:
    say_table(grid(("", ""), ((row.label, row.value) for row in rows)), indent)
