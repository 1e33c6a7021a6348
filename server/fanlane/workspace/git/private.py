"""The private `.git` of each repository in a project: how it is made, and what a snapshot and a lane have of it."""

import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from fanlane.fs.copy import MemoryFile
from fanlane.fs.paths import joined
from fanlane.fs.tree_reader import TreeReader
from fanlane.model.keys import Keys
from fanlane.model.snapshot import Snapshot
from fanlane.model.text import one_line, shown_path
from fanlane.workspace.git.history import pack_history
from fanlane.workspace.lane.layout import LaneFolder
from fanlane.workspace.snapshot.scan import Scan
from fanlane.workspace.snapshot.store import layer_of, record_of

_HISTORY = Path("/run/git-objects")
_OTHER_SETTINGS_OFF = {
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_LITERAL_PATHSPECS": "1",
}


@dataclass(frozen=True)
class PrivateGit:
    snapshot: Snapshot
    top: str
    history: tuple[str, ...]
    """The folders that have the objects which it started with."""

    def locate(self, name: str) -> Path | None:
        """One of its files as the snapshot has it. No lane had a hand in that."""
        if not self.top:
            return place if (place := self.snapshot.location / "git" / name).is_file() else None
        layer, path = layer_of(self.snapshot), f"{self.top}/.git/{name}"
        return Path(layer.locate(path)) if layer.holds_file(path) else None

    def read(self, name: str) -> bytes:
        return place.read_bytes() if (place := self.locate(name)) else b""

    @property
    def id_size(self) -> int:
        return 32 if b"sha256" in self.read("config") else 20

    def lay_out(self, folder: Path, *, with_index: bool = False, links_index: bool = False) -> dict[str, str]:
        """Makes a repository like it, with no program among its settings. Returns the variables that lead git there.

        `links_index` spares the copy of a large index. Nothing may then write to it, and a `TreeReader` cannot read it.
        """
        names = ["HEAD", "config", "packed-refs", "shallow", "info/attributes"]
        if with_index:
            inside = layer_of(self.snapshot).below(f"{self.top}/.git") if self.top else ()
            shared = map(Path, inside) if self.top else self.snapshot.location.glob("git/*")
            names += (each.name for each in shared if each.name.startswith("sharedindex."))
        for name in ("objects/info", "objects/pack", "refs", "info"):
            (folder / name).mkdir(parents=True)
        (folder / "HEAD").write_text("ref: refs/heads/main\n")  # For a project without git.
        for name in names:
            if content := self.read(name):
                (folder / name).write_bytes(content)
        if with_index and (index := self.locate("index")) and index.stat().st_size:
            if links_index:
                (folder / "index").symlink_to(index)
            else:
                shutil.copyfile(index, folder / "index")
        borrowed = "".join(f"{each}\n" for each in self.history)
        (folder / "objects/info/alternates").write_text(borrowed, errors="surrogateescape")
        return {"GIT_DIR": str(folder), **_OTHER_SETTINGS_OFF}

    @contextmanager
    def in_lane(self, lane: LaneFolder, files: TreeReader) -> Iterator[tuple[TreeReader, str]]:
        """Where to read what the lane wrote of it. In an overlay, that lacks the files which the lane left alone."""
        git = joined(self.top, ".git")
        if number := lane.overlays.get(git):
            with TreeReader(lane.upper(number), unlock=True) as upper:
                yield upper, ""
        else:
            yield files, git


def private_gits_of(snapshot: Snapshot) -> list[PrivateGit]:
    """The root's comes first, even if the root has no `.git`, for a lane may make one."""
    record, found = record_of(snapshot), []
    shown = record.history.items()
    # A snapshot that an earlier version stored may show the `pack` of the user's own folder of objects.
    folders = {
        place.removesuffix("/pack"): str(snapshot.location / each).removesuffix("/pack") for place, each in shown
    }
    for top in record.tops:
        places = PrivateGit(snapshot, top, ()).read("objects/info/alternates").decode(errors="surrogateescape")
        history = (folders[place] for place in places.split("\n") if place in folders)
        found.append(PrivateGit(snapshot, top, tuple(history)))
    return found


@dataclass
class Drafts:
    """The private `.git` folders and their objects, before they are written to a new snapshot."""

    files: dict[str, dict[str, MemoryFile]] = field(default_factory=dict)
    """Those of each `.git`, by its repository's top."""
    shown: dict[str, str] = field(default_factory=dict)
    """As `history` of the snapshot's record."""
    loose: dict[str, MemoryFile] = field(default_factory=dict)
    packs: dict[str, Path] = field(default_factory=dict)
    """Both by their paths in the snapshot's folder."""
    digests: list[str] = field(default_factory=list)


def draft_private_gits(scan: Scan, keys: Keys, memory: Path) -> Drafts:
    gits = Drafts()
    for number, part in enumerate(scan.parts):
        if part.repository is None:
            continue
        if remotes := part.repository.filtered_remotes():
            scan.notes.append(_partial_clone_note(part.top, remotes[0]))
        files = part.repository.private_files(part.checkout)
        files |= {
            name: replace(content, data=keys.hidden_in_bytes(content.data))
            for name, content in files.items()
            if keys.found_in(content.data)
        }
        remembered = memory / f"history-{number}"
        history = pack_history(part.repository, files, keys, remembered)
        own, place = f"history/{number}", _HISTORY / str(number)
        gits.shown[str(place)] = own
        loose = {"info/packs": MemoryFile(b""), **history.loose_objects()}
        gits.loose |= {f"{own}/{name}": content for name, content in loose.items()}
        gits.packs |= {f"{own}/pack/{Path(file).name}": remembered / file for file in history.packs}
        gits.digests.append(history.digest)
        gits.files[part.top] = history.fitted(files) | {"objects/info/alternates": MemoryFile(f"{place}\n".encode())}
    return gits


def _partial_clone_note(top: str, remote: str) -> str:
    setting = shlex.quote(f"remote.{remote}.partialclonefilter")
    fix = one_line(f"git config --unset {setting} && git fetch --refetch {shlex.quote(remote)}", 400)
    return (
        f"{shown_path(top) if top else 'The project'} is a partial clone, and lanes cannot fetch the old files that it "
        f"lacks, so `git log -p` and `git blame` may fail there. To fetch them all, run in it: {fix}"
    )
