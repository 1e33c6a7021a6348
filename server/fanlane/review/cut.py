"""Cuts one lane's changes into hunks.

A lane that turns the lines `a b c` into `A b C`, and makes the file executable, has three hunks: two of lines, and one
of the mode. A change of line endings is a hunk of its own too. The edits of a generated file are one hunk together.
"""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from fanlane.ecosystems.generated import generated_kind
from fanlane.model.files import Blobs, Change, Entry, Mode
from fanlane.model.hunk import Committed, FileAction, FileHunk, Flag, Hunk, LinesHunk, Part
from fanlane.model.secrets import has_secret
from fanlane.model.text import byte_size, counted, shown_path
from fanlane.review.bulk import Fold, fold
from fanlane.review.endings import Parts, converted, described, part
from fanlane.review.hazards import runs_on_host
from fanlane.review.lines import BOM, TEXT_LIMIT, Edit, apply, diff, is_text, line_ending, split, with_ending
from fanlane.review.renames import find_renames
from fanlane.review.reverts import separate


@dataclass(frozen=True)
class Cut:
    changes: tuple[Change, ...]
    """What accepting the lane gives. It is what is checked and ranked, and what every way of keeping it writes."""
    hunks: tuple[Hunk, ...]
    added: int
    removed: int
    notes: tuple[str, ...]
    mixed_reverts: tuple[str, ...] = ()
    """The ids of the `reverts-yours` hunks that also hold an edit of the lane's own."""

    @property
    def reverts(self) -> list[Hunk]:
        return [hunk for hunk in self.hunks if "reverts-yours" in hunk.flags]


def cut(
    changes: Sequence[Change],
    blobs: Blobs,
    folder: str = "",
    committed: Mapping[str, Committed] | None = None,
    marked: Mapping[str, bool] | None = None,
) -> Cut:
    """`folder` is where the user started the run. Changes elsewhere are flagged.

    `marked` has the files of which the snapshot's `.gitattributes` say whether they are generated.
    """
    cutter, reverter, committed = Cutter(blobs, folder, marked), Cutter(blobs, folder, marked), committed or {}
    parted = separate(
        [cutter.in_own_ending(each) if each.path in committed else each for each in changes], committed, blobs
    )
    cutter.edits = parted.own_edits
    folds, loose = fold(parted.own)
    loose = [each if each.path in committed else cutter.in_own_ending(each) for each in loose]
    hunks = cutter.hunks(folds, loose)
    offered = sorted([*loose, *(change for group in folds for change in group.changes)], key=lambda each: each.path)
    notes = [
        f"{shown_path(path)}: the lane's new lines were given the file's CRLF ending" for path in cutter.given_crlf
    ]
    notes += (
        f"{shown_path(path)}: the lane has it as git's filter stores it, so not offered" for path in parted.stored
    )

    pure = reverter.hunks(*fold(parted.reverts))
    pure += (hunk for gone, new in parted.renames for hunk in reverter.rename(gone, new))
    mixed = reverter.hunks([], parted.mixed)
    reverted = defaultdict(list)
    for each in parted.lines:
        reverted[each.path, each.base, each.is_mixed].append(each.edit)
    for (path, base, is_mixed), edits in reverted.items():
        (mixed if is_mixed else pure).extend(reverter.text_hunks(path, base, blobs.read(base.oid), edits, path))
    hunks += map(_as_revert, (*pure, *mixed))
    mixed_ids = tuple(_as_revert(hunk).id for hunk in mixed)
    return Cut(tuple(offered), tuple(hunks), cutter.added, cutter.removed, tuple(notes), mixed_ids)


def _as_revert(hunk: Hunk) -> Hunk:
    """Its id is its own, as another lane may make the same change on purpose."""
    return replace(hunk, id=_id("reverts-yours", hunk.id), flags=("reverts-yours", *hunk.flags))


def as_unmerged(hunk: Hunk) -> Hunk:
    """Its id is its own, as the lane may come to the same lines once it has seen the user's."""
    return replace(hunk, id=_id("unmerged", hunk.id), is_unmerged=True)


def _id(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]


def _entry_key(entry: Entry | None) -> object:
    return entry and (int(entry.mode), entry.oid)


class Cutter:
    def __init__(self, blobs: Blobs, folder: str, marked: Mapping[str, bool] | None = None) -> None:
        self.blobs, self.folder, self.marked = blobs, folder.strip("/"), marked or {}
        self.added = self.removed = 0
        self.edits: Mapping[str, Sequence[Edit]] = {}
        """For the files whose edits have been worked out already."""
        self.given_crlf: list[str] = []

    def hunks(self, folds: Sequence[Fold], loose: Sequence[Change]) -> list[Hunk]:
        hunks: list[Hunk] = [self.bulk(group) for group in folds]
        renames = find_renames(loose, self.blobs)
        for gone, new in renames:
            hunks += self.rename(gone, new)
        renamed = {change for pair in renames for change in pair}
        return hunks + [hunk for change in loose if change not in renamed for hunk in self.change(change)]

    def content(self, entry: Entry | None) -> bytes | None:
        return self.blobs.read(entry.oid) if entry and entry.size <= TEXT_LIMIT else None

    def text(self, entry: Entry | None) -> bytes | None:
        content = self.content(entry)
        return content if content is not None and is_text(content) else None

    def in_own_ending(self, change: Change) -> Change:
        """Shell tools add LF lines to a CRLF file. Nobody wants the mixed file that this leaves."""
        if not (change.old and change.new) or Mode.SYMLINK in (change.old.mode, change.new.mode):
            return change
        old = self.text(change.old)
        if old is None or line_ending(old) != "crlf":
            return change
        new = self.text(change.new)
        if new is None or line_ending(new) != "mixed":
            return change
        base = split(old)
        edits = [
            edit._replace(new=tuple(with_ending(line, "crlf") for line in edit.new)) for edit in diff(base, split(new))
        ]
        if any(edit.new == tuple(base[edit.start : edit.end]) for edit in edits):
            return change  # It changed nothing there but the ending, so it meant to.
        self.given_crlf.append(change.path)
        return replace(change, new=self.stored(b"".join(apply(base, edits)), change.new.mode))

    def stored(self, content: bytes, mode: Mode) -> Entry:
        return Entry(mode, self.blobs.put(content), len(content))

    def flags(self, paths: Sequence[str], added: bytes) -> tuple[Flag, ...]:
        text = "" if b"\0" in added[:8000] else added.decode(errors="replace")
        found: dict[Flag, bool] = {
            "secret": bool(text) and has_secret(paths[-1], text),
            "runs-on-host": any(runs_on_host(path, text) for path in paths),
            "outside-folder": bool(self.folder) and not all(path.startswith(self.folder + "/") for path in paths),
        }
        return tuple(flag for flag, raised in found.items() if raised)

    def whole(self, action: FileAction, summary: str, *changes: Change, added: bytes = b"") -> FileHunk:
        keys = [(change.path, _entry_key(change.old), _entry_key(change.new)) for change in changes]
        last = changes[-1]
        textual = self.text(last.new or last.old) is not None
        flags = self.flags([change.path for change in changes], added)
        return FileHunk(_id(action, keys), last.path, action, changes, summary, textual, flags)

    def bulk(self, group: Fold) -> FileHunk:
        changes = tuple(sorted(group.changes, key=lambda change: change.path))
        size = sum(entry.size for change in changes if (entry := change.new or change.old))
        flags: dict[Flag, None] = {"bulk": None}
        for change in changes:
            flags |= dict.fromkeys(self.flags([change.path], self._added(change)))
        keys = [(change.path, _entry_key(change.old), _entry_key(change.new)) for change in changes]
        summary = f"{counted(len(changes), group.what + ' file')}, {byte_size(size)}"
        return FileHunk(_id("bulk", keys), group.folder or "./", "bulk", changes, summary, False, tuple(flags))

    def _added(self, change: Change) -> bytes:
        old, new = self.content(change.old) or b"", self.content(change.new) or b""
        return b"".join(line for edit in diff(split(old), split(new)) for line in edit.new)

    def rename(self, gone: Change, new: Change) -> Iterator[Hunk]:
        yield self.whole("rename", f"renamed from {shown_path(gone.path)}", gone, Change(new.path, None, gone.old))
        if gone.old != new.new:
            yield from self.change(Change(gone.path, gone.old, new.new), becomes=new.path)

    def change(self, change: Change, becomes: str | None = None) -> Iterator[Hunk]:
        old, new = change.old, change.new
        if old and new and Mode.SYMLINK not in (old.mode, new.mode):
            if old.mode != new.mode:
                summary = "made executable" if new.mode == Mode.EXECUTABLE else "no longer executable"
                yield self.whole("mode", summary, Change(change.path, old, replace(old, mode=new.mode)))
            if old.oid != new.oid:
                yield from self.edit(change.path, old, replace(new, mode=old.mode), becomes or change.path)
            return
        self.added += len(split(self.text(new) or b""))
        self.removed += len(split(self.text(old) or b""))
        if new is None:
            yield self.whole("delete", f"deleted {self.describe(old)}", change)
        elif old is None:
            yield self.whole("create", f"new {self.describe(new)}", change, added=self.content(new) or b"")
        else:
            summary = f"{self.describe(old)} replaced by {self.describe(new)}"
            yield self.whole("replace", summary, change, added=self.content(new) or b"")

    def describe(self, entry: Entry | None) -> str:
        assert entry
        if entry.mode == Mode.SYMLINK:
            return f"symlink to {shown_path(self.blobs.read(entry.oid).decode(errors='surrogateescape'))}"
        noun = "executable file" if entry.mode == Mode.EXECUTABLE else "file"
        if not entry.size:
            return f"empty {noun}"
        text = self.text(entry)
        return f"{noun}, {byte_size(entry.size) if text is None else counted(len(split(text)), 'line')}"

    def edit(self, path: str, old: Entry, new: Entry, becomes: str) -> Iterator[Hunk]:
        before, after = self.content(old), self.content(new)
        parts = _parts(before, after, self.edits.get(path))
        if isinstance(parts, str):
            change = Change(path, old, new)
            yield self.whole(
                "replace", f"whole file, {byte_size(new.size)}: {parts}", change, added=self._added(change)
            )
            return
        assert before is not None
        if parts.conversion:
            change = Change(path, old, self.stored(converted(before, parts.conversion), old.mode))
            yield replace(self.whole("convert", described(parts.conversion), change), conversion=parts.conversion)
        yield from self.text_hunks(path, old, before, parts.edits, becomes)

    def text_hunks(self, path: str, old: Entry, before: bytes, edits: Sequence[Edit], becomes: str) -> list[Hunk]:
        """Only the snapshot says what is generated, so that a lane cannot fold a file away by a header or a name."""
        added, removed = sum(len(edit.new) for edit in edits), sum(edit.end - edit.start for edit in edits)
        self.added, self.removed = self.added + added, self.removed + removed
        kind = generated_kind(path, before, self.marked.get(path)) if edits and becomes == path else ""
        if not kind:
            return [self.lines(path, old, edit, becomes) for edit in edits]
        change = Change(path, old, self.stored(b"".join(apply(split(before), edits)), old.mode))
        parts = tuple(Part(edit.start, edit.end, b"".join(edit.new).decode()) for edit in edits)
        text = "".join(each.text for each in parts).encode()
        return [replace(self.whole("replace", f"{kind}, +{added:,} -{removed:,}", change, added=text), parts=parts)]

    def lines(self, path: str, base: Entry, edit: Edit, becomes: str | None = None) -> LinesHunk:
        added = b"".join(edit.new)
        identity = _id(path, base.oid, edit.start, edit.end, added.decode())
        flags = self.flags([path, becomes or path], added)
        return LinesHunk(identity, path, base, edit.start, edit.end, added.decode(), flags)

    def revision(self, changes: Sequence[Change]) -> FileHunk:
        """For changes that start from what the user accepted, not from the snapshot. They go in together."""
        verbs = [
            f"{'delete' if not each.new else 'rewrite' if each.old else 'restore'} {shown_path(each.path)}"
            for each in changes[:3]
        ]
        summary = (
            "revises what you accepted: "
            + ", ".join(verbs)
            + (f" and {len(changes) - 3:,} more" if changes[3:] else "")
        )
        return self.whole("revision", summary, *changes, added=b"".join(map(self._added, changes)))


def _parts(before: bytes | None, after: bytes | None, known: Sequence[Edit] | None) -> Parts | str:
    """Or why the file is one decision. `known` are its edits, if they have been worked out already."""
    if before is None or after is None:
        return f"it is larger than {byte_size(TEXT_LIMIT)}"
    if b"\0" in before or b"\0" in after:
        return "it is binary"
    if not (is_text(before) and is_text(after)):
        return "it is not UTF-8"
    is_mark_same = before.startswith(BOM) == after.startswith(BOM)
    if known and is_mark_same:
        return Parts(known)
    return part(before, after) or ("its line endings change" if is_mark_same else "its byte order mark changes")
