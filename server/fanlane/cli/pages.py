"""Shows one of fanlane's own web pages."""

import os
import sys
from typing import TYPE_CHECKING

from fanlane.cli.output import note, say

if TYPE_CHECKING:
    from fanlane.protocol import wire


def open_page(page: "wire.Page") -> None:
    """Prints its address, and opens the user's browser if they have a screen or have named one."""
    import subprocess

    note(f"{page.title}, for as long as it runs. Whoever has this address on this machine can use it:")
    say(page.url)
    if sys.platform == "darwin" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"))):
        # In a process of its own, as `webbrowser` waits for some browsers to exit, and lets them print.
        argv, nowhere = [sys.executable, "-I", "-m", "webbrowser", page.launch_url], subprocess.DEVNULL
        subprocess.Popen(argv, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
