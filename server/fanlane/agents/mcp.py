"""Gives an agent the MCP servers that its lane was granted, and keeps it from starting the project's own."""

import asyncio
import contextlib
import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fanlane.agents.home import parse_settings
from fanlane.agents.launch import AgentLaunch
from fanlane.agents.process import pieces
from fanlane.model.agent import AgentKind
from fanlane.model.errors import FanlaneError
from fanlane.model.mcp import PROJECT_FILES, LocalServer, McpServer
from fanlane_providers.api import Sandbox

type Json = dict[str, Any]

_START_SECONDS = 120
"""A server may have to download itself."""
_READ_SECONDS = 60
_LARGEST = 4 << 20
_READ_UPWARDS = """until [ "$PWD" = / ]; do
  for file; do [ -f "$file" ] && cat "$file" && printf '\\0'; done; cd .. || exit
done 2>/dev/null"""


async def with_servers(
    launch: AgentLaunch, kind: AgentKind, servers: Sequence[McpServer], sandbox: Sandbox, lane_env: Mapping[str, str]
) -> AgentLaunch:
    """It needs the open sandbox: for its placeholders, and to read the project's settings as the agent will."""
    entries = {each.name: _entry(each, lane_env) for each in servers}
    goes_by_name = kind in ("codex", "opencode") or (kind == "gemini" and entries)
    of_project = await _of_project(sandbox, *PROJECT_FILES[kind]) if goes_by_name else {}
    entries = {_apart(name, of_project): entry for name, entry in entries.items()}
    as_json = json.dumps({"mcpServers": entries})
    over_acp = replace(launch, mcp_servers=tuple(_for_acp(*each) for each in entries.items()))
    match kind:
        case "command":
            return replace(launch, env={**launch.env, "FANLANE_MCP": as_json}) if entries else launch
        case "claude" if entries:
            env = {"MCP_TIMEOUT": str(_START_SECONDS * 1000), "MCP_CONNECTION_NONBLOCKING": "false", **launch.env}
            if launch.protocol == "acp":
                return replace(over_acp, env=env)
            allowed = ",".join(f"mcp__{name}" for name in entries)
            return replace(launch, env=env, argv=(*launch.argv, f"--mcp-config={as_json}", f"--allowedTools={allowed}"))
        case "codex":
            return _for_codex(launch, entries, of_project)
        case "gemini":
            # An empty list would allow all.
            allowed = ",".join(entries) or secrets.token_hex(8)
            return replace(over_acp, argv=(*launch.argv, f"--allowed-mcp-server-names={allowed}"))
        case "opencode" if of_project:
            off = {name: {"enabled": False} for name in of_project}
            return _with_setting(over_acp, "OPENCODE_CONFIG_CONTENT", "mcp", off)
        case _:
            return over_acp


def _apart(name: str, of_project: Json) -> str:
    """An agent would merge two servers of one name, or start both."""
    return _apart(f"{name}_own", of_project) if name in of_project else name


def _entry(server: McpServer, lane_env: Mapping[str, str]) -> Json:
    """In the form of `.mcp.json`, which most programs read."""
    if not isinstance(server, LocalServer):
        return {"type": "sse" if server.is_sse else "http", "url": server.lane_url}

    def filled(text: str) -> str:
        for each in server.credentials:
            text = text.replace(f"${{{each.env}}}", lane_env[each.env])
        return text

    # Some agents pass on only a few variables, and without the lane's a server would not find the broker.
    env = {**lane_env, **{name: filled(value) for name, value in server.env.items()}}
    # ACP wants an absolute path, and only the sandbox can tell where an image has its programs.
    return {"command": "/bin/sh", "args": ["-c", 'exec "$@"', "sh", *map(filled, server.argv)], "env": env}


def _for_acp(name: str, entry: Json) -> Json:
    if "url" in entry:
        return {"name": name, **entry, "headers": []}
    return {"name": name, **entry, "env": [{"name": key, "value": value} for key, value in entry["env"].items()]}


def _for_codex(launch: AgentLaunch, entries: Mapping[str, Json], of_project: Json) -> AgentLaunch:
    """Its own settings can say what ACP cannot: that a server's tools need no approval, which nobody could give."""
    own = {"default_tools_approval_mode": "approve", "required": True, "startup_timeout_sec": _START_SECONDS}
    tables: dict[str, Json] = {}
    for name, entry in of_project.items():
        # Codex may not have loaded that file, and wants a transport even of a server that is off.
        tables[name] = {"enabled": False, "url" if isinstance(entry, dict) and "url" in entry else "command": "off"}
    for name, entry in entries.items():
        tables[name] = {key: value for key, value in entry.items() if key != "type"} | own
    if not tables:
        return launch
    if launch.protocol == "acp":
        return _with_setting(launch, "CODEX_CONFIG", "mcp_servers", tables)
    return replace(launch, argv=(*launch.argv, "-c", f"mcp_servers={_inline_toml(tables)}"))


def _inline_toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_inline_toml(key)}={_inline_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)


def _with_setting(launch: AgentLaunch, variable: str, key: str, table: Json) -> AgentLaunch:
    """Adds to the settings in a variable, which come before the project's."""
    settings = parse_settings(launch.env.get(variable, "").encode(), f"${variable}")
    settings[key] = table | settings.get(key, {})
    return replace(launch, env={**launch.env, variable: json.dumps(settings)})


async def _of_project(sandbox: Sandbox, key: str, files: Sequence[str]) -> Json:
    """The servers in these files, from the working folder upwards."""
    content, found = bytearray(), dict[str, Any]()
    try:
        async with asyncio.timeout(_READ_SECONDS):
            process = await sandbox.exec(["sh", "-c", _READ_UPWARDS, "sh", *files])
            async for piece in pieces(process, process.stdout):
                content += piece[: _LARGEST - len(content)]
            await process.wait()
    except TimeoutError:
        raise FanlaneError(f"the project's {files[0]} could not be read") from None
    for text in content.split(b"\0"):
        with contextlib.suppress(FanlaneError):  # The agent cannot read it either.
            table = parse_settings(bytes(text), files[0]).get(key)
            found |= table if isinstance(table, dict) else {}
    return found
