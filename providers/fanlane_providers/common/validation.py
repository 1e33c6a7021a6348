"""Refuses what no backend can honour, before anything is started."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from fanlane_providers.api import Bind, Mount, Overlay, ProviderError, SandboxSpec


def sources(mount: Mount) -> list[Path]:
    return [mount.source] if isinstance(mount, Bind) else [mount.lower, mount.upper, mount.work]


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]{0,199}", name):
        raise ProviderError(f"{name!r} cannot name a sandbox. Use up to 200 letters, digits and dashes.")


def check_port(port: int) -> None:
    if not 0 < port < 65536:
        raise ProviderError(f"{port} is not a port. Use 1 to 65535.")


def check_env(env: Mapping[str, str]) -> None:
    for name, value in env.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ProviderError(f"{name!r} cannot name a variable. Use letters, digits and underscores.")
        _check_text(f"{name}={value}", f"the variable {name}")


def check_argv(argv: Sequence[str]) -> None:
    if not argv:
        raise ProviderError("the command is empty. Name a program.")
    for argument in argv:
        _check_text(argument, "an argument")


def _check_text(text: str, what: str) -> None:
    try:
        encoded = os.fsencode(text)
    except UnicodeEncodeError:
        raise ProviderError(f"{what} is not valid text. Remove the broken character.") from None
    if b"\0" in encoded:
        raise ProviderError(f"{what} has a NUL character, which no program can be given. Remove it.")
    longest = 32 * os.sysconf("SC_PAGE_SIZE")
    if len(encoded) >= longest:
        raise ProviderError(f"{what} is longer than Linux allows, {longest >> 10} KiB. Pass it in a file.")


def check_spec(spec: SandboxSpec, *, gives_gpu: bool = False) -> None:
    if spec.gpu and not gives_gpu:
        raise ProviderError("this provider cannot give a sandbox a GPU. Choose bubblewrap or podman.")
    check_name(spec.name)
    check_env(spec.env)
    on_host = [path for mount in spec.mounts for path in sources(mount)]
    for path in (spec.scratch, spec.workdir, *spec.sockets.values(), *on_host, *(each.target for each in spec.mounts)):
        if not path.is_absolute():
            raise ProviderError(f"{path} is a relative path. Give an absolute one.")
    for path in on_host:
        if not os.path.exists(path):
            raise ProviderError(f"cannot mount {path}, which does not exist. Make it, or leave it out.")
    for mount in spec.mounts:
        if isinstance(mount, Overlay) and mount.upper.stat().st_dev != mount.work.stat().st_dev:
            raise ProviderError(f"{mount.upper} and {mount.work} are on two file systems. Put them on one.")
    for port in spec.sockets:
        check_port(port)
    for name, value in vars(spec.limits).items():
        if value is not None and not value > 0:
            raise ProviderError(f"the limit on {name} is {value}. Give one above zero, or none.")
