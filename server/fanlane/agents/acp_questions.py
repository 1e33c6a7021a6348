"""Answers what an ACP agent asks: by policy where there is one, and else through the user."""

import asyncio
import os
import secrets
from pathlib import Path
from typing import Any

from acp import RequestError, schema

from fanlane.agents import acp_forms
from fanlane.agents.acp_updates import EDITS, ReportedTool, Updates
from fanlane.agents.launch import AgentLaunch
from fanlane.agents.turn import Steer, Turn
from fanlane.model.agent import Notice, Question
from fanlane.model.text import one_line

ALLOW, DENY = "allow", "deny"
_MOST_WAITING = 32


class Questions:
    def __init__(self, launch: AgentLaunch, turn: Turn, updates: Updates, steer: Steer) -> None:
        self._launch = launch
        self._turn = turn
        self._updates = updates
        self._steer = steer
        self._one_at_a_time = asyncio.Lock()
        self._waiting = 0
        self._asides: list[asyncio.Task[str]] = []

    async def permission(self, params: Any) -> dict[str, Any]:
        """Grants one use at most. A lasting grant would be a rule that nobody has read."""
        request = schema.RequestPermissionRequest.model_validate(params)
        call, turn = self._updates.call(request.tool_call), self._turn
        options = {option.kind: option.option_id for option in reversed(request.options)}
        if self._widens(call, request.tool_call):
            turn.tell(Notice(f"Refused, as it would go outside the agent's own sandbox: {call.title}"))
        elif "allow_once" not in options:
            turn.tell(Notice(f"Refused, as the agent offers no way to allow it only once: {call.title}"))
        elif turn.unattended or await self._ask(f"Allow this? {call.title}", (ALLOW, DENY)) == ALLOW:
            return _selected(options["allow_once"])
        elif call.kind in EDITS:
            turn.denied_edit = call.title
        turn.denials += 1
        if call.kind in EDITS:
            turn.failed_edit = call.title
        return _selected(options.get("reject_once"))

    async def form(self, params: Any) -> dict[str, Any]:
        request = schema.CreateFormSessionElicitationRequest.model_validate(params)
        match request.field_meta:
            case {"codex": {"delivery": "async"}}:
                # Codex works on while it asks. Given the answer too late, it would start a turn that nobody follows.
                if len(self._asides) < _MOST_WAITING:
                    self._asides.append(asyncio.create_task(self._ask_aside(request.requested_schema)))
                return {"action": "accept", "content": {}}
        if not request.requested_schema.properties:
            return {"action": "accept" if await self._ask(request.message, (ALLOW, DENY)) == ALLOW else "decline"}
        answers = await acp_forms.fill(request.message, request.requested_schema, self._ask)
        if answers is None:
            return {"action": "decline"}
        return {"action": "accept", "content": {answer.field: answer.value for answer in answers}}

    async def late_answers(self) -> str:
        """Waits for the questions that outlived a prompt. Their answers, if any, are the next prompt."""
        late = await asyncio.gather(*self._asides)
        del self._asides[: len(late)]
        return "\n\n".join(filter(None, late))

    def close(self) -> None:
        for aside in self._asides:
            aside.cancel()

    async def _ask_aside(self, form: schema.ElicitationSchema) -> str:
        answers = await acp_forms.fill("", form, self._ask) or []
        text = "\n\n".join(f"You asked: {answer.question}\nMy answer: {answer.words}" for answer in answers)
        return "" if text and await self._steer(text) else text

    def _widens(self, call: ReportedTool, report: schema.ToolCallUpdate) -> bool:
        if self._launch.writable is None:
            return False
        match report.raw_input:
            case {"dangerouslyDisableSandbox": True} | {"sandbox_permissions": "require_escalated"}:
                return True
        if self._launch.asks_only_to_escape:
            return call.kind in (*EDITS, "execute") or report.name == "request_permissions"
        paths = [Path(os.path.normpath(self._turn.workdir / path)) for path in call.paths]
        return call.kind in EDITS and not all(any(map(path.is_relative_to, self._launch.writable)) for path in paths)

    async def _ask(self, text: str, options: tuple[str, ...], free_text: bool = False) -> str:
        if self._waiting >= _MOST_WAITING:
            raise RequestError.invalid_request({"details": "too many questions are waiting"})
        question = Question(secrets.token_hex(4), one_line(text, 1000), tuple(dict.fromkeys(options)), free_text)
        self._waiting += 1
        try:
            async with self._one_at_a_time:
                self._turn.tell(Notice(f"Asked: {question.text} [{', '.join(question.options)}]"))
                answer = await self._turn.ask(question)
                self._turn.tell(Notice(f"Answered: {answer}"))
                return answer
        finally:
            self._waiting -= 1


def _selected(option: str | None) -> dict[str, Any]:
    return {"outcome": {"outcome": "cancelled"} if option is None else {"outcome": "selected", "optionId": option}}
