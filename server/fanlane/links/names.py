"""Links the hunks that use a name to those that define it.

The rules are the same in both directions. Among the new files, a use needs its definition. Among the old ones, the
hunk that takes a definition away needs those that take its uses away.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fanlane.links.files import File
from fanlane.links.graph import Link, oriented
from fanlane.links.language import SELF, Language
from fanlane.links.lookup import Found, Side, is_private
from fanlane.links.outline import Use

_MOST_OWNERS = 3
"""If more classes gain a member of one name, and none is named nearby, nothing says which is meant."""


class Names:
    def __init__(self, here: Side, there: Side, is_new: bool) -> None:
        self.here, self.there, self.is_new = here, there, is_new
        self._changed = {
            name
            for file in here.files
            for index in (file.outline.definitions, file.outline.members, file.outline.exports)
            for name, definitions in index.items()
            if any(file.hunk_at(each.start) for each in definitions)
        }

    def links(self) -> Iterator[Link]:
        for file in self.here.files:
            if language := file.language:
                for use in file.outline.uses:
                    user = file.hunk_at(use.start)
                    if use.name in self._changed and use.kind != "module" and (user or not self.is_new):
                        yield from self._of(use, user, file, language)
                        if self._wants_body(use, file, language):
                            yield from self._of(replace(use, kind="body"), user, file, language)

    def _wants_body(self, use: Use, file: File, language: Language) -> bool:
        """In C, what a header declares is defined in a file that nothing names."""
        if not (language.has_preprocessor and use.kind == "name" and (language.family, use.name) in self.here.bodies):
            return False
        found = self.here.meaning(use, file, language, (use.start, use.start + 1))
        return all(each.definition.scope.kind == "file" for each in found)

    def _of(self, use: Use, user: str | None, file: File, language: Language) -> Iterator[Link]:
        if use.kind == "overridden" and language.has_preprocessor and user:
            # With overloads, that the class had a method of this name says nothing.
            declared = (it.hunk for it in self.here.members_named(use, language) if it.definition.owner in use.receiver)
            yield from (oriented(user, each, use.name, self.is_new) for each in declared if each)
        found = self.here.meaning(use, file, language, (use.start, use.start + 1))
        if found:
            other = self._other_meaning(use, user, file, language, found)
        elif use.kind in ("member", "overridden") or (use.kind == "name" and language.sees_members):
            found, other = self._members(use, file, language)
        else:
            return
        definers = hunks_of(found)
        if not definers or user in definers:
            return
        if not other or _is_opened(found, other, file, language):
            yield from (oriented(user, each, use.name, self.is_new) for each in definers if user)
        elif (others := hunks_of(other)) and set(definers).isdisjoint(others):
            # Its definition has moved, so whatever takes the old one away must bring the new one.
            adders, removers = (definers, others) if self.is_new else (others, definers)
            yield from (Link(removers[0], each, use.name) for each in adders)

    def _other_meaning(
        self, use: Use, user: str | None, file: File, language: Language, found: list[Found]
    ) -> list[Found]:
        twin = file.twin
        if not twin.path:  # A file that is on one side only still sees the other files of the other side.
            twin = file.emptied
        where = file.across(use.start) if twin is file.twin else (0, 1)
        other = self.there.meaning(use, twin, language, where)
        first = found[0].definition
        if user and first.scope.is_local and use.kind == "name":
            # A new local is not the global of that name, nor the local that is only set further down.
            is_above = first.since <= use.start
            other = [
                each
                for each in other
                if each.definition.scope.is_local and (each.definition.since <= where[1] or not is_above)
            ]
        if use.kind == "export" and not other:
            return [each for each in self.there.exports.get((language.family, use.name), ()) if _is_twin(each, found)]
        return other

    def _members(self, use: Use, file: File, language: Language) -> tuple[list[Found], list[Found]]:
        found = [each for each in self.here.members_named(use, language) if not _is_itself(each, use, file)]
        others = self.there.members.get((language.family, use.name), [])
        owners = {each.definition.owner for each in found}
        receiver = "".join(use.receiver[-1:])
        own = use.scope.owner if use.kind == "name" or receiver in SELF else receiver
        if not (own and owners == {own}):
            around = use.scope.around("function") if use.kind != "overridden" else use.scope.around("function", "class")
            inside = use.scope.owner if len(use.receiver) < 2 else ""
            named = {each for each in owners if each and (each == inside or file.mentions(each, around))}
            is_known = bool(others) or use.name in self.there.used_members
            if not named and (is_known or len(owners) > _MOST_OWNERS):
                return self._if_only_one(found, others) if not is_known or others else ([], [])
            owners = named or owners
        is_declared = any(not each.definition.is_weak for each in found)
        return (
            [each for each in found if each.definition.owner in owners],
            [
                each
                for each in others
                if each.definition.owner in owners and not (is_declared and each.definition.is_weak)
            ],
        )

    @staticmethod
    def _if_only_one(found: list[Found], others: list[Found]) -> tuple[list[Found], list[Found]]:
        """With one class on each side, the member can only have moved."""
        is_clear = all(len({each.definition.owner for each in side}) == 1 for side in (found, others))
        return (found, others) if is_clear else ([], [])


def _is_opened(found: Sequence[Found], other: Sequence[Found], file: File, language: Language) -> bool:
    """Whether `file` can reach it on this side only."""
    is_open = all(each.file is not file and not is_private(each, language) for each in found)
    return is_open and all(is_private(each, language) for each in other)


def _is_itself(found: Found, use: Use, file: File) -> bool:
    return found.file is file and found.definition.start == use.start


def _is_twin(other: Found, found: Sequence[Found]) -> bool:
    return any(each.file.twin is other.file for each in found)


def hunks_of(found: Sequence[Found]) -> list[str]:
    """Empty if one of them is on both sides."""
    hunks = [each.hunk for each in found]
    return [] if None in hunks else [hunk for hunk in dict.fromkeys(hunks) if hunk]
