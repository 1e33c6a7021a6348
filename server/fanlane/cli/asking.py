"""Questions and progress at a terminal. They go to stderr, so that stdout holds only the result."""

import os
import sys
import termios
import tty
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import typer

from fanlane.cli.output import note
from fanlane.model.progress import Report
from fanlane.model.text import printable

_PASTE_TENTHS = 1
"""What comes within this many tenths of a second after a line is the rest of the same paste."""


def at_a_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def choose[T](options: Mapping[str, T]) -> T | None:
    """`None` if the user wants none of them."""
    for place, title in enumerate(options, 1):
        note(f"  {place}. {title}")
    while True:
        number: int = typer.prompt("Which? (0 for none)", default=1, err=True)
        if 0 <= number <= len(options):
            return [None, *options.values()][number]


def masked(prompt: str) -> str:
    """Reads all of a paste. `getpass` would keep its first line, and leave the others to the shell and its history."""
    terminal, typed = sys.stdin.fileno(), b""
    usual = termios.tcgetattr(terminal)
    hidden = termios.tcgetattr(terminal)
    hidden[tty.LFLAG] &= ~termios.ECHO
    try:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, hidden)
        print(f"{printable(prompt)}: ", end="", file=sys.stderr, flush=True)
        typed = os.read(terminal, 1 << 16)
        hidden[tty.LFLAG] &= ~termios.ICANON
        hidden[tty.CC][termios.VMIN], hidden[tty.CC][termios.VTIME] = 0, _PASTE_TENTHS
        termios.tcsetattr(terminal, termios.TCSANOW, hidden)
        while more := os.read(terminal, 1 << 16):
            typed += more
    finally:
        termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)
        note("")
    return typed.decode(errors="replace")


@contextmanager
def showing_progress() -> Iterator[Report]:
    """A spinner at a terminal, and else a line for each stage."""
    from rich.console import Console
    from rich.text import Text

    console, told = Console(stderr=True), set[str]()
    with console.status("") as status:

        def report(message: str, share: float | None) -> None:
            status.update(Text(message if share is None else f"{message}: {share:.0%}"))
            if not console.is_terminal and (stage := message.partition(":")[0]) not in told:
                told.add(stage)
                note(stage)

        yield report
