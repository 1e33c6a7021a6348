"""Where the tests find the pinned agents."""

import os
from pathlib import Path


def agents_path():
    """A PATH with the pinned agents, their adapters and Node ahead of the system's programs."""
    tools = Path(os.environ["FANLANE_DEV_TOOLS"])
    return os.pathsep.join([str(tools / "agents/node_modules/.bin"), str(tools / "node/bin"), os.environ["PATH"]])
