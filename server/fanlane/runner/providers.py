"""Loads a provider by the user's name for it."""

from collections.abc import Mapping
from pathlib import Path

from fanlane.model.run import ProviderSpec
from fanlane.store.paths import Paths
from fanlane_providers import registry
from fanlane_providers.api import Provider


def backend_of(backends: Mapping[str, ProviderSpec], name: str) -> ProviderSpec:
    """A kind that needs no options needs no table either."""
    return backends.get(name) or ProviderSpec(name)


def provider_folder(home: Paths, backends: Mapping[str, ProviderSpec], name: str) -> Path:
    """Two providers of one kind must not take each other's probes and results for their own."""
    return home.providers if backend_of(backends, name).kind == name else home.providers / "named" / name


def load_provider(home: Paths, backends: Mapping[str, ProviderSpec], name: str) -> Provider:
    backend = backend_of(backends, name)
    return registry.load(backend.kind, provider_folder(home, backends, name), backend.options)
