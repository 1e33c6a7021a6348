"""Each vendor's wire format: how to read a conversation from a request, and how to write a move as a reply."""

import json
import secrets

from tests.support.model_script import TOOL_RESULT, Call, Say

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 50


def for_path(path):
    endings = {"/messages": Messages, "/responses": Responses, "/chat/completions": Chat, "eneratecontent": Gemini}
    return next((api for ending, api in endings.items() if path.lower().endswith(ending)), None)


def tools(body):
    """The tools on offer, by name. Codex lists some among its input."""
    found = {}
    waiting = [*body.get("tools", ()), *(item for item in body.get("input", ()) if "tools" in item)]
    for tool in waiting:
        waiting += tool.get("tools") or tool.get("functionDeclarations") or []
        if name := tool.get("function", tool).get("name"):
            found[name] = tool
    return found


def side_answer(body):
    """Agents ask on the side for such things as a title, and Codex offers its tools even then."""
    schema = (
        body.get("text", {}).get("format", {}).get("schema")
        or body.get("output_config", {}).get("format", {}).get("schema")
        or body.get("generationConfig", {}).get("responseJsonSchema")
    )
    if schema:
        kinds = {name: str(field.get("type")).lower() for name, field in schema["properties"].items()}
        return Say(json.dumps({name: "A scripted task" if kind == "string" else 1 for name, kind in kinds.items()}))
    return None if tools(body) else Say("A scripted task")


def _id(prefix):
    return f"{prefix}_{secrets.token_hex(10)}"


def _texts(content):
    return [content] if isinstance(content, str) else [part["text"] for part in content or () if "text" in part]


def _message(status):
    return {401: "Invalid API key", 429: "Rate limit reached"}.get(status, "The script says no")


class Messages:
    @staticmethod
    def history(body):
        for message in body["messages"]:
            if message["role"] == "user":
                content = message["content"]
                yield from (TOOL_RESULT for part in content if isinstance(part, dict) and "tool_use_id" in part)
                yield from _texts(content)

    @staticmethod
    def whole(model, move):
        if isinstance(move, Call):
            block = {"type": "tool_use", "id": _id("toolu"), "name": move.tool, "input": move.arguments}
            stop = "tool_use"
        else:
            block = {"type": "text", "text": move.text}
            stop = {"end": "end_turn", "refusal": "refusal", "overflow": "max_tokens"}[move.stop]
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": model}
        return message | {"content": [block], "stop_reason": stop, "usage": usage}

    @classmethod
    def events(cls, model, move):
        message = cls.whole(model, move)
        (block,) = message["content"]
        if isinstance(move, Call):
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}
        else:
            empty, delta = {"text": ""}, {"type": "text_delta", "text": move.text}
        start = {"content": [], "stop_reason": None, "usage": {"input_tokens": INPUT_TOKENS, "output_tokens": 1}}
        end = {"delta": {"stop_reason": message["stop_reason"]}, "usage": {"output_tokens": OUTPUT_TOKENS}}
        return [
            {"type": "message_start", "message": message | start},
            {"type": "content_block_start", "index": 0, "content_block": block | empty},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta"} | end,
            {"type": "message_stop"},
        ]

    @staticmethod
    def error(status):
        kind = {401: "authentication_error", 429: "rate_limit_error"}.get(status, "api_error")
        return {"type": "error", "error": {"type": kind, "message": _message(status)}}


class Responses:
    @staticmethod
    def history(body):
        for item in [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]:
            if item.get("type", "").endswith("_call_output"):
                yield TOOL_RESULT
            elif item.get("role") == "user":
                yield from _texts(item["content"])

    @staticmethod
    def whole(model, move):
        """Without a move, the empty reply to Codex's warm-up of a WebSocket."""
        response = {"id": _id("resp"), "object": "response", "created_at": 1, "model": model, "status": "completed"}
        if move is None:
            return response | {"output": [], "usage": {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}}
        if not isinstance(move, Call):
            text = {"type": "output_text", "text": move.text, "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [text]}
            if reason := {"refusal": "content_filter", "overflow": "max_output_tokens"}.get(move.stop):
                response |= {"status": "incomplete", "incomplete_details": {"reason": reason}}
        elif isinstance(move.arguments, str):
            item = {"type": "custom_tool_call", "call_id": _id("call"), "name": move.tool, "input": move.arguments}
        else:
            arguments = json.dumps(move.arguments)
            item = {"type": "function_call", "call_id": _id("call"), "name": move.tool, "arguments": arguments}
        usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
        return response | {"output": [item | {"id": _id("item"), "status": "completed"}], "usage": usage}

    @classmethod
    def events(cls, model, move):
        response = cls.whole(model, move)
        begun = {key: response[key] for key in ("id", "object", "created_at", "model")}
        events = [{"type": "response.created", "response": begun}]
        for item in response["output"]:
            empty = {} if isinstance(move, Call) else {"content": []}
            events.append({"type": "response.output_item.added", "output_index": 0, "item": item | empty})
            if empty:
                place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
                events.append({"type": "response.output_text.delta", "delta": move.text} | place)
            events.append({"type": "response.output_item.done", "output_index": 0, "item": item})
        return [*events, {"type": f"response.{response['status']}", "response": response}]

    @staticmethod
    def error(status):
        code = {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(status, "scripted")
        return {"error": {"type": "requests", "code": code, "message": _message(status)}}


class Chat:
    error = Responses.error

    @staticmethod
    def history(body):
        for message in body["messages"]:
            if message["role"] == "tool":
                yield TOOL_RESULT
            elif message["role"] == "user":
                yield from _texts(message["content"])

    @staticmethod
    def whole(model, move):
        if isinstance(move, Call):
            function = {"name": move.tool, "arguments": json.dumps(move.arguments)}
            message = {"tool_calls": [{"index": 0, "id": _id("call"), "type": "function", "function": function}]}
            stop = "tool_calls"
        else:
            message = {"content": move.text}
            stop = {"end": "stop", "refusal": "content_filter", "overflow": "length"}[move.stop]
        usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
        usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
        choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": stop}
        reply = {"id": _id("chat"), "object": "chat.completion", "created": 1, "model": model}
        return reply | {"choices": [choice], "usage": usage}

    @classmethod
    def events(cls, model, move):
        reply = cls.whole(model, move)
        reply["choices"][0]["delta"] = reply["choices"][0].pop("message")
        return [reply | {"object": "chat.completion.chunk"}, "[DONE]"]


class Gemini:
    @staticmethod
    def history(body):
        for message in body["contents"]:
            if message.get("role") != "model":
                yield from (TOOL_RESULT for part in message["parts"] if "functionResponse" in part)
                yield from _texts(message["parts"])

    @staticmethod
    def whole(model, move):
        if isinstance(move, Call):
            part, stop = {"functionCall": {"name": move.tool, "args": move.arguments}}, "STOP"
        else:
            part, stop = {"text": move.text}, {"end": "STOP", "refusal": "SAFETY", "overflow": "MAX_TOKENS"}[move.stop]
        usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
        usage["totalTokenCount"] = INPUT_TOKENS + OUTPUT_TOKENS
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": stop}
        return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": model}

    @classmethod
    def events(cls, model, move):
        return [cls.whole(model, move)]

    @staticmethod
    def error(status):
        name = {401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}.get(status, "UNKNOWN")
        return {"error": {"code": status, "message": _message(status), "status": name}}
