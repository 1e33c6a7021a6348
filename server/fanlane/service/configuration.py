"""The configuration that holds for a project, with the built-in agents and credentials beneath it."""

import hashlib
import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from fanlane.agents import catalogue
from fanlane.broker import credentials as built_in
from fanlane.config.combine import PROJECT_FILE, Combined, combine
from fanlane.config.file import ConfigFile, read_config
from fanlane.config.schema import Config
from fanlane.model.agent import AgentDefinition, command_agent
from fanlane.model.network import Credential, FromCommand, FromKeyring, FromVariable
from fanlane.service.consent import Consent
from fanlane.service.context import Context
from fanlane.service.start.gateways.payments import Payments
from fanlane.service.start.gateways.settings import AgentSettings
from fanlane.service.start.mcp.servers import McpServers

OWN_IMAGES = "podman-socket"
"""The kind of provider that builds its images itself, with the agents."""


@dataclass(frozen=True)
class Configuration:
    files: Combined
    payments: Payments
    agents: Mapping[str, AgentDefinition]
    tiers: Mapping[str, tuple[str, ...]]
    consent: Consent
    mcp: McpServers

    @cached_property
    def config(self) -> Config:
        config = self.files.config
        return config.model_copy(update={"include": [*config.include, *self.consent.include]})

    @property
    def credentials(self) -> Mapping[str, Credential]:
        return self.payments.credentials

    @property
    def asked(self) -> list[str]:
        """All that `trust` grants, a line each."""
        return [*self.files.widening, *(request.line for request in self.consent.requests)]

    @property
    def brings_agents(self) -> bool:
        """Whether the usual provider needs neither Node nor an agent on this machine."""
        name = self.files.config.provider
        table = self.files.config.providers.get(name)
        return sys.platform == "darwin" if name == "auto" else ((table and table.kind) or name) == OWN_IMAGES

    @property
    def is_waiting(self) -> bool:
        return bool(self.files.withheld or self.consent.waiting)

    @property
    def digest(self) -> str:
        """Changes with anything that `trust` would grant."""
        keys = [self.files.project.digest, *(request.key for request in self.consent.requests)]
        return hashlib.sha256("\n".join(keys).encode()).hexdigest()

    @property
    def notes(self) -> list[str]:
        asked = ", ".join(self.files.withheld)
        held = f"{PROJECT_FILE} asks for more than you have granted ({asked}). That has no effect until: fanlane trust"
        return [*([held] if asked else []), *self.consent.notes, *self.files.ignored]


def configuration(context: Context, root: Path | None) -> Configuration:
    user = read_config(context.config_file)
    project = read_config(root / PROJECT_FILE) if root else ConfigFile(Path(PROJECT_FILE), "", Config())
    trusted = bool(root and project.text and context.store.recall(root, "trusted-config") == project.digest)
    files = combine(user, project, trusted=trusted, home=context.environ["HOME"])
    credentials = {**built_in.BUILT_IN, **{name: _credential(files, name) for name in files.config.credentials}}
    agents = {**catalogue.BUILT_IN, **{name: _agent(files, name, credentials) for name in files.config.agents}}
    tiers = {**catalogue.DEFAULT_TIERS, **{name: tuple(lanes) for name, lanes in files.config.tiers.items()}}
    granted = json.loads((root and context.store.recall(root, "trusted-requests")) or "[]")
    pinned = [name for name, table in files.config.credentials.items() if table.hosts]
    settings = AgentSettings(context.environ, _down_to(context.cwd, root))
    payments = Payments(settings, credentials, pinned)
    may_install = sys.platform == "darwin" or any(
        (table.kind or name) == OWN_IMAGES for name, table in files.config.providers.items()
    )
    consent = Consent(root, context.environ, frozenset(granted), may_install)
    servers = McpServers(settings, {each.env for each in credentials.values()})
    return Configuration(files, payments, agents, tiers, consent, servers)


def _down_to(folder: Path, root: Path | None) -> tuple[Path, ...]:
    if root is None:
        return ()
    folder = folder.resolve()
    return tuple(each for each in (*reversed(folder.parents), folder) if each.is_relative_to(root)) or (root,)


def _credential(files: Combined, name: str) -> Credential:
    table, known = files.config.credentials[name], built_in.BUILT_IN.get(name)
    if known is None:
        if not (table.env and table.hosts):
            raise files.origin("credentials", name).error(
                ("credentials", name), "A credential needs `env`, a variable's name, and `hosts`, where its key may go."
            )
        known = Credential(name, table.env, ())
    credential = replace(known, hosts=tuple(table.hosts or known.hosts))
    if table.paths is not None or set(credential.hosts) != set(known.hosts):
        credential = replace(credential, paths=tuple(table.paths or ()))
    if table.env:
        credential = replace(credential, env=table.env, source=FromVariable())
    credential = replace(credential, subscription=built_in.subscriber(credential) is not None)
    if table.command:
        return replace(credential, source=FromCommand(table.command))
    if table.keyring:
        return replace(credential, source=FromKeyring(table.keyring.service, table.keyring.user))
    return credential


def _agent(files: Combined, name: str, credentials: Mapping[str, Credential]) -> AgentDefinition:
    table, file = files.config.agents[name], files.origin("agents", name)
    if table.acp:
        definition = AgentDefinition(name, "acp", tuple(table.acp))
    elif table.command:
        definition = command_agent(table.command, name)
    elif name in catalogue.BUILT_IN:
        definition = catalogue.BUILT_IN[name]
    else:
        raise file.error(("agents", name), 'An agent needs `acp = ["program", ...]` or `command = "..."`.')
    for wanted in table.credentials or ():
        if wanted not in credentials:
            raise file.error(("agents", name, "credentials"), f"There is no '{wanted}'. Add [credentials.{wanted}].")
    return replace(
        definition,
        credentials=definition.credentials if table.credentials is None else tuple(table.credentials),
        hosts=(*definition.hosts, *table.hosts),
        env={**definition.env, **table.env},
        model_args=definition.model_args if table.model_args is None else tuple(table.model_args),
    )
