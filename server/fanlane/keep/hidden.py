"""Takes the user's own edit out of a lane's change to a file that git was told not to look at."""

from dataclasses import replace
from pathlib import Path

from fanlane.git import Git
from fanlane.model.files import Blobs, Entry, Mode


def without_hidden_edit(
    user: Git, base: str | None, path: str, edited: Entry, new: Entry, blobs: Blobs, scratch: Path
) -> Entry | None:
    """`new` is what a lane made of `edited`, the file at `path`. `None` if the two edits cannot be told apart."""
    if Mode.SYMLINK in (edited.mode, new.mode):
        return None
    offline = replace(user, variables={**user.variables, "GIT_LFS_SKIP_SMUDGE": "1"})
    versions = {
        scratch / "committed": offline.content("cat-file", "--filters", f"{base}:{path}") if base else b"",
        scratch / "edited": blobs.read(edited.oid),
        scratch / "new": blobs.read(new.oid),
    }
    for file, content in versions.items():
        file.write_bytes(content)
    if user.ask("merge-file", "--quiet", *map(str, versions)) is None:
        return None
    merged = (scratch / "committed").read_bytes()
    return Entry(new.mode, blobs.put(merged), len(merged))
