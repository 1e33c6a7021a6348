"""A scripted model behind the Anthropic, OpenAI and Gemini APIs, on one TLS port of the loopback.

    with ModelApi(folder) as api:
        config_toml.write_text(api.config)      # trusts the server, and routes the vendors' hosts to it
        environ |= api.keys                     # the only keys that it takes
        ...                                     # run agents, then look at api.requests

The server keeps no conversation. The script is in the prompt, as steps that the model takes in order before it says
"Done.". Other text is ignored. The latest prompt that has steps counts, so a follow-up brings its own.

    <<edit PATH OLD NEW>>       replaces the line OLD with the agent's own edit tool; OLD must occur once in the file
    <<write PATH LINE>>         makes a new file of one line with the agent's own tool
    <<run COMMAND>>             runs the rest of the step with the agent's own shell tool
    <<escape COMMAND>>          the same, but Claude Code and Codex ask to leave their own sandbox for it
    <<search QUERY>>            searches the web at the vendor, if the agent offers a tool for that
    <<mcp SERVER TOOL JSON>>    calls a tool of an MCP server, as each agent names it
    <<plan STEP...>>            Claude Code notes these steps with its own tool
    <<ask QUESTION OPTION...>>  Claude Code and Codex ask the user, with two to four options

These end a script:

    <<say TEXT>>                says TEXT in place of "Done."
    <<loop>>                    runs a harmless command, again and again
    <<hang>>                    never answers
    <<fail STATUS>>             answers every request with that HTTP status, such as 429 or 401
    <<refuse>>                  the model refuses
    <<overflow>>                the model runs out of output tokens

Arguments are split as by a shell, except COMMAND and TEXT. A step that starts with `WHO:` is only for that agent
(claude, codex, opencode, gemini). Any other WHO is for the models with it in their name:

    Shout. <<claude: edit a.txt one ONE>> <<codex: edit a.txt 'line two' TWO>> <<haiku: fail 429>>

Every reply reports INPUT_TOKENS and OUTPUT_TOKENS. To edit, Claude Code and OpenCode first read, in one more request.
The same model, with no key, is at http://model.test as a local one would be. It also plays a gateway, under any
path of https://gateway.test, `api.local_url` and `api.local_tls_url`. There it takes only `api.gateway_key`, as it
does at OpenRouter's host and Azure's. `api.replies` answers other paths, and `api.trouble` can fail any call.
"""

import asyncio
import json
import secrets
import threading
from dataclasses import dataclass

from aiohttp import WSMsgType, web

from tests.support import model_formats as formats
from tests.support.model_formats import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.model_script import AGENTS, Fail, Hang, next_move
from tests.support.tls import make_certificates

__all__ = ["INPUT_TOKENS", "OUTPUT_TOKENS", "ModelApi", "Request"]

LOCAL_HOST = "model.test"
GATEWAY_HOST = "gateway.test"
_GATEWAYS = (GATEWAY_HOST, "openrouter.ai", "work.openai.azure.com", "work.services.ai.azure.com")
_KEY_NAMES = {
    "api.anthropic.com": "ANTHROPIC_API_KEY",
    "api.openai.com": "OPENAI_API_KEY",
    "chatgpt.com": "OPENAI_API_KEY",
    "generativelanguage.googleapis.com": "GEMINI_API_KEY",
}


@dataclass(frozen=True)
class Request:
    host: str
    path: str
    agent: str
    key: str
    body: dict
    headers: dict
    model: str | None = None
    move: object = None
    """What the script made of it, if it was a call of the model with a good key."""

    @property
    def text(self):
        return json.dumps(self.body, ensure_ascii=False)


class ModelApi:
    def __init__(self, folder):
        self._certificates = make_certificates(folder, [*_KEY_NAMES, *_GATEWAYS, "localhost"])
        self._changed = threading.Condition()
        self.ca = self._certificates.ca
        self.requests = []
        self.replies = {}
        """JSON, by path."""
        self.trouble = lambda model: None
        """May return a move, such as a `Fail`, which takes the place of the script's."""
        self.gateway_key = f"made-up-for-the-gateway-{secrets.token_hex(16)}"
        self.keys = {
            "ANTHROPIC_API_KEY": f"sk-ant-api03-made-up-{secrets.token_hex(16)}",
            "OPENAI_API_KEY": f"sk-made-up-{secrets.token_hex(16)}",
            "GEMINI_API_KEY": f"made-up-{secrets.token_hex(16)}",
        }

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    @property
    def routes(self):
        with_tls = dict.fromkeys([*_KEY_NAMES, *_GATEWAYS], f"127.0.0.1:{self.port}")
        return with_tls | {LOCAL_HOST: f"127.0.0.1:{self._plain_port}"}

    @property
    def local_url(self):
        return f"http://127.0.0.1:{self._plain_port}"

    @property
    def local_tls_url(self):
        return f"https://localhost:{self.port}"

    @property
    def config(self):
        """For the end of a user's config.toml."""
        routes = "".join(f'"{host}" = "{target}"\n' for host, target in self.routes.items())
        return f"[network]\nca_file = {json.dumps(str(self.ca))}\n\n[network.routes]\n{routes}"

    def wait_for(self, wanted, timeout=240):
        """Blocks until there is a request for which `wanted` is true, and returns it."""
        with self._changed:
            found = self._changed.wait_for(lambda: next(filter(wanted, self.requests), None), timeout)
        assert found, f"no such request among {[(request.path, request.move) for request in self.requests]}"
        return found

    def wait_for_hang(self, agent):
        return self.wait_for(lambda request: request.agent == agent and request.move == Hang())

    async def _start(self):
        self._stopping = asyncio.Event()
        app = web.Application(client_max_size=1 << 26)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._certificates.context).start()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.port, self._plain_port = (port for _, port in self._runner.addresses)

    async def _stop(self):
        self._stopping.set()
        await self._runner.cleanup()

    def _record(self, request, body, model=None, move=None):
        headers = {name.lower(): value for name, value in request.headers.items()}
        with self._changed:
            self.requests.append(
                Request(request.url.host, request.path, _agent(request), _key(request), body, headers, model, move)
            )
            self._changed.notify_all()

    def _decide(self, request, api, body):
        model = body.get("model") or request.path.rpartition("/")[2].partition(":")[0]
        move = formats.side_answer(body) or next_move(api.history(body), formats.tools(body), _agent(request), model)
        move = self.trouble(model) or move
        self._record(request, body, model, move)
        return model, move

    async def _handle(self, request):
        api = formats.for_path(request.path)
        body = await request.json() if api and request.method == "POST" else {}
        wanted = self.keys.get(_KEY_NAMES.get(request.url.host), self.gateway_key)
        if request.url.host != LOCAL_HOST and _key(request) != wanted:
            self._record(request, body)
            return _failure(api or formats.Responses, 401)
        if api is formats.Responses and request.headers.get("upgrade", "").lower() == "websocket":
            return await self._websocket(request)
        if not body:
            self._record(request, body)
            if _agent(request) == "fanlane" and request.path.endswith("/models"):
                return web.json_response({"data": []})
            reply = self.replies.get(request.path)
            return _failure(formats.Responses, 404) if reply is None else web.json_response(reply)
        model, move = self._decide(request, api, body)
        if move == Hang():
            await self._stopping.wait()
            move = Fail(503)
        if isinstance(move, Fail):
            return _failure(api, move.status, move.message)
        if not (body.get("stream") or request.path.endswith(":streamGenerateContent")):
            return web.json_response(api.whole(model, move))
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        for event in api.events(model, move):
            name = f"event: {event['type']}\n" if "type" in event else ""
            await response.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())
        return response

    async def _websocket(self, request):
        socket = web.WebSocketResponse(max_msg_size=0)
        await socket.prepare(request)
        earlier = []
        async for message in socket:
            if message.type is not WSMsgType.TEXT:
                break
            # A frame that names the last response holds only what is new since.
            body = message.json()
            if body["type"] != "response.create":
                continue
            body["input"] = earlier = (earlier if body.get("previous_response_id") else []) + body["input"]
            if body.get("generate") is False:
                events = formats.Responses.events(body["model"], None)
            else:
                model, move = self._decide(request, formats.Responses, body)
                if move == Hang():
                    continue
                if isinstance(move, Fail):
                    events = [{"type": "error", "status": move.status} | formats.Responses.error(move.status)]
                else:
                    events = formats.Responses.events(model, move)
            for event in events:
                await socket.send_json(event)
        return socket


def _key(request):
    headers = request.headers
    bearer = headers.get("authorization", "").removeprefix("Bearer ")
    return headers.get("x-api-key") or headers.get("x-goog-api-key") or headers.get("api-key") or bearer


def _agent(request):
    said = request.headers.get("user-agent", "").lower()
    if said.startswith("fanlane/") and "originator" in request.headers:  # Codex goes by its ACP client's name.
        return "codex"
    return next((name for name in AGENTS if name in said), said)


def _failure(api, status, message=None):
    body = api.error(status)
    body["error"]["message"] = message or body["error"]["message"]
    return web.json_response(body, status=status, headers={"retry-after": "1"} if status == 429 else {})
