"""The runs that a search found."""

import time

from fanlane.model.run import Run
from fanlane.model.text import counted
from fanlane.protocol import wire
from fanlane.service.runs import Found
from fanlane.views import words
from fanlane.views.titles import agent_names, run_titles


def run_list(found: Found) -> wire.RunList:
    titles = run_titles(found.runs)
    entries = [
        wire.RunEntry(id=run.id, title=titles[run.id], detail=_detail(run), task=run.facts.task) for run in found.runs
    ]
    return wire.RunList(runs=entries, more=found.more)


def _detail(run: Run) -> str:
    agents = words.listed(dict.fromkeys(agent_names(run).values()), 3)
    return words.joined(_age(time.time() - run.facts.created), words.summary(run), agents)


def _age(seconds: float) -> str:
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return f"{counted(int(seconds // size), unit)} ago"
    return "just now"
