"""Makes the outline of a file in one walk over its syntax tree. Nothing recurses, as a tree can have any depth."""

import math
import re
from collections.abc import Iterable, Iterator

from fanlane.links.language import SELF, Language, Node
from fanlane.links.outline import (
    FUNCTION,
    Call,
    Definition,
    Edge,
    Module,
    Outline,
    Scope,
    ScopeKind,
    Signature,
    Use,
    UseKind,
)

_LONGEST_LINE = 5000
"""A file with a longer one is minified or data, and each place in such a line costs the parser the line's length."""
_BRACKETS = {"(": "()", ")": "()", "[": "[]", "]": "[]", "{": "{}", "${": "{}", "}": "{}"}
_CONDITIONS = re.compile(r"^[ \t]*#[ \t]*(?:if|(endif))", re.MULTILINE)
_SPLATS = frozenset({"list_splat", "dictionary_splat", "spread_element", "variadic_argument"})
_NOT_COUNTED = re.compile(r"comment|separator|self_parameter|attribute_item")
_WORD = re.compile(r"[^\W\d]\w*")
_DOTTED = re.compile(r"[\w$#]+(?:(?:\??\.|::|->)[\w$#]+){0,8}")
_BLANK = re.compile(r"\s*")


def read(language: Language, path: str, text: str) -> Outline | None:
    """`None` if the text is not in that language."""
    from ast_grep_py import SgRoot

    if any(len(line) > _LONGEST_LINE for line in text.split("\n")):
        return None
    if language.unparsed:
        text = language.unparsed.sub(lambda found: found[0].replace(found[1], " " * len(found[1]), 1), text)
    reader = Reader(language, path, text)
    reader.walk(SgRoot(text, language.grammar).root())
    return reader.outline if language.has_preprocessor or reader.unparsed <= len(text) / 2 else None


def span(node: Node) -> tuple[int, int]:
    place = node.range()
    return place.start.index, place.end.index


def text_of(node: Node | None) -> str:
    return node.text() if node else ""


def dotted(node: Node | None) -> tuple[str, ...]:
    """The parts of `a.b.c` or `a::b::c`. Empty for any other expression."""
    start, end = span(node) if node else (0, 0)
    text = text_of(node) if end - start < 200 else ""
    return tuple(re.findall(r"[\w$#]+", text)) if _DOTTED.fullmatch(text) else ()


def type_name(node: Node | None) -> str:
    """The `Map` of `&mut a::Map<K, V>`."""
    return ["", *_WORD.findall(re.split(r"(?<=\w)[<\[(]", text_of(node), maxsplit=1)[0])][-1]


def children(node: Node | None, *kinds: str) -> list[Node]:
    return [each for each in node.named_children() if not kinds or each.kind() in kinds] if node else []


def _part(node: Node, field: str) -> list[Node]:
    return node.field_children(field) if field else node.named_children()


class Reader:
    def __init__(self, language: Language, path: str, text: str) -> None:
        self.language, self.path, self.text = language, path, text
        self.outline, self.file = Outline(), Scope("file", -1, len(text) + 1)
        self.unparsed = 0
        self.nonlocals: set[tuple[Scope, str]] = set()
        """The names that an assignment in a scope does not define there."""
        self._taken: set[Node] = set()

    def walk(self, root: Node) -> None:
        language, nesting, taken = self.language, self.outline.nesting, self._taken
        tables = (language.scopes, language.declares, language.binds, language.members, language.calls, language.rules)
        ruled = {kind for table in tables for kind in table}
        todo: list[tuple[Node, Scope | None, str]] = [(root, self.file, "")]
        unparsed_until = 0
        if language.has_preprocessor:  # The grammar loses track of a condition that cuts through a statement.
            nesting += (Edge(found.start(), bool(found[1]), "#if") for found in _CONDITIONS.finditer(self.text))
        while todo:
            node, scope, holder = todo.pop()
            kind = node.kind()
            if not node.is_named():
                if kind in _BRACKETS:
                    role = "" if language.has_preprocessor else holder
                    nesting.append(Edge(span(node)[0], kind in ")]}", _BRACKETS[kind], role))
                continue
            if kind in language.wholes:
                start, end = span(node)
                # An `if` that becomes a `while` holds the same lines in the same way.
                role = "" if language.is_indented and kind.endswith("statement") and "try" not in kind else kind
                nesting += (Edge(start, False, "", role), Edge(max(start, end - 1), True, ""))
            if kind == "ERROR":
                start, end = span(node)
                self.unparsed += max(0, end - max(start, unparsed_until))
                unparsed_until = max(unparsed_until, end)
            if scope is None or node in taken:
                scope = None
            elif kind in ruled:
                scope = self._apply(kind, node, scope)
            elif kind in language.names:
                self.use("name", node, scope)
            if not node.is_leaf():
                todo += [(child, scope, kind) for child in reversed(node.children())]

    def _apply(self, kind: str, node: Node, outer: Scope) -> Scope:
        language = self.language
        name = node.field("name") if kind in language.declares else None
        if name:
            self.define(name, outer)
        scope = self.open(language.scopes[kind], node, outer, text_of(name)) if kind in language.scopes else outer
        if kind in language.binds:
            value = node.field("value") or node.field("right")
            self.bind(_part(node, language.binds[kind]), scope, span(value)[1] if value else None)
        if kind in language.members:
            receiver, member = map(node.field, language.members[kind])
            if member and member not in self._taken:
                self.use("member", member, scope, dotted(receiver))
        if kind in language.calls:
            self._call(node, node.field(language.calls[kind]), scope)
        if rule := language.rules.get(kind):
            rule(self, node, scope)
        if name and scope.kind == "function":
            self.signature(scope.name, node.field("parameters"), scope.owner if outer.kind != "function" else "")
        return scope

    def open(self, kind: ScopeKind, node: Node, outer: Scope, name: str = "") -> Scope:
        start, end = span(node)
        if self.language.is_indented and kind != "block" and (blank := _BLANK.match(self.text, end)):
            end = blank.end() + 1  # Lines that are added below it can be its own.
        scope = Scope(
            kind, start, end, outer, name, name if name and kind in ("class", "module") else outer.owner, span(node)[1]
        )
        if kind == "function" and (head := node.field("parameters") or node.field("declarator")):
            self.outline.nesting += (Edge(span(head)[0], False, FUNCTION), Edge(scope.close - 1, True, FUNCTION))
        if kind != "block":
            self.outline.scopes.append(scope)
        return scope

    def skip(self, *nodes: Node | None) -> None:
        """No name in these is a use."""
        self._taken.update(filter(None, nodes))

    def is_skipped(self, node: Node) -> bool:
        return node in self._taken

    def note(self, index: dict[str, list[Definition]], node: Node, scope: Scope, name: str = "") -> Definition:
        definition = Definition(name or node.text(), span(node)[0], scope, owner=scope.owner)
        index.setdefault(definition.name, []).append(definition)
        return definition

    def define(self, node: Node, scope: Scope, since: int = 0, module: Module | None = None, name: str = "") -> None:
        language, outline = self.language, self.outline
        self.skip(node)
        definition = Definition(name or node.text(), span(node)[0], scope, 0, scope.owner, module)
        if scope.is_local or (language.has_preprocessor and scope.kind == "file"):
            definition.since = since
        indexes = []
        if scope.kind != "class" or language.sees_members or language.is_indented or module:
            indexes.append(outline.definitions)
        if scope.kind in ("class", "module") and not module:
            indexes.append(outline.members)
        is_top = scope.kind == "file" or (scope.kind == "module" and not module)
        if is_top and language.family != "javascript" and not (language.has_packages and module):
            indexes += (outline.exports, outline.shared) if language.has_packages else (outline.exports,)
        for index in indexes if definition.name != "_" or module else ():
            index[definition.name].append(definition)

    def type_parameter(self, name: Node | None, scope: Scope) -> None:
        """It is visible in all of its class, and is no member."""
        if name:
            self.define(name, Scope("block", scope.start, scope.end, scope, owner=scope.owner))

    def bound(self, patterns: Iterable[Node | None]) -> Iterator[Node]:
        """The names in some patterns."""
        todo = [each for each in patterns if each]
        while todo:
            node = todo.pop()
            if (kind := node.kind()) in self.language.patterns:
                todo += _part(node, self.language.patterns[kind])
            elif kind.endswith(("identifier", "identifier_pattern")) and node.is_leaf():
                is_variant = self.language.family == "rust" and node.text()[:1].isupper()  # Such as `None`.
                yield from () if is_variant else (node,)

    def bind(self, patterns: Iterable[Node | None], scope: Scope, since: int | None = None) -> None:
        for name in self.bound(patterns):
            if name not in self._taken and (scope, name.text()) not in self.nonlocals:
                self.define(name, scope, span(name)[0] if since is None else since)

    def use(
        self, kind: UseKind, node: Node, scope: Scope, receiver: tuple[str, ...] = (), module: Module | None = None
    ) -> None:
        self.skip(node if kind == "member" else None)
        self.outline.uses.append(Use(kind, node.text(), span(node)[0], scope, receiver, module))

    def use_words(self, node: Node, scope: Scope, pattern: re.Pattern[str]) -> None:
        """For code that the grammar leaves as text. The pattern has a group for a member's mark, and one for a name."""
        start = span(node)[0]
        for found in pattern.finditer(node.text()):
            if found[2]:
                kind: UseKind = "member" if found[1] else "name"
                self.outline.uses.append(Use(kind, found[2], start + found.start(2), scope, is_deferred=True))

    def imports(self, node: Node, scope: Scope, module: Module, name: str = "") -> None:
        """A use of the module, or of a name in it."""
        start = span(node)[0]
        if name:
            self.outline.uses.append(Use("export", name, start, scope, module=module))
        else:
            self.outline.uses.append(Use("module", "".join(module.parts[-1:]) or ".", start, scope, module=module))

    def wildcard(self, node: Node, scope: Scope, module: Module) -> None:
        self.outline.wildcards.append(Definition("/".join(module.parts), span(node)[0], scope, module=module))

    def signature(self, name: str, parameters: Node | None, owner: str) -> None:
        if parameters is None:
            return
        least, most, names = 0, 0.0, set[str]()
        for each in children(parameters):
            text, kind = each.text(), each.kind()
            if _NOT_COUNTED.search(kind) or text == "void" or (not most and re.match(r"(self|cls|this)\b", text)):
                continue
            if "..." in text or (text.startswith("*") and self.language.is_indented):
                most = math.inf
                continue
            count = len(each.field_children("name")) or 1
            most += count
            is_optional = "optional" in kind or "default" in kind or each.field("value")
            least += 0 if is_optional or self.language.grammar == "javascript" else count
            names.update(_WORD.findall(text)[:1])
        if any(each.kind() == "..." for each in parameters.children()):
            most = math.inf
        if name == self.language.constructor:
            name = owner
        self.outline.signatures[name].append(Signature(owner, *span(parameters), least, most, frozenset(names)))

    def _call(self, node: Node, callee: Node | None, scope: Scope) -> None:
        arguments = node.field("arguments")
        if callee is None or arguments is None or "argument" not in arguments.kind():
            return
        given = [each for each in children(arguments) if "comment" not in each.kind()]
        path = dotted(callee)
        if not path and callee.kind() in self.language.members:
            path = ("", text_of(callee.field(self.language.members[callee.kind()][1])))
        if node.field("object"):
            path = (*(dotted(node.field("object")) or ("",)), *path)
        if path and not any(each.kind() in _SPLATS for each in given):
            keywords = frozenset(text_of(each.field("name")) for each in given if each.kind() == "keyword_argument")
            name = scope.owner if path[-1] in SELF else path[-1]
            call = Call(name, span(callee)[1] - 1, span(arguments)[1], scope, path[:-1], len(given), keywords)
            self.outline.calls.append(call)
