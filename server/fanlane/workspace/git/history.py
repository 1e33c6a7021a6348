"""Packs the git objects that a lane may read: those that its branches, tags and index lead to, less any key.

The user's own folder of objects also has their stashes, deleted branches and whatever they once staged.

    MEMORY/packs/NAME/    one pack, and the ids of its objects. A later snapshot links to it if it wants them all
    MEMORY/wanted         the objects of the last snapshot, after a digest of what led to them
    MEMORY/cleared        the objects that hold no key
"""

import hashlib
import os
import re
import secrets
import zlib
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from fanlane.fs.copying import Copier, MemoryFile, building, require_room
from fanlane.fs.git import terminated
from fanlane.fs.remove import remove_tree
from fanlane.model.keys import Keys
from fanlane.screening.key_free import KeyFree
from fanlane.workspace.git.repository import Reader, Repository

MOST_OBJECTS, MOST_BYTES = 30_000, 64 << 20
"""Packing and searching more than this would hold up the start of a run by seconds."""
_SURELY_TOO_MANY = 38_000
_MOST_PACKS = 16
_CHUNK = 1 << 20
_NAMED_COMMIT = re.compile(rb"^(?:[a-z]+ )?([0-9a-f]{7,64})\b", re.MULTILINE)
_REPLACED = "{} refs/replace/{}\n"


@dataclass(frozen=True)
class History:
    packs: list[Path] = field(default_factory=list)
    """Files to link into the `pack` of the snapshot's own folder of objects."""
    loose: dict[str, MemoryFile] = field(default_factory=dict)
    """The other files of that folder."""
    refs: str = ""
    """Lines for `packed-refs`."""
    borrowed: list[tuple[Path, str]] = field(default_factory=list)
    """The user's folders of objects that are shown as they are, each with the part of it that is."""
    digest: str = ""


def pack_history(
    repository: Repository, files: Mapping[str, MemoryFile], keyed: Collection[str], keys: Keys, memory: Path
) -> History:
    """`files` are those of the lane's `.git`. `keyed` are the repository's paths that were left out for a key."""
    folders, git = repository.object_folders(), repository.git
    is_needed = any(
        keys.found_in(git.content("cat-file", "blob", f"{at}:{path}")) for path in keyed for at in ("HEAD", ":0")
    )
    # Counting many loose objects is slow, and a 256th of them is in each folder.
    if not is_needed and 256 * len(list(folders[0].glob("17/*"))) > _SURELY_TOO_MANY:
        return History(borrowed=[(folder, "") for folder in folders])
    tips, (loose, packed) = _tips(files), _sizes(git, folders)
    is_whole = is_needed or _is_small(loose[0] + packed[0], loose[1] + packed[1])
    if not is_whole and not _is_small(*loose):
        return History(borrowed=[(folder, "") for folder in folders])
    borrowed = [] if is_whole else [(folder, "pack") for folder in folders]
    if not is_whole and not loose[0]:
        return History(borrowed=borrowed)

    (memory / "packs").mkdir(parents=True, exist_ok=True)
    wanted = _reachable(repository, tips, files, None if is_whole else _loose_ids(folders), memory)
    stand_ins = _stand_ins(git, wanted, keys, memory) if keys else {}
    wanted -= stand_ins.keys()
    require_room(memory, loose[1] + packed[1] * is_whole, "The project's history", "discard older runs")
    made, refs = dict[str, MemoryFile](), ""
    for oid, data in sorted(stand_ins.items()):
        other = hashlib.new("sha1" if len(oid) == 40 else "sha256", data).hexdigest()
        # Git reads the replacement, but commits a tree only if something is there under the first id too.
        made |= {f"{name[:2]}/{name[2:]}": MemoryFile(zlib.compress(data)) for name in (oid, other)}
        refs += _REPLACED.format(other, oid)
    digest = hashlib.sha256("".join(sorted(wanted)).encode()).hexdigest()
    return History(_packs(git, folders[0], wanted, memory / "packs"), made, refs, borrowed, digest)


def _is_small(count: int, size: int) -> bool:
    return count <= MOST_OBJECTS and size <= MOST_BYTES


def _sizes(git: Reader, folders: list[Path]) -> tuple[tuple[int, int], tuple[int, int]]:
    """The number and the bytes of the loose objects, then of the packed ones."""
    totals = dict.fromkeys(("count", "size", "in-pack", "size-pack"), 0)
    for folder in folders:
        own = replace(git, variables={**git.variables, "GIT_OBJECT_DIRECTORY": str(folder)})
        for name, _, number in (line.partition(": ") for line in own.read("count-objects", "-v").splitlines()):
            if name in totals:
                totals[name] += int(number)
    return (totals["count"], totals["size"] << 10), (totals["in-pack"], totals["size-pack"] << 10)


def _tips(files: Mapping[str, MemoryFile]) -> list[bytes]:
    """The commits and tags that the refs name, or a merge or a rebase that is under way."""
    naming = (content.data for name, content in files.items() if "index" not in name and not name.startswith("info/"))
    return sorted({oid for data in naming for oid in _NAMED_COMMIT.findall(data)})


def _loose_ids(folders: Iterable[Path]) -> set[str]:
    return {part.name + name for folder in folders for part in folder.glob("??") for name in os.listdir(part)}


def _reachable(
    repository: Repository, tips: list[bytes], files: Mapping[str, MemoryFile], among: set[str] | None, memory: Path
) -> set[str]:
    known = (files[name].data for name in ("index", "shallow") if name in files)
    packs = ascii(None if among is None else sorted(among)).encode()
    digest = hashlib.sha256(b"\n".join((*tips, *known, packs))).hexdigest()
    with suppress(OSError, ValueError):
        *found, saved = (memory / "wanted").read_text().split()
        if saved == digest:
            return set(found)
    options = ("--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--single-worktree")
    only_loose = () if among is None else ("--unpacked",)
    sparse = repository.sparse_entries()
    indexed = ("--indexed-objects",) if sparse is None else ()
    feed = terminated([*(tip.decode() for tip in tips), *(sparse or {}).values()], b"\n")
    wanted = set(repository.git.read("rev-list", *options, *only_loose, *indexed, "--stdin", feed=feed).split())
    wanted = wanted if among is None else wanted & among
    (memory / "wanted").write_text("\n".join((*wanted, digest)))
    return wanted


def _stand_ins(git: Reader, wanted: set[str], keys: Keys, memory: Path) -> dict[str, bytes]:
    """For each object that holds a key, a whole loose object without it."""
    cleared, found = KeyFree(memory / "cleared", keys), {}
    numbers = {oid: int(oid[:15], 16) for oid in wanted}
    for oid, kind in _holding_keys(git, {oid for oid in wanted if numbers[oid] not in cleared.known}, keys):
        # A tree's names cannot be changed without breaking their order.
        data = b"" if kind == "tree" else keys.hidden_in_bytes(git.content("cat-file", kind, oid))
        found[oid] = b"%b %d\0%b" % (kind.encode(), len(data), data)
    cleared.save({number for oid, number in numbers.items() if oid not in found})
    return found


def _holding_keys(git: Reader, ids: set[str], keys: Keys) -> Iterator[tuple[str, str]]:
    if not ids:
        return
    # In the order of their packs, git has each delta's base at hand, and reads them several times as fast.
    listing = ("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
    ordered = [oid for oid in git.read(*listing).split() if oid in ids] if len(ids) > 1000 else ids
    with git.streaming("cat-file", "--batch", "--buffer", feed=terminated(ordered, b"\n")) as objects:
        while header := objects.readline().decode().split():
            if len(header) < 3:
                continue
            size = int(header[2]) + 1
            chunks = (objects.read(min(size - start, _CHUNK)) for start in range(0, size, _CHUNK))
            if keys.found_among(chunks):
                yield header[0], header[1]
                deque(chunks, maxlen=0)  # The next header comes after the rest of it.


def _packs(git: Reader, source: Path, wanted: set[str], packs: Path) -> list[Path]:
    earlier = {folder: set(_ids_in(folder)) for folder in packs.iterdir()}
    kept, left = list[Path](), set(wanted)
    for folder in sorted(earlier, key=lambda folder: -len(earlier[folder])):
        if earlier[folder] and earlier[folder] <= left and (not kept or len(earlier) <= _MOST_PACKS):
            kept.append(folder)
            left -= earlier[folder]
        else:
            remove_tree(folder)
    if left:
        with building(packs.with_name("building")) as draft:
            # Git makes a pack in its own folder of objects first, which must not be the user's.
            Copier().write(MemoryFile(os.fsencode(source) + b"\n"), draft / "info/alternates")
            (draft / "pack").mkdir()
            ours = replace(git, variables={**git.variables, "GIT_OBJECT_DIRECTORY": str(draft)})
            quick = ("--quiet", "--window=0", "--compression=1", "--delta-base-offset", "--missing=allow-any")
            ours.read("pack-objects", *quick, str(draft / "pack/pack"), feed=terminated(left, b"\n"))
            (draft / "ids").write_text("\n".join(left))
            kept.append(draft.rename(packs / secrets.token_hex(6)))
    return [file for folder in kept for file in (folder / "pack").iterdir()]


def _ids_in(folder: Path) -> list[str]:
    try:
        return (folder / "ids").read_text().split()
    except OSError:
        return []
