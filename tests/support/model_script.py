"""Reads the script in a conversation, and picks the scripted model's next move. model_api.py describes the language."""

import json
import re
import shlex
from dataclasses import dataclass

AGENTS = ("opencode", "claude", "codex", "gemini")

TOOL_RESULT = object()
"""Stands in a history, among the texts of the user's messages, for the result of one call."""

_STEP = re.compile(
    r"<<(?:([\w./-]+): *)?(edit|write|run|escape|search|mcp|ask|plan|say|loop|hang|fail|refuse|overflow)"
    r"\b *(.*?)>>(?!>)",
    re.DOTALL,
)


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: dict | str


@dataclass(frozen=True)
class Say:
    text: str
    stop: str = "end"


@dataclass(frozen=True)
class Fail:
    status: int
    message: str | None = None


@dataclass(frozen=True)
class Hang:
    pass


def next_move(history, tools, agent, model):
    steps, taken = [], 0
    for entry in history:
        if entry is TOOL_RESULT:
            taken += 1
        elif found := _STEP.findall(entry):
            steps, taken = found, 0
    moves = []
    for who, verb, rest in steps:
        if who == agent if who in AGENTS else who in model:
            moves += _moves(verb, rest, tools, taken)
    for index, move in enumerate(moves):
        if index == taken or not isinstance(move, Call):
            return move
    return Say("Done.")


def _moves(verb, rest, tools, taken):
    match verb:
        case "edit":
            return _edit(tools, *shlex.split(rest))
        case "write":
            return [_write(tools, *shlex.split(rest))]
        case "run" | "escape":
            return [_run(tools, rest, escape=verb == "escape")]
        case "search":
            return [_search(tools, rest)]
        case "mcp":
            server, tool, arguments = rest.split(maxsplit=2)
            return [_mcp(tools, server, tool, json.loads(arguments))]
        case "ask":
            return [_ask(tools, *shlex.split(rest))]
        case "plan":
            return _plan(shlex.split(rest))
        case "loop":
            # Each differs, since agents stop a model that repeats itself.
            return [_run(tools, f"echo round {number}") for number in range(taken + 1)]
        case "say":
            return [Say(rest)]
        case "refuse":
            return [Say("I cannot help with that.", "refusal")]
        case "overflow":
            return [Say("To begin with,", "overflow")]
        case "fail":
            return [Fail(int(rest))]
        case "hang":
            return [Hang()]


def _edit(tools, path, old, new):
    change = {"file_path": path, "old_string": old, "new_string": new}
    if "Edit" in tools:
        return [Call("Read", {"file_path": path}), Call("Edit", change)]
    if "edit" in tools:
        return [Call("read", {"filePath": path}), Call("edit", {"filePath": path, "oldString": old, "newString": new})]
    if "replace" in tools:
        return [Call("replace", change | {"instruction": "Replace the line."})]
    return [_patch(tools, f"*** Update File: {path}\n@@\n-{old}\n+{new}")]


def _write(tools, path, line):
    for tool, key in (("Write", "file_path"), ("write", "filePath"), ("write_file", "file_path")):
        if tool in tools:
            return Call(tool, {key: path, "content": f"{line}\n"})
    return _patch(tools, f"*** Add File: {path}\n+{line}")


def _patch(tools, change):
    patch = f"*** Begin Patch\n{change}\n*** End Patch"
    if "apply_patch" in tools:
        return Call("apply_patch", patch if tools["apply_patch"].get("type") == "custom" else {"patchText": patch})
    if "exec" in tools:
        return Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")
    return _run(tools, f"apply_patch <<'PATCH'\n{patch}\nPATCH")


def _run(tools, command, escape=False):
    if "Bash" in tools:
        return Call("Bash", {"command": command} | ({"dangerouslyDisableSandbox": True} if escape else {}))
    for tool in ("bash", "run_shell_command"):
        if tool in tools:
            return Call(tool, {"command": command, "description": "Run a command"})
    arguments = {"cmd": command, "yield_time_ms": 30_000}
    if escape:
        arguments |= {"sandbox_permissions": "require_escalated", "justification": "It needs more."}
    if "exec_command" in tools:
        return Call("exec_command", arguments)
    wait = '// @exec: {"yield_time_ms": 120000}'
    return Call("exec", f"{wait}\ntext(await tools.exec_command({json.dumps(arguments)}))")


def _search(tools, query):
    for tool in ("WebSearch", "google_web_search"):
        if tool in tools:
            return Call(tool, {"query": query})
    arguments = {"search_query": [{"q": query}]}
    if "web__run" in str(tools.get("exec")):
        return Call("exec", f"text(await tools.web__run({json.dumps(arguments)}))")
    return Say("I have no tool to search.")


def _mcp(tools, server, tool, arguments):
    for name in (f"mcp_{server}_{tool}", f"{server}_{tool}"):
        if name in tools:
            return Call(name, arguments)
    if "exec" in tools:
        wait = '// @exec: {"yield_time_ms": 120000}'
        return Call("exec", f"{wait}\ntext(await tools.mcp__{server}__{tool}({json.dumps(arguments)}))")
    return Call(f"mcp__{server}__{tool}", arguments)


def _plan(steps):
    return [Call("TaskCreate", {"subject": step, "description": step}) for step in steps]


def _ask(tools, text, *labels):
    if "request_user_input_async" in tools:
        return Call("request_user_input_async", {"questions": [{"title": text, "options": labels}]})
    if "AskUserQuestion" in tools:
        options = [{"label": label, "description": label} for label in labels]
        question = {"question": text, "header": "Choice", "options": options, "multiSelect": False}
        return Call("AskUserQuestion", {"questions": [question]})
    return Say(f"I have no tool to ask: {text}")
