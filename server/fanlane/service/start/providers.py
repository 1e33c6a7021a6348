"""Where lanes run: providers by the user's names for them, each proved usable, with its image."""

import asyncio
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from fanlane.agents.catalogue import BUILT_IN
from fanlane.agents.image import EVERY_AGENT, LANE_IMAGE, agents_in
from fanlane.model.errors import FanlaneError, UsageError, again
from fanlane.model.images import Install, Recipe
from fanlane.model.run import ProviderSpec, Settings
from fanlane.runner.providers import load_provider
from fanlane.service.configuration import Configuration
from fanlane.service.context import Context
from fanlane.service.start.lane_images import Base, base_for
from fanlane.service.start.request import Request, unknown
from fanlane_providers import registry
from fanlane_providers.api import GivingGpu, KeepingImages, Probe, ProviderError

_ON_PODMAN = again("Use Podman", providers=["podman"])
_LANE_MEMORY = 700 << 20


@dataclass(frozen=True)
class SandboxChoice:
    provider: str
    image: str | None
    agents: frozenset[str] = frozenset()
    """The agents that the image has installed, or will have."""
    base: Base | None = None
    """With one, `for_agents` decides on the image."""
    recipe: Recipe | None = None
    is_foreign: bool = False
    """Whether its lanes install their own dependencies."""
    memory: int | None = None
    is_remote: bool = False
    modules_only: bool = False
    gpu: str = ""
    """What its lanes would get, if a GPU was asked for."""

    def for_agents(self, kinds: Iterable[str]) -> "SandboxChoice":
        if self.base is None:
            return self
        image, recipe = self.base.image(frozenset(kinds).intersection(BUILT_IN))
        return replace(self, image=image, recipe=recipe)


def settings_on(matrix: Sequence[SandboxChoice], settings: Settings, *, sizes_queue: bool = False) -> Settings:
    """If one provider's lanes install their own dependencies, all do, since they start from one snapshot."""
    fitting = [max(2, each.memory // _LANE_MEMORY) for each in matrix if each.memory and sizes_queue]
    return replace(
        settings,
        install=Install() if any(each.is_foreign for each in matrix) else None,
        recipes={each.image: each.recipe for each in matrix if each.image and each.recipe},
        parallel=min([settings.parallel, *fitting]),
        gpu=matrix[0].gpu,
    )


def backends(configured: Configuration) -> dict[str, ProviderSpec]:
    """The providers that the configuration describes."""
    tables = configured.config.providers
    return {name: ProviderSpec(table.kind or name, table.model_extra or {}) for name, table in tables.items()}


def provider_names(configured: Configuration) -> list[str]:
    return list(dict.fromkeys(("auto", *registry.AUTO, *registry.names(), *configured.config.providers)))


def check_providers(configured: Configuration, names: Sequence[str]) -> None:
    for name in names:
        # `names` reads the entry points of every installed package, so it comes last.
        if name not in ("auto", *registry.BUILT_IN, *configured.config.providers) and name not in registry.names():
            raise unknown("provider", name, provider_names(configured))


def named_image(configured: Configuration, name: str, probe: Probe) -> str | None:
    table = configured.config.providers.get(name)
    return (table and table.image) or (configured.config.image if probe.images else None)


def choice_on(context: Context, configured: Configuration, name: str, probe: Probe, image: str | None) -> SandboxChoice:
    """`image` is one that the user named."""
    provider = load_provider(context.home, backends(configured), name)
    if isinstance(provider, KeepingImages):
        base = base_for(configured, provider, image)
        return SandboxChoice(name, None, EVERY_AGENT, base, is_foreign=True, memory=probe.memory).for_agents(())
    image = image or (LANE_IMAGE if probe.needs_image else None)
    agents = agents_in(image, context.environ) if image else frozenset()
    return SandboxChoice(
        name,
        image,
        agents,
        is_foreign=sys.platform == "darwin",
        is_remote=probe.needs_image,
        modules_only=probe.modules_only,
    )


def sandbox_choices(
    context: Context, configured: Configuration, request: Request, *, modules: bool = False
) -> list[SandboxChoice]:
    """The matrix: each provider with each image. A provider that cannot run an image is in it once, without.

    One that runs only WASI modules is refused, unless the caller takes `modules`.
    """
    config, files = configured.config, configured.files
    try:
        check_providers(configured, request.providers or [config.provider])
    except UsageError as error:
        origin = files.user if config.provider == files.user.config.provider else files.project
        raise (error if request.providers else origin.error(("provider",), str(error))) from None
    context.home.make()
    wants_image = bool(request.images or config.image)
    probes = asyncio.run(_probe(context, configured, request.providers or [config.provider], wants_image, request.gpu))
    # The configuration's image is then for the checks.
    is_for_checks = not request.images and any(probe.modules_only for probe in probes.values())
    if wants_image and not is_for_checks and not any(probe.images for probe in probes.values()):
        raise UsageError(f"{next(iter(probes))} cannot run an image. Choose another sandbox, or no image.", _ON_PODMAN)
    found = []
    for name, probe in probes.items():
        if probe.modules_only and not modules:
            raise UsageError(f"{name} runs only WASI modules, and this needs a shell. Choose another sandbox.")
        _check_abilities(request, name, probe)
        images = request.images if probe.images and request.images else (named_image(configured, name, probe),)
        for image in images:
            gpu = _gpu(context, configured, name, image=image is not None) if request.gpu else ""
            found.append(replace(choice_on(context, configured, name, probe, image), gpu=gpu))
    return list(dict.fromkeys(found))


def _gpu(context: Context, configured: Configuration, name: str, *, image: bool) -> str:
    provider, without = load_provider(context.home, backends(configured), name), again("Run without one", gpu=None)
    if not isinstance(provider, GivingGpu):
        raise UsageError(f"{name} cannot give lanes a GPU. Only bubblewrap and podman can, on Linux.", without)
    try:
        return provider.gpu(image)
    except ProviderError as error:
        raise UsageError(f"{name} cannot give lanes a GPU: {error}", without) from None


async def _automatic(context: Context, configured: Configuration, wants_image: bool, wants_gpu: bool) -> str:
    """Podman can lose the group to which a GPU opens, and bubblewrap keeps it."""
    first = (await registry.choose(context.home.providers, wants_image))[0].name
    for name in registry.AUTO[registry.AUTO.index(first) :] if wants_gpu and not wants_image else ():
        with suppress(UsageError):
            _gpu(context, configured, name, image=False)
            if (await load_provider(context.home, backends(configured), name).probe()).usable:
                return name
    return first


async def _probe(
    context: Context, configured: Configuration, names: Sequence[str], wants_image: bool, wants_gpu: bool
) -> Mapping[str, Probe]:
    probes, known = {}, backends(configured)
    for name in names:
        try:
            if name == "auto":
                name = await _automatic(context, configured, wants_image, wants_gpu)
            provider = load_provider(context.home, known, name)
        except ProviderError as error:
            if name in known:
                raise configured.files.origin("providers", name).error(("providers", name), str(error)) from None
            raise FanlaneError(str(error)[:1].upper() + str(error)[1:]) from None
        probes[name] = await provider.probe()
        if not probes[name].usable:
            raise FanlaneError(f"{name} cannot be used: {probes[name].reason}")
    return probes


def _check_abilities(request: Request, name: str, probe: Probe) -> None:
    lacks = {
        "publish a port": request.publish and "publish" not in probe.capabilities,
        # These two need the lane's writes to land on this machine as they are made.
        "keep a sandbox": request.keep_sandbox and probe.needs_image,
        "write directly to your files": request.direct and probe.needs_image,
    }
    for option, is_lacking in lacks.items():
        if is_lacking and sys.platform == "darwin":
            raise UsageError(f"Lanes on a Mac cannot {option}. Leave that out.")
        if is_lacking:
            raise UsageError(f"{name} cannot {option}. Leave that out, or choose podman or bubblewrap.", _ON_PODMAN)
