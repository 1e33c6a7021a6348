"""A lane's transcript: plain text that only grows, up to a bound, for an editor or a pager to open as it is."""

import os
from pathlib import Path
from typing import Self

from fanlane.model.agent import (
    Event,
    Message,
    Notice,
    Output,
    Plan,
    SessionStarted,
    Thought,
    ToolUse,
    TurnResult,
    UserMessage,
)
from fanlane.model.text import one_line, printable

# Every line from the lane has a margin, so that none can pass for one of fanlane's.
_MARGINS = {Message: "  ", Thought: "  ~ ", Output: "  | ", Plan: "  : "}
_WIDEST_LINE = 2000
_RESERVE = 256 << 10


class Transcript:
    """Appends to `path`. Past `limit` bytes in a turn no output is kept, and soon only the turn's end."""

    def __init__(self, path: Path, limit: int = 4 << 20) -> None:
        self._file = os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "ab")
        self._limit = limit
        self._written = 0
        self._flowing: type[Event] | None = None
        self._column = 0
        self._recent = ""
        self._left_out: str | None = None
        self._acted = False
        self.start = self.size
        """The offset of the latest turn."""
        self.last_action = ""
        """One printable line on what the lane did last."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def size(self) -> int:
        return self._file.tell()

    def begin(self, prompt: str, lane: str = "A", turn: int = 1) -> None:
        """Starts a turn. Any but the first says which it is, as forks and rewinds leave gaps in the count."""
        self._break()
        self.start = self.size
        heading = "\n" * bool(self.start) + f"# Lane {lane}, turn {turn}\n" * bool(self.start or turn > 1)
        self._write(heading + _from_the_user(">", prompt))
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
            case Plan(text):
                self._line("+", "Plan")
                self._write_with_margin(Plan, text.replace("\r\n", "\n"))
                self._break()
            case UserMessage(text):
                self._break()
                self._write(_from_the_user(">>", text))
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
        if text := self._write_with_margin(type(event), text):
            if self._left_out is None:
                self._end_line()
                self._write("! The transcript is full. Only actions and the end of the output follow.\n")
            self._left_out = ((self._left_out or "") + text[-8000:])[-8000:]

    def _write_with_margin(self, kind: type[Message | Thought | Output | Plan], text: str) -> str:
        """Returns what there was no room for. What an agent says to the user is not cut, and may use the reserve."""
        is_for_the_user = kind in (Message, Plan)
        limit = self._limit + _RESERVE * is_for_the_user
        widest = _RESERVE // 4 if is_for_the_user else _WIDEST_LINE
        parts, size, start = [], 0, 0
        while start < len(text) and self._written + size < limit:
            stop = text.find("\n", start) + 1 or len(text)
            line, start = text[start:stop].removesuffix("\n"), stop
            # One more space keeps a message's line from reading as another kind's margin.
            margin = _MARGINS[kind] + " " * (kind is Message and line.startswith(("|", "~", ":")))
            part = (margin if line and not self._column else "") + printable(line[: max(widest - self._column, 0)])
            if self._column <= widest < self._column + len(line):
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


def _from_the_user(mark: str, text: str) -> str:
    return "".join(f"{mark} {line}\n" for line in printable(text.replace("\r\n", "\n")).split("\n")) + "\n"
