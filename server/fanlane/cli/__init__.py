"""The command line: arguments in, tables out. It decides nothing that an editor would have to decide too."""

import gc
import os
import sys

from fanlane import loading


def main() -> None:
    if sys.platform == "win32":
        sys.exit(
            "fanlane does not run on Windows itself, but in WSL2. Run `wsl --install`, and install fanlane there. "
            "In VS Code, open the project with the WSL extension."
        )
    if sys.getfilesystemencoding() != "utf-8":
        # Stored paths must mean the same bytes in every locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", "-P", "-m", "fanlane", *sys.argv[1:]])
    loading.begin()
    if sys.argv[1:] in (["lsp"], ["lsp", "--stdio"]):
        # An editor is waiting, and needs none of the argument parser.
        from fanlane.lsp.server import serve

        serve()
    else:
        from fanlane.runner.spawn import SpawnedRunner

        # It loads while this process does.
        spawned = SpawnedRunner() if sys.argv[1:2] == ["run"] else None

        from fanlane.cli.app import run

        try:
            run(spawned)
        finally:
            gc.freeze()  # Python would walk every module's objects once more, only to exit.
