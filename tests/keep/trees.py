"""Trees as dicts from a path to its content: bytes, a `Script`, a `Link`, or `None` for an empty folder."""

import os
import stat
from dataclasses import dataclass
from pathlib import Path

from hypothesis import strategies as st

from fanlane.keep.write import recover, settle, write
from fanlane.model.files import Change, Entry, Mode
from fanlane.model.run import Accept
from fanlane.service.context import Context
from fanlane.service.review.undoing import Undoing, undo
from fanlane.store.objects import Objects
from fanlane.store.paths import Paths
from fanlane.store.store import Store


@dataclass(frozen=True)
class Script:
    content: bytes


@dataclass(frozen=True)
class Link:
    content: bytes


ODD_NAMES = [
    "é b.txt",
    "caf\udce9",
    "-rf",
    " a ",
    "line\nbreak",
    "tab\t",
    "q\"'\\*?[x]$(y)",
    ":(top)z",
    "😀",
    "n" * 255,
]

KINDS = {
    "new": ({}, {"a/b/new": b"new\n"}),
    "empty": ({"emptied": b"x\n", "was blank": b""}, {"emptied": b"", "now blank": b""}),
    "edited": ({"f": b"a\nb\n", "open": b"a\nb"}, {"f": b"a\nB", "open": b"A\nb\n"}),
    "encodings": (
        {"crlf": b"a\r\nb\r\n", "bom": b"\xef\xbb\xbfa\n", "latin": b"a\ncaf\xe9\n", "wide": "a\n".encode("utf-16")},
        {"crlf": b"A\r\nb\r\n", "bom": b"\xef\xbb\xbfA\n", "latin": b"A\ncaf\xe9\n", "wide": "A\n".encode("utf-16")},
    ),
    "deleted": ({"a/b/gone": b"x\n", "a/stays": b"y\n"}, {"a/stays": b"y\n"}),
    "renamed": ({"old/f": b"x\n"}, {"new/g": b"x\n"}),
    "renamed by case": ({"notes.txt": b"a\n", "docs/f": b"x\n"}, {"Notes.txt": b"b\n", "Docs/f": b"x\n"}),
    "binary": ({"png": b"\0old", "gone.bin": b"\0"}, {"png": bytes(range(256)) * 9, "new.bin": b"\0\1"}),
    "mode": (
        {"up": b"x\n", "down": Script(b"x\n"), "both": b"x\n"},
        {"up": Script(b"x\n"), "down": b"x\n", "both": Script(b"y\n"), "tool": Script(b"#!/bin/sh\n")},
    ),
    "symlinks": (
        {"moved": Link(b"a"), "gone": Link(b"a"), "to file": Link(b"a"), "to link": b"a"},
        {"moved": Link(b"../caf\xe9"), "made": Link(b"nowhere"), "to file": b"a", "to link": Link(b"a")},
    ),
    "file to folder": ({"x": b"file\n", "l": Link(b"x")}, {"x/y/z": b"inner\n", "l/f": b"inner\n"}),
    "folder to file": ({"x/y/z": b"inner\n", "l/f": b"inner\n"}, {"x": b"file\n", "l": Link(b"x")}),
    "odd names": (
        {f"edit/{name}": b"a\n" for name in ODD_NAMES} | {f"from/{name}": b"" for name in ODD_NAMES},
        {f"edit/{name}": b"b\n" for name in ODD_NAMES} | {f"{name}/{name}": b"\0" for name in ODD_NAMES},
    ),
}
EVERY_BEFORE, EVERY_AFTER = (
    {f"{kind}/{path}": item for kind, trees in KINDS.items() for path, item in trees[side].items()} for side in (0, 1)
)


def _flattened(tree, prefix=""):
    flat = {}
    for name, item in tree.items():
        flat |= _flattened(item, f"{prefix}{name}/") if isinstance(item, dict) else {prefix + name: item}
    return flat


def random_trees(names=("a", "A", "b", "é \udcff")):
    """Few names, so that two trees often have different kinds of thing at one path."""
    contents = st.sampled_from([b"", b"x\n", b"x\ny", b"y\r\n", b"\0\xff"])
    leaves = contents | contents.map(Script) | st.sampled_from([b"a", b"..", b"b/a"]).map(Link)
    level = leaves
    for _ in range(3):
        folder = st.dictionaries(st.sampled_from(names), level, max_size=3)
        level = st.booleans().flatmap(lambda nested, folder=folder: folder if nested else leaves)
    return folder.map(_flattened)


def plant(root, tree):
    root.mkdir(parents=True, exist_ok=True)
    for name, item in tree.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if item is None:
            path.mkdir(exist_ok=True)
        elif isinstance(item, Link):
            path.symlink_to(os.fsdecode(item.content))
        elif isinstance(item, Script):
            path.write_bytes(item.content)
            path.chmod(0o755)
        else:
            path.write_bytes(item)
    return root


def look(root, prefix=""):
    """The tree on the disk, without `.git`."""
    tree = {}
    for path in root.iterdir():
        name, bits = prefix + path.name, path.lstat().st_mode
        if path.name == ".git":
            continue
        if stat.S_ISLNK(bits):
            tree[name] = Link(os.fsencode(os.readlink(path)))
        elif stat.S_ISDIR(bits):
            tree |= look(path, f"{name}/") or {name: None}
        else:
            tree[name] = Script(path.read_bytes()) if bits & stat.S_IXUSR else path.read_bytes()
    return tree


def permissions(root):
    return {str(path.relative_to(root)): stat.S_IMODE(path.lstat().st_mode) for path in root.rglob("*")}


def changes_between(before, after, blobs):
    def entry(item):
        if item is None:
            return None
        mode = {bytes: Mode.FILE, Script: Mode.EXECUTABLE, Link: Mode.SYMLINK}[type(item)]
        content = item if mode is Mode.FILE else item.content
        return Entry(mode, blobs.put(content), len(content))

    paths = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
    return [Change(path, entry(before.get(path)), entry(after.get(path))) for path in paths]


class Project:
    """A folder of the user's, with the journal and the stores of a guarded write beside it."""

    def __init__(self, folder: Path, tree, root=None):
        self.tree, self.root, self.journal = tree, plant(root or folder / "my proj é", tree), folder / "journal"
        self.blobs, self.kept = Objects(folder / "lane"), Objects(folder / "kept")

    def changes_to(self, after):
        return changes_between(self.tree, after, self.blobs)

    def write(self, changes):
        return write(self.root, changes, self.blobs, self.journal, self.kept, "accept")

    def become(self, after):
        receipt = self.write(self.changes_to(after))
        settle(self.journal, "accept")
        return receipt

    def take_back(self, receipt):
        """Logs the write as an accept, and undoes that."""
        project = self

        class OwnHome(Paths):
            def journal(self, _):
                return project.journal

            def undo_contents(self, _):
                return project.kept

        state = self.journal.with_name("state")
        store = Store(OwnHome(state, state), durable=False)
        store.accepts.push(self.root, Accept("1", "a write", tuple(receipt.changes), (), {}, receipt.to_json()))
        undo(Context(store, state / "config.toml", {}, self.root, print), Undoing())

    def recover(self):
        return recover(self.journal, self.kept)

    def look(self):
        return look(self.root)
