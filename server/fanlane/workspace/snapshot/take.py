"""Takes a snapshot, copying only what differs from the project's last one."""

import hashlib
import shutil
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from fanlane.fs.copy import Copier, MemoryFile
from fanlane.fs.create import building
from fanlane.fs.errors import explained
from fanlane.fs.locks import locked
from fanlane.fs.paths import ancestors, parent
from fanlane.fs.remove import remove_tree
from fanlane.fs.space import on_disk
from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.keys import NO_KEYS, Keys
from fanlane.model.snapshot import Project, Snapshot
from fanlane.model.text import shown_path
from fanlane.workspace.git.ignore import write_files
from fanlane.workspace.git.private import draft_private_gits
from fanlane.workspace.lane.direct import is_left_writable, take_ignored_links
from fanlane.workspace.snapshot.delta import store_files
from fanlane.workspace.snapshot.includes import add_buffers, expand_includes
from fanlane.workspace.snapshot.layer import FOLDER, UNSURE
from fanlane.workspace.snapshot.notes import listed
from fanlane.workspace.snapshot.revision import scan_revision
from fanlane.workspace.snapshot.scan import Scan, scan_project
from fanlane.workspace.snapshot.secret_scan import MEMORY
from fanlane.workspace.snapshot.store import SnapshotRecord, lease, save_record
from fanlane.workspace.snapshot.withholding import withhold_builds, withhold_keys, withhold_secrets


def take_snapshot(
    project: Project,
    home: Path,
    buffers: Mapping[str, bytes] | None = None,
    include: Sequence[str] = (),
    revision: str | None = None,
    keys: Keys = NO_KEYS,
    *,
    direct: bool = False,
    foreign: bool = False,
) -> Snapshot:
    """The snapshot is leased to this process, and safe from pruning, until `release_snapshot`.

    `buffers` are by path, absolute or from the root, and are not used with a `revision`. `include` takes paths and
    globs from the root. Nothing in it holds one of `keys`. `direct` is for a lane that works in the project itself.
    `foreign` is for lanes that cannot run what was installed or compiled on this machine.
    """
    started, home = time.monotonic(), home.resolve()
    if home.is_relative_to(project.root):
        raise UsageError(
            f"fanlane's state ({shown_path(str(home))}) is inside the project. Point XDG_STATE_HOME outside it."
        )
    if not shutil.which("git"):
        raise FanlaneError("git is not on the PATH, and fanlane needs it to read ignore rules. Install git.")
    chosen, notes = expand_includes(project.root, include)
    trees = home / "trees" / _digest([project.root, revision is None])
    with explained("The snapshot cannot be taken"):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(home, shared=True):
            trees.mkdir(parents=True, exist_ok=True)
            with locked(trees), building(trees / ".building") as scratch, _forgotten_on_failure(trees):
                scan = scan_project(project.root, chosen, scratch, trees)
                scan.notes += notes
                withhold_secrets(scan, chosen)
                if direct:
                    take_ignored_links(scan)
                if revision is not None:
                    scan = scan_revision(scan, revision, scratch)
                if foreign:
                    withhold_builds(scan)
                withhold_keys(scan, keys, project.root, trees / MEMORY)
                unsaved = add_buffers(scan, buffers or {}, chosen, keys) if revision is None else []
                snapshot = _store(project, scan, unsaved, revision, keys, trees, scratch)
            lease(snapshot.location)
    if direct:
        ignored = tuple(path for path in snapshot.ignored if not is_left_writable(snapshot, path))
        snapshot = replace(snapshot, ignored=ignored)
    return replace(snapshot, seconds=time.monotonic() - started)


@contextmanager
def _forgotten_on_failure(trees: Path) -> Iterator[None]:
    """Removes the project's cache after a failure. It has a copy of the history, and the disk may be full."""
    try:
        yield
    except BaseException:
        remove_tree(trees / MEMORY)
        raise


def _store(
    project: Project, scan: Scan, unsaved: list[str], revision: str | None, keys: Keys, trees: Path, scratch: Path
) -> Snapshot:
    home, copier = trees.parent.parent, Copier()
    _add_starting_folder(scan, project.folder)
    gits = draft_private_gits(scan, keys, trees / MEMORY)
    _add_nested_gits(scan, gits.files)
    delta = store_files(scan, trees, scratch, copier)
    if scan.unreadable:
        scan.notes.append(listed("These cannot be read, so lanes do not have them", scan.unreadable))

    root = scan.parts[0]
    repositories = [(part.top, part.repository) for part in scan.parts if part.repository]
    git_folders = {
        str(folder)
        for top, each in repositories
        for folder in (project.root / top / ".git", each.git_dir, each.common_dir)
    }
    record = SnapshotRecord(
        tree=delta.tree.relative_to(home).as_posix(),
        written={**dict.fromkeys(delta.folders, FOLDER), **dict.fromkeys(delta.files, UNSURE)},
        removed=delta.removed,
        tops=[part.top for part in scan.parts],
        has_git=root.repository is not None,
        history=gits.shown,
        git_folders=sorted(git_folders),
        dependencies=sorted(scan.dependencies),
        left_out=sorted(
            path.rstrip("/") for path in (*scan.ignored, *scan.generated, *scan.unreadable, *scan.keyed, *scan.foreign)
        ),
        generated=sorted(path.rstrip("/") for path in scan.generated),
        withheld=sorted((*scan.secrets, *scan.keyed)),
        unusable_gits=sorted(scan.unusable_gits),
        ignored_links=sorted(scan.ignored_links),
    )
    snapshot = Snapshot(
        id="",
        project=project,
        location=Path(),
        files=sum(stamp != FOLDER and "/.git/" not in path for path, stamp in scan.stamps.items()),
        size=scan.size,
        seconds=0,
        allocated=0,
        head=root.checkout[0] if root.checkout else root.repository.head if root.repository else None,
        revision=revision,
        unsaved=tuple(unsaved),
        ignored=tuple(map(shown_path, sorted(scan.ignored))),
        included=tuple(sorted(scan.included)),
        dependencies=tuple(map(shown_path, record.dependencies)),
        notes=tuple(scan.notes),
        generated=tuple(sorted(scan.generated)),
        keyed=tuple(map(shown_path, sorted(scan.keyed))),
    )
    contents = {f"delta/{path}": content for path, content in delta.files.items()}
    contents |= {f"git/{path}": content for path, content in gits.files.get("", {}).items()} | gits.loose
    for number, part in enumerate(scan.parts):
        contents |= {f"rules/{number}/{path}": content for path, content in part.rules.items()}
    # A revision's index holds the times of a checkout that is made anew each time.
    telling = sorted(contents.keys() - ({"git/index"} if revision else set()))
    id = _digest([snapshot, record, gits.digests, *(each for path in telling for each in _facts(path, contents[path]))])
    snapshot = replace(snapshot, id=id, location=home / "snapshots" / id)
    if not snapshot.location.exists():
        draft = scratch / "snapshot"
        for folder in ("delta", "setups", "git/refs/heads", "git/refs/tags"):
            (draft / folder).mkdir(parents=True)
        write_files(contents, draft, copier)
        for path, pack in gits.packs.items():
            (draft / path).parent.mkdir(exist_ok=True)
            copier.allocated += on_disk(pack.stat().st_size) if pack.stat().st_nlink == 1 else 0
            copier.link(pack, draft / path)
        save_record(draft, record)
        snapshot.location.parent.mkdir(exist_ok=True)
        draft.rename(snapshot.location)
    return replace(snapshot, allocated=copier.allocated)


def _add_starting_folder(scan: Scan, folder: str) -> None:
    if not folder or scan.stamps.get(folder) == FOLDER:
        return
    if any(scan.stamps.get(path, FOLDER) != FOLDER for path in (folder, *ancestors(folder))):
        raise UsageError(f"{shown_path(folder)} is not a folder in that commit. Run fanlane from the project's root.")
    scan.add_folder(folder)
    scan.notes.append(f"Lanes start in {shown_path(folder)}, which is ignored or is not in the commit.")


def _add_nested_gits(scan: Scan, gits: Mapping[str, Mapping[str, MemoryFile]]) -> None:
    """The root's `.git` is kept apart, because its index is large."""
    for top in filter(None, gits):
        scan.add_folder(f"{top}/.git/refs/heads")
        for name, content in gits[top].items():
            path = f"{top}/.git/{name}"
            scan.add_folder(parent(path))
            scan.stamps[path], scan.made[path] = int(_digest(_facts(path, content)), 16), content


def _facts(path: str, content: MemoryFile) -> tuple[object, ...]:
    # Git rewrites its index, unchanged, whenever it looks at a file of the same second.
    return path, content.mode, None if path.endswith("git/index") else content.mtime_ns, content.data


def _digest(facts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for fact in facts:
        data = fact if isinstance(fact, bytes) else ascii(fact).encode()
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()[:16]
