"""The providers by kind: those of this package, and those that others add. Each is imported when it is asked for."""

import contextlib
import sys
from pathlib import Path
from pkgutil import resolve_name

from fanlane_providers.api import Options, Probe, Provider, ProviderError

ENTRY_POINTS = "fanlane.providers"
AUTO = ("podman-socket",) if sys.platform == "darwin" else ("podman", "bubblewrap")
"""The kinds that need no configuring, in the order in which `choose` prefers them."""
BUILT_IN = {
    "podman": "fanlane_providers.backends.podman:Podman",
    "bubblewrap": "fanlane_providers.bubblewrap:Bubblewrap",
    "gvisor": "fanlane_providers.backends.gvisor:Gvisor",
    "podman-ssh": "fanlane_providers.backends.ssh.provider:PodmanOverSsh",
    "podman-socket": "fanlane_providers.backends.podman_socket.provider:PodmanSocket",
    "incus": "fanlane_providers.backends.incus.provider:Incus",
    "quicksand": "fanlane_providers.backends.vm.quicksand:Quicksand",
    "microsandbox": "fanlane_providers.backends.vm.microsandbox:Microsandbox",
    "wasmtime": "fanlane_providers.backends.wasi.provider:Wasmtime",
}
_ON_THIS_KERNEL = ("podman", "bubblewrap", "gvisor", "quicksand", "microsandbox")


def names() -> tuple[str, ...]:
    """Those that can work on this system."""
    return (*(kind for kind in BUILT_IN if _fits(kind)), *sorted(_outside()))


def _fits(kind: str) -> bool:
    return sys.platform == "linux" or kind not in _ON_THIS_KERNEL


def load(kind: str, folder: Path, options: Options | None = None) -> Provider:
    """`folder` is private to the providers, and on the file system that holds the upper folders of overlays."""
    if not _fits(kind):
        raise ProviderError(f"the provider {kind} needs Linux. On a Mac choose auto, which takes Podman Machine.")
    if kind in BUILT_IN:
        backend = resolve_name(BUILT_IN[kind])
    elif target := _outside().get(kind):
        try:
            backend = resolve_name(target)
        except Exception as error:
            raise ProviderError(
                f"cannot load the provider {kind} from {target}: {error!r}. Install its package again, or remove it."
            ) from error
    else:
        raise ProviderError(f"there is no provider named {kind!r}. Choose one of: {', '.join(names())}.")
    provider: Provider = backend(folder, options or {})
    return provider


def _outside() -> dict[str, str]:
    """No package can take the place of a provider of ours."""
    from importlib.metadata import entry_points

    return {each.name: each.value for each in entry_points(group=ENTRY_POINTS) if each.name not in (*BUILT_IN, "auto")}


async def probe_afresh(kind: str, folder: Path, options: Options | None = None) -> Probe:
    """Starts a sandbox even if an earlier probe succeeded. A provider that cannot be loaded is unusable."""
    try:
        provider = load(kind, folder, options)
    except ProviderError as error:
        return Probe(False, str(error))
    # The probe itself reports a folder that cannot be used.
    with contextlib.suppress(OSError):
        (folder / kind / "probe.json").unlink()
    return await provider.probe()


async def choose(folder: Path, image: bool = False) -> tuple[Provider, Probe]:
    """The first provider that works here and, with `image`, can run an OCI image."""
    reasons = []
    for kind in AUTO:
        provider = load(kind, folder)
        probe = await provider.probe()
        if probe.usable and (probe.images or not image):
            return provider, probe
        reasons.append(f"  {kind}: {'it cannot run an image. Use no image.' if probe.usable else probe.reason}")
    raise ProviderError("\n".join(["no sandbox works here.", *reasons]))
