"""Says where a lane's folders appear in its sandbox."""

import os
from pathlib import Path

from fanlane.fs.folder import Folder, is_real_folder
from fanlane.fs.overlay import is_opaque
from fanlane.fs.paths import ancestors
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.lane.create import private_files
from fanlane.workspace.lane.direct import direct_mounts
from fanlane.workspace.lane.layout import LaneFolder
from fanlane.workspace.snapshot.store import record_of
from fanlane_providers.api import Bind, Mount, Overlay


def mounts_of(snapshot: Snapshot, lane: LaneFolder) -> tuple[Mount, ...]:
    root, record = snapshot.project.root, record_of(snapshot)
    sources = {place: snapshot.location / source for place, source in record.history.items()}
    history = [Bind(source, Path(place)) for place, source in sources.items() if os.path.isdir(source)]
    if lane.method == "direct":
        private = [f"{path}/{name}" for path in record.dependencies for name in private_files(snapshot, path)]
        return (*direct_mounts(snapshot, lane.place, private), *history)
    own: Mount = Bind(lane.files, root, writable=True)
    if lane.method == "overlay":
        own = Overlay(lane.origin(snapshot).lower, root, lane.files, lane.work(0))
    overlays = []
    for path, number in lane.overlays.items():
        # The lane may have put a link in the mount's place, and the user may have removed their folder.
        if is_real_folder(lane.files / path):
            lower = lane.lower(snapshot, path)
            if not is_real_folder(lower):
                lower = lane.upper(number).with_name("empty")
                lower.mkdir(exist_ok=True)
            overlays.append(Overlay(lower, root / path, lane.upper(number), lane.work(number)))
    return (own, *overlays, *history)


def workdir_of(snapshot: Snapshot, lane: LaneFolder) -> Path:
    """The folder that the lane starts in, or the root if the lane has removed or locked that."""
    root, folder = snapshot.project.root, snapshot.project.folder
    shows_through = lane.method == "overlay"
    for path in sorted(filter(None, (folder, *ancestors(folder)))):
        place = lane.files / path
        if not os.path.lexists(place):
            return root / folder if shows_through and is_real_folder(lane.origin(snapshot).lower / folder) else root
        if not is_real_folder(place) or not os.access(place, os.R_OK | os.X_OK):
            return root
        if shows_through:
            with Folder.at(lane.files, path) as upper:
                shows_through = not is_opaque(upper)
    return root / folder
