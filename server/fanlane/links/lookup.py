"""Finds what a use means among one side's files: all as they were, or all as the lane left them."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from fanlane.links.files import File, Span
from fanlane.links.language import SELF, Language
from fanlane.links.modules import Modules, may_pass_on
from fanlane.links.outline import Definition, Module, Outline, Use


class Found(NamedTuple):
    file: File
    definition: Definition

    @property
    def hunk(self) -> str | None:
        """The one that has its line. `None` if it is on both sides."""
        return self.file.hunk_at(self.definition.start)


type Index = dict[tuple[str, str], list[Found]]


class Side:
    def __init__(self, files: Sequence[File]) -> None:
        self.files = [file for file in files if file.path]
        self.modules = Modules({file.path: file for file in self.files})
        self.members, self.exports = self._index(lambda it: it.members), self._index(lambda it: it.exports)
        self.shared, self.bodies = self._index(lambda it: it.shared), self._index(lambda it: it.bodies)
        self.used_members = {use.name for file in self.files for use in file.outline.uses if use.kind == "member"}

    def _index(self, part: Callable[[Outline], dict[str, list[Definition]]]) -> Index:
        index: Index = defaultdict(list)
        for file in self.files:
            for name, definitions in part(file.outline).items():
                index[file.language.family if file.language else "", name] += (Found(file, it) for it in definitions)
        return index

    def meaning(self, use: Use, file: File, language: Language, where: Span) -> list[Found]:
        """`file` is of this side, and `where` is the use's place in it. The use itself can be of the other side."""
        key = language.family, use.name
        if use.kind == "body":
            found = self.bodies.get(key, [])
            return [each for each in found if each.file is file] or [
                each for each in found if "static" not in _line_before(each)
            ]
        if use.kind == "export" and use.module:
            return self.exported(use.module, use.name, file, language)
        if use.kind == "name":
            return self.named(use.name, use, file, language, where)
        if use.kind == "member" and use.receiver and use.receiver[0] not in SELF:
            for each in self.named(use.receiver[0], use, file, language, where):
                if (module := each.definition.module) and each.file is file:
                    return self.exported(module.inner(*use.receiver[1:]), use.name, file, language)
            if language.family == "rust" and use.receiver[0].islower() and file.text[use.start - 1 : use.start] == ":":
                return self.exported(Module(use.receiver, is_own=True), use.name, file, language)
        if use.kind == "member" and language.family == "javascript":  # Of a type that a parameter spells out.
            return [
                Found(file, each)
                for each in file.outline.members.get(use.name, ())
                if each.scope.name and each.scope.kind == "function" and not each.is_weak
                if each.scope.start < where[1] and each.scope.end > where[0]
            ]
        return []

    def named(self, name: str, use: Use, file: File, language: Language, where: Span) -> list[Found]:
        low, high = where
        visible = [
            each
            for each in file.outline.definitions.get(name, ())
            if each.scope.start < high
            and each.scope.end > low
            and (each.since <= high or use.is_deferred or language.hoists)
            and not (language.is_indented and each.scope.kind == "class" and use.scope.kind != "class")
        ]
        shared = [
            each
            for each in self.shared.get((language.family, name), ())
            if each.file is not file and each.file.outline.package == file.outline.package
        ]
        if not visible:
            return shared or self._through_wildcards(name, file, language)
        innermost = max(each.scope.start for each in visible)
        visible = [each for each in visible if each.scope.start == innermost]
        if language.has_preprocessor and innermost < 0:
            return [*(Found(file, each) for each in visible), *shared]
        visible = [each for each in visible if each.since <= high] or visible
        # A second `let` makes another variable.
        return [
            Found(file, each)
            for each in (
                visible[-1:] if language.family == "rust" and high - low == 1 and visible[0].since else visible
            )
        ]

    def _through_wildcards(self, name: str, file: File, language: Language) -> list[Found]:
        """A header's names are shared already, and JavaScript's `export *` binds nothing in its own file."""
        if language.family in ("c", "javascript"):
            return []
        modules = [each.module for each in file.outline.wildcards if each.module and each.scope.kind == "file"]
        if language.family == "java":
            packages = {".".join(each.parts) for each in modules}
            return [each for each in self.shared.get(("java", name), ()) if each.file.outline.package in packages]
        return [each for module in modules for each in self.exported(module, name, file, language)]

    def exported(self, module: Module, name: str, file: File, language: Language) -> list[Found]:
        anywhere = self.exports.get((language.family, name), [])
        if not anywhere:
            return []
        files = self.modules.find(module, file.path, language)
        if found := [each for each in anywhere if each.file in files]:
            return found
        if (files and not any(each.outline.wildcards for each in files)) or name == "default":
            return []
        if language.family == "rust" and not module.parts:
            anywhere = [
                each for each in anywhere if each.file.path.endswith(("lib.rs", "main.rs", "mod.rs"))
            ] or anywhere
        return [
            each
            for each in anywhere
            if each.file is not file or language.family == "rust"
            if may_pass_on(module, each.file.path, language, each.file.outline.package)
            and (each.definition.module is None or (language.family == "rust" and _is_offered(each)))
        ]

    def members_named(self, use: Use, language: Language) -> list[Found]:
        """Types are not known, so these are all that it could mean, unless the receiver is a class or `self`."""
        found = self.members.get((language.family, use.name), [])
        if use.kind == "overridden":
            found = [each for each in found if not each.definition.overrides]
        found = [each for each in found if not each.definition.is_weak] or (found if use.kind == "member" else [])
        owner = use.scope.owner if use.kind == "name" or set(use.receiver[-1:]) & SELF else "".join(use.receiver[-1:])
        return [each for each in found if owner and each.definition.owner == owner] or found


def is_private(found: Found, language: Language) -> bool:
    """Whether the words before its name keep it from other files."""
    words = set(re.findall(r"\w+", _line_before(found)))
    return "pub" not in words if language.family == "rust" else "private" in words


def _line_before(found: Found) -> str:
    start = found.definition.start
    return found.file.text[found.file.text.rfind("\n", 0, start) + 1 : start]


def _is_offered(found: Found) -> bool:
    """Whether a Rust import is a `mod` or a `pub use`, and so likely to be what another file means."""
    start = found.definition.start
    statement = found.file.text[found.file.text.rfind(";", 0, start) + 1 : start]
    return "pub" in statement or "mod " in statement
