"""A lane's transcript: plain text that only grows, up to a bound, for an editor or a pager to open as it is."""

import os
from pathlib import Path
from typing import Self

from fanlane.model.agent import Event, Message, Notice, Output, SessionStarted, Thought, ToolUse, TurnResult
from fanlane.model.text import one_line, printable

# Every line from the lane has a margin, so that none can pass for one of fanlane's.
_MARGINS = {Message: "  ", Thought: "  ~ ", Output: "  | "}
_WIDEST_LINE = 2000
_RESERVE = 256 << 10
_READ_BACK, _LAST_OUTPUT, _LONGEST_SUMMARY = 64 << 10, 10, 4000


class Transcript:
    """Appends to `path`. Past `limit` bytes in a turn only actions and notices are kept, and soon only its end."""

    def __init__(self, path: Path, limit: int = 4 << 20) -> None:
        self._file = os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab")
        self._limit = limit
        self._written = 0
        self._flowing: type[Event] | None = None
        self._column = 0
        self._recent = ""
        self._left_out: str | None = None
        self._acted = False
        self.last_action = ""
        """One printable line on what the lane did last."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def begin(self, prompt: str) -> None:
        """Starts a turn."""
        self._break()
        gap = "\n" if self._file.tell() else ""
        self._write(gap + "".join(f"> {line}\n" for line in printable(prompt).split("\n")) + "\n")
        self._written, self._acted = 0, False

    def tell(self, event: Event) -> None:
        match event:
            case Message(text) | Thought(text) | Output(text):
                self._flow(event, text.replace("\r\n", "\n"))
            case ToolUse(title):
                self._acted = True
                self._line("*", title)
            case Notice(text):
                self._line("!", text)
            case SessionStarted():
                pass

    def end(self, outcome: TurnResult) -> None:
        self._show_left_out()
        self._break()
        verdict = "done" if outcome.ok else "stopped"
        self._write(f"= {verdict}: {one_line(outcome.reason, 500)}\n" if outcome.reason else f"= {verdict}\n")

    def close(self) -> None:
        self._show_left_out()
        self._break()
        self._file.close()

    def _line(self, mark: str, text: str) -> None:
        self._break()
        self.last_action = one_line(text, 120)
        if self._written < self._limit + _RESERVE:
            self._write(f"{mark} {one_line(text, _WIDEST_LINE)}\n")

    def _flow(self, event: Message | Thought | Output, text: str) -> None:
        if type(event) is not self._flowing:
            self._break()
            self._flowing = type(event)
        self._recent = (self._recent + text)[-_WIDEST_LINE:]
        # A tool's title says more than its output does. A plain command has only its output.
        if self._recent.strip() and (isinstance(event, Message) or (isinstance(event, Output) and not self._acted)):
            self.last_action = one_line(self._recent.rstrip().rpartition("\n")[2], 120)
        if self._written < self._limit:
            text = self._write_with_margin(_MARGINS[type(event)], text)
        if text:
            if self._left_out is None:
                self._end_line()
                self._write("! The transcript is full. Only actions and the end of the output follow.\n")
            self._left_out = ((self._left_out or "") + text[-8000:])[-8000:]

    def _write_with_margin(self, margin: str, text: str) -> str:
        """Returns what there was no room for."""
        parts, size, start = [], 0, 0
        while start < len(text) and self._written + size < self._limit:
            stop = text.find("\n", start) + 1 or len(text)
            line, start = text[start:stop].removesuffix("\n"), stop
            room = max(_WIDEST_LINE - self._column, 0)
            part = (margin if line and not self._column else "") + printable(line[:room])
            if self._column <= _WIDEST_LINE < self._column + len(line):
                part += "…"
            self._column += len(line)
            if text[stop - 1] == "\n":
                part, self._column = part + "\n", 0
            parts.append(part)
            size += len(part)
        self._write("".join(parts))
        return text[start:]

    def _show_left_out(self) -> None:
        if self._left_out is not None:
            self._break()
            lines = self._left_out.rstrip("\n").split("\n")
            cut = (printable(line[:_WIDEST_LINE]) + "…" * (len(line) > _WIDEST_LINE) for line in lines)
            self._write("".join(f"{_MARGINS[Output]}{line}\n" for line in cut))
            self._left_out = None

    def _break(self) -> None:
        self._end_line()
        self._flowing, self._recent = None, ""

    def _end_line(self) -> None:
        if self._column:
            self._write("\n")
            self._column = 0

    def _write(self, text: str) -> None:
        self._written += self._file.write(text.encode())
        self._file.flush()


def last_words(path: Path) -> str:
    """The last message of a transcript's last turn. If the turn has none, as with a command, the end of its output."""
    try:
        with path.open("rb") as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _READ_BACK))
            lines = file.read().decode(errors="replace").split("\n")[bool(start) :]
    except FileNotFoundError:
        return ""
    message, output = list[str](), list[str]()
    is_flowing = False
    for line in lines:
        if line.startswith("> "):
            message, output, is_flowing = [], [], False
        elif line.startswith(_MARGINS[Output]) and not is_flowing:  # Within a message, it is the row of a table.
            output.append(line.removeprefix(_MARGINS[Output]))
        elif line.startswith(_MARGINS[Message]) and not line.startswith(_MARGINS[Thought]):
            if not is_flowing:
                message, is_flowing = [], True
            message.append(line.removeprefix(_MARGINS[Message]))
        elif line:
            is_flowing = False
        elif is_flowing:
            message.append("")
    text = "\n".join(message or output[-_LAST_OUTPUT:]).strip("\n")
    return text if len(text) <= _LONGEST_SUMMARY else f"{text[:_LONGEST_SUMMARY]}…\nThe transcript has the rest."
