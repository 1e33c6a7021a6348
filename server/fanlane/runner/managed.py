"""Shows a lane its copy of the settings that the machine's administrator manages for its agent."""

from fanlane.agents.launch import AgentLaunch
from fanlane.fs.remove import remove_tree
from fanlane.store.paths import LaneHome
from fanlane_providers.api import Bind


def managed_mounts(launch: AgentLaunch, home: LaneHome) -> list[Bind]:
    """They are read-only, and written anew for each turn."""
    if not launch.managed:
        return []
    folder = home.folder / "managed"
    remove_tree(folder)
    for name, text in launch.managed.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return [Bind(folder, launch.managed.folder)]
