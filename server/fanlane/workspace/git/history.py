"""Packs the git objects that a lane may read: those that its branches, tags and index lead to, less any key.

The user's own folder of objects is never shown: it also has their stashes, deleted branches and what they once staged.

    MEMORY/packs/NAME/    one pack, and the ids of its objects. A later snapshot links to it if it wants them all
    MEMORY/last.json      the last snapshot's history, which holds while the refs, the index and the keys are the same
    MEMORY/cleared        the objects that hold no key
"""

import hashlib
import json
import os
import secrets
import zlib
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from fanlane.fs.copy import Copier, MemoryFile
from fanlane.fs.create import building
from fanlane.fs.remove import remove_tree
from fanlane.fs.space import require_room
from fanlane.git import terminated
from fanlane.model.keys import Keys
from fanlane.screening.key_free import KeyFree
from fanlane.workspace.git.reachable import Objects, Tips, disk_sizes, find_reachable, tips_in
from fanlane.workspace.git.repository import Reader, Repository

_MOST_PACKS = 16
_CHUNK = 1 << 20


@dataclass(frozen=True)
class History:
    made_from: str = ""
    """A digest of the refs, the index and the keys, marked if the clone was partial: filling it changes none."""
    digest: str = ""
    """Of the objects."""
    packs: list[str] = field(default_factory=list)
    """Files to link into the `pack` of the snapshot's own folder of objects, by their paths from MEMORY."""
    stand_ins: dict[str, str] = field(default_factory=dict)
    """For each object that holds a key, a whole loose object without it, in hex."""
    shallow: list[str] = field(default_factory=list)
    lost_tips: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    """These three are as in `Reachable`."""

    def loose_objects(self) -> dict[str, MemoryFile]:
        # Git reads the replacement, but commits a tree only if something is there under the first id too.
        return {
            f"{name[:2]}/{name[2:]}": MemoryFile(zlib.compress(data))
            for oid, other, data in self._replacements()
            for name in (oid, other)
        }

    def fitted(self, files: Mapping[str, MemoryFile]) -> dict[str, MemoryFile]:
        """The files of a `.git`, changed to name the stand-ins and no commit that is missing."""
        refs, shallow = (files[name].data if name in files else b"" for name in ("packed-refs", "shallow"))
        lost = {tip.encode() for tip in self.lost_tips}
        refs = b"".join(line for line in refs.splitlines(keepends=True) if line.partition(b" ")[0] not in lost)
        refs += "".join(f"{other} refs/replace/{oid}\n" for oid, other, _ in self._replacements()).encode()
        shallow += b"".join(terminated(self.shallow, b"\n"))
        texts = {"packed-refs": refs, "shallow": shallow}
        return {**files, **{name: MemoryFile(text) for name, text in texts.items() if text or name in files}}

    def _replacements(self) -> Iterator[tuple[str, str, bytes]]:
        for oid, text in sorted(self.stand_ins.items()):
            data = bytes.fromhex(text)
            yield oid, hashlib.new("sha1" if len(oid) == 40 else "sha256", data).hexdigest(), data


def pack_history(repository: Repository, files: Mapping[str, MemoryFile], keys: Keys, memory: Path) -> History:
    """`files` are those of the lane's `.git`."""
    tips, last = tips_in(files), _load(memory / "last.json")
    made_from = _digest_of_inputs(tips, files, keys) + "-partial" * bool(repository.filtered_remotes())
    if last.made_from == made_from and all((memory / file).exists() for file in last.packs):
        return last

    (memory / "packs").mkdir(parents=True, exist_ok=True)
    earlier = {folder: set(_ids_in(folder)) for folder in (memory / "packs").iterdir()}
    found = find_reachable(repository, tips, set().union(*earlier.values()), last.left_out)
    stand_ins = _stand_ins(repository.git, found.objects, keys, memory) if keys else {}
    wanted = [oid for oid in found.objects if oid not in stand_ins]
    folders = _reusable_packs(earlier, set(wanted))
    packed = set[str]().union(*(earlier[folder] for folder in folders))
    if missing := [oid for oid in wanted if oid not in packed]:
        folders.append(_new_pack(repository, missing, memory))

    digest = hashlib.sha256("".join(sorted(wanted)).encode()).hexdigest()
    packs = [str(file.relative_to(memory)) for folder in folders for file in (folder / "pack").iterdir()]
    history = History(made_from, digest, packs, stand_ins, found.shallow, found.lost_tips, found.left_out)
    (memory / "last.json").write_text(json.dumps(vars(history)))
    return history


def _load(file: Path) -> History:
    try:
        return History(**json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        return History()


def _digest_of_inputs(tips: Tips, files: Mapping[str, MemoryFile], keys: Keys) -> str:
    digest = hashlib.sha256(ascii((tips, sorted(keys.marks), sorted(keys.names.values()))).encode())
    for name in ("index", "shallow"):
        digest.update(files[name].data if name in files else b"")
    return digest.hexdigest()


def _stand_ins(git: Reader, objects: Objects, keys: Keys, memory: Path) -> dict[str, str]:
    cleared, found = KeyFree(memory / "cleared", keys), {}
    numbers = {oid: int(oid[:15], 16) for oid in objects}
    # With the versions of a file side by side, git has each delta's base at hand, and reads several times as fast.
    unread = sorted((oid for oid in objects if numbers[oid] not in cleared.known), key=objects.__getitem__)
    for oid, kind in _holding_keys(git, unread, keys):
        # A tree's names cannot be changed without breaking their order.
        data = b"" if kind == "tree" else keys.hidden_in_bytes(git.content("cat-file", kind, oid))
        found[oid] = (b"%b %d\0%b" % (kind.encode(), len(data), data)).hex()
    cleared.save({number for oid, number in numbers.items() if oid not in found})
    return found


def _holding_keys(git: Reader, ids: list[str], keys: Keys) -> Iterator[tuple[str, str]]:
    """The id and the type of each object that holds a key."""
    if not ids:
        return
    with git.streaming("cat-file", "--batch", "--buffer", feed=terminated(ids, b"\n")) as objects:
        while header := objects.readline().decode().split():
            if len(header) < 3:
                continue
            size = int(header[2]) + 1
            chunks = (objects.read(min(size - start, _CHUNK)) for start in range(0, size, _CHUNK))
            if keys.found_among(chunks):
                yield header[0], header[1]
                deque(chunks, maxlen=0)  # The next header comes after the rest of it.


def _reusable_packs(earlier: Mapping[Path, set[str]], wanted: set[str]) -> list[Path]:
    """Removes the rest: a pack with one object that is no longer wanted would show it."""
    kept = list[Path]()
    for folder in sorted(earlier, key=lambda folder: -len(earlier[folder])):
        if earlier[folder] and earlier[folder] <= wanted and (not kept or len(earlier) <= _MOST_PACKS):
            kept.append(folder)
        else:
            remove_tree(folder)
    return kept


def _new_pack(repository: Repository, ids: list[str], memory: Path) -> Path:
    git = repository.git
    require_room(memory, sum(disk_sizes(git, ids).values()), "The project's history", "discard older runs")
    with building(memory / "building") as draft:
        # Git makes a pack in its own folder of objects first, which must not be the user's.
        Copier().write(MemoryFile(os.fsencode(repository.common_dir / "objects") + b"\n"), draft / "info/alternates")
        (draft / "pack").mkdir()
        ours = replace(git, variables={**git.variables, "GIT_OBJECT_DIRECTORY": str(draft)})
        quick = ("--quiet", "--window=0", "--compression=1", "--delta-base-offset", "--missing=allow-any")
        ours.read("pack-objects", *quick, str(draft / "pack/pack"), feed=terminated(ids, b"\n"))
        (draft / "ids").write_text("\n".join(ids))
        return draft.rename(memory / "packs" / secrets.token_hex(6))


def _ids_in(folder: Path) -> list[str]:
    try:
        return (folder / "ids").read_text().split()
    except OSError:
        return []
