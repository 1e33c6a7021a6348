"""The providers by name. A backend is imported only when it is asked for."""

import contextlib
from importlib import import_module
from pathlib import Path

from fanlane_providers.api import Probe, Provider, ProviderError

# In the order in which `choose` prefers them.
_BACKENDS = {"podman": "Podman", "bubblewrap": "Bubblewrap"}


def names() -> tuple[str, ...]:
    return tuple(_BACKENDS)


def load(name: str, folder: Path) -> Provider:
    """`folder` is private to the providers, and on the file system that holds the upper folders of overlays."""
    if name not in _BACKENDS:
        raise ProviderError(f"there is no provider named {name!r}. Choose one of: {', '.join(names())}.")
    provider: Provider = getattr(import_module(f"fanlane_providers.{name}"), _BACKENDS[name])(folder)
    return provider


async def probe_afresh(name: str, folder: Path) -> Probe:
    """Starts a sandbox even if an earlier probe succeeded, and replaces what was remembered."""
    provider = load(name, folder)
    # The probe itself reports a folder that cannot be used.
    with contextlib.suppress(OSError):
        (folder / name / "probe.json").unlink()
    return await provider.probe()


async def choose(folder: Path, image: bool = False) -> tuple[Provider, Probe]:
    """The first provider that works here and, with `image`, can run an OCI image."""
    reasons = []
    for name in names():
        provider = load(name, folder)
        probe = await provider.probe()
        if probe.usable and (probe.images or not image):
            return provider, probe
        reasons.append(f"  {name}: {'it cannot run an image. Use no image.' if probe.usable else probe.reason}")
    raise ProviderError("\n".join(["no sandbox works here.", *reasons]))
