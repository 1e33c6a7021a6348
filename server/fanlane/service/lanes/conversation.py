"""A lane's conversation, with the places in it that name a file of the user's project."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from fanlane.agents import transcript_reading
from fanlane.agents.transcript_reading import Kind, LastWords, PastTurn, Said
from fanlane.model.lane import Lane
from fanlane.model.run import Run
from fanlane.service.context import Context

_MOST_OUTPUT_LINES, _MOST_LINKS, _MOST_TRIED = 20, 30, 200
# In backticks, as a Markdown link's target, or one word with a dot or a slash in it.
_NAME = re.compile(r"`([^`\n]{1,300})`|\]\(<?([^()<>\n]{1,300})>?\)|([^\s`'\"()<>\[\],;*]{1,300})")
_LINE = re.compile(r"(?::|#L)(\d{1,9})(?:[-:]L?\d+)?$")


class Mention(NamedTuple):
    label: str
    path: str
    line: int | None


@dataclass(frozen=True)
class Entry:
    turn: int
    is_own: bool
    """False for what a fork has from its parent."""
    kind: Kind
    text: str
    output: str
    mentions: tuple[Mention, ...]


def last_words(context: Context, run: Run, lane: str) -> LastWords:
    """A lane's last summary and its latest plan, whole."""
    return transcript_reading.last_words(context.home.lane(run.id, run.lane(lane).id).transcript)


def conversation(context: Context, run: Run, lane: Lane, most: int | None = None) -> tuple[list[Entry], int]:
    """The last `most` entries, and how many come before them."""
    turns = transcript_reading.turns(context.home.lane(run.id, lane.id).transcript)
    said = [(turn, each) for turn in turns for each in _worth_showing(turn)]
    shown = said[-most:] if most else said
    changed = {change.path for change in context.store.hunks.result(run.id, lane.id)}
    find = cache(lambda name: _project_file(run, changed, name))
    entries = [
        Entry(
            turn.number,
            (turn.lane or lane.parent or lane.id) == lane.id,
            each.kind,
            each.text,
            "\n".join("\n".join(each.output).strip("\n").split("\n")[-_MOST_OUTPUT_LINES:]),
            _mentions(each, find),
        )
        for turn, each in shown
    ]
    return entries, len(said) - len(shown)


def _worth_showing(turn: PastTurn) -> Iterator[Said]:
    """An agent sends its whole plan again whenever it ticks off a step."""
    plan = next((each for each in reversed(turn.said) if each.kind == "plan"), None)
    return (each for each in turn.said if (each.text or any(each.output)) and (each.kind != "plan" or each is plan))


def _mentions(said: Said, find: Callable[[str], str | None]) -> tuple[Mention, ...]:
    names = [(match[1] or match[2] or match[3].rstrip(".:!?")).removeprefix("@") for match in _NAME.finditer(said.text)]
    if said.kind == "tool":  # Its title is a few words and a path, which may have spaces in it.
        names += [said.text.split(" ", words)[-1] for words in (1, 2, 3)]
    likely = [name for name in dict.fromkeys(names) if "." in name or "/" in name or said.kind == "tool"]
    found = []
    for label in likely[:_MOST_TRIED]:
        line = _LINE.search(label)
        name = label[: line.start()] if line else label
        if path := find(name) or find(unquote(name.removeprefix("file://"))):
            found.append(Mention(label, path, max(int(line[1]) - 1, 0) if line else None))
    return tuple(found[:_MOST_LINKS])


def _project_file(run: Run, changed: Collection[str], name: str) -> str | None:
    """A lane wrote the name, so it counts only if it leads to a file inside the project, through any links."""
    if not name or "\0" in name:
        return None
    for base in dict.fromkeys((run.root / run.facts.snapshot.project.folder, run.root)):
        named = Path(os.path.normpath(base / name))
        if named.is_relative_to(run.root) and (real := Path(os.path.realpath(named))).is_relative_to(run.root):
            path = real.relative_to(run.root)
            if ".git" not in path.parts and (str(path) in changed or os.path.isfile(real)):
                return str(path)
    return None
