"""The one ACP client. It offers an agent no files and no terminal: the agent has those in its sandbox."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

from acp import PROTOCOL_VERSION, RequestError, schema
from acp.connection import Connection
from pydantic import ValidationError

from fanlane.agents.acp_questions import Questions
from fanlane.agents.acp_updates import Updates
from fanlane.agents.launch import Launch
from fanlane.agents.process import json_objects, pieces
from fanlane.agents.turn import Turn
from fanlane.model.agent import Outcome, Output

SET_UP_SECONDS = 180.0
"""For all that comes before the prompt. Many agents that start at once on a small machine are slow."""

_MOST_UNREAD = 16 << 20
_CAPABILITIES: dict[str, Any] = {"elicitation": {"form": {}}, "session": {"notices": {}}}
_STOPS = {
    "max_tokens": "the model ran out of output tokens",
    "max_turn_requests": "the agent reached its limit of requests for one turn",
    "refusal": "the model refused",
    "cancelled": "the agent gave up its turn",
}


class _Unable(Exception):
    """The agent cannot be set up as the lane asks."""


class _Pipes:
    """The SDK's own transport holds a line of any length in memory, and answers stray output with errors."""

    def __init__(self, process: asyncio.subprocess.Process, turn: Turn) -> None:
        assert process.stdin is not None
        self._stdin = process.stdin
        self._messages: AsyncIterator[dict[str, Any]] = json_objects(
            pieces(process, process.stdout), lambda text: turn.tell(Output(text))
        )

    async def send(self, message: dict[str, Any]) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> dict[str, Any] | None:
        # The last message's handler runs first, so updates keep their order and do not pile up.
        await asyncio.sleep(0)
        if self._stdin.transport.get_write_buffer_size() > _MOST_UNREAD:
            return None
        return await anext(self._messages, None)

    async def close(self) -> None:
        self._stdin.close()


async def run(launch: Launch, process: asyncio.subprocess.Process, turn: Turn) -> Outcome | None:
    updates = Updates(turn)
    questions = Questions(launch, turn, updates)

    async def handle(method: str, params: Any, is_notification: bool) -> Any:
        if is_notification:
            return updates.read(params) if method == "session/update" else None
        if method == "session/request_permission":
            return await questions.permission(params)
        if method == "elicitation/create":
            return await questions.form(params)
        raise RequestError.method_not_found(method)

    async with Connection(handle, _Pipes(process, turn)) as connection:
        try:
            async with asyncio.timeout(SET_UP_SECONDS):
                session = await _open_session(connection, launch, turn)
            updates.live = True
            request = {"sessionId": session, "prompt": [{"type": "text", "text": turn.prompt}]}
            stop = schema.PromptResponse.model_validate(await connection.send_request("session/prompt", request))
        except TimeoutError:
            return turn.failed(f"the agent did not open an ACP session within {SET_UP_SECONDS:g} seconds")
        except ConnectionError:
            return None
        except RequestError as error:
            return turn.failed_with(_error_text(error))
        except ValidationError as error:
            return turn.failed(f"the agent's {error.title} is not valid ACP")
        except _Unable as error:
            return turn.failed(str(error))
    if stop.stop_reason in _STOPS and turn.denied_edit is None:
        return turn.failed(_STOPS[stop.stop_reason])
    return updates.outcome()


async def _open_session(connection: Connection, launch: Launch, turn: Turn) -> str:
    hello = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": _CAPABILITIES}
    agent = schema.InitializeResponse.model_validate(await connection.send_request("initialize", hello))
    if agent.protocol_version != PROTOCOL_VERSION:
        raise _Unable(f"the agent speaks ACP version {agent.protocol_version}, and fanlane {PROTOCOL_VERSION}")
    if launch.auth_method:
        await connection.send_request("authenticate", {"methodId": launch.auth_method})

    request: dict[str, Any] = {"cwd": str(turn.workdir), "mcpServers": []}
    if launch.session_meta:
        request["_meta"] = launch.session_meta
    if session := turn.session:
        reply = await connection.send_request(_resuming_method(agent), request | {"sessionId": session})
    else:
        reply = await connection.send_request("session/new", request)
        session = schema.NewSessionResponse.model_validate(reply).session_id
    turn.started(session)

    if launch.session_mode:
        await connection.send_request("session/set_mode", {"sessionId": session, "modeId": launch.session_mode})
    if launch.session_model:
        await _choose_model(connection, session, launch.session_model, reply or {})
    return session


def _resuming_method(agent: schema.InitializeResponse) -> str:
    can = agent.agent_capabilities or schema.AgentCapabilities()
    if can.session_capabilities and can.session_capabilities.resume is not None:
        return "session/resume"
    if can.load_session:
        return "session/load"
    raise _Unable("this agent cannot resume a conversation; start a new run")


async def _choose_model(connection: Connection, session: str, model: str, opened: Any) -> None:
    options = schema.ResumeSessionResponse.model_validate(opened).config_options or []
    option = next((option for option in options if "model" in (option.category, option.id)), None)
    try:
        if option is not None:
            request = {"sessionId": session, "configId": option.id, "value": model}
            await connection.send_request("session/set_config_option", request)
        else:
            # What agents had before config options.
            await connection.send_request("session/set_model", {"sessionId": session, "modelId": model})
    except RequestError as error:
        raise _Unable(f"the agent did not take the model {model}: {_error_text(error)}") from error


def _error_text(error: RequestError) -> str:
    message = str(error).removeprefix("Internal error").lstrip(": ")
    match error.data:
        case {"message": str(detail)} | {"details": str(detail)} | str(detail) if detail not in message:
            return f"{message}: {detail}" if message else detail
    return message
