"""Stores files in the user's repository as `git add` would, without their work tree."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from fanlane.fs.paths import basename
from fanlane.git import Git, Staged, terminated
from fanlane.keep.entries import checked_chunks
from fanlane.keep.tree import lay_out
from fanlane.model.files import Blobs, Change, Mode


def store_files(user: Git, git: Git, changes: Sequence[Change], blobs: Blobs, scratch: Path) -> dict[str, Staged]:
    """`git` has the index `scratch / "index"`, whose attributes count, rather than those that the changes bring.

    A filter is a program, and may load code from its working folder, so it never runs among the lane's files.
    """
    new = {change.path: change.new for change in changes if change.new}
    files = scratch / "files"
    files.mkdir()
    # Where a work tree has no .gitattributes, git reads the one in the index.
    laid_out = [change for change in changes if change.new and basename(change.path).casefold() != ".gitattributes"]
    lay_out(files, laid_out, blobs)
    batch = user.with_index(shutil.copyfile(scratch / "index", scratch / "batch"), files)
    answer = batch.run("check-attr", "-z", "--stdin", "filter", feed=terminated(each.path for each in laid_out))
    words = answer.split("\0")
    plain = {
        path
        for path, driver in zip(words[0::3], words[2::3], strict=False)
        if driver in ("unspecified", "unset") or new[path].mode is Mode.SYMLINK
    }
    batch.update_index("--add", "--replace", paths=sorted(plain))
    hashed, before, entries = batch.entries(), git.entries(), {}
    for change in changes:
        if change.new is None:
            continue
        if change.path in plain:
            oid = hashed[change.path].oid
        else:
            how = "--no-filters" if change.new.mode is Mode.SYMLINK else f"--path={change.path}"
            oid = git.run("hash-object", "-w", "--stdin", how, feed=checked_chunks(change.new, blobs))
        # With core.fileMode off, the mode on the disk means nothing until the lane changes it.
        same_mode = change.old and change.old.mode is change.new.mode and change.path in before
        entries[change.path] = Staged(before[change.path].mode if same_mode else f"{change.new.mode:o}", oid)
    return entries
