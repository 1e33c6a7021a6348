"""Links that start from a definition that changes, rather than from a use."""

from collections.abc import Iterator

from fanlane.links.files import File
from fanlane.links.graph import Link, oriented
from fanlane.links.lookup import Found, Side
from fanlane.links.names import hunks_of
from fanlane.links.outline import Definition, Scope


def moves(old: Side, new: Side) -> Iterator[Link]:
    """A definition that leaves one place for another may have users in files that are not seen here."""
    for file in old.files:
        if not (language := file.language):
            continue
        top = {
            name: [it for it in found if it.scope.kind == "file"] for name, found in file.outline.definitions.items()
        }
        for name, definitions in top.items():
            if not (removers := hunks_of([Found(file, each) for each in definitions])):
                continue
            again = [
                Found(file.twin, it) for it in file.twin.outline.definitions.get(name, ()) if it.scope.kind == "file"
            ]
            if not again and name in file.outline.shared:
                shared = new.shared.get((language.family, name), ())
                again = [each for each in shared if each.file.outline.package == file.outline.package]
            if set(removers).isdisjoint(adders := hunks_of(again)):
                for adder in adders:
                    yield Link(removers[0], adder, name)
                    if not language.allows_duplicates:
                        yield Link(adder, removers[0], name)


def unused(side: Side, is_new: bool) -> Iterator[Link]:
    """Go refuses an import or a local that nothing uses, so one comes with its first use, and goes with its last."""
    for file in side.files:
        if not (language := file.language) or language.allows_unused:
            continue
        for name, definitions in file.outline.definitions.items():
            for each in definitions:
                definer = file.hunk_at(each.start)
                if not definer or not (each.module or each.scope.kind == "block"):
                    continue
                if any(it.scope.kind == each.scope.kind for it in _across(file, name, each.start)):
                    continue
                places = [place for place in file.used.get(name, ()) if each.since <= place < each.scope.end]
                users = [file.hunk_at(place) for place in places]
                if users and users[0] and None not in users and definer not in users:
                    yield oriented(definer, users[0], name, is_new)


def _across(file: File, name: str, place: int) -> list[Definition]:
    low, high = file.across(place)
    return [it for it in file.twin.outline.definitions.get(name, ()) if it.scope.start < high and it.scope.end > low]


def retyped(side: Side, is_new: bool) -> Iterator[Link]:
    """A local is set to something else, and then asked for a member that its function never asked for before."""
    for file in side.files:
        for use in file.outline.uses:
            if use.kind != "member" or len(use.receiver) != 1 or not file.language or not use.scope.is_local:
                continue
            if not (user := file.hunk_at(use.start)):
                continue
            found = side.named(use.receiver[0], use, file, file.language, (use.start, use.start + 1))
            if not found or not (last := found[-1].definition).scope.is_local or last.since <= last.start:
                continue
            function = use.scope.around("function")
            there = Scope("function", file.across(function.start)[0], file.across(function.close - 1)[1])
            if (definer := found[-1].hunk) and not file.twin.mentions(use.name, there):
                yield oriented(user, definer, last.name, is_new)
