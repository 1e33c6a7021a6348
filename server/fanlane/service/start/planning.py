"""Resolves a request into lanes and settings. Nothing is spent, and nothing is stored."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast, get_args

from fanlane.agents.image import in_image
from fanlane.broker.credentials import payer
from fanlane.broker.presets import grants
from fanlane.broker.proxy import with_proxy
from fanlane.broker.registries import cargo_sources
from fanlane.broker.stored_keys import check_not_shown
from fanlane.model.attachment import Attachment
from fanlane.model.errors import FanlaneError, UsageError, again
from fanlane.model.lane import LaneSpec
from fanlane.model.network import FromVariable, NetworkPolicy, Preset, Price, Upstream, check_host, check_port
from fanlane.model.preview import App
from fanlane.model.quantities import dollars, size
from fanlane.model.run import Settings
from fanlane.model.snapshot import Project, Snapshot
from fanlane.model.spending import Spending
from fanlane.model.text import shown_path
from fanlane.runner.preamble import REQUEST
from fanlane.service.configuration import Configuration, configuration
from fanlane.service.confirming import fingerprint
from fanlane.service.context import Context
from fanlane.service.previews.choosing import chosen_app
from fanlane.service.start.agents import MOST_LANES, AgentResolver, Worker
from fanlane.service.start.attachments import gathered
from fanlane.service.start.gating import without_ports
from fanlane.service.start.mcp.granting import with_servers
from fanlane.service.start.modules import for_modules, with_module
from fanlane.service.start.providers import backends, sandbox_choices, settings_on
from fanlane.service.start.referee import with_referee
from fanlane.service.start.request import Request, checked_prompt, unknown, with_template
from fanlane.service.start.spending import spending_of
from fanlane.workspace.outside.variables import shared_variables
from fanlane.workspace.project import find_project

PRESETS: tuple[str, ...] = get_args(Preset.__value__)
_AGENT_MEMORY, _COMMAND_MEMORY, _BROWSER_MEMORY = 700 << 20, 200 << 20, 600 << 20
"""About what one lane takes, for sizing the queue."""
_WITH_NETWORK = again("Let lanes reach their model", network="model")


@dataclass(frozen=True)
class RunPlan:
    request: Request
    project: Project
    configuration: Configuration
    lanes: tuple[LaneSpec, ...]
    settings: Settings
    notes: tuple[str, ...]
    attachments: tuple[Attachment, ...] = ()
    spending: Spending = Spending()  # noqa: RUF009
    app: App | None = None
    """What is photographed."""
    referee: LaneSpec | None = None
    """The one that may start by itself."""

    @property
    def specs(self) -> tuple[LaneSpec, ...]:
        """Everyone whose key the runner needs."""
        return (*self.lanes, self.referee) if self.referee else self.lanes

    @property
    def include(self) -> tuple[str, ...]:
        return (*self.configuration.config.include, *self.request.include)

    @property
    def detects_check(self) -> bool:
        return not self.request.plan and self.request.check is None and self.configuration.config.check is None

    def fingerprint(self, snapshot: Snapshot) -> str:
        """Who works, who pays, and what they get and may reach. Lanes get the files as they are at the start."""
        return fingerprint(
            self.project.root, self.specs, self.settings, snapshot.included, self.attachments, self.app, self.spending
        )


def plan_run(context: Context, request: Request, attached: Sequence[Attachment] = ()) -> RunPlan:
    request = request.model_copy(update={"task": checked_prompt(request.task)})
    attachments = gathered(context, request.attach, attached)
    if request.plan and request.direct:
        raise UsageError("A lane that plans must not write to your files.", again("Plan on a copy", direct=None))
    project = find_project(context.cwd)
    configured = configuration(context, project.root)
    request = with_template(request, configured.config)
    matrix = sandbox_choices(context, configured, request, modules=True)
    are_modules = any(each.modules_only for each in matrix)
    request, shell, of_modules = (
        for_modules(context, configured, request, matrix) if are_modules else (request, None, [])
    )
    resolver = AgentResolver(
        context, configured, request.credentials, frozenset.intersection(*(each.agents for each in matrix))
    )
    workers, notes = resolver.deal(request)
    has_agents = any(worker.installed.mode != "command" for worker in workers)
    matrix = [each.for_agents(worker.installed.definition.kind for worker in workers) for each in matrix]
    settings = shared_settings(context, configured, request, has_agents=has_agents)
    settings = settings_on(
        matrix, settings, sizes_queue=has_agents and not (request.parallel or configured.config.parallel)
    )
    settings, of_ports = without_ports(settings, request)
    notes = [*notes, *of_ports]
    budget = configured.config.budget if request.budget is None else dollars(request.budget)
    resolver.check_named(workers)
    policies = [_policy(resolver, worker, workers, settings, budget) for worker in workers]
    lanes = tuple(
        LaneSpec(
            agent=worker.installed.definition.name,
            installed=in_image(worker.installed.definition) if worker.is_among(choice.agents) else worker.installed,
            provider=choice.provider,
            model=worker.model,
            image=choice.image,
            credential=worker.slot,
            payers=tuple(payer(configured.credentials[each.name], context.environ) for each in policy.credentials),
            policy=replace(policy, web_search=configured.config.network.web_search),
        )
        for worker, policy in zip(workers, policies, strict=True)
        for choice in matrix
    )
    if are_modules:
        lanes, notes = tuple(with_module(context, lane, shell) for lane in lanes), [*notes, *of_modules]
    if len(lanes) > MOST_LANES:
        raise UsageError(f"That makes {len(lanes)} lanes, and a run has at most {MOST_LANES}. Ask for fewer.")
    if request.direct and (len(lanes) > 1 or request.revision or request.setup or request.keep_sandbox):
        raise UsageError(
            "A direct run is one turn of one lane on your files as they are. "
            "Name one agent, and no commit, setup command or kept sandbox.",
            again("Work on copies", direct=None),
        )
    spending = spending_of(configured, request, lanes)
    if settings.browser:
        from fanlane.service.start.browser import check_browser

        check_browser(context, lanes, settings)
    app, of_app = chosen_app(context, project, configured, request, lanes, settings)
    notes = [*notes, *of_app]
    lanes, of_servers = with_servers(context, configured, request.mcp, lanes, settings)
    plan = RunPlan(
        request,
        project,
        configured,
        lanes,
        settings,
        (*configured.notes, *notes, *of_servers),
        attachments,
        spending,
        app,
    )
    return with_referee(context, plan)


def _policy(
    resolver: AgentResolver, worker: Worker, workers: Sequence[Worker], settings: Settings, budget: float | None
) -> NetworkPolicy:
    granted = resolver.granted(worker, workers)
    if settings.preset == "none":
        if granted:
            raise UsageError(f"With no network, the key '{granted[0].name}' cannot be used.", _WITH_NETWORK)
        return settings.keyless
    for index, one in enumerate(granted):
        if clash := next((other for other in granted[:index] if other.env == one.env), None):
            raise UsageError(f"The credentials '{clash.name}' and '{one.name}' both use {one.env}. Grant one of them.")
    hosts = (*settings.keyless.hosts, *worker.installed.definition.hosts)
    # These stay out of the store: a command's text, or a header, can hold a key.
    credentials = tuple(replace(each, source=FromVariable(), headers={}) for each in granted)
    return NetworkPolicy(tuple(dict.fromkeys(hosts)), credentials, settings.keyless.ports, budget)


def shared_settings(context: Context, configured: Configuration, request: Request, *, has_agents: bool) -> Settings:
    config, files = configured.config, configured.files
    preset = request.network or config.network.preset or "model"
    if preset not in PRESETS:
        raise unknown("network setting", preset, PRESETS)
    hosts, ports = tuple(map(check_host, request.allow_hosts)), tuple(map(check_port, request.allow_ports))
    if preset == "none" and (hosts or ports):
        raise UsageError("With no network, no host or port can be allowed.", _WITH_NETWORK)
    granted = grants(cast(Preset, preset), context.environ)
    if preset != "none":
        hosts, ports = (*granted.hosts, *config.network.allow, *hosts), (*granted.ports, *config.network.ports, *ports)
    if files.ca_file:
        _check_roots(configured, files.ca_file)
    for path in files.mounts:
        if not path.exists():
            raise UsageError(f"`mounts` names {shown_path(str(path))}, which does not exist. Correct the config.")
        check_not_shown(path, context.environ)
    for option, command in (("test", request.check or None), ("setup", request.setup)):
        if command is not None and (not command.strip() or "\0" in command):
            raise UsageError(f"The {option} command is empty, or is not text. Give one, or leave the option out.")
    if request.parallel is not None and request.parallel < 1:
        raise UsageError(f"{request.parallel} lanes cannot run at once. Give 1 or more.")
    given = request.check_options()
    prices = {model: Price(**price.model_dump()) for model, price in config.prices.items()}
    upstream = Upstream({**granted.routes, **config.network.routes}, files.ca_file, config.network.proxy, (), prices)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    fitting = max(4, memory // _AGENT_MEMORY) if has_agents else max(16, memory // _COMMAND_MEMORY)
    if request.browser:
        fitting = max(2, memory // (_AGENT_MEMORY + _BROWSER_MEMORY))
    return Settings(
        time_limit=given.time_limit or config.time_limit,
        memory=given.memory or config.memory,
        disk=config.disk if request.disk is None else size(request.disk),
        processes=config.processes,
        cpus=config.cpus,
        parallel=request.parallel or config.parallel or fitting,
        preset=preset,
        keyless=NetworkPolicy(tuple(dict.fromkeys(hosts)), (), tuple(dict.fromkeys(ports))),
        upstream=with_proxy(upstream, context.environ),
        env=granted.env,
        home_files={
            **(cargo_sources(context.environ) if configured.consent.needs.uses_cargo else {}),
            **granted.home_files,
        },
        mounts=tuple(Path(os.path.normpath(path)) for path in (*files.mounts, *configured.consent.mounts)),
        variables=shared_variables(context.environ),
        siblings=configured.consent.siblings,
        linked=configured.consent.linked,
        check=None if request.plan else (config.check if request.check is None else request.check) or None,
        preamble=REQUEST if config.preamble is True else (config.preamble or "").replace("\r\n", "\n").strip(),
        plan=request.plan,
        browser=request.browser,
        setup=None if request.direct else request.setup or config.setup,
        ask=config.ask if request.ask is None else request.ask,
        direct=request.direct,
        backends=backends(configured),
        publish=tuple(dict.fromkeys(map(check_port, request.publish))),
        keep_sandbox=request.keep_sandbox,
        cross_tests=config.cross_tests if request.cross_tests is None else request.cross_tests,
    )


def _check_roots(configured: Configuration, path: Path) -> None:
    from fanlane.broker.certificates import read_roots

    try:
        read_roots(path)
    except FanlaneError as error:
        raise configured.files.user.error(("network", "ca_file"), str(error)) from None
