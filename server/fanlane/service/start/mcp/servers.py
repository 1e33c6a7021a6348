"""The user's own MCP servers, by name."""

import re
from collections.abc import Collection
from functools import cached_property

from fanlane.model.errors import UsageError
from fanlane.model.text import one_line
from fanlane.service.start.gateways.settings import AgentSettings
from fanlane.service.start.mcp.definitions import Definition, own_definitions, project_names
from fanlane.service.start.mcp.remote import remote_secrets
from fanlane.service.start.mcp.secrets import secrets_of
from fanlane.service.start.request import unknown

_LONG_PASSWORD = 16
"""A shorter one is likely a development database's, which the project's own files have too."""


def lane_name(name: str) -> str:
    """It becomes part of an address, and of the names of tools."""
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)


class McpServers:
    """It reads the agents' settings only once it is asked something."""

    def __init__(self, settings: AgentSettings, variables: Collection[str]) -> None:
        """`variables` are those that the user's credentials name."""
        self._settings, self.variables = settings, variables
        self.root = settings.project[0] if settings.project else settings.home

    @cached_property
    def _read(self) -> tuple[list[Definition], list[str]]:
        return own_definitions(self._settings)

    @cached_property
    def own(self) -> dict[str, Definition]:
        """By the name that each has in a lane."""
        found: dict[str, Definition] = {}
        for each in self._read[0]:
            found.setdefault(lane_name(each.name), each)
        return {name: each for name, each in found.items() if name}

    @cached_property
    def of_project(self) -> dict[str, str]:
        """The names that only the project defines, each with its file."""
        named = ((lane_name(name), file) for name, file in project_names(self._settings).items())
        return {name: file for name, file in named if name not in self.own}

    def named(self, text: str) -> Definition:
        name = lane_name(text.strip())
        if name in self.own:
            return self.own[name]
        if errors := self._read[1]:
            raise UsageError(f"The MCP server '{one_line(text, 60)}' was not found. {errors[0]}")
        fix = "Add it to your own agent's settings, as with `claude mcp add`."
        if file := self.of_project.get(name):
            raise UsageError(
                f"The MCP server '{one_line(text, 60)}' is defined only in {file}, and a project's file cannot give "
                f"lanes a server. {fix}"
            )
        raise unknown("MCP server", text, self.own, "Name each by itself." if "," in text else fix)

    @cached_property
    def secrets(self) -> list[tuple[str, str]]:
        """Those of every server, granted or not, each with a name for it."""
        return [(value, f"mcp-{lane_name(each.name)}") for each in self._read[0] for value in self._guarded(each)]

    def _guarded(self, definition: Definition) -> list[str]:
        if definition.url:
            return remote_secrets(definition)
        found = secrets_of(definition, self.variables)
        return [each.value for each in found if not each.is_password or len(each.value) >= _LONG_PASSWORD]
