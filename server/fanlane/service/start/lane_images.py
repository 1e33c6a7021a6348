"""Chooses the image on a provider that keeps its own: the user's, the devcontainer's, or one for the project."""

import asyncio
from dataclasses import dataclass

from fanlane.agents import recipes
from fanlane.agents.image import agents_named, check_name
from fanlane.ecosystems.table import PYTHON
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.images import Recipe
from fanlane.service.configuration import Configuration
from fanlane_providers.api import KeepingImages, ProviderError


@dataclass(frozen=True)
class Base:
    """What a run's image is made from."""

    toolchain: str
    named: str | None = None
    """An image that the user named. It is used as it is, if it has the run's agents."""
    agents: frozenset[str] = frozenset()

    def image(self, agents: frozenset[str]) -> tuple[str, Recipe | None]:
        if self.named and agents <= self.agents:
            return self.named, None
        recipe = recipes.with_agents(self.toolchain, agents)
        return recipes.name_of(recipe), recipe


def base_for(configured: Configuration, provider: KeepingImages, named: str | None) -> Base:
    if named is None:
        return Base(project_toolchain(configured))
    check_name(named)
    try:
        found = asyncio.run(provider.find_image(named))
    except ProviderError as error:
        raise FanlaneError(str(error)) from None
    if found is None:
        raise UsageError(f"Podman has no image {named}. Build it, or run: podman pull {named}")
    return Base(recipes.toolchain(found.id), named, agents_named(found.labels))


def project_toolchain(configured: Configuration) -> str:
    from fanlane.ecosystems.checks.fresh_install import languages, python_version

    consent = configured.consent
    if consent.image:
        return recipes.toolchain(recipes.qualified(consent.image))
    used = languages(consent.files) if consent.files else []
    base = recipes.PLAIN_BASE
    if consent.files and PYTHON.name in used:
        base = recipes.PYTHON_BASE.format(python_version(consent.files))
    return recipes.toolchain(recipes.qualified(base), used)
