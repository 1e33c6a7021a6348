"""Reads a transcript back as a conversation: who said what, in which turn."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

type Kind = Literal["user", "message", "thought", "plan", "tool", "notice", "end"]

_HEADING = re.compile(r"# Lane (\w+), turn (\d+)")
_LINES: dict[str, Kind] = {"* ": "tool", "! ": "notice", "= ": "end"}
_LAST_OUTPUT, _LONGEST_SUMMARY = 10, 4000


@dataclass
class Said:
    kind: Kind
    lines: list[str]
    output: list[str] = field(default_factory=list)
    """What a tool printed. That of a plain command belongs to a tool with no lines."""

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip("\n")


@dataclass
class PastTurn:
    lane: str | None
    """A fork's transcript starts with its parent's turns. The first turn names no lane."""
    number: int
    said: list[Said] = field(default_factory=list)


class LastWords(NamedTuple):
    summary: str
    """The last message of the last turn. If it has none, as with a command, the end of its output."""
    plan: str
    """The latest of any turn that the agent gave as a plan or a list of steps."""


def turns(path: Path) -> list[PastTurn]:
    return list(_turns(_text(path)))


def last_words(path: Path, start: int = 0) -> LastWords:
    """Both are whole. `start` is the offset of a turn, to read no earlier one."""
    found = list(_turns(_text(path, start)))
    plans = [each.text for turn in found for each in turn.said if each.kind == "plan"]
    said = found[-1].said if found else []
    messages = [each.text for each in said if each.kind == "message" and each.text.strip()]
    output = [line for each in said for line in each.output if line][-_LAST_OUTPUT:]
    return LastWords(messages[-1] if messages else "\n".join(output), plans[-1] if plans else "")


def summary(path: Path, start: int = 0) -> str:
    """Short enough to be sent with the lane."""
    text = last_words(path, start).summary
    return text if len(text) <= _LONGEST_SUMMARY else f"{text[:_LONGEST_SUMMARY]}…\nThe conversation has the rest."


def _text(path: Path, start: int = 0) -> str:
    try:
        with path.open("rb") as file:
            file.seek(start)
            return file.read().decode(errors="replace")
    except FileNotFoundError:
        return ""


def _turns(text: str) -> Iterator[PastTurn]:
    turn, previous = PastTurn(None, 0), ""
    for line in text.split("\n"):
        if line.startswith("# ") and (heading := _HEADING.fullmatch(line)):
            yield from [turn] if turn.number else []
            turn = PastTurn(heading[1], int(heading[2]))
        elif line.startswith("> "):
            if not previous.startswith(("> ", "# ")):
                yield from [turn] if turn.number else []
                turn = PastTurn(turn.lane, turn.number + 1)
            _add(turn.said, "user", line[2:], is_more=previous.startswith("> "))
        else:
            _read(turn.said, line, previous)
        previous = line
    yield from [turn] if turn.number else []


def _read(said: list[Said], line: str, previous: str) -> None:
    last = said[-1] if said else Said("end", [])
    if line.startswith(">> "):
        _add(said, "user", line[3:], is_more=previous.startswith(">> "))
    elif line[:2] in _LINES:
        said.append(Said(_LINES[line[:2]], [line[2:]]))
    elif line == "+ Plan":
        said.append(Said("plan", []))
    elif not line:
        (last.output if last.kind == "tool" else last.lines).append("")
    elif line.startswith("  : ") and last.kind == "plan":
        last.lines.append(line[4:])
    elif line.startswith("  ~ "):
        _add(said, "thought", line[4:], is_more=last.kind == "thought")
    elif line.startswith("  | ") and not (last.kind == "message" and line.endswith("|")):  # That is a table's row.
        if last.kind != "tool":
            said.append(last := Said("tool", []))
        last.output.append(line[4:])
    else:
        words = line[3:] if line.startswith(("   |", "   ~", "   :")) else line[2:]
        _add(said, "message", words, is_more=last.kind == "message")


def _add(said: list[Said], kind: Kind, line: str, *, is_more: bool) -> None:
    if is_more:
        said[-1].lines.append(line)
    else:
        said.append(Said(kind, [line]))
