"""Refuses a browser where its lanes could not start one."""

import asyncio
import secrets
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from fanlane.browser.chromium import DEBUGGING_PORT
from fanlane.browser.parts import ON_DEBIAN, Parts, find_parts, parts_of_an_image
from fanlane.model.errors import FanlaneError, UsageError, again
from fanlane.model.lane import LaneSpec
from fanlane.model.run import Settings
from fanlane.runner.providers import load_provider
from fanlane.runner.sandboxes import IMAGE_PATH
from fanlane.service.context import Context
from fanlane_providers.api import KeepingImages, Provider, ProviderError, SandboxSpec

_WITHOUT = again("Run without a browser", browser=None)
_LACKING = 'for name; do command -v "$name" > /dev/null || echo "$name"; done'


def check_browser(context: Context, lanes: Sequence[LaneSpec], settings: Settings) -> None:
    if sys.platform == "darwin":
        raise UsageError("Lanes on a Mac cannot have a browser, as their image has no desktop.", _WITHOUT)
    if settings.browser and DEBUGGING_PORT in settings.publish:
        raise UsageError(
            f"Port {DEBUGGING_PORT} controls the lane's browser, and a published port needs no token. "
            "Watch the lane to see its browser, or serve your app on another port.",
            again("Run without publishing", publish=None),
        )
    for name, image in dict.fromkeys((lane.provider, lane.image) for lane in lanes):
        if isinstance(load_provider(context.home, settings.backends, name), KeepingImages):
            raise UsageError(
                f"Lanes on {name} cannot have a browser.", again("Use bubblewrap", providers=["bubblewrap"]), _WITHOUT
            )
        if image is None:
            find_parts(context.environ, context.home.browser)
            continue
        # Every other provider takes its images from this machine's Podman.
        podman, parts = load_provider(context.home, {}, "podman"), parts_of_an_image(context.home.browser)
        if lacking := asyncio.run(_lacking(podman, image, parts)):
            raise FanlaneError(
                f"The image {image} has no {', '.join(lacking)}, which the browser needs. Use one with Node 20 or "
                f"newer and, on Debian, the packages {' '.join(ON_DEBIAN.values())}.",
                _WITHOUT,
            )


async def _lacking(podman: Provider, image: str, parts: Parts) -> list[str]:
    """Where Podman only keeps images, the lane finds out, still before its agent starts."""
    if not (await podman.probe()).usable:
        return []
    names, token = (parts.chromium, parts.xvnc, parts.certutil, parts.node), secrets.token_hex(4)
    env = {"PATH": IMAGE_PATH}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        spec = SandboxSpec(f"fanlane-parts-{token}", token, Path(scratch), (), Path("/"), env, image=image)
        try:
            sandbox = await podman.create(spec)
            try:
                printed, _ = await (await sandbox.exec(["sh", "-c", _LACKING, "sh", *names])).communicate()
            finally:
                await sandbox.hand_back()
        except ProviderError as error:
            raise FanlaneError(f"The image {image} could not be searched for the browser: {error}") from None
    return [name for name in names if name.encode() in printed.split()]
