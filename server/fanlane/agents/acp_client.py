"""The one ACP client. It offers an agent no files and no terminal: the agent has those in its sandbox."""

import asyncio
import base64
import contextlib
import json
from collections.abc import AsyncIterator, Sequence
from importlib.metadata import version
from typing import Any

from acp import PROTOCOL_VERSION, RequestError, schema
from acp.connection import Connection
from pydantic import ValidationError

from fanlane.agents.acp_questions import Questions
from fanlane.agents.acp_updates import Updates
from fanlane.agents.launch import AgentLaunch
from fanlane.agents.process import json_objects, pieces
from fanlane.agents.turn import OUT_OF_TOKENS, REFUSED, Turn
from fanlane.model.agent import Notice, Output, TurnResult
from fanlane.model.attachment import Attachment

SET_UP_SECONDS = 180.0
"""For all that comes before the prompt. Many agents that start at once on a small machine are slow."""

_MOST_UNREAD = 64 << 20
"""Leaves room for a prompt with all the images that a message may have."""
_STEER_AGAIN_SECONDS = 0.25
_CAPABILITIES: dict[str, Any] = {"elicitation": {"form": {}}, "session": {"notices": {}}}
_STOPS = {
    "max_tokens": OUT_OF_TOKENS,
    "max_turn_requests": "the agent reached its limit of requests for one turn",
    "refusal": REFUSED,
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


async def run(launch: AgentLaunch, process: asyncio.subprocess.Process, turn: Turn) -> TurnResult | None:
    if launch.asks_only_to_escape and not turn.unattended:
        turn.tell(Notice("This agent does not ask before it edits or runs a command inside its lane."))
    try:
        return await _Client(launch, process, turn).run()
    except ConnectionError:
        return None
    except RequestError as error:
        return turn.failed_with(_error_text(error))
    except ValidationError as error:
        return turn.failed(f"the agent's {error.title} is not valid ACP")
    except _Unable as error:
        turn.show_stderr()
        return turn.failed(str(error))


class _Client:
    def __init__(self, launch: AgentLaunch, process: asyncio.subprocess.Process, turn: Turn) -> None:
        self._launch = launch
        self._turn = turn
        self._session = ""
        self._takes_images = self._is_prompted = False
        self._updates = Updates(turn)
        self._questions = Questions(launch, turn, self._updates, self._steer)
        self._connection = Connection(self._handle, _Pipes(process, turn))

    async def run(self) -> TurnResult:
        async with self._connection:
            with contextlib.closing(self._questions):
                try:
                    async with asyncio.timeout(SET_UP_SECONDS):
                        await self._set_up()
                except TimeoutError:
                    raise _Unable(f"the agent did not open an ACP session within {SET_UP_SECONDS:g} seconds") from None
                self._updates.live = True
                self._turn.on_prompted(self._steer_once_begun)
                outcome = await self._prompt(self._turn.prompt, self._turn.images if self._takes_images else ())
                while outcome.ok and (answers := await self._questions.late_answers()):
                    outcome = await self._prompt(answers)
                return outcome

    async def _handle(self, method: str, params: Any, is_notification: bool) -> Any:
        match method, params:
            case "session/update", _:
                self._updates.read(params)
            case "_claude/sdkMessage", {"message": {"subtype": "api_retry"} as retry}:
                self._turn.retrying(retry.get("error_status"))
            case "session/request_permission", _ if not is_notification:
                return await self._questions.permission(params)
            case "elicitation/create", _ if not is_notification:
                return await self._questions.form(params)
            case _ if not is_notification:
                raise RequestError.method_not_found(method)
        return None

    async def _set_up(self) -> None:
        launch, send = self._launch, self._connection.send_request
        client = {"name": "fanlane", "version": version("fanlane")}
        hello = {"protocolVersion": PROTOCOL_VERSION, "clientCapabilities": _CAPABILITIES, "clientInfo": client}
        agent = schema.InitializeResponse.model_validate(await send("initialize", hello))
        if agent.protocol_version != PROTOCOL_VERSION:
            raise _Unable(f"the agent speaks ACP version {agent.protocol_version}, and fanlane {PROTOCOL_VERSION}")
        if launch.auth_method:
            await send("authenticate", {"methodId": launch.auth_method})
        can = agent.agent_capabilities or schema.AgentCapabilities()
        self._takes_images = bool(can.prompt_capabilities and can.prompt_capabilities.image)
        opened = await self._open(can)
        self._turn.started(self._session)
        if launch.session_mode:
            await self._request("session/set_mode", modeId=launch.session_mode)
        if launch.session_model:
            await self._choose_model(launch.session_model, opened or {})

    async def _open(self, can: schema.AgentCapabilities) -> Any:
        turn, sessions = self._turn, can.session_capabilities or schema.SessionCapabilities()
        for server in self._launch.mcp_servers:
            if "type" in server and not getattr(can.mcp_capabilities, server["type"], False):
                raise _Unable(f"the agent takes no MCP server over {server['type'].upper()}, as {server['name']} is")
        place: dict[str, Any] = {"cwd": str(turn.workdir), "mcpServers": list(self._launch.mcp_servers)}
        if self._launch.session_meta:
            place["_meta"] = self._launch.session_meta
        if turn.session:
            self._session = turn.session
            try:
                if sessions.resume is not None or can.load_session:
                    return await self._request("session/load" if sessions.resume is None else "session/resume", **place)
                turn.forgot("it does not resume conversations")
            except RequestError as error:
                turn.forgot(_error_text(error))
        opened = await self._connection.send_request("session/new", place)
        self._session = schema.NewSessionResponse.model_validate(opened).session_id
        if sessions.title is not None:
            # Left without one, Codex's adapter hands the task to a second model, tools and all, to make up a title.
            with contextlib.suppress(RequestError):
                await self._request("session/set_title", title="fanlane")
        return opened

    async def _choose_model(self, model: str, opened: Any) -> None:
        options = schema.ResumeSessionResponse.model_validate(opened).config_options or []
        option = next((option for option in options if "model" in (option.category, option.id)), None)
        try:
            if option is not None:
                await self._request("session/set_config_option", configId=option.id, value=model)
            else:
                # What agents had before config options.
                await self._request("session/set_model", modelId=model)
        except RequestError as error:
            raise _Unable(f"the agent did not take the model {model}: {_error_text(error)}") from error

    async def _prompt(self, text: str, images: Sequence[Attachment] = ()) -> TurnResult:
        blocks = [
            {"type": "image", "mimeType": each.image_type, "data": base64.b64encode(each.content).decode()}
            for each in images
        ]
        self._is_prompted = True
        try:
            reply = await self._request("session/prompt", prompt=[{"type": "text", "text": text}, *blocks])
        finally:
            self._is_prompted = False
        stop = schema.PromptResponse.model_validate(reply).stop_reason
        if stop in _STOPS and self._turn.denied_edit is None:
            return self._turn.failed(_STOPS[stop])
        return self._updates.outcome()

    async def _steer(self, text: str) -> bool:
        return await self._offer(text) == "injected"

    async def _steer_once_begun(self, text: str) -> bool:
        """An adapter has no turn to steer for a moment after it gets the prompt."""
        while self._is_prompted:
            if (outcome := await self._offer(text)) != "promptRequired":
                return outcome == "injected"
            await asyncio.sleep(_STEER_AGAIN_SECONDS)
        return False

    async def _offer(self, text: str) -> object:
        only_mid_turn = {"steering": {"idleBehavior": "promptRequired"}}
        with contextlib.suppress(RequestError, ConnectionError):
            match await self._request(
                "_session/steering", prompt=[{"type": "text", "text": text}], _meta=only_mid_turn
            ):
                case {"outcome": outcome}:
                    return outcome
        return None

    async def _request(self, method: str, **params: Any) -> Any:
        return await self._connection.send_request(method, {"sessionId": self._session, **params})


def _error_text(error: RequestError) -> str:
    message = str(error).removeprefix("Internal error").lstrip(": ")
    match error.data:
        case {"message": str(detail)} | {"details": str(detail)} | str(detail) if detail not in message:
            return f"{message}: {detail}" if message else detail
    return message
