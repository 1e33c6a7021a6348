"""The MCP servers through which an agent drives a desktop's browser. The agent starts them, in its lane."""

from collections.abc import Collection
from pathlib import Path

from fanlane.browser.desktop import FOLDER, Desktop
from fanlane.browser.parts import APP_SERVER, MODULES
from fanlane.model.mcp import LocalServer

_OUTPUT = f"{FOLDER}/output"


def browser_tools(desktop: Desktop, taken: Collection[str]) -> LocalServer:
    """`taken` are the names of the user's own servers."""
    argv = (
        # It saves a file that the agent names in its working folder, which must not be the project.
        *("sh", "-c", f'cd {_OUTPUT} && exec "$@"', "sh", desktop.parts.node, f"{MODULES}/@playwright/mcp/cli.js"),
        *("--ignore-roots", f"--output-dir={_OUTPUT}", "--file-paths=absolute"),
        # The sandbox decides which files it can read. Its own rule would keep the project's from an upload.
        "--allow-unrestricted-file-access",
        # A page could otherwise give the agent tools, and word their descriptions.
        "--no-webmcp",
        *(f"--cdp-endpoint={desktop.cdp}", "--codegen=none"),
    )
    return LocalServer(_apart("browser", taken), argv, {"HOME": f"{FOLDER}/home"})


def app_tools(desktop: Desktop, workdir: Path, taken: Collection[str]) -> LocalServer:
    """For an agent whose own sandbox gives each command a loopback that the browser cannot reach."""
    return LocalServer(_apart("app", taken), (desktop.parts.node, str(APP_SERVER.target), str(workdir)), {})


def _apart(name: str, taken: Collection[str]) -> str:
    return _apart(f"lane_{name}", taken) if name in taken else name
