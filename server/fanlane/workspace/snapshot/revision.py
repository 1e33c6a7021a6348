"""Puts a commit's files in place of the working tree's, for a run that starts from a revision."""

import zlib
from dataclasses import replace
from pathlib import Path

from fanlane.ecosystems.file_kinds import INSTRUCTION_FOLDER, INSTRUCTIONS
from fanlane.fs.copy import Copier
from fanlane.fs.create import make_with_parents
from fanlane.fs.paths import ancestors, enclosing, joined, parent
from fanlane.fs.space import BLOCK, require_room
from fanlane.git import GITLINK
from fanlane.model.errors import UsageError, again
from fanlane.model.text import shown_path
from fanlane.workspace.git.repository import Reader, Repository
from fanlane.workspace.snapshot.layer import FOLDER
from fanlane.workspace.snapshot.notes import listed
from fanlane.workspace.snapshot.scan import Scan, repository_part

_SETTINGS = ("core.sparseCheckout=false", "index.sparse=false", "submodule.recurse=false")
_AS_IT_IS = again("Start from your present files", revision=None)


def scan_revision(present: Scan, revision: str, scratch: Path) -> Scan:
    """The dependency folders, and the included and generated files, are still those of `present`."""
    repository = present.parts[0].repository
    if repository is None:
        raise UsageError(f"{shown_path(str(present.source))} is not a git repository, so it has no commit.", _AS_IT_IS)
    commit = _commit(repository, revision)
    if commit is None:
        raise UsageError(
            f"'{shown_path(revision)}' names no commit here. Give a branch, a tag or a commit id.", _AS_IT_IS
        )
    scan = Scan(scratch / "checkout", ignored=list(present.ignored), notes=present.notes)
    _check_out(scan, present, "", repository, commit)
    scan.secrets = [path for path in present.secrets if path not in scan.stamps]

    def is_free(path: str) -> bool:
        return path not in scan.stamps and all(scan.stamps.get(above, FOLDER) == FOLDER for above in ancestors(path))

    scan.dependencies = [path for path in present.dependencies if is_free(path)]
    scan.included = [path for path in present.included if is_free(path)]
    for path in present.generated:
        bare = path.rstrip("/")
        # What was generated for a package that the commit does not have is of no use.
        if is_free(bare) and (not parent(bare) or parent(bare) in scan.stamps or _is_instructions(bare)):
            scan.generated.append(path)
        elif bare not in scan.stamps:
            scan.ignored.append(path)
    if built := [path for path in scan.generated if not _is_instructions(path.rstrip("/"))]:
        scan.notes.append(listed(f"Generated from your present files, not from those of {shown_path(revision)}", built))
    included, copier = {path.rstrip("/") for path in (*scan.included, *scan.generated)}, Copier()
    for path, stamp in present.stamps.items():
        if included and enclosing(path, included) and stamp != FOLDER:
            make_with_parents((scan.source / path).parent)
            copier.copy(present.source / path, scan.source / path)
            scan.add_folder(parent(path))
            scan.stamps[path] = stamp
    return scan


def _is_instructions(path: str) -> bool:
    return bool(INSTRUCTIONS.search(path) or INSTRUCTION_FOLDER.search(path))


def _commit(repository: Repository, revision: str) -> str | None:
    if not revision or revision.startswith(("-", "^")) or "\0" in revision:
        return None
    named = repository.git.ask("rev-parse", "--quiet", "--verify", revision)
    return named and repository.git.ask("rev-parse", "--quiet", "--verify", f"{named}^{{commit}}")


def _check_out(scan: Scan, present: Scan, top: str, repository: Repository, commit: str) -> None:
    scratch, folder = scan.source.parent, scan.source / top
    rows = [line.split("\t", 1) for line in repository.git.names("ls-tree", "-r", "-z", "--long", commit)]
    entries = {joined(top, path): facts.split() for facts, path in rows}
    size = sum(int(facts[3]) for facts in entries.values() if facts[3].isdigit())
    require_room(
        scratch, 2 * (size + BLOCK * len(entries)), "A snapshot of that commit", "start from your present files"
    )

    index = scratch / f"index-{len(scan.parts)}"
    folder.mkdir(parents=True, exist_ok=True)
    variables = {"GIT_DIR": str(repository.git_dir), "GIT_INDEX_FILE": str(index), "GIT_WORK_TREE": str(folder)}
    git = Reader(folder, variables, (*_SETTINGS, *_offline_lfs(repository, scratch / f"lfs-{len(scan.parts)}")))
    git.read("read-tree", commit)
    git.read("checkout-index", "--all", "--index")
    scan.parts.append(replace(repository_part(top, repository), checkout=(commit, index)))
    scan.size += size

    nested = {other.top: other.repository for other in present.parts}
    for path, (mode, _, oid, _) in entries.items():
        scan.add_folder(path if mode == GITLINK else parent(path))
        if mode != GITLINK:
            scan.stamps[path] = zlib.crc32(commit.encode()) << 64 | int(oid[:16], 16)
        elif (submodule := nested.get(path)) and _commit(submodule, oid):
            _check_out(scan, present, path, submodule, oid)
        else:
            scan.notes.append(f"The submodule {shown_path(path)} is empty: its commit {oid[:12]} is not here.")


def _offline_lfs(repository: Repository, storage: Path) -> tuple[str, ...]:
    """Settings by which Git LFS uses the content that is here, downloads none, and keeps its own files in `storage`."""
    storage.mkdir()
    objects = repository.common_dir / repository.settings.get("lfs.storage", "lfs") / "objects"
    if objects.is_dir():
        (storage / "objects").symlink_to(objects)
    return f"lfs.storage={storage}", f"lfs.url={storage.as_uri()}", "lfs.skipDownloadErrors=true"
