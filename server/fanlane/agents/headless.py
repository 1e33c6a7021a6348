"""Claude Code and Codex without an adapter: a prompt on stdin, their own events on stdout, and no questions."""

import asyncio
from collections.abc import Iterator
from typing import Any

from fanlane.agents.launch import AgentLaunch
from fanlane.agents.process import json_objects, pieces
from fanlane.agents.turn import OUT_OF_TOKENS, REFUSED, Turn
from fanlane.model.agent import Message, Notice, Output, Thought, ToolUse, TurnResult

type _Json = dict[str, Any]

_CLAUDE_EDITS = ("Edit", "MultiEdit", "NotebookEdit", "Write")


def command_line(launch: AgentLaunch, session: str | None) -> tuple[str, ...]:
    match launch.protocol:
        case "claude-headless":
            return (*launch.argv, "--resume", session) if session else launch.argv
        case "codex-headless":
            return (*launch.argv, "resume", session, "-") if session else (*launch.argv, "-")
        case _:
            return launch.argv


async def run(launch: AgentLaunch, process: asyncio.subprocess.Process, turn: Turn) -> TurnResult | None:
    assert process.stdin is not None
    if not turn.unattended:
        turn.tell(Notice("This agent cannot ask before it acts without its adapter, which is not installed."))
    process.stdin.write(turn.prompt.encode(errors="replace"))
    process.stdin.close()
    read = _ClaudeEvents(turn).read if launch.protocol == "claude-headless" else _CodexEvents(turn).read
    outcome = None
    async for event in json_objects(pieces(process, process.stdout), lambda text: turn.tell(Output(text))):
        outcome = read(event) or outcome
    status = await process.wait()
    return None if status != 0 and outcome is not None and outcome.ok else outcome


class _ClaudeEvents:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn
        self._calls: dict[str, tuple[str, str]] = {}

    def read(self, event: _Json) -> TurnResult | None:
        turn = self._turn
        match event:
            case {"type": "system", "subtype": "init", "session_id": str(session)}:
                turn.started(session)
            case {"type": "system", "subtype": "api_retry"}:
                turn.retrying(event.get("error_status"))
            case {"type": "assistant" | "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    self._block(block)
            case {"type": "result"}:
                return self._result(event)
        return None

    def _block(self, block: object) -> None:
        turn = self._turn
        match block:
            case {"type": "text", "text": str(text)}:
                turn.tell(Message(text + "\n"))
            case {"type": "thinking", "thinking": str(text)}:
                turn.tell(Thought(text + "\n"))
            case {"type": "tool_use", "id": str(call), "name": str(name), "input": dict(given)}:
                title = f"{name} {given.get('command') or given.get('file_path') or given.get('pattern') or ''}".strip()
                turn.tell(ToolUse(title := turn.shortened(title)))
                if len(self._calls) < 1000:
                    self._calls[call[:100]] = name[:100], title[:200]
                if name == "TodoWrite":
                    steps = _objects(given.get("todos"))
                    turn.planned((str(each.get("content")), each.get("status") == "completed") for each in steps)
            case {"type": "tool_result", "tool_use_id": str(call), **result}:
                name, title = self._calls.pop(call[:100], ("", ""))
                if name == "Bash" or result.get("is_error"):
                    for text in _texts(result.get("content")):
                        turn.tell(Output(text + "\n"))
                if name in _CLAUDE_EDITS:
                    turn.failed_edit = title if result.get("is_error") else None
                elif name == "Bash" and not result.get("is_error"):
                    turn.failed_edit = None

    def _result(self, event: _Json) -> TurnResult:
        turn = self._turn
        if event.get("stop_reason") == "refusal":
            return turn.failed(REFUSED)
        if event.get("is_error") or event.get("subtype") != "success":
            return turn.failed_with(str(event.get("result") or event.get("errors") or event.get("subtype")))
        if event.get("stop_reason") == "max_tokens":
            return turn.failed(OUT_OF_TOKENS)
        denials = event.get("permission_denials")
        for denial in denials if isinstance(denials, list) else ():
            turn.denials += 1
            match denial:
                case {"tool_name": name, "tool_input": dict(given)} if name in _CLAUDE_EDITS:
                    turn.denied_edit = f"{name} {given.get('file_path', '')}"
        return turn.finished()


class _CodexEvents:
    def __init__(self, turn: Turn) -> None:
        self._turn = turn

    def read(self, event: _Json) -> TurnResult | None:
        turn = self._turn
        match event:
            case {"type": "thread.started", "thread_id": str(session)}:
                turn.started(session)
            case {"type": "item.started", "item": {"type": "command_execution", "command": str(command)}}:
                turn.tell(ToolUse(command))
            case {"type": "item.started", "item": {"type": "mcp_tool_call", "server": str(server), "tool": str(tool)}}:
                turn.tell(ToolUse(f"{server}: {tool}"))
            case {"item": {"type": "todo_list", "items": steps}}:
                turn.planned((str(each.get("text")), bool(each.get("completed"))) for each in _objects(steps))
            case {"type": "item.completed", "item": dict(item)}:
                self._completed(item)
            case {"type": "error", "message": str(message)}:
                turn.tell(Notice(message))
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                return turn.failed_with(message)
            case {"type": "turn.completed"}:
                return turn.finished()
        return None

    def _completed(self, item: _Json) -> None:
        turn = self._turn
        match item:
            case {"type": "agent_message", "text": str(text)}:
                turn.tell(Message(text + "\n"))
            case {"type": "reasoning", "text": str(text)}:
                turn.tell(Thought(text + "\n"))
            case {"type": "error", "message": str(message)}:
                turn.tell(Notice(message))
            case {"type": "command_execution", "aggregated_output": str(text)}:
                turn.tell(Output(text))
                if item.get("status") == "completed":
                    turn.failed_edit = None
            case {"type": "file_change", "changes": list(changes)}:
                title = "Edit " + ", ".join(str(change.get("path")) for change in changes if isinstance(change, dict))
                turn.tell(ToolUse(title := turn.shortened(title)))
                turn.failed_edit = None if item.get("status") == "completed" else title


def _objects(value: object) -> list[_Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _texts(content: object) -> Iterator[str]:
    match content:
        case str(text) | {"text": str(text)}:
            yield text
        case list(parts):
            yield from (part["text"] for part in parts if isinstance(part, dict) and isinstance(part.get("text"), str))
