"""What a lane waits for: its agent's questions, and the requests that the broker's gate holds."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from fanlane.model.agent import Question
from fanlane.model.lane import Fact, Lane
from fanlane.model.network import HeldRequest, Settlement

_OUTCOMES: dict[Settlement, str] = {
    "approved": "You approved",
    "denied": "You denied",
    "unanswered": "Not sent, as you did not answer",
    "withdrawn": "Not sent, as the lane gave it up",
}
_TALLY = "at the gate"


class Asking:
    """The user is asked one thing at a time, the oldest first. An answer counts only for the question that it names."""

    def __init__(
        self,
        report: Callable[[Callable[[Lane], Lane]], None],
        notice: Callable[[str], None],
        decide: Callable[[str, bool], None],
    ) -> None:
        self._report, self._notice, self._decide = report, notice, decide
        self._waiting: dict[str, Question] = {}
        self._answers: dict[str, asyncio.Future[str]] = {}
        self._settled = Counter[Settlement]()

    def shown_in(self, lane: Lane) -> Lane:
        """A request can come before the lane's agent has started, and be given up after it has ended."""
        if not lane.is_at_work:
            return lane
        question = next(iter(self._waiting.values()), None)
        return replace(lane.entering("blocked" if question else "running"), question=question)

    async def ask(self, question: Question) -> str:
        self._waiting[question.id] = question
        answer = self._answers[question.id] = asyncio.Future[str]()
        try:
            self._report(self.shown_in)
            return await answer
        finally:
            del self._waiting[question.id], self._answers[question.id]
            self._report(self.shown_in)

    def hold(self, request: HeldRequest) -> None:
        self._waiting[request.id] = Question.about(request)
        self._notice(f"Waits for your approval: {request.line}")
        self._report(self.shown_in)

    def settle(self, request: str, settlement: Settlement) -> None:
        if question := self._waiting.pop(request, None):
            self._settled[settlement] += 1
            self._notice(f"{_OUTCOMES[settlement]}: {question.headline}")
            self._report(lambda lane: self._tallied(self.shown_in(lane)))

    def answer(self, name: str, text: str) -> None:
        if (question := self._waiting.get(name)) and question.request:
            self._decide(name, text == question.approval)
        elif (answer := self._answers.get(name)) and not answer.done():
            answer.set_result(text)

    def _tallied(self, lane: Lane) -> Lane:
        tally = ", ".join(f"{count} {settlement}" for settlement, count in self._settled.items())
        others = (each for each in lane.facts if each.label != _TALLY)
        return replace(lane, facts=(*others, Fact("Network", _TALLY, f"in its latest turn, {tally}")))
