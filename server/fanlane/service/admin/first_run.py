"""What stands between an installed server and a first run."""

import os
from dataclasses import dataclass, replace
from typing import Literal

from fanlane.agents.catalogue import NODE, TITLES
from fanlane.agents.install import find_npm
from fanlane.agents.locate import search_folders
from fanlane.ecosystems.places import keys_folder, node_folder
from fanlane.model.errors import FanlaneError, NextStep, instead
from fanlane.service.admin import keys
from fanlane.service.admin.installing import sandbox_command
from fanlane.service.admin.machine import configuration_here
from fanlane.service.configuration import Configuration
from fanlane.service.context import Context
from fanlane.service.start.agents import AgentResolver, Availability
from fanlane.service.start.providers import sandbox_choices
from fanlane.service.start.request import Request


@dataclass(frozen=True)
class Step:
    id: Literal["sandbox", "node", "agent", "key", "demo"]
    title: str
    done: bool
    detail: str
    ways: tuple[NextStep, ...] = ()
    accounts: tuple[keys.Account, ...] = ()
    """Those for which a key can be given."""


@dataclass(frozen=True)
class FirstRun:
    ready: bool
    steps: tuple[Step, ...]


def first_run(context: Context) -> FirstRun:
    configured = configuration_here(context)
    in_images: frozenset[str] | None = None
    try:
        choices = sandbox_choices(context, configured, Request(task=""))
        in_images = frozenset.intersection(*(each.agents for each in choices))
        sandbox = Step("sandbox", "Install a sandbox", True, f"Lanes run in {choices[0].provider}.")
    except FanlaneError as error:
        ways = (instead("Install a sandbox", "install", agent="sandbox"),) if sandbox_command(context) else ()
        sandbox = Step("sandbox", "Install a sandbox", False, str(error), ways)
    found = list(AgentResolver(context, configured, in_images=in_images).availability())
    installed = [each.name for each in found if each.is_installed]
    node, agent = _node(context, installed), _agent(found)
    if configured.brings_agents:
        node, agent = (replace(each, detail="The first run builds an image that has it.") for each in (node, agent))
    steps = (sandbox, node, agent, _key(context, configured, found), _demo(context))
    return FirstRun(sandbox.done and any(each.usable for each in found), steps)


def stamp(context: Context) -> tuple[int, ...]:
    """Changes when any process stores or forgets a key, or installs Node or an agent."""
    paths = (keys_folder(context.environ), node_folder(context.environ), context.home.adapters / "package.json")
    return tuple(os.stat(path).st_mtime_ns if os.path.exists(path) else 0 for path in paths)


def _node(context: Context, installed: list[str]) -> Step:
    title, ways = "Install Node", (instead(f"Install Node {NODE}", "install", agent="node"),)
    try:
        node, _ = find_npm(NODE, "an agent", search_folders(context.environ, context.home.adapters))
    except FanlaneError:
        if installed:
            return Step("node", title, True, "Your agents have what they need.")
        detail = f"Agents are installed with Node {NODE}. fanlane can keep one of its own, apart from your projects'."
        return Step("node", title, False, detail, ways)
    return Step("node", title, True, f"Found {node}.")


def _agent(found: list[Availability]) -> Step:
    installed = [TITLES.get(each.name, each.name) for each in found if each.is_installed]
    lacking = [each for each in found if not each.is_installed and not each.is_absent]
    said = [f"Found {', '.join(installed)}."] * bool(installed) + [each.detail for each in lacking]
    ways = {way.title: way for each in (*lacking, *found) if not each.is_installed for way in each.ways}
    detail = " ".join(said) or "No coding agent is installed yet."
    return Step("agent", "Install an agent", bool(installed), detail, tuple(ways.values()))


def _key(context: Context, configured: Configuration, found: list[Availability]) -> Step:
    installed = {each.name for each in found if each.is_installed}
    paying = [each for each in keys.accounts(context, configured) if each.agents]
    fitting = [each for each in paying if installed.intersection(each.agents)] if installed else paying
    keyed = [f"{each.address}, from {each.source}" for each in fitting if each.source]
    done = any(each.usable for each in found) if installed else bool(keyed)
    if done:
        detail = f"A key for {'; for '.join(keyed)}." if keyed else "Your agent needs no key."
    elif installed and not fitting:
        detail = next(each.detail for each in found if each.is_installed)
    else:
        detail = "An API key pays for an agent's model. It goes only to that model's host, and no lane sees it."
    offered = sorted((each for each in fitting if each.takes_login), key=lambda each: each.source is not None)
    return Step("key", "Give an API key", done, detail, accounts=tuple(offered))


def _demo(context: Context) -> Step:
    detail = "Three scripted lanes on a sample project, with real sandboxes, tests and hunks. It needs no key."
    done = any(context.home.cache.glob("demo-*"))
    return Step("demo", "Try the demo", done, detail, (instead("Run the demo", "demo"),))
