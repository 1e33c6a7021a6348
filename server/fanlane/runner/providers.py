"""Loads a provider by the user's name for it."""

from collections.abc import Mapping
from pathlib import Path

from fanlane.model.run import Backend
from fanlane.store.home import Home
from fanlane_providers import registry
from fanlane_providers.api import Provider


def backend_of(backends: Mapping[str, Backend], name: str) -> Backend:
    """A kind that needs no options needs no table either."""
    return backends.get(name) or Backend(name)


def provider_folder(home: Home, backends: Mapping[str, Backend], name: str) -> Path:
    """Two providers of one kind must not take each other's probes and results for their own."""
    return home.providers if backend_of(backends, name).kind == name else home.providers / "named" / name


def load_provider(home: Home, backends: Mapping[str, Backend], name: str) -> Provider:
    backend = backend_of(backends, name)
    return registry.load(backend.kind, provider_folder(home, backends, name), backend.options)
