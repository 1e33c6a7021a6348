"""One release's change as a lane, cut, linked and accepted by the product's own code."""

import itertools
import os
import time
from collections.abc import Collection, Mapping
from pathlib import Path

from fanlane.links.needs import link
from fanlane.links.sources import sources
from fanlane.model.files import Change, Entry, Mode, blob_id
from fanlane.model.hunk import Offer
from fanlane.model.links import Links
from fanlane.review.accept import accept
from fanlane.review.cut import cut
from fanlane.review.draft import Draft
from fanlane.review.place import Placement
from fanlane.service.review.needs import with_needs
from fanlane.store.objects import Objects

type Tree = Mapping[str, bytes]


def read_tree(folder: Path, suffixes: Collection[str], under: str) -> Tree:
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix in suffixes)
    return {str(Path(under, path.relative_to(folder))): path.read_bytes() for path in files}


class Replay:
    def __init__(self, old: Tree, new: Tree, scratch: Path) -> None:
        self._old, self._blobs = old, Objects(scratch / "objects")
        self._folder, self._laid, self._clock = scratch / "tree", dict[str, bytes](), itertools.count(1 << 30)
        changes = [
            Change(path, self._stored(old.get(path)), self._stored(new.get(path)))
            for path in sorted({*old, *new})
            if old.get(path) != new.get(path)
        ]
        self.hunks = cut(changes, self._blobs).hunks
        self._offers = [Offer(hunk, ("A",)) for hunk in self.hunks]
        started = time.process_time()
        self.links = Links({"A": link(sources(self.hunks, lambda entry: self._blobs.read(entry.oid))).needs})
        self.seconds = time.process_time() - started

    def _stored(self, content: bytes | None) -> Entry | None:
        return None if content is None else Entry(Mode.FILE, self._blobs.put(content), len(content))

    def entry(self, path: str) -> Entry | None:
        content = self._old.get(path)
        return None if content is None else Entry(Mode.FILE, blob_id(content), len(content))

    def read(self, path: str) -> bytes | None:
        return self._old.get(path)

    def with_needs(self, hunk: str) -> frozenset[str]:
        return frozenset({hunk, *(each.hunk for each in with_needs(self.links, self._offers, [hunk], "A"))})

    def lay_out(self, hunks: Collection[str]) -> Path:
        """The old tree with these hunks accepted. Only the files that differ from the last time are written."""
        draft, wanted = Draft(self, self._blobs), dict(self._old)
        accept(Placement(self._offers, draft), set(hunks))
        for change in draft.changes():
            if change.new:
                wanted[change.path] = draft.read(change.new.oid)
            else:
                del wanted[change.path]
        for path in self._laid.keys() - wanted.keys():
            (self._folder / path).unlink()
        for path, content in wanted.items():
            if self._laid.get(path) != content:
                (file := self._folder / path).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(content)
                os.utime(file, (stamp := next(self._clock), stamp))  # mypy's cache goes by whole seconds.
        self._laid = wanted
        return self._folder
