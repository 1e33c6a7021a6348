"""Grants the servers that a run names, and reads them afresh for each later turn."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from fanlane.agents.locate import search_folders
from fanlane.model.errors import FanlaneError, UsageError, again
from fanlane.model.keys import Keys
from fanlane.model.lane import LaneSpec
from fanlane.model.mcp import LocalServer, McpGrant, McpServer, RemoteServer
from fanlane.model.run import Settings
from fanlane.model.text import one_line
from fanlane.service.configuration import Configuration
from fanlane.service.context import Context
from fanlane.service.start.mcp.definitions import Definition
from fanlane.service.start.mcp.local import Machine, downloader, local_server
from fanlane.service.start.mcp.remote import remote_server
from fanlane.service.start.mcp.servers import lane_name

_MOST_NAMED = 5


def availability(context: Context, configured: Configuration) -> Iterator[tuple[str, bool, str]]:
    """Each server's name, whether it can be granted, and what it is or why not."""
    for name, definition in configured.mcp.own.items():
        try:
            grant, _ = _resolved(context, configured, definition, in_images=configured.brings_agents)
        except FanlaneError as error:
            yield name, False, str(error)
        else:
            tool = not definition.url and downloader(definition, configured.mcp.root)
            yield name, True, f"{grant.what}; from {grant.origin}" + ("; needs the registries" if tool else "")


def with_servers(
    context: Context, configured: Configuration, names: Sequence[str], lanes: Sequence[LaneSpec], settings: Settings
) -> tuple[tuple[LaneSpec, ...], list[str]]:
    """The lanes with these servers, and notes on them and on those left out."""
    grants, notes = dict[str, McpGrant](), list[str]()
    for definition in map(configured.mcp.named, names):
        grant, server = _resolved(context, configured, definition, in_images=_are_in_images(lanes))
        subject = _subject(definition)
        if grant.hosts and settings.preset == "none":
            raise UsageError(
                f"With no network, the MCP server '{grant.name}' cannot reach {grant.hosts[0]}.",
                again("Let lanes reach it", network="model"),
            )
        if isinstance(server, RemoteServer) and server.is_sse and any(map(_is_codex, lanes)):
            raise UsageError(f"{subject} speaks SSE, which Codex does not. Give its HTTP address, or leave Codex out.")
        tool = isinstance(server, LocalServer) and downloader(definition, configured.mcp.root)
        if tool and settings.preset != "registries":
            need = f"{subject} is downloaded by {tool} as it starts, so lanes need its registry."
            if not (settings.keyless.hosts or settings.keyless.ports) or settings.preset == "github":
                fix = "They do not if you install it, and name its program in your agent's settings."
                raise UsageError(f"{need} {fix}", again("Let lanes reach your registries", network="registries"))
            notes.append(f"{need} It fails unless that is among the allowed hosts.")
        grants[grant.name] = grant
    if names or not all(lane.agent == "command" for lane in lanes):
        notes += _left_out(configured, grants)
    return tuple(replace(lane, mcp=tuple(grants.values())) for lane in lanes), list(dict.fromkeys(notes))


def read_servers(
    context: Context, configured: Configuration, lanes: Sequence[LaneSpec], guarded: Keys
) -> dict[str, McpServer]:
    """With today's secrets. Anything else that has changed since the grant is refused, as it was never shown."""
    servers = {}
    for grant in dict.fromkeys(each for lane in lanes for each in lane.mcp):
        definition = configured.mcp.named(grant.name)
        now, servers[grant.name] = _resolved(context, configured, definition, in_images=_are_in_images(lanes))
        if (now.what, now.hosts) != (grant.what, grant.hosts):
            raise FanlaneError(
                f"{_subject(definition)} has changed since it was granted ({grant.what}). "
                "Put your settings back as they were, or start a new run."
            )
        if isinstance(server := servers[grant.name], LocalServer):
            fix = "Give it a variable of its own, named as in its [credentials] table."
            guarded.refuse_in(_subject(definition), "\n".join([*server.argv, *server.env.values()]), fix)
    return servers


def check_reachable(context: Context, servers: Iterable[McpServer], settings: Settings) -> None:
    """Only a server can tell that it wants OAuth, and lanes should not spend on a task without its tools."""
    for server in servers:
        if isinstance(server, RemoteServer):
            from fanlane.broker.key_trial import try_server

            try_server(server, settings.upstream, context.environ)


def _resolved(
    context: Context, configured: Configuration, definition: Definition, *, in_images: bool
) -> tuple[McpGrant, McpServer]:
    name, subject = lane_name(definition.name), _subject(definition)
    if definition.problem:
        raise UsageError(f"{subject} {definition.problem}")
    if definition.url:
        return remote_server(definition, name, subject)
    machine = Machine(
        context.environ,
        configured.mcp.root,
        [Path(os.path.normpath(each)) for each in (*configured.files.mounts, *configured.consent.mounts)],
        list(configured.credentials.values()),
        configured.mcp.variables,
        None if in_images else search_folders(context.environ, context.home.adapters),
    )
    return local_server(definition, name, subject, machine)


def _left_out(configured: Configuration, granted: Iterable[str]) -> list[str]:
    own = configured.mcp.own.items()
    # The user's agent may well have `fanlane mcp`, which is of no use in a lane.
    yours = [name for name, each in own if each.is_on and name not in granted and name != "fanlane"]
    parts = [f"{_listed(yours)} (yours, to be granted by name)"] if yours else []
    if theirs := list(configured.mcp.of_project):
        parts.append(f"{_listed(theirs)} (the project's)")
    return [f"MCP servers left out: {'; '.join(parts)}."] if parts else []


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(one_line(name, 40) for name in names[:_MOST_NAMED]) + more


def _subject(definition: Definition) -> str:
    return f"The MCP server '{one_line(definition.name, 60)}' in {definition.file}"


def _are_in_images(lanes: Sequence[LaneSpec]) -> bool:
    return all(lane.image and not (lane.installed and lane.installed.programs) for lane in lanes)


def _is_codex(lane: LaneSpec) -> bool:
    return lane.installed is not None and lane.installed.definition.kind == "codex"
