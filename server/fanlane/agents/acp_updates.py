"""Turns an ACP agent's session updates into transcript events, and keeps what they say about its success."""

import os
from dataclasses import dataclass
from typing import Any

from acp import schema
from pydantic import ValidationError

from fanlane.agents.turn import Turn
from fanlane.model.agent import Message, Notice, Output, Plan, Thought, ToolUse, TurnResult
from fanlane.model.text import one_line

EDITS = ("edit", "delete", "move")
_MOST_CALLS = 1000
_LONGEST_TITLE = 900


@dataclass
class ReportedTool:
    """A use of a tool. Each report of it carries only the fields that have changed."""

    name: str = ""
    command: str = ""
    title: str = ""
    """For the user: the command, or the agent's name for the call with the files that it touches."""
    kind: str = "other"
    paths: tuple[str, ...] = ()
    told: bool = False


class Updates:
    def __init__(self, turn: Turn) -> None:
        self.live = False
        """Off until the prompt is sent: before that, an agent may replay the conversation so far."""
        self._turn = turn
        self._calls: dict[str, ReportedTool] = {}
        self._last_message = ""
        self._worked = False
        self._broken = False

    def read(self, params: Any) -> None:
        if not self.live:
            return
        try:
            update = schema.SessionNotification.model_validate(params).update
        except ValidationError:
            # A kind of update that is newer than the SDK.
            return
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)) if text:
                self._worked, self._last_message = True, text[:4000]
                self._turn.tell(Message(text))
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self._turn.tell(Thought(text))
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self._progress(update)
            case schema.AgentPlanUpdate(entries=steps):
                self._turn.planned((each.content, each.status == "completed") for each in steps)
            case schema.SessionUpdateNotice(title=title, description=description):
                self._turn.tell(Notice(f"{title}: {description}" if description else title))
            case schema.SessionInfoUpdate(field_meta={"codex": {"threadStatus": {"type": "systemError"}}}):
                # Codex's adapter gives the error as a message, and then ends the turn as if all were well.
                self._broken = True
            case schema.SessionInfoUpdate(field_meta={"codex": {"error": {"message": str(message)}}}):
                self._turn.tell(Notice(message))

    def call(self, report: schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate) -> ReportedTool:
        if len(self._calls) >= _MOST_CALLS:
            del self._calls[next(iter(self._calls))]
        call = self._calls.setdefault(report.tool_call_id[:200], ReportedTool())
        call.kind = report.kind or call.kind
        paths = [place.path for place in report.locations or ()]
        paths += [part.path for part in report.content or () if isinstance(part, schema.FileEditToolCallContent)]
        call.paths = tuple(dict.fromkeys(path[:4096] for path in paths))[:20] or call.paths
        match report.raw_input:
            case {"command": str(command)} if call.kind == "execute":
                # A title may only describe the command, and the user allows what they read.
                call.command = one_line(command, _LONGEST_TITLE)
        call.name = (report.title or call.name)[:_LONGEST_TITLE]
        unnamed = [path for path in call.paths if os.path.basename(path) not in call.name]
        title = self._turn.shortened(" ".join([call.name, *unnamed]))
        call.title = call.command or one_line(title, _LONGEST_TITLE) or call.kind
        return call

    def outcome(self) -> TurnResult:
        if self._broken:
            return self._turn.failed_with(self._last_message)
        if not self._worked:
            return self._turn.failed("the agent ended its turn without a word or an action")
        return self._turn.finished()

    def _progress(self, report: schema.ToolCallStart | schema.ToolCallProgress) -> None:
        self._worked = True
        call = self.call(report)
        over = report.status in ("completed", "failed")
        # A call is announced under its tool's name before its arguments have arrived.
        ready = call.command if call.kind == "execute" else call.paths
        if not call.told and (ready or over or report.status == "in_progress"):
            call.told = True
            self._turn.tell(ToolUse(call.title))
        match report.raw_input:
            case {"plan": str(plan)} if call.kind == "switch_mode":
                self._turn.tell(Plan(plan))
        match report.field_meta:
            case {"terminal_output_delta": {"data": str(text)}}:
                self._turn.tell(Output(text))
        if not over:
            return
        if report.status == "failed" or call.kind == "execute":
            for text in _printed(report):
                self._turn.tell(Output(text if text.endswith("\n") else text + "\n"))
        if report.status == "failed" and call.kind in EDITS:
            self._turn.failed_edit = call.title
        elif report.status == "completed" and call.kind in (*EDITS, "execute"):
            self._turn.failed_edit = None


def _printed(report: schema.ToolCallStart | schema.ToolCallProgress) -> list[str]:
    match report.raw_output:
        case str(text) | {"formatted_output": str(text)} | {"output": str(text)}:
            return [text] if text else []
    blocks = [part.content for part in report.content or () if isinstance(part, schema.ContentToolCallContent)]
    return [block.text for block in blocks if isinstance(block, schema.TextContentBlock)]
