"""Snapshots of a project, the lanes' copies of them, and the changes that come back.

It never knows a run, an agent or a backend, and never trusts what a lane wrote. Only `keep` writes to the project.
"""

from fanlane.workspace.changes import collect, fingerprint
from fanlane.workspace.lane import Workspace, fork_lane, lay_changes, prepare_direct, prepare_lane
from fanlane.workspace.project import find_project
from fanlane.workspace.remove import remove_tree
from fanlane.workspace.setup import find_setup, keep_setup
from fanlane.workspace.shelf import prune_snapshots, read_file, release_snapshot, snapshot_tree
from fanlane.workspace.snapshot import take_snapshot
from fanlane.workspace.toolchains import Toolchains, find_toolchains

__all__ = [
    "Toolchains",
    "Workspace",
    "collect",
    "find_project",
    "find_setup",
    "find_toolchains",
    "fingerprint",
    "fork_lane",
    "keep_setup",
    "lay_changes",
    "prepare_direct",
    "prepare_lane",
    "prune_snapshots",
    "read_file",
    "release_snapshot",
    "remove_tree",
    "snapshot_tree",
    "take_snapshot",
]
