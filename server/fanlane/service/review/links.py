"""What a run's hunks need of each other. Each lane is linked once for each set of hunks, and that is stored."""

import hashlib
import json
import os
import threading
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fanlane.model.errors import FanlaneError
from fanlane.model.files import Blobs, Entry
from fanlane.model.hunk import Hunk, LinesHunk, Offer
from fanlane.model.links import Links, Need
from fanlane.model.run import Run
from fanlane.service.context import Context

_RULES = 1
"""Raise it when the same hunks should be linked again."""
_RUNS_IN_MEMORY = 8


class _Work(NamedTuple):
    hunks: list[Hunk]
    withdrawn: list[LinesHunk]


class _Linked(NamedTuple):
    needs: Mapping[str, tuple[Need, ...]]
    scopes: Mapping[str, str]


class _Known(NamedTuple):
    keys: Mapping[str, str]
    """Each lane's."""
    linked: Mapping[str, _Linked]
    """By key."""
    links: Links


_known: dict[Path, _Known] = {}
_linking = threading.Lock()


def links(context: Context, run: Run, offers: Iterable[Offer]) -> Links:
    """`offers` are all of the run's. While no lane's hunks change, it returns the same object and does no I/O."""
    work, folder = _by_lane(offers), context.home.run(run.id) / "links"
    keys = {lane: _key(each) for lane, each in work.items()}
    if (known := _known.get(folder)) and known.keys == keys:
        return known.links
    with _linking:
        known = _known.get(folder)
        linked = {
            key: each for key in keys.values() if (each := (known and known.linked.get(key)) or _load(folder / key))
        }
        if missing := {key: work[lane] for lane, key in keys.items() if key not in linked}:
            linked |= _link(missing, context.home.objects(run.id), folder)
        scopes = {hunk: scope for key in reversed(keys.values()) for hunk, scope in linked[key].scopes.items()}
        result = Links({lane: linked[key].needs for lane, key in keys.items()}, scopes)
        _known[folder] = _Known(keys, linked, result)
        for oldest in [each for each in _known if each != folder][:-_RUNS_IN_MEMORY]:
            del _known[oldest]
    return result


def _by_lane(offers: Iterable[Offer]) -> dict[str, _Work]:
    work, taken = defaultdict[str, _Work](lambda: _Work([], [])), []
    for offer in offers:
        for lane in offer.lanes:
            work[lane].hunks.append(offer.hunk)
        if offer.accepted and isinstance(offer.hunk, LinesHunk):
            taken += [(lane, offer.hunk) for lane in offer.former_lanes]
    for lane, hunk in taken:
        if lane in work:
            work[lane].withdrawn.append(hunk)
    return dict(sorted(work.items()))


def _key(work: _Work) -> str:
    """An id hashes a hunk's content and that of its file, so the ids say all that linking depends on."""
    ids = [*(hunk.id for hunk in work.hunks), str(_RULES), *(hunk.id for hunk in work.withdrawn)]
    return hashlib.sha256(" ".join(ids).encode()).hexdigest()[:20]


def _parse(text: str) -> _Linked:
    found = json.loads(text)
    needs = {
        hunk: tuple(Need(each["hunk"], tuple(each["names"])) for each in needed)
        for hunk, needed in found["needs"].items()
    }
    return _Linked(needs, dict(found["scopes"]))


def _load(file: Path) -> _Linked | None:
    try:
        return _parse(file.read_text())
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None


def _store(file: Path, text: str) -> None:
    """It only saves time, so a full disk or a discarded run is no error."""
    partial = file.with_suffix(f".{os.getpid()}")
    with suppress(OSError):
        file.parent.mkdir(exist_ok=True)
        partial.write_text(text)
        partial.replace(file)


def _link(missing: Mapping[str, _Work], blobs: Blobs, folder: Path) -> dict[str, _Linked]:
    from fanlane.links.sources import sources

    contents: dict[str, bytes | None] = {}

    def read(entry: Entry) -> bytes | None:
        if entry.oid not in contents:
            contents[entry.oid] = None
            with suppress(FanlaneError, OSError):
                contents[entry.oid] = blobs.read(entry.oid)
        return contents[entry.oid]

    linked = dict.fromkeys(missing, _Linked({}, {}))
    files = {key: sources(each.hunks, read, each.withdrawn) for key, each in missing.items()}
    if code := {key: found for key, found in files.items() if any(each.old.text or each.new.text for each in found)}:
        from fanlane.service.review.link_process import link_apart

        for key, text in zip(code, link_apart(list(code.values())), strict=True):
            if text is not None:
                linked[key] = _parse(text)
            # A damaged content may be restored later.
            if None not in contents.values():
                _store(folder / key, text or '{"needs": {}, "scopes": {}}')
    return linked
