"""The browser's parts for the tests, and a desktop in a sandbox of its own."""

import os
from contextlib import asynccontextmanager
from pathlib import Path

from fanlane.browser.desktop import open_desktop
from fanlane.browser.parts import find_parts
from fanlane_providers.api import Bind, SandboxSpec
from fanlane_providers.bubblewrap import Bubblewrap


def _tools():
    return Path(os.environ["FANLANE_DEV_TOOLS"])


def give_browser(user):
    """As if the user had installed the browser's packages, and had Node on the PATH."""
    cache = user.home / ".cache/fanlane"
    cache.mkdir(parents=True, exist_ok=True)
    (cache / "browser").unlink(missing_ok=True)  # The tests of VS Code share one user.
    (cache / "browser").symlink_to(_tools() / "browser")
    user.env["PATH"] = f"{_tools() / 'node/bin'}:{user.env['PATH']}"


def browser_parts():
    return find_parts({"PATH": str(_tools() / "node/bin")}, _tools() / "browser")


@asynccontextmanager
async def desktop_in(folder, url="about:blank", mounts=()):
    """Gives a bubblewrap sandbox with no way out, and its desktop."""
    parts, node, scratch = browser_parts(), _tools() / "node", folder / "scratch"
    scratch.mkdir()
    env = {"PATH": f"{node}/bin:/usr/bin:/bin", "HOME": "/tmp"}
    spec = SandboxSpec("desktop", "desktop", scratch, (Bind(node, node), *parts.mounts, *mounts), Path("/tmp"), env)
    sandbox = await Bubblewrap(folder / "provider", {}).create(spec)
    try:
        async with open_desktop(sandbox, parts, env, url) as desktop:
            yield sandbox, desktop
    finally:
        await sandbox.hand_back()
