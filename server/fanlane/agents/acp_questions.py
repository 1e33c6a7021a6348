"""Answers what an ACP agent asks: by policy where there is one, and else through the user."""

import asyncio
import math
import os
import secrets
from pathlib import Path
from typing import Any

from acp import RequestError, schema

from fanlane.agents.acp_updates import EDITS, Call, Updates
from fanlane.agents.launch import Launch
from fanlane.agents.turn import Turn
from fanlane.model.agent import Notice, Question
from fanlane.model.text import one_line

ALLOW, DENY, DECLINE = "allow", "deny", "decline"
_MOST_WAITING = 32
_MOST_OPTIONS = 50


class Questions:
    def __init__(self, launch: Launch, turn: Turn, updates: Updates) -> None:
        self._launch = launch
        self._turn = turn
        self._updates = updates
        self._one_at_a_time = asyncio.Lock()
        self._waiting = 0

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
        """Asks for a form's fields one by one."""
        request = schema.CreateFormSessionElicitationRequest.model_validate(params)
        fields = request.requested_schema.properties or {}
        if not fields:
            return {"action": "accept" if await self._ask(request.message, (ALLOW, DENY)) == ALLOW else "decline"}
        required = request.requested_schema.required or []
        content: dict[str, Any] = {}
        names = list(fields)[:_MOST_OPTIONS]
        while names:
            name = names.pop(0)
            field, choices = fields[name], _choices(fields[name])
            # Claude and Codex follow a choice with an optional field for an answer in the user's own words.
            is_note = bool(choices and names) and names[0] not in required and _is_text(fields[names[0]])
            note = names.pop(0) if is_note else None
            label = getattr(field, "description", None) or (len(fields) > 1 + is_note and getattr(field, "title", name))
            text = f"{request.message} {label}" if label else request.message
            while name not in content and note not in content:
                answer = await self._ask(text, (*choices, DECLINE), free_text=not choices or is_note)
                if answer in choices:
                    content[name] = choices[answer]
                elif answer == DECLINE:
                    return {"action": "decline"}
                elif note is not None:
                    content[note] = answer
                elif not choices and (value := _typed(field, answer)) is not None:
                    content[name] = value
        return {"action": "accept", "content": content}

    def _widens(self, call: Call, report: schema.ToolCallUpdate) -> bool:
        match report.raw_input:
            case {"dangerouslyDisableSandbox": True} | {"sandbox_permissions": "require_escalated"}:
                return True
        if self._launch.writable is None:
            return False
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


def _choices(field: object) -> dict[str, Any]:
    """A field's values, by their labels."""
    if isinstance(field, schema.ElicitationBooleanPropertySchema):
        return {"yes": True, "no": False}
    if isinstance(field, schema.ElicitationMultiSelectPropertySchema):
        return {label: [value] for label, value in _choices(field.items).items()}
    titled = getattr(field, "one_of", None) or getattr(field, "any_of", None) or []
    pairs = [(option.title, option.const) for option in titled] or [(v, v) for v in getattr(field, "enum", None) or []]
    return {one_line(label, 100): value for label, value in pairs[:_MOST_OPTIONS]}


def _is_text(field: object) -> bool:
    return isinstance(field, schema.ElicitationStringPropertySchema) and not _choices(field)


def _typed(field: object, answer: str) -> str | int | float | None:
    try:
        if isinstance(field, schema.ElicitationIntegerPropertySchema):
            return int(answer)
        if isinstance(field, schema.ElicitationNumberPropertySchema):
            return float(answer) if math.isfinite(float(answer)) else None
    except ValueError:
        return None
    return answer
