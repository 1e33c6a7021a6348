"""Takes a snapshot, copying only what differs from the project's last one."""

import filecmp
import hashlib
import os
import secrets
import shutil
import stat
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from fanlane.model.errors import FanlaneError, UsageError
from fanlane.model.snapshot import Project, Snapshot
from fanlane.model.text import shown_path
from fanlane.workspace.choices import add_buffers, expand_includes
from fanlane.workspace.copying import BLOCK, Content, Copier, building, explained, locked, read_content, require_room
from fanlane.workspace.ignore import write_files
from fanlane.workspace.keep.names import ancestors, parent
from fanlane.workspace.layer import FOLDER, UNSURE, Layer, save_stamps
from fanlane.workspace.notes import listed
from fanlane.workspace.revision import scan_revision
from fanlane.workspace.scan import Scan, scan_project
from fanlane.workspace.shelf import Record, lease, save_record

# Every overlay lane gets its own copy of a delta, so a larger difference becomes a tree of its own.
DELTA_PATHS, DELTA_BYTES = 64, 384 << 10

_HISTORY = Path("/run/git-objects")


def take_snapshot(
    project: Project,
    home: Path,
    buffers: Mapping[str, bytes] | None = None,
    include: Sequence[str] = (),
    revision: str | None = None,
) -> Snapshot:
    """The snapshot is leased to this process, and safe from pruning, until `release_snapshot`.

    `buffers` are by path, absolute or from the root, and are not used with a `revision`. `include` takes paths and
    globs from the root.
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
            with locked(trees), building(trees / ".building") as scratch:
                scan = scan_project(project.root, chosen, scratch)
                scan.notes += notes
                if revision is not None:
                    scan = scan_revision(scan, revision, scratch)
                unsaved = add_buffers(scan, buffers or {}) if revision is None else []
                snapshot = _store(project, scan, unsaved, revision, trees, scratch)
            lease(snapshot.location)
    return replace(snapshot, seconds=time.monotonic() - started)


def _store(
    project: Project, scan: Scan, unsaved: list[str], revision: str | None, trees: Path, scratch: Path
) -> Snapshot:
    home, copier = trees.parent.parent, Copier()
    _add_starting_folder(scan, project.folder)
    files = sum(map(bool, scan.stamps.values()))
    git, history = _add_private_git(scan)
    delta = _delta(scan, trees, scratch, copier)
    if scan.unreadable:
        scan.notes.append(listed("These cannot be read, so lanes do not have them", scan.unreadable))

    root = scan.parts[0]
    repositories = [(part.top, part.repository) for part in scan.parts if part.repository]
    git_folders = {
        str(folder)
        for top, each in repositories
        for folder in (project.root / top / ".git", each.git_dir, each.common_dir)
    }
    record = Record(
        tree=delta.tree.relative_to(home).as_posix(),
        written={**dict.fromkeys(delta.folders, FOLDER), **dict.fromkeys(delta.files, UNSURE)},
        removed=delta.removed,
        tops=[part.top for part in scan.parts],
        has_git=root.repository is not None,
        history=history,
        git_folders=sorted(git_folders),
        dependencies=sorted(scan.dependencies),
        ignored=sorted(scan.ignored),
    )
    snapshot = Snapshot(
        id="",
        project=project,
        location=Path(),
        files=files,
        size=scan.size,
        seconds=0,
        allocated=0,
        head=root.checkout[0] if root.checkout else root.repository.head if root.repository else None,
        revision=revision,
        unsaved=tuple(unsaved),
        ignored=tuple(map(shown_path, record.ignored)),
        included=tuple(sorted(scan.included)),
        dependencies=tuple(map(shown_path, record.dependencies)),
        notes=tuple(scan.notes),
    )
    contents = {f"delta/{path}": content for path, content in delta.files.items()}
    contents |= {f"git/{path}": content for path, content in git.items()}
    for number, part in enumerate(scan.parts):
        contents |= {f"rules/{number}/{path}": content for path, content in part.rules.items()}
    # A revision's index holds the times of a checkout that is made anew each time.
    telling = sorted(contents.keys() - ({"git/index"} if revision else set()))
    id = _digest([snapshot, record, *(each for path in telling for each in _facts(path, contents[path]))])
    snapshot = replace(snapshot, id=id, location=home / "snapshots" / id)
    if not snapshot.location.exists():
        draft = scratch / "snapshot"
        for folder in ("delta", "setups", "git/refs/heads", "git/refs/tags"):
            (draft / folder).mkdir(parents=True)
        write_files(contents, draft, copier)
        save_record(draft, replace(snapshot, allocated=copier.allocated), record)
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


def _add_private_git(scan: Scan) -> tuple[dict[str, Content], dict[str, str]]:
    """Returns the root's `.git`, which is kept apart because its index is large, and where history is to be shown."""
    root: dict[str, Content] = {}
    history: dict[str, str] = {}
    for number, part in enumerate(scan.parts):
        if part.repository is None:
            continue
        own, *borrowed = part.repository.object_folders()
        # The user's own list of alternates is in view, and git complains of any that is not where it says.
        places = {_HISTORY / str(number): own} | {
            _HISTORY / f"{number}-{index}" if folder.is_relative_to(scan.source) else folder: folder
            for index, folder in enumerate(borrowed)
        }
        history |= {str(place): str(folder) for place, folder in places.items()}
        files = part.repository.private_files(places, part.checkout)
        if not part.top:
            root = files
            continue
        scan.add_folder(f"{part.top}/.git/refs/heads")
        for name, content in files.items():
            path = f"{part.top}/.git/{name}"
            scan.add_folder(parent(path))
            scan.stamps[path], scan.made[path] = int(_digest(_facts(path, content)), 16), content
    return root, history


@dataclass(frozen=True)
class _Delta:
    tree: Path
    files: dict[str, Content]
    folders: list[str]
    removed: list[str]


def _delta(scan: Scan, trees: Path, scratch: Path, copier: Copier) -> _Delta:
    """The difference from the project's newest tree, after making a new tree if that is too far off."""
    names = [name for name in os.listdir(trees) if not name.startswith(".")]
    last = Layer(trees / max(names)) if names else None
    known = last.stamps if last else {}
    changed = {path for path, stamp in scan.stamps.items() if known.get(path) != stamp or stamp == UNSURE}
    if last:
        changed -= {path for path in changed if known.get(path) == UNSURE and _is_same(scan, path, last.locate(path))}
    size = _weigh(scan, changed)
    changed.intersection_update(scan.stamps)
    removed = sorted(known.keys() - scan.stamps.keys())
    if last and len(changed) + len(removed) <= DELTA_PATHS and size <= DELTA_BYTES:
        files = {}
        for path in sorted(path for path in changed if scan.stamps[path] != FOLDER):
            try:
                files[path] = scan.made.get(path) or read_content(scan.source / path)
            except (FileNotFoundError, PermissionError) as error:
                _drop(scan, path, error)
                removed += [path] * (path in known)
        return _Delta(last.tree, files, sorted(path for path in changed if scan.stamps.get(path) == FOLDER), removed)

    require_room(trees, size + BLOCK * len(changed) // 2, "The snapshot", "have git ignore what lanes do not need")
    draft = scratch / "tree"
    draft.mkdir()
    _fill(draft / "files", scan, changed, last, copier)
    copier.allocated += save_stamps(draft, scan.stamps)
    # Numbered, because the clock may be set back. The rest of the name is never used twice, even after pruning.
    tree = trees / f"{int(max(names, default='0')[:8]) + 1:08}-{secrets.token_hex(6)}"
    draft.rename(tree)
    return _Delta(tree, {}, [], [])


def _fill(target: Path, scan: Scan, changed: set[str], last: Layer | None, copier: Copier) -> None:
    copier.folder(target)
    for path in sorted(scan.stamps):
        if scan.stamps[path] == FOLDER:
            copier.folder(f"{target}/{path}")
        elif last and path not in changed:
            copier.link(last.locate(path), f"{target}/{path}")
        elif path in scan.made:
            copier.write(scan.made[path], target / path)
        else:
            try:
                copier.copy(f"{scan.source}/{path}", f"{target}/{path}")
            except (FileNotFoundError, PermissionError) as error:
                _drop(scan, path, error)


def _weigh(scan: Scan, paths: Iterable[str]) -> int:
    size = 0
    for path in paths:
        if path in scan.made:
            size += len(scan.made[path].data)
        elif scan.stamps[path] != FOLDER:
            try:
                size += os.lstat(f"{scan.source}/{path}").st_size
            except OSError as error:
                _drop(scan, path, error)
    return size


def _drop(scan: Scan, path: str, error: OSError) -> None:
    del scan.stamps[path]
    if not isinstance(error, FileNotFoundError):
        scan.unreadable.append(path)


def _is_same(scan: Scan, path: str, stored: str) -> bool:
    with suppress(OSError):
        kept = os.lstat(stored)
        if made := scan.made.get(path):
            return kept.st_size == len(made.data) and made == replace(read_content(Path(stored)), mtime_ns=None)
        source = scan.source / path
        found = source.lstat()
        if (found.st_mode, found.st_mtime_ns) != (kept.st_mode, kept.st_mtime_ns):
            return False
        if stat.S_ISLNK(found.st_mode):
            return os.readlink(source) == os.readlink(stored)
        filecmp.clear_cache()
        return filecmp.cmp(source, stored, shallow=False)
    return False


def _facts(path: str, content: Content) -> tuple[object, ...]:
    # Git rewrites its index, unchanged, whenever it looks at a file of the same second.
    return path, content.mode, None if path.endswith("git/index") else content.mtime_ns, content.data


def _digest(facts: Iterable[object]) -> str:
    digest = hashlib.sha256()
    for fact in facts:
        data = fact if isinstance(fact, bytes) else ascii(fact).encode()
        digest.update(b"%d:" % len(data))
        digest.update(data)
    return digest.hexdigest()[:16]
