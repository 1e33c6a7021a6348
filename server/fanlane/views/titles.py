"""Short titles for long texts that may begin alike, such as runs' tasks and models' names."""

import re
from collections.abc import Iterable
from functools import lru_cache

from fanlane.model.run import Run
from fanlane.model.text import one_line
from fanlane.views.words import role

_WORD = re.compile(r"[^\W_]{1,12}[\W_]*|[\W_]+")
_LONGEST_READ = 20_000
_IN_SIGHT, _OPENING = 24, 10
"""A narrow list shows about the first 24 characters. A shortened title keeps at least the first 10."""

type _Tree = dict[str, _Tree]


def run_titles(runs: Iterable[Run]) -> dict[str, str]:
    return {name: f"Run {name}: {task}" for name, task in short_tasks(runs).items()}


def short_tasks(runs: Iterable[Run]) -> dict[str, str]:
    tasks = {run.id: run.facts.task for run in runs}
    short = _shortened(frozenset(tasks.values()), 70)
    return {name: short[task] for name, task in tasks.items()}


def agent_names(run: Run) -> dict[str, str]:
    """By lane."""
    short = _shortened(frozenset(lane.spec.label for lane in run.lanes), 60)
    return {lane.id: short[lane.spec.label] + role(lane) for lane in run.lanes}


@lru_cache(32)
def _shortened(texts: frozenset[str], limit: int) -> dict[str, str]:
    """Leaves out what a text shares with the others, where that would push its difference out of sight.

    "Add retries to the client of the billing service" becomes "Add retries…billing service" beside one about search.
    """
    split = {text: _WORD.findall(" ".join(text[:_LONGEST_READ].split())) for text in texts}
    tree: _Tree = {}
    for words in split.values():
        node = tree
        for word in (*words, ""):
            node = node.setdefault(word, {})
    return {text: one_line(_differences(words, tree) or _opening(text), limit) for text, words in split.items()}


def _opening(text: str) -> str:
    return text.strip().partition("\n\n")[0]


def _differences(words: list[str], node: _Tree) -> str:
    """Its opening, each word at which it parts from another text, and all that follows the last of those."""
    partings = []
    for index, word in enumerate((*words, "")):
        if len(node) > 1:
            partings.append(min(index, len(words) - 1))
        node = node[word]
    if not partings or len("".join(words[: partings[-1]])) <= _IN_SIGHT:
        return ""
    title, is_cut = "", False
    for index, word in enumerate(words):
        if len(title) < _OPENING or index in partings[-4:] or index > partings[-1]:
            title, is_cut = (f"{title.rstrip()}…" if is_cut else title) + word, False
        else:
            is_cut = True
    return title
