"""What is in a lane's folder.

FOLDER/METHOD/lane.json
FOLDER/METHOD/0/files         an overlay's upper layer, or the whole copy
FOLDER/METHOD/N/files         the upper layer of the Nth folder that is apart, if that is an overlay
FOLDER/METHOD/stamps.json     a copy's files as they were before the lane ran
FOLDER/METHOD/0/stamps.json   the same for the dependency folders that were copied with it
"""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from fanlane.fs.paths import ancestors, basename, enclosing
from fanlane.fs.tree_reader import TreeReader
from fanlane.model.errors import FanlaneError
from fanlane.model.snapshot import Method, Snapshot
from fanlane.model.text import shown_path
from fanlane.workspace.snapshot.layer import Layer, Stamps, shared, stamp
from fanlane.workspace.snapshot.store import layer_of

# An overlay comes last: a kill can leave one beside the copy that was made from it.
_METHODS: tuple[Method, ...] = ("direct", "reflink", "copy", "overlay")


@dataclass(frozen=True)
class LaneFolder:
    place: Path
    method: Method
    root: str
    setup: str | None
    """The name of the snapshot's set-up that it started from."""
    apart: tuple[str, ...]
    """Folders that are no part of its changes: `.git` and the dependencies."""
    allocated: int = 0
    layered: tuple[str, ...] = ()
    """Those of `apart` that a copy has as overlays, because they are large."""
    lowers: Mapping[str, str] = field(default_factory=dict)
    """Those of `apart` that do not start as the user's folder."""
    snapshot: str | None = None
    """The id of the one that it lies on. Without one, that is its run's first."""
    carried: tuple[str, ...] = ()
    """The files that a refresh brought along. They stay in its diff whatever is ignored, as if it had added them."""
    unsettled: Mapping[str, str] = field(default_factory=dict)
    """The files that a refresh left in conflict as a whole, each with the id of its content then, if it had any."""
    is_marked: bool = False
    """Whether a refresh put conflict markers in it."""

    @property
    def files(self) -> Path:
        return Path(self.root) if self.method == "direct" else self.upper(0)

    def upper(self, number: int) -> Path:
        return self.place / str(number) / "files"

    def work(self, number: int) -> Path:
        return self.place / str(number) / "work"

    def lower(self, snapshot: Snapshot, path: str) -> Path:
        """What one of the folders `apart` starts as."""
        if path in self.lowers:
            return Path(self.lowers[path])
        return snapshot.location / "git" if path == ".git" else snapshot.project.root / path

    @property
    def overlays(self) -> dict[str, int]:
        """The folders `apart` that are overlays, with their numbers."""
        numbered = enumerate(self.apart, 1)
        return {path: number for number, path in numbered if self.method == "overlay" or path in self.layered}

    def origin(self, snapshot: Snapshot) -> Layer:
        """The files that it started with."""
        return shared(Layer(snapshot.location / "setups" / self.setup)) if self.setup else layer_of(snapshot)

    def stamps(self) -> Stamps:
        """The stamps of what is in `files` now."""
        apart = set(self.apart)
        with TreeReader(self.files, unlock=False) as files:
            walk = files.walk(lambda folder: folder not in apart and basename(folder) != ".git")
            return {path: stamp(found) for path, found in walk}

    def dependency_stamps(self) -> Stamps:
        """The stamps of what is now in the dependency folders that are copies."""
        copied = set(self.apart) - {".git", *self.overlays}
        above = {folder for path in copied for folder in ancestors(path)}
        with TreeReader(self.files, unlock=False) as files:
            walk = files.walk(lambda folder: folder in above or bool(enclosing(folder, copied)))
            return {path: stamp(found) for path, found in walk if enclosing(path, copied)}

    def make_part(self, number: int) -> None:
        self.upper(number).mkdir(parents=True)
        if number or self.method == "overlay":
            self.work(number).mkdir()

    def publish(self) -> "LaneFolder":
        facts = {key: value for key, value in asdict(self).items() if key not in ("place", "method")}
        (self.place / "lane.json").write_text(json.dumps(facts))
        return replace(self, place=self.place.rename(self.place.with_name(self.method)))


def find_lane(folder: Path) -> LaneFolder | None:
    for method in _METHODS:
        if (folder / method / "lane.json").exists():
            facts = json.loads((folder / method / "lane.json").read_bytes())
            facts |= {name: tuple(value) for name, value in facts.items() if isinstance(value, list)}
            return LaneFolder(folder.resolve() / method, method, **facts)
    return None


def open_lane(folder: Path) -> LaneFolder:
    if lane := find_lane(folder):
        return lane
    raise FanlaneError(f"The lane's files are no longer in {shown_path(str(folder))}. Start a new run.")
