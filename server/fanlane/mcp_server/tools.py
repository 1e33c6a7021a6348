"""The tools. Their docstrings are what the agent reads."""

import time
from typing import Any

from fanlane.model.run import Run
from fanlane.service.context import Context
from fanlane.service.lanes.reading import lane_diff
from fanlane.service.previews.gallery import gallery
from fanlane.service.review.comparing import ranking
from fanlane.service.review.listing import placed_hunks
from fanlane.service.runs import find_run, list_runs, wait
from fanlane.service.start import delegating
from fanlane.views import words
from fanlane.views.comparison import comparison
from fanlane.views.hunks import tallies
from fanlane.views.runs import run_view

_LONGEST_WAIT = 50
"""Seconds. Agents commonly give a tool a minute."""
_PAGE = 40_000
_LISTED = 20
_OF_A_LANE = {"id", "agent", "model", "state", "reason", "summary", "added", "removed", "files", "check", "cost"}


class Tools:
    def __init__(self, context: Context) -> None:
        self._context = context

    def start_run(self, task: str, agents: list[str] | None = None, count: int | None = None) -> dict[str, Any]:
        """Give a task to coding agents, each in a sandbox with a copy of this project's saved files.

        It spends the user's money, and returns at once. The lanes know nothing but `task`. Each of `agents` is NAME or
        NAME:MODEL, and by default they are the user's usual ones. `count` lanes are dealt round them.
        """
        return self._view(delegating.start_for_agent(self._context, task, agents or [], count))

    def get_run(self, run: str = "last", wait_seconds: float = 0) -> dict[str, Any]:
        """Each lane's state, test verdict and summary, the ranking with its reasons, and the pick if there is one.

        It waits for the run to end, for at most 50 seconds. Ask again until `settled` is true.
        """
        deadline = time.monotonic() + min(_LONGEST_WAIT, wait_seconds)
        found = wait(self._context, self._find(run), lambda now: now.is_settled or time.monotonic() >= deadline)
        return self._view(found)

    def get_diff(self, lane: str, run: str = "last", offset: int = 0) -> str:
        """A lane's changes as a unified diff. A long one comes in pages, from the character at `offset`."""
        diff = lane_diff(self._context, self._find(run), lane, whole=False, is_for_user=False)
        text = b"".join(diff).decode(errors="replace")
        end = max(offset, 0) + _PAGE
        return text[end - _PAGE : end] + (f"\n[There is more, from offset {end}.]" if text[end:] else "")

    def list_runs(self) -> list[dict[str, str]]:
        """This project's latest runs, newest first."""
        runs = list_runs(self._context)[:_LISTED]
        return [{"run": each.id, "task": each.facts.task[:200], "lanes": words.summary(each)} for each in runs]

    def cancel_run(self, run: str) -> dict[str, Any]:
        """Stop a run that was started with start_run. Its work so far is kept."""
        delegating.cancel_for_agent(self._context, self._find(run))
        return self._view(self._find(run))

    def _find(self, name: str) -> Run:
        run = find_run(self._context, name)
        self._context.check_own(run)
        return run

    def _view(self, run: Run) -> dict[str, Any]:
        context = self._context
        compared = comparison(run, ranking(context, run), tallies(placed_hunks(context, run)), gallery(context, run))
        asking = {lane.id: {"asks_the_user": lane.question.headline} for lane in run.lanes if lane.question}
        return {
            "run": run.id,
            "lanes": [
                lane.model_dump(include=_OF_A_LANE) | asking.get(lane.id, {})
                for lane in run_view(run, context.home).lanes
            ],
            **compared.model_dump(include={"settled", "pick", "headline", "verdicts"}),
            "notes": [*run.facts.notes, *compared.notes],
        }
