"""What this machine can run: sandboxes and agents."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fanlane.agents import recipes
from fanlane.agents.image import BASE_IMAGE, LANE_IMAGE, build_image, check_name
from fanlane.broker.proxy import with_proxy
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.network import Upstream
from fanlane.model.text import one_line, printable
from fanlane.runner.images import built
from fanlane.runner.providers import backend_of, load_provider, provider_folder
from fanlane.service.configuration import Configuration, configuration
from fanlane.service.context import Context
from fanlane.service.start.agents import AgentResolver, Availability
from fanlane.service.start.lane_images import project_toolchain
from fanlane.service.start.providers import (
    backends,
    check_providers,
    choice_on,
    named_image,
    provider_names,
)
from fanlane.workspace.project import find_project
from fanlane_providers import host_checks, registry
from fanlane_providers.api import KeepingImages, Probe, ProviderError
from fanlane_providers.conformance.results import Result


@dataclass(frozen=True)
class Examined:
    name: str
    kind: str
    probe: Probe
    results: tuple[Result, ...] = ()

    @property
    def is_sound(self) -> bool:
        return self.probe.usable and all(result.outcome != "failed" for result in self.results)


def examine_providers(
    context: Context, names: Sequence[str] = (), verifying: Callable[[str, Result], None] | None = None
) -> list[Examined]:
    """Really starts a sandbox on each. `verifying` asks for the conformance checks, and is told of each."""
    configured = configuration_here(context)
    check_providers(configured, names)
    chosen = (
        each for name in names or provider_names(configured) for each in (registry.AUTO if name == "auto" else [name])
    )
    known, wanted = backends(configured), list(dict.fromkeys(chosen))
    context.home.make()

    async def probe(name: str) -> Examined:
        backend, folder = backend_of(known, name), provider_folder(context.home, known, name)
        return Examined(name, backend.kind, await registry.probe_afresh(backend.kind, folder, backend.options))

    async def prove(found: Examined, report: Callable[[str, Result], None]) -> Examined:
        from fanlane_providers.conformance.suite import verify

        name, named = found.name, named_image(configured, found.name, found.probe)
        try:
            choice = await asyncio.to_thread(choice_on, context, configured, name, found.probe, named)
            provider, folder = load_provider(context.home, known, name), provider_folder(context.home, known, name)
            image, recipe = choice.image, choice.recipe
            if image and recipe and isinstance(provider, KeepingImages) and not await provider.find_image(image):
                context.warn("Building the lanes' image first, which takes a few minutes.")
                await built(provider, image, recipe, lambda _: None)
            return replace(found, results=await verify(provider, folder, image, report=partial(report, name)))
        except (ProviderError, FanlaneError) as error:
            return replace(found, results=(Result("start", "failed", one_line(str(error), 400)),))

    async def examine() -> list[Examined]:
        probed = await asyncio.gather(*map(probe, wanted))
        return [await prove(each, verifying) if verifying and each.probe.usable else each for each in probed]

    return asyncio.run(examine())


def advice(examined: Sequence[Examined], *, suggest: bool) -> Iterator[str]:
    """With `suggest`, `examined` are all the providers, and one is named for each threat."""
    for found in examined:
        yield from (one_line(f"{found.name}: {warning}", 600) for warning in found.probe.warnings)
    for obstacle in host_checks.obstacles():
        yield f"Note: {obstacle.problem}. {obstacle.fix}"
    sound = {found.kind: found for found in examined if found.is_sound}
    for each in host_checks.suggest({kind: found.probe for kind, found in sound.items()}) if suggest else ():
        answer = f"{sound[each.provider].name}, since {each.reason}." if each.provider else each.reason
        yield f"Against {each.threat}: {answer}"


def build_lane_image(context: Context, agents: Sequence[str], base: str | None, name: str | None) -> str:
    agents, name, configured = agents or ("claude", "codex"), name or LANE_IMAGE, configuration_here(context)
    if not configured.brings_agents:
        build_image(agents, base or BASE_IMAGE, name, context.environ)
        return name
    for each in filter(None, (base, name)):
        check_name(each)
    chosen = registry.AUTO[0] if configured.config.provider == "auto" else configured.config.provider
    provider = load_provider(context.home, backends(configured), chosen)
    assert isinstance(provider, KeepingImages)
    toolchain = recipes.toolchain(base) if base else project_toolchain(configured)
    asyncio.run(
        built(provider, name, recipes.with_agents(toolchain, agents), lambda line: context.warn(printable(line)))
    )
    return name


def configuration_here(context: Context) -> Configuration:
    """Outside any project, it is the user's alone."""
    root: Path | None
    try:
        root = find_project(context.cwd).root
    except UsageError:
        root = None
    return configuration(context, root)


def agents(context: Context) -> list[Availability]:
    return list(AgentResolver(context, configuration_here(context)).availability())


def upstream_of(context: Context) -> Upstream:
    """How a run's broker would reach the world."""
    files = configuration_here(context).files
    return with_proxy(Upstream(files.config.network.routes, files.ca_file, files.config.network.proxy), context.environ)
