"""Copies the code beside a project that it depends on, under the rules of a snapshot."""

import hashlib
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fanlane.fs.copy import Copier, read_content
from fanlane.fs.create import building
from fanlane.fs.folder import is_real_folder
from fanlane.fs.locks import locked
from fanlane.fs.remove import remove_tree
from fanlane.fs.space import require_room
from fanlane.model.keys import Keys
from fanlane.screening.key_search import holds_key
from fanlane.screening.secret_files import holds_secret
from fanlane.workspace.git.listing import has_git, list_project
from fanlane.workspace.outside.bounds import Bounds
from fanlane.workspace.snapshot.layer import FOLDER
from fanlane.workspace.snapshot.scan import Scan, scan_project
from fanlane_providers.api import Bind


def copy_sibling(sibling: Path, copy: Path, bounds: Bounds, keys: Keys) -> Iterator[Bind]:
    """The copy is made once, in `copy`, so that all the lanes and checks of a run see the same."""
    real = Path(os.path.realpath(sibling))
    if not copy.exists():
        with building(copy.with_name(f"{copy.name}.building")) as draft:
            if real.is_dir():
                _copy_folder(real, draft, bounds, keys)
            elif real.is_file():
                _copy_file(real, draft / "files", real.name, keys, is_tracked=False)
            draft.rename(copy)
    if os.path.lexists(copy / "files"):
        for target in dict.fromkeys((real, sibling)):
            yield Bind(copy / "files", target)
        if is_real_folder(copy / "files/node_modules") and is_real_folder(real / "node_modules"):
            yield from (Bind(real / "node_modules", each / "node_modules") for each in dict.fromkeys((real, sibling)))


def siblings_digest(copies: Path) -> str:
    """Changes when a file of a sibling does. `copies` is the run's folder of what is copied from outside."""
    digest = hashlib.sha256()
    for path in sorted((copies / "siblings").rglob("*")):
        if not is_real_folder(path):
            digest.update(ascii(str(path.relative_to(copies))).encode() + read_content(path).data)
    return digest.hexdigest()


def forget_siblings(copies: Path) -> None:
    """The next sandbox gets them as they are now. The copies are only moved, since an open shell may have them."""
    if (copies / "siblings").exists():
        with locked(copies):
            remove_tree(copies / "earlier-siblings")
            (copies / "siblings").rename(copies / "earlier-siblings")


def _copy_folder(sibling: Path, draft: Path, bounds: Bounds, keys: Keys) -> None:
    scan, inner = _scan(sibling, draft, bounds)
    tracked = list_project(scan.source).tracked if has_git(scan.source) else frozenset()
    paths = sorted(path for path in scan.stamps if path.startswith(inner))
    size = sum(os.lstat(scan.source / path).st_size for path in paths) if inner else scan.size
    require_room(draft, size, f"The copy of {sibling.name}", "uninstall it")
    (files := draft / "files").mkdir()
    for path in paths:
        target = files / path.removeprefix(inner)
        if scan.stamps[path] == FOLDER:
            target.mkdir(parents=True, exist_ok=True)
        else:
            _copy_file(scan.source / path, target, path, keys, is_tracked=path in tracked)
    if f"{inner}node_modules" in scan.dependencies:
        (files / "node_modules").mkdir(exist_ok=True)


def _scan(sibling: Path, scratch: Path, bounds: Bounds) -> tuple[Scan, str]:
    """From the top of its repository, whose ignore rules hold for it. Also gives how its own paths start."""
    top = next((each for each in (sibling, *sibling.parents) if has_git(each)), sibling)
    if top != sibling and bounds.allows(top):
        scan, inner = scan_project(top, (), scratch, scratch), sibling.relative_to(top).as_posix()
        if inner in scan.stamps:
            return scan, f"{inner}/"
    return scan_project(sibling, (), scratch, scratch), ""


def _copy_file(source: Path, target: Path, path: str, keys: Keys, *, is_tracked: bool) -> None:
    if keys and holds_key(source, keys):
        return
    with suppress(FileNotFoundError, PermissionError):
        if is_tracked:
            Copier().copy(source, target)
        elif stat.S_ISLNK((content := read_content(source)).mode) or not holds_secret(path, content.data):
            Copier().write(content, target)
