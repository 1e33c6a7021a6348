"""What a snapshot's `.gitattributes` files say of its files. A lane's own have no say."""

import tempfile
from collections.abc import Collection
from pathlib import Path, PurePosixPath

from fanlane.fs.copy import Copier, MemoryFile
from fanlane.git import terminated
from fanlane.model.files import Mode
from fanlane.model.snapshot import Snapshot
from fanlane.workspace.git.ignore import bare_rules, rules_reader, write_files
from fanlane.workspace.snapshot.store import read_file

_GENERATED = "linguist-generated"
_VALUES = {"set": True, "true": True, "unset": False, "false": False}


def marked_generated(snapshot: Snapshot, paths: Collection[str]) -> dict[str, bool]:
    """For those of `paths` that have GitHub's attribute `linguist-generated`, its value."""
    names = {str(folder / ".gitattributes") for path in paths for folder in PurePosixPath(path).parents}
    rules = {name: found[1] for name in names if (found := read_file(snapshot, name)) and found[0].mode != Mode.SYMLINK}
    if not any(_GENERATED.encode() in text for text in rules.values()):
        return {}
    with tempfile.TemporaryDirectory() as scratch:
        tree, copier = Path(scratch), Copier()
        write_files(bare_rules(b""), tree / ".git", copier)
        write_files({name: MemoryFile(text) for name, text in rules.items()}, tree, copier)
        asked = terminated(f"./{path}" for path in paths)
        answer = rules_reader(tree / ".git", tree).read("check-attr", "-z", "--stdin", _GENERATED, feed=asked)
    values = zip(paths, answer.split("\0")[2::3], strict=True)
    return {path: _VALUES[value] for path, value in values if value in _VALUES}
